//! Keeps a sandbox's sends from leaving it, and remembers them.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use parking_lot::Mutex;
use punctual_shared::domain::{Moment, Notification, without_annex};
use url::Url;

use crate::{Outgoing, Receipt, SendError, channel::Channel, net::Network};

/// An app's older sends are dropped.
const MAX_CAPTURED: usize = 10_000;

/// One send that has succeeded, with its words as they were rendered.
pub struct CapturedSend {
    pub notification: Notification,
    pub html: Option<String>,
    pub unsubscribe_url: Option<String>,
    pub attempt: i32,
    pub time: Moment,
    /// Whether it was a webhook that was really made.
    pub is_delivered: bool,
}

/// What one app has sent, with its callbacks and alerts.
#[derive(Clone, Default)]
pub struct CapturedSends {
    /// Oldest first.
    pub latest: VecDeque<Arc<CapturedSend>>,
    pub dropped: usize,
}

pub struct Sandbox {
    network: Network,
    sends: Mutex<HashMap<String, CapturedSends>>,
}

impl Sandbox {
    pub(crate) fn new(network: Network) -> Self {
        Self { network, sends: Mutex::default() }
    }

    pub fn sends_of(&self, app: &str) -> CapturedSends {
        self.sends.lock().get(app).cloned().unwrap_or_default()
    }

    pub fn forget_sends_of(&self, app: &str) {
        self.sends.lock().remove(app);
    }

    /// `outgoing` as it may really be sent to `url`, if it may. A receiver checks a signature by the real time.
    pub(crate) fn let_out<'a>(&self, url: &Url, outgoing: &Outgoing<'a>) -> Option<Outgoing<'a>> {
        self.network.is_listed(url).then(|| Outgoing { now: Moment::system_now(), ..*outgoing })
    }

    /// A message that its channel would not take fails here too.
    pub(crate) async fn send(&self, channel: &dyn Channel, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        let message = outgoing.message();
        let real = channel.webhook_url(&message).and_then(|url| self.let_out(&url, outgoing));
        let receipt = match &real {
            Some(real) => channel.send(real).await?,
            None => channel.accept(&message).map(|_| Receipt::default())?,
        };
        let mut all = self.sends.lock();
        let sends = all.entry(without_annex(&outgoing.notification.app).into()).or_default();
        if sends.latest.len() == MAX_CAPTURED {
            sends.latest.pop_front();
            sends.dropped += 1;
        }
        sends.latest.push_back(Arc::new(CapturedSend {
            notification: outgoing.notification.clone(),
            html: outgoing.html.map(String::from),
            unsubscribe_url: outgoing.unsubscribe_url.map(String::from),
            attempt: outgoing.attempt,
            time: outgoing.now,
            is_delivered: real.is_some(),
        }));
        Ok(receipt)
    }
}
