//! Whether the service is on time, and how each of its parts is.

use std::time::Duration;

use punctual_channels::recipient_host;
use punctual_shared::{
    domain::{Moment, Notification, WaitingFor},
    store::{
        ConsumerReport, Session, StoreError,
        insight::{Backlog, UnsentCounts},
    },
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::{error::Result, input::read, service::Service};

/// A row that has only just come due is on its way, and not overdue.
const GRACE: Duration = Duration::from_secs(1);
const MAX_OVERDUE: i64 = 10_000;
const MAX_BACKLOGS: i64 = 5;
const SEARCHED_FOR_UNSENT: i64 = 20_000;
const SAMPLE_SIZE: i64 = 1000;
const SAMPLE_AGE: Duration = Duration::from_secs(3600);
/// Three heartbeats in a row were missed.
const SILENCE: Duration = Duration::from_secs(20);

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct StatusOptions {
    /// `false` leaves them and the FAILED notifications uncounted, which spares the broker and the database.
    #[serde(default, deserialize_with = "read::flag")]
    dead_letters: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct ServiceStatus {
    version: &'static str,
    /// By the database's clock.
    time: Moment,
    database: DatabaseStatus,
    broker: BrokerStatus,
    /// `plugin`, `ttl` or `table`: the one that this producer publishes to.
    timer: &'static str,
    /// Null while the database is away.
    overdue: Option<Overdue>,
    /// Null while the database is away.
    lateness: Option<RecentLateness>,
    /// Null while the database is away.
    unsent: Option<RecentlyUnsent>,
    /// All FAILED notifications. Null if they were not counted.
    failed: Option<i64>,
    consumers: Vec<ConsumerStatus>,
}

/// Among the last 20,000 notifications that finished within an hour.
#[derive(Serialize, ToSchema)]
struct RecentlyUnsent {
    failed: i64,
    expired: i64,
}

/// The overdue notifications of one app for one host or channel.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Backlog)]
struct BacklogView {
    app: String,
    channel: String,
    /// Of a recipient that is a URL or a push subscription.
    host: Option<String>,
    count: i64,
    /// When the first of them was due.
    since: Moment,
    /// Null if nothing is known to hold them back: their receiver is slow, or the consumers are behind.
    waiting_for: Option<WaitingFor>,
}

impl From<Backlog> for BacklogView {
    fn from(Backlog { count, first_due, sample }: Backlog) -> Self {
        let Notification { app, channel, to, .. } = sample.notification;
        let host = to.as_deref().and_then(recipient_host);
        Self { app, channel, host, count, since: first_due, waiting_for: sample.progress.held_by }
    }
}

#[derive(Serialize, ToSchema)]
struct DatabaseStatus {
    /// `postgres` or `sqlite`.
    kind: &'static str,
    ok: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct BrokerStatus {
    /// `none`, `connected` or `away`.
    state: &'static str,
    /// The messages in `punctual.dead`; null if they were not counted.
    dead_letters: Option<u32>,
}

/// PENDING notifications that have been due for over a second.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Overdue {
    count: i64,
    /// There are more than `count`.
    capped: bool,
    /// How long the first has waited; 0 if there is none.
    oldest_ms: i64,
    /// The five largest.
    backlogs: Vec<BacklogView>,
}

/// From the due time to the start of the send, over the last 1,000 sends within an hour. Null if there were none.
#[derive(Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RecentLateness {
    p50_ms: Option<i64>,
    p99_ms: Option<i64>,
    max_ms: Option<i64>,
    sample: usize,
}

impl RecentLateness {
    /// By nearest rank, so each figure is one that was measured.
    fn of(mut sample: Vec<i64>) -> Self {
        sample.sort_unstable();
        let rank = |percent: usize| sample.get((sample.len() * percent).div_ceil(100).saturating_sub(1)).copied();
        Self { p50_ms: rank(50), p99_ms: rank(99), max_ms: rank(100), sample: sample.len() }
    }
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ConsumerStatus {
    id: Uuid,
    /// Its host and process id.
    name: String,
    version: String,
    start_time: Moment,
    seen_time: Moment,
    /// It was heard from within 20 seconds.
    alive: bool,
    timer: String,
    broker: String,
    in_flight: i64,
    /// Since it started.
    sent: i64,
}

impl ConsumerStatus {
    fn at(now: Moment, report: ConsumerReport) -> Self {
        let ConsumerReport { id, name, version, start_time, seen_time, timer, broker, in_flight, sent } = report;
        let (start_time, seen_time) = (Moment(start_time), Moment(seen_time));
        let alive = now.since(seen_time) < SILENCE;
        Self { id, name, version, start_time, seen_time, alive, timer, broker, in_flight, sent }
    }
}

impl Service {
    /// It answers while the database is away.
    pub async fn status(&self, options: StatusOptions) -> Result<ServiceStatus> {
        let counts = async {
            if options.dead_letters == Some(false) {
                return (None, None);
            }
            tokio::join!(self.timer.count_dead_letters(), async { self.store.reader().count_failed().await.ok() })
        };
        let time = self.now();
        let (stored, (dead_letters, failed)) = tokio::join!(ask_store(self.store.reader(), time), counts);
        let (overdue, lateness, unsent, consumers) = match stored {
            Ok((overdue, lateness, unsent, consumers)) => (Some(overdue), Some(lateness), Some(unsent), consumers),
            Err(StoreError::Unavailable(_)) => (None, None, None, Vec::new()),
            Err(error) => return Err(error.into()),
        };
        Ok(ServiceStatus {
            version: env!("CARGO_PKG_VERSION"),
            time,
            database: DatabaseStatus { kind: self.store.database().kind(), ok: overdue.is_some() },
            broker: BrokerStatus { state: self.timer.broker_state().as_str(), dead_letters },
            timer: self.timer.kind().as_str(),
            overdue,
            lateness,
            unsent,
            failed,
            consumers,
        })
    }
}

async fn ask_store(
    session: Session,
    now: Moment,
) -> Result<(Overdue, RecentLateness, RecentlyUnsent, Vec<ConsumerStatus>), StoreError> {
    let found = session.overdue(now - GRACE, MAX_OVERDUE + 1).await?;
    let oldest_ms = found.first_due.map_or(0, |due| now.0 - due);
    let backlogs =
        if found.count == 0 { Vec::new() } else { session.backlogs(now - GRACE, MAX_OVERDUE, MAX_BACKLOGS).await? };
    let backlogs = backlogs.into_iter().map(BacklogView::from).collect();
    let UnsentCounts { failed, expired } = session.recently_unsent(now - SAMPLE_AGE, SEARCHED_FOR_UNSENT).await?;
    let overdue =
        Overdue { count: found.count.min(MAX_OVERDUE), capped: found.count > MAX_OVERDUE, oldest_ms, backlogs };
    let lateness = RecentLateness::of(session.recent_lateness(now - SAMPLE_AGE, SAMPLE_SIZE).await?);
    let consumers = session.consumers().await?.into_iter().map(|report| ConsumerStatus::at(now, report));
    Ok((overdue, lateness, RecentlyUnsent { failed, expired }, consumers.collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_measured_values_by_nearest_rank() {
        let figures = |sample: Vec<i64>| {
            let RecentLateness { p50_ms, p99_ms, max_ms, .. } = RecentLateness::of(sample);
            [p50_ms, p99_ms, max_ms]
        };
        assert_eq!(figures((1..=1000).rev().collect()), [500, 990, 1000].map(Some));
        assert_eq!(figures(vec![9, 1, 4]), [4, 9, 9].map(Some));
        assert_eq!(figures(vec![]), [None; 3]);
    }
}
