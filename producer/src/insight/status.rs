//! Whether the service is on time, and how each of its parts is.

use std::time::Duration;

use actix_web::HttpResponse;
use punctual_shared::{
    notification::Moment,
    store::{ConsumerReport, Store, StoreError},
};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    access::Access,
    problem::Answer,
    request::{Call, Given},
    route::{Parameter, Route},
};

/// A row that has only just come due is on its way, and not overdue.
const GRACE: Duration = Duration::from_secs(1);
const MOST_OVERDUE: i64 = 10_000;
const SAMPLE_SIZE: i64 = 1000;
const SAMPLE_AGE: Duration = Duration::from_secs(3600);
/// Three heartbeats in a row were missed.
const SILENCE: Duration = Duration::from_secs(20);

pub fn routes() -> Vec<Route> {
    let letters = Parameter::new::<bool>("deadLetters", "`false` leaves them uncounted, which spares the broker.");
    vec![
        Route::new("GET /api/status", Access::Admin, show)
            .about("Whether sends are on time, and the state of each part. It answers while the database is away.")
            .query(&[letters])
            .gives::<ServiceStatus>(&[200]),
    ]
}

#[derive(Serialize, ToSchema)]
struct ServiceStatus {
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
    consumers: Vec<ConsumerStatus>,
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

async fn show(call: Call) -> Answer {
    let (store, timer) = (&call.api.store, &call.api.timer);
    let wants_letters = call.query.get("deadLetters", Given::flag)?.unwrap_or(true);
    let letters = async { if wants_letters { timer.count_dead_letters().await } else { None } };
    let time = store.clock().now();
    let (stored, dead_letters) = tokio::join!(ask_store(store, time), letters);
    let (overdue, lateness, consumers) = match stored {
        Ok((overdue, lateness, consumers)) => (Some(overdue), Some(lateness), consumers),
        Err(StoreError::Unavailable(_)) => (None, None, Vec::new()),
        Err(error) => return Err(error.into()),
    };
    let kind = if store.database().is_postgres() { "postgres" } else { "sqlite" };
    Ok(HttpResponse::Ok().json(ServiceStatus {
        version: env!("CARGO_PKG_VERSION"),
        time,
        database: DatabaseStatus { kind, ok: overdue.is_some() },
        broker: BrokerStatus { state: timer.broker_state().as_str(), dead_letters },
        timer: timer.kind().as_str(),
        overdue,
        lateness,
        consumers,
    }))
}

async fn ask_store(store: &Store, now: Moment) -> Result<(Overdue, RecentLateness, Vec<ConsumerStatus>), StoreError> {
    let (count, oldest) = store.overdue_by(now - GRACE, MOST_OVERDUE).await?;
    let overdue =
        Overdue { count: count.value, capped: count.capped, oldest_ms: oldest.map_or(0, |due| now.0 - due.0) };
    let lateness = RecentLateness::of(store.recent_lateness(now - SAMPLE_AGE, SAMPLE_SIZE).await?);
    let consumers = store.consumers().await?.into_iter().map(|report| ConsumerStatus::at(now, report));
    Ok((overdue, lateness, consumers.collect()))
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
