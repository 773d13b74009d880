//! Counts, cancels, moves and retries a whole group.

use std::collections::BTreeMap;

use actix_web::HttpResponse;
use punctual_shared::{
    notification::{Invalid, Status},
    rules::Period,
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    access::Access,
    api::again_if_collided,
    limits,
    problem::Answer,
    request::{Call, Given, Object},
    route::Route,
    turns,
};

pub fn routes() -> Vec<Route> {
    vec![
        Route::new("GET /api/groups/{group}", Access::Browser, count)
            .about("Count a group by status, and say how late it was sent.")
            .gives::<Group>(&[200]),
        Route::new("POST /api/groups/{group}/cancel", Access::App, cancel)
            .about("Cancel all of a group that could still be sent.")
            .gives::<Affected>(&[200]),
        Route::new("POST /api/groups/{group}/shift", Access::App, shift)
            .about("Move all of a group that are PENDING, or none.")
            .takes::<Shift>()
            .gives::<Affected>(&[200]),
        Route::new("POST /api/groups/{group}/retry", Access::App, retry)
            .about("Retry all of a group that are FAILED and not past their expiry.")
            .gives::<Affected>(&[200]),
    ]
}

#[derive(Serialize, ToSchema)]
struct Group {
    group: String,
    total: u64,
    /// Has every status.
    counts: BTreeMap<Status, u64>,
    /// Null until one is sent.
    lateness: Option<Lateness>,
}

/// From a notification's due time to the start of the send that succeeded.
#[derive(Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Lateness {
    p50_ms: i64,
    p99_ms: i64,
    max_ms: i64,
}

impl Lateness {
    fn of(counts: &BTreeMap<i64, u64>) -> Option<Self> {
        let total: u64 = counts.values().sum();
        let percentile = |percent: u64| {
            let mut seen = 0;
            counts.iter().find_map(|(lateness, count)| {
                seen += count;
                (seen * 100 >= total * percent).then_some(*lateness)
            })
        };
        Some(Self { p50_ms: percentile(50)?, p99_ms: percentile(99)?, max_ms: percentile(100)? })
    }
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "describes the body that `shift` reads")]
struct Shift {
    /// A duration; negative is earlier. Days are calendar days in each notification's own zone.
    #[schema(example = "-2h")]
    by: String,
}

#[derive(Serialize, ToSchema)]
struct Affected {
    /// After a cancel, these were never sent and never will be.
    affected: u64,
    /// After a cancel, if there are any: those that get no further attempt, but are being sent or may have been.
    #[serde(skip_serializing_if = "Option::is_none")]
    uncertain: Option<u64>,
}

fn affected(count: usize) -> Answer {
    Ok(HttpResponse::Ok().json(Affected { affected: count as u64, uncertain: None }))
}

async fn count(call: Call) -> Answer {
    let group = call.segment("group")?;
    let _turn = turns::LISTS.take(&call.api.store).await?;
    let found = call.api.store.count_group(call.caller.scoped(&group)).await?;
    let counts = Status::ALL.map(|status| (status, found.by_status.get(&status).copied().unwrap_or(0))).into();
    let (total, lateness) = (found.by_status.values().sum(), Lateness::of(&found.by_lateness));
    Ok(HttpResponse::Ok().json(Group { group, total, counts, lateness }))
}

async fn cancel(call: Call) -> Answer {
    let group = call.segment("group")?;
    let _turn = turns::GROUP_CHANGES.take(&call.api.store).await?;
    let done = call.api.store.cancel_group(call.caller.scoped(&group)).await?;
    Ok(HttpResponse::Ok().json(Affected { affected: done.stopped, uncertain: Some(done.uncertain).filter(|n| *n > 0) }))
}

async fn shift(mut call: Call) -> Answer {
    let (group, text) = (call.segment("group")?, call.text(limits::BODY_BYTES).await?);
    let mut body = Object::of_body(&text)?;
    let by: Period = body.required("by", "\"-2h\"", Given::parsed)?;
    body.finish()?;
    let _turn = turns::GROUP_CHANGES.take(&call.api.store).await?;
    let shifted = again_if_collided(async || call.api.store.shift_group(call.caller.scoped(&group), by).await).await?;
    let alarms = shifted.map_err(|reason| Invalid::new("by", format!("nothing was moved, because {reason}")))?;
    let count = alarms.len();
    call.api.timer.arm(alarms);
    affected(count)
}

async fn retry(call: Call) -> Answer {
    let group = call.segment("group")?;
    let _turn = turns::GROUP_CHANGES.take(&call.api.store).await?;
    affected(call.api.store.retry_group(call.caller.scoped(&group), |alarms| call.api.timer.arm(alarms)).await?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_the_least_lateness_that_covers_its_share() {
        let counts = BTreeMap::from([(1, 50), (2, 48), (30, 1), (400, 1)]);
        assert_eq!(Lateness::of(&counts), Some(Lateness { p50_ms: 1, p99_ms: 30, max_ms: 400 }));
        assert_eq!(Lateness::of(&BTreeMap::new()), None);
    }
}
