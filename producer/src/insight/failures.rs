//! FAILED notifications by cause, channel and destination, and the replay of one such group.

use actix_web::HttpResponse;
use punctual_channels::public_recipient;
use punctual_shared::{
    notification::{DestinationId, Moment, NotificationId, Stored},
    store::{
        Replay,
        insight::{Cause, FailedRow, FailureGroup},
    },
};
use serde::Serialize;
use utoipa::ToSchema;

use super::whose;
use crate::{
    access::Access,
    api::again_if_collided,
    limits,
    problem::{Answer, Problem},
    request::{Call, Given, Object},
    route::Route,
    turns,
};

const MOST_ROWS: usize = 20_000;
const MOST_GROUPS: usize = 200;
/// Rows replayed in one statement.
const BATCH: usize = 1000;

pub fn routes() -> Vec<Route> {
    vec![
        Route::new("GET /api/failures", Access::App, list)
            .about("FAILED notifications, grouped by cause, channel and destination. The largest group is first.")
            .spans_owners()
            .gives::<Failures>(&[200]),
        Route::new("POST /api/failures/retry", Access::App, retry)
            .about("Retry every FAILED notification that matches; `{}` matches all. Expired ones stay FAILED.")
            .spans_owners()
            .takes::<FailureFilter>()
            .gives::<Retried>(&[200]),
    ]
}

#[derive(Serialize, ToSchema)]
struct Failures {
    items: Vec<FailureSummary>,
    /// The FAILED notifications that were counted.
    total: i64,
    /// There are more: only about 20,000 of the latest are counted, and only 200 groups are listed.
    capped: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct FailureSummary {
    /// The cause, as in `lastError`.
    code: String,
    channel: String,
    /// An opaque name for a webhook's URL without its query, or for a channel.
    destination: String,
    count: i64,
    first_time: Moment,
    last_time: Moment,
    /// The notification that failed last.
    sample_id: NotificationId,
    /// Its recipient, without the parts of a URL that may be secret.
    to: Option<String>,
    /// Its last error.
    message: Option<String>,
}

impl FailureSummary {
    fn new(FailureGroup { count, first_time, last }: FailureGroup, samples: &[Stored]) -> Self {
        let sample = samples.iter().find(|row| row.entry.notification.id == last.id);
        Self {
            code: last.cause.code,
            channel: last.cause.channel,
            destination: format!("{:016x}", last.cause.destination.0),
            count,
            first_time,
            last_time: last.finish_time,
            sample_id: last.id,
            to: sample.and_then(|row| row.entry.notification.to.as_deref()).map(public_recipient),
            message: sample.and_then(|row| row.progress.last_error.as_ref()).map(|error| error.message.clone()),
        }
    }
}

async fn list(call: Call) -> Answer {
    let _turn = turns::LISTS.take(&call.api.store).await?;
    let found = call.api.store.failure_groups(whose(&call.caller), MOST_ROWS).await?;
    let mut groups = found.value;
    let total = groups.iter().map(|group| group.count).sum();
    let capped = found.capped || groups.len() > MOST_GROUPS;
    groups.truncate(MOST_GROUPS);
    let samples = call.api.store.find_all(&groups.iter().map(|group| group.last.id).collect::<Vec<_>>()).await?;
    let items = groups.into_iter().map(|group| FailureSummary::new(group, &samples)).collect();
    Ok(HttpResponse::Ok().json(Failures { items, total, capped }))
}

/// Each field that is given must match. The values are those of `GET /api/failures`.
#[derive(ToSchema)]
struct FailureFilter {
    code: Option<String>,
    channel: Option<String>,
    #[schema(value_type = Option<String>, pattern = "^[0-9a-f]{16}$")]
    destination: Option<DestinationId>,
    /// Also retries those that have `maxAttempts` 1 and whose attempt may have arrived, at the risk of a second copy.
    #[schema(required = false)]
    uncertain: bool,
}

impl FailureFilter {
    fn read(text: &str) -> Result<Self, Problem> {
        let mut body = Object::of_body(text)?;
        let filter = Self {
            code: body.optional("code", Given::name)?,
            channel: body.optional("channel", Given::name)?,
            destination: body.optional("destination", read_destination)?,
            uncertain: body.optional("uncertain", Given::flag)?.unwrap_or(false),
        };
        body.finish()?;
        Ok(filter)
    }

    /// The channel is settled by the choice of shelves.
    fn matches(&self, cause: &Cause) -> bool {
        self.code.as_ref().is_none_or(|code| *code == cause.code)
            && self.destination.is_none_or(|destination| destination == cause.destination)
    }
}

fn read_destination(given: Given<'_>) -> Result<DestinationId, String> {
    let text = given.scalar()?;
    let number = u64::from_str_radix(&text, 16).ok().filter(|_| text.len() == 16);
    let reason = "must be a `destination` from GET /api/failures, like \"836ff184e3b0c442\"";
    number.map(|number| DestinationId(number.cast_signed())).ok_or_else(|| reason.into())
}

#[derive(Serialize, ToSchema)]
struct Retried {
    affected: usize,
    /// If there are any: those left FAILED, because they have `maxAttempts` 1 and that attempt may have arrived.
    #[serde(skip_serializing_if = "Option::is_none")]
    uncertain: Option<usize>,
}

/// The walk only goes forward, so a row that fails again at once is not retried twice.
async fn retry(mut call: Call) -> Answer {
    let filter = FailureFilter::read(&call.text(limits::BODY_BYTES).await?)?;
    let (store, whose) = (&call.api.store, whose(&call.caller));
    let _turn = turns::GROUP_CHANGES.take(&call.api.store).await?;
    let (mut affected, mut uncertain) = (0, 0);
    let mut shelves = store.shelves_with_failures(whose).await?;
    shelves.retain(|shelf| filter.channel.as_ref().is_none_or(|channel| *channel == shelf.channel));
    for shelf in shelves {
        let mut after: Option<FailedRow> = None;
        loop {
            let mut rows = store.failed_rows(&shelf, after.as_ref(), BATCH).await?;
            let matching = rows.iter().filter(|row| whose.owns(row) && filter.matches(&row.cause));
            let replays: Vec<Replay> = matching.map(|row| Replay { id: row.id, attempts: None }).collect();
            if !replays.is_empty() {
                let retried = again_if_collided(async || store.retry(&replays, filter.uncertain).await).await?;
                affected += retried.alarms.len();
                uncertain += retried.uncertain;
                call.api.timer.arm(retried.alarms);
            }
            if rows.len() < BATCH {
                break;
            }
            after = rows.pop();
        }
    }
    Ok(HttpResponse::Ok().json(Retried { affected, uncertain: Some(uncertain).filter(|count| *count > 0) }))
}
