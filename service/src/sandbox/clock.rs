//! Reads a request to move the clock, and hands it to the consumer, which does the moving.

use punctual_shared::{
    domain::{Invalid, Moment, Period, TriggerTime, Zone},
    store::Store,
};
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, mpsc, oneshot};
use utoipa::ToSchema;

use crate::{
    caller::Caller,
    error::{Error, ErrorKind, Result},
    input::read,
    service::Service,
};

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AdvanceRequest {
    /// How far to move the clock, in any form of `delay`. With `0s`, it only waits for what is due.
    #[serde(deserialize_with = "read::delay")]
    #[schema(value_type = Option<String>, examples("7d"))]
    by: Option<Period>,
    /// Where to move the clock, in any form of `triggerTime`.
    #[serde(deserialize_with = "read::time")]
    #[schema(value_type = Option<Value>, examples("2037-03-01T09:00"))]
    to: Option<TriggerTime>,
    /// The zone of a local time in `to`, and of the days in `by`. The default is the server's.
    #[serde(deserialize_with = "read::parsed")]
    #[schema(value_type = Option<String>)]
    time_zone: Option<Zone>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = SandboxTime)]
pub struct ClockView {
    now: Moment,
}

/// An order to the consumer, which answers once all that is due by `until` is done.
pub struct Advance {
    pub until: Moment,
    pub done: oneshot::Sender<Result<()>>,
}

/// The lock makes requests take turns, so that each `by` counts from the end of the one before.
pub struct SandboxClock(Mutex<mpsc::Sender<Advance>>);

impl SandboxClock {
    /// Stops the store's clock at the present. The receiver is for the consumer.
    pub fn stop(store: &Store) -> (Self, mpsc::Receiver<Advance>) {
        store.clock().stop_at(store.clock().now());
        let (sender, receiver) = mpsc::channel(1);
        (Self(Mutex::new(sender)), receiver)
    }

    pub async fn advance(&self, service: &Service, caller: &Caller, request: AdvanceRequest) -> Result<ClockView> {
        let (consumer, (done, result)) = (self.0.lock().await, oneshot::channel());
        let until = request.target(&caller.zone, service.now())?;
        let _ = consumer.send(Advance { until, done }).await;
        let stopped = |_| Error::new(ErrorKind::Unavailable, "stopping", "the sandbox is stopping");
        result.await.map_err(stopped)?.map(|()| ClockView { now: until })
    }
}

impl Service {
    /// It waits for no advance, so a receiver may ask while it is being called.
    pub fn sandbox_time(&self) -> ClockView {
        ClockView { now: self.now() }
    }
}

impl AdvanceRequest {
    fn target(self, default_zone: &Zone, now: Moment) -> Result<Moment, Invalid> {
        let zone = self.time_zone.as_ref().unwrap_or(default_zone);
        match (self.by, self.to) {
            (Some(by), None) => by.after_in_range(now, zone, now).map_err(|reason| Invalid::new("by", reason)),
            (None, Some(to)) => match to.resolve(zone, now).map_err(|reason| Invalid::new("to", reason))? {
                time if time < now => {
                    Err(Invalid::new("to", format!("{time} is past, and the clock, at {now}, only goes forward")))
                }
                time => Ok(time),
            },
            (Some(_), Some(_)) => Err(Invalid::new("by", "cannot be given together with to; keep one")),
            (None, None) => Err(Invalid::new("by", r#"is required unless to is given, as in {"by": "7d"}"#)),
        }
    }
}
