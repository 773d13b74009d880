//! Counts, cancels, moves and retries a whole group.

use std::{collections::BTreeMap, num::NonZeroU64};

use actix_web::HttpResponse;
use punctual_shared::{
    notification::{Invalid, Status},
    rules::{Period, quoted},
    store::{Retried, manage},
};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    access::{Access, OwnerChoice},
    api::again_if_collided,
    limits,
    problem::{Answer, Problem},
    request::{Call, Given, Object},
    route::Route,
    turns,
};

/// A group that more schedules feed than this is answered with the first of them.
const MAX_SCHEDULES: usize = 100;

pub fn routes() -> Vec<Route> {
    let change = |route: Route| route.spans_owners().gives::<Affected>(&[200]).may_conflict();
    vec![
        Route::new("GET /api/groups/{group}", Access::Browser, count)
            .about("Count a group by status, and say how late it was sent.")
            .spans_owners()
            .gives::<Group>(&[200]),
        change(Route::new("POST /api/groups/{group}/cancel", Access::App, cancel))
            .about("Cancel all of a group that could still be sent."),
        change(Route::new("POST /api/groups/{group}/shift", Access::App, shift))
            .about("Move all of a group that are PENDING, or none.")
            .takes::<Shift>(),
        change(Route::new("POST /api/groups/{group}/retry", Access::App, retry))
            .about("Retry all of a group that are FAILED and not past their expiry."),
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

#[derive(Default, Serialize, ToSchema)]
struct Affected {
    /// After a cancel, these were never sent and never will be.
    affected: u64,
    /// If there are any. After a cancel: those that get no further attempt, but are being sent or may have been.
    /// After a retry: those left FAILED, because they have `maxAttempts` 1 and that attempt may have arrived.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<u64>)]
    uncertain: Option<NonZeroU64>,
    /// After a cancel or a shift, if there are any: the ids of schedules that go on adding to the group.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    schedules: Vec<Uuid>,
}

async fn count(call: Call) -> Answer {
    let group = call.segment("group")?;
    let _turn = turns::LISTS.take(&call.api.store).await?;
    let found = call.api.store.count_group(call.caller.group(&group), call.caller.is_browser()).await?;
    let counts = Status::ALL.map(|status| (status, found.by_status.get(&status).copied().unwrap_or(0))).into();
    let (total, lateness) = (found.by_status.values().sum(), Lateness::of(&found.by_lateness));
    Ok(HttpResponse::Ok().json(Group { group, total, counts, lateness }))
}

async fn cancel(call: Call) -> Answer {
    let group = call.segment("group")?;
    let _turn = turns::GROUP_CHANGES.take(&call.api.store).await?;
    refuse_if_scope_is_missing(&call, &group).await?;
    let schedules = feeding_schedules(&call, &group).await?;
    let done = call.api.store.cancel_group(call.caller.group(&group)).await?;
    Ok(HttpResponse::Ok().json(Affected {
        affected: done.stopped,
        uncertain: NonZeroU64::new(done.uncertain),
        schedules,
    }))
}

async fn shift(mut call: Call) -> Answer {
    let (group, text) = (call.segment("group")?, call.text(limits::BODY_BYTES).await?);
    let mut body = Object::of_body(&text)?;
    let by: Period = body.required("by", "\"-2h\"", Given::parsed)?;
    body.finish()?;
    let _turn = turns::GROUP_CHANGES.take(&call.api.store).await?;
    refuse_if_scope_is_missing(&call, &group).await?;
    let schedules = feeding_schedules(&call, &group).await?;
    let answer = |moved: usize| {
        HttpResponse::Ok().json(Affected { affected: moved as u64, uncertain: None, schedules: schedules.clone() })
    };
    let to_save = |moved: usize| call.answer_to_save(|| answer(moved));
    let shifted = again_if_collided(async || call.api.store.shift_group(call.caller.group(&group), by, to_save).await);
    let alarms = shifted.await?.map_err(|reason| Invalid::new("by", format!("nothing was moved, because {reason}")))?;
    let moved = alarms.len();
    call.api.timer.arm(alarms);
    Ok(answer(moved))
}

async fn retry(call: Call) -> Answer {
    let group = call.segment("group")?;
    let _turn = turns::GROUP_CHANGES.take(&call.api.store).await?;
    refuse_if_scope_is_missing(&call, &group).await?;
    let (mut affected, mut uncertain) = (0, 0);
    let arm = |retried: Retried| {
        affected += retried.alarms.len() as u64;
        uncertain += retried.uncertain as u64;
        call.api.timer.arm(retried.alarms);
    };
    call.api.store.retry_group(call.caller.group(&group), arm).await?;
    Ok(HttpResponse::Ok().json(Affected { affected, uncertain: NonZeroU64::new(uncertain), ..Affected::default() }))
}

/// Refuses a change that would pass over notifications of this group because it names no owner, or no app.
async fn refuse_if_scope_is_missing(call: &Call, name: &str) -> Result<(), Problem> {
    let (group, among_owners) = (call.caller.group(name), call.caller.owner_choice == OwnerChoice::Unsaid);
    match call.api.store.namesake(group, among_owners, call.caller.spans_apps).await? {
        None => Ok(()),
        Some(namesake) => Err(Problem::scope_required(&format!("the group {}", quoted(name)), &namesake)),
    }
}

/// A caller who names no owner also hears of its owners' schedules.
async fn feeding_schedules(call: &Call, name: &str) -> Result<Vec<Uuid>, Problem> {
    let group = manage::Group { owner: call.caller.owner_filter(), ..call.caller.group(name) };
    Ok(call.api.store.schedules_feeding(group, MAX_SCHEDULES).await?)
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
