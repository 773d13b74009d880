//! Reads, changes, cancels and retries one notification, named by its id or by its key.

use actix_web::HttpResponse;
use punctual_shared::{
    notification::{Entry, Invalid, Status, Stored},
    rules::quoted,
    store::{
        Cancelled, Replay,
        manage::{Amended, Attempt},
    },
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    access::Access,
    api::again_if_collided,
    draft::{Context, Draft, NotificationFields},
    limits,
    problem::{Answer, Problem},
    request::{Call, Object},
    route::Route,
    view::View,
};

pub fn routes() -> Vec<Route> {
    let reading = |line| Route::new(line, Access::Browser, show).about("Read one.").gives::<View>(&[200]);
    let changing = |line| {
        Route::new(line, Access::Browser, change)
            .about("Change the given fields of a PENDING one. Null clears a field.")
            .takes::<NotificationFields>()
            .gives::<View>(&[200])
            .may_conflict()
    };
    let cancelling = |line| {
        Route::new(line, Access::Browser, cancel)
            .about("Cancel one. 200 means that it was never sent and never will be.")
            .gives::<View>(&[200])
            .may_conflict()
    };
    vec![
        reading("GET /api/notifications/{id}"),
        reading("GET /api/notifications/by-key/{key}"),
        changing("PATCH /api/notifications/{id}"),
        changing("PATCH /api/notifications/by-key/{key}"),
        cancelling("DELETE /api/notifications/{id}"),
        cancelling("DELETE /api/notifications/by-key/{key}"),
        Route::new("GET /api/notifications/{id}/attempts", Access::Browser, attempts)
            .about("List the attempts that failed, oldest first.")
            .gives::<Attempts>(&[200]),
        Route::new("POST /api/notifications/{id}/retry", Access::App, retry)
            .about("Make a FAILED one due now, with new attempts.")
            .gives::<View>(&[200])
            .may_conflict(),
    ]
}

#[derive(Serialize, ToSchema)]
struct Attempts {
    items: Vec<Attempt>,
}

/// The notification that the path names. One that is not the caller's does not exist.
async fn named(call: &Call) -> Result<Stored, Problem> {
    let key = call.segment("key")?;
    if !key.is_empty() {
        let found = call.api.store.find_by_key(call.caller.scoped(&key)).await?;
        // The admin finds an id in any app, and may expect the same of a key.
        let place = if call.caller.spans_apps { " in the default app; for another, give ?app=NAME" } else { "" };
        let missing = || Problem::not_found(format!("there is no notification with the key {}{place}", quoted(&key)));
        return found.ok_or_else(missing);
    }
    let id = call.segment("id")?;
    let missing = || Problem::not_found(format!("there is no notification with the id {}", quoted(&id)));
    let found = call.api.store.find(id.parse().map_err(|_| missing())?).await?;
    found.filter(|row| call.caller.sees(&row.entry.notification.app, &row.entry.owner)).ok_or_else(missing)
}

/// `row` as it is now.
async fn afresh(call: &Call, row: &Stored) -> Result<Stored, Problem> {
    call.api.store.find(row.entry.notification.id).await?.ok_or_else(pruned)
}

fn pruned() -> Problem {
    Problem::not_found("the notification has just been pruned")
}

async fn show(call: Call) -> Answer {
    Ok(HttpResponse::Ok().json(View::from(named(&call).await?)))
}

async fn attempts(call: Call) -> Answer {
    let items = call.api.store.attempts(named(&call).await?.entry.notification.id).await?;
    Ok(HttpResponse::Ok().json(Attempts { items }))
}

async fn change(mut call: Call) -> Answer {
    let text = call.text(limits::BODY_BYTES).await?;
    let id = named(&call).await?.entry.notification.id;
    let patch = Object::of_body(&text)?;
    let apply = |old: &Entry| -> Result<Entry, Problem> {
        let draft = call.caller.confine(Draft::of(old).patched(&patch)?)?;
        if draft.key != old.notification.key {
            return Err(Invalid::new("key", "cannot be changed; cancel this one, and make another").into());
        }
        let (app, owner) = (old.notification.app.clone(), old.owner.clone());
        Ok(draft.finish(&Context { app, owner, bulk: old.lane.bulk, ..call.context() })?)
    };
    match again_if_collided(async || call.api.store.amend(id, &apply).await).await? {
        Amended::Changed(row, alarm) => {
            call.api.timer.arm([alarm]);
            Ok(HttpResponse::Ok().json(View::from(*row)))
        }
        Amended::NotPending(status) => {
            Err(Problem::conflict("not_pending", format!("only a PENDING one can be changed, and it is {status}")))
        }
        Amended::Missing => Err(pruned()),
        Amended::Refused(problem) => Err(problem),
    }
}

async fn cancel(call: Call) -> Answer {
    let row = named(&call).await?;
    let cancelled = again_if_collided(async || call.api.store.cancel(row.entry.notification.id).await).await?;
    let (code, detail) = match cancelled.ok_or_else(pruned)? {
        Cancelled::Stopped => return Ok(HttpResponse::Ok().json(View::from(afresh(&call, &row).await?))),
        Cancelled::AlreadySent => ("already_sent", "it has been sent"),
        Cancelled::BeingSent => ("being_sent", "it is being sent; if that attempt fails, no other is made"),
        Cancelled::MayHaveBeenSent => {
            ("may_have_been_sent", "an earlier attempt got no answer, so it may have arrived; no other is made")
        }
    };
    Err(Problem::conflict(code, detail))
}

async fn retry(call: Call) -> Answer {
    let row = named(&call).await?;
    let replay = [Replay { id: row.entry.notification.id, attempts: None }];
    let Some(alarm) = again_if_collided(async || call.api.store.retry(&replay).await).await?.pop() else {
        let Stored { entry, progress } = afresh(&call, &row).await?;
        return Err(match (progress.status, entry.notification.expire_time) {
            (Status::Failed, Some(end)) if end < call.api.store.clock().now() => {
                Problem::conflict("expired", format!("it expired at {end}"))
            }
            (status, _) => Problem::conflict("not_failed", format!("only a FAILED one is retried, and it is {status}")),
        });
    };
    call.api.timer.arm([alarm]);
    // The answer shows what this request did, although a consumer may have sent the row by now.
    let mut row = row;
    (row.progress.status, row.progress.due, row.progress.finish_time) = (Status::Pending, Some(alarm.at.due), None);
    Ok(HttpResponse::Ok().json(View::from(row)))
}
