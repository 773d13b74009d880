//! Whether the service is on time, and how each of its parts is.

use std::time::Duration;

use punctual_shared::{
    domain::{Moment, WaitingFor},
    store::{
        ConsumerReport, Session, StoreError,
        insight::{UnsentCounts, WaitingRow},
    },
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::{
    backlogs::{Backlog, Listing, MAX_LISTED},
    pauses::Pauses,
    sources::SourceStatus,
    waiting::{MAX_OVERDUE, Waiting},
};
use crate::{error::Result, input::read, service::Service};

/// A row that has only just come due is on its way, and not overdue.
const GRACE: Duration = Duration::from_secs(1);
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
    /// `plugin`, `ttl`, `rocketmq` or `table`: the one that this producer publishes to.
    timer: &'static str,
    /// Null while the database is away.
    overdue: Option<Overdue>,
    /// Null while the database is away.
    retrying: Option<Retrying>,
    /// Null while the database is away.
    paused: Option<Pauses>,
    /// Null while the database is away.
    lateness: Option<RecentLateness>,
    /// Null while the database is away.
    unsent: Option<RecentlyUnsent>,
    /// All FAILED notifications. Null if they were not counted.
    failed: Option<i64>,
    consumers: Vec<ConsumerStatus>,
    /// The applications' databases whose outboxes are relayed.
    sources: Vec<SourceStatus>,
}

/// Among the last 20,000 notifications that finished within an hour.
#[derive(Serialize, ToSchema)]
struct RecentlyUnsent {
    failed: i64,
    expired: i64,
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
    count: usize,
    /// There are more than `count`.
    capped: bool,
    /// How long the first has waited; 0 if there is none.
    oldest_ms: i64,
    /// The five largest, and the largest of each other app.
    backlogs: Vec<Backlog>,
    /// How many backlogs are left out.
    more_backlogs: usize,
}

impl Overdue {
    async fn of(session: &Session, rows: &[WaitingRow], now: Moment) -> Result<Self, StoreError> {
        let listing = Listing::of(session, rows.iter().collect(), MAX_LISTED).await?;
        Ok(Self {
            count: rows.len().min(MAX_OVERDUE),
            capped: rows.len() > MAX_OVERDUE,
            oldest_ms: rows.iter().map(|row| now.0 - row.due).max().unwrap_or(0),
            more_backlogs: listing.more,
            backlogs: listing.into_backlogs(),
        })
    }
}

/// PENDING notifications that have failed an attempt, and whose next one is still to come.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Retrying {
    count: usize,
    /// There may be more than `count`.
    capped: bool,
    /// The five largest, and the largest of each other app.
    backlogs: Vec<Backlog>,
    /// How many backlogs are left out.
    more_backlogs: usize,
}

impl Retrying {
    async fn of(session: &Session, waiting: &Waiting) -> Result<Self, StoreError> {
        let listing = Listing::of(session, waiting.retrying.iter().collect(), MAX_LISTED).await?;
        let (more_backlogs, mut backlogs) = (listing.more, listing.into_backlogs());
        backlogs.iter_mut().for_each(|backlog| backlog.waiting_for = Some(WaitingFor::Retry));
        Ok(Self { count: waiting.retrying.len(), capped: waiting.is_capped, backlogs, more_backlogs })
    }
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
        let Stored { overdue, retrying, paused, lateness, unsent, consumers, sources } = match stored {
            Ok(stored) => stored,
            Err(StoreError::Unavailable(_)) => Stored::default(),
            Err(error) => return Err(error.into()),
        };
        Ok(ServiceStatus {
            version: env!("CARGO_PKG_VERSION"),
            time,
            database: DatabaseStatus { kind: self.store.database().kind(), ok: overdue.is_some() },
            broker: BrokerStatus { state: self.timer.broker_state().as_str(), dead_letters },
            timer: self.timer.kind().as_str(),
            overdue,
            retrying,
            paused,
            lateness,
            unsent,
            failed,
            consumers,
            sources,
        })
    }
}

/// The parts of a status that come from the database. The default stands for a database that is away.
#[derive(Default)]
struct Stored {
    overdue: Option<Overdue>,
    retrying: Option<Retrying>,
    paused: Option<Pauses>,
    lateness: Option<RecentLateness>,
    unsent: Option<RecentlyUnsent>,
    consumers: Vec<ConsumerStatus>,
    sources: Vec<SourceStatus>,
}

async fn ask_store(session: Session, now: Moment) -> Result<Stored, StoreError> {
    let waiting = Waiting::find(&session, now - GRACE).await?;
    let UnsentCounts { failed, expired } = session.recently_unsent(now - SAMPLE_AGE, SEARCHED_FOR_UNSENT).await?;
    Ok(Stored {
        overdue: Some(Overdue::of(&session, &waiting.overdue, now).await?),
        retrying: Some(Retrying::of(&session, &waiting).await?),
        paused: Some(Pauses::of(&session, &waiting).await?),
        lateness: Some(RecentLateness::of(session.recent_lateness(now - SAMPLE_AGE, SAMPLE_SIZE).await?)),
        unsent: Some(RecentlyUnsent { failed, expired }),
        consumers: session.consumers().await?.into_iter().map(|report| ConsumerStatus::at(now, report)).collect(),
        sources: SourceStatus::all(&session, now).await?,
    })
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
