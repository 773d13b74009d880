//! How each source of outbox rows is, as a relay last found it.

use std::time::Duration;

use punctual_shared::{
    domain::Moment,
    store::{Session, SourceHealth, SourceReport, StoreError},
};
use serde::Serialize;
use utoipa::ToSchema;

/// A relay reports every five seconds, but may first wait out the time limit of a source that hangs.
const SILENCE: Duration = Duration::from_secs(30);
/// A source that no relay has reported for this long has been taken out of the settings.
const FORGOTTEN: Duration = Duration::from_secs(600);

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct SourceStatus {
    name: String,
    /// `working`, `unavailable`, `misconfigured`, or `unattended` if no consumer has reported it for 30 seconds.
    state: &'static str,
    seen_time: Moment,
    /// The rows that have not taken effect yet, counted up to 100,000. Null unless it is working.
    waiting: Option<i64>,
    /// How long the first of those has waited. Null unless it is working.
    oldest_ms: Option<u64>,
    /// The rows that have an `error`, counted up to 100,000. Null unless it is working.
    refused: Option<i64>,
}

impl SourceStatus {
    pub async fn all(session: &Session, now: Moment) -> Result<Vec<Self>, StoreError> {
        let reports = session.source_reports().await?.into_iter();
        Ok(reports.filter(|it| now.since(it.seen_time) < FORGOTTEN).map(|report| Self::at(now, report)).collect())
    }

    fn at(now: Moment, SourceReport { name, seen_time, health, counts }: SourceReport) -> Self {
        let (state, counts) = match health {
            _ if now.since(seen_time) >= SILENCE => ("unattended", None),
            SourceHealth::Working => ("working", Some(counts)),
            SourceHealth::Unavailable => ("unavailable", None),
            SourceHealth::Misconfigured => ("misconfigured", None),
        };
        Self {
            name,
            state,
            seen_time,
            waiting: counts.map(|counts| counts.waiting),
            oldest_ms: counts.map(|counts| counts.oldest.as_millis() as u64),
            refused: counts.map(|counts| counts.refused),
        }
    }
}
