//! Reads, changes, cancels and retries one notification, named by its id or by its key.

use actix_web::HttpResponse;
use punctual_shared::{
    notification::{Entry, Invalid, Status, Stored, TokenAccess},
    rules::quoted,
    store::{
        Cancelled, Replay,
        manage::{Amended, Attempt},
    },
};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::{
    access::{Access, OwnerChoice},
    api::again_if_collided,
    draft::{Context, Draft, NotificationFields, READ_ONLY},
    limits,
    problem::{Answer, Problem},
    request::{Call, Given, Object},
    route::Route,
    view::{View, hide_message},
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
        let place = match call.caller.owner_choice {
            _ if call.caller.spans_apps => {
                " in the default app; for another, give ?app=NAME, and for an owner's, ?owner=NAME"
            }
            OwnerChoice::Unsaid => "; for an owner's, give ?owner=NAME",
            _ => "",
        };
        let missing = || Problem::not_found(format!("there is no notification with the key {}{place}", quoted(&key)));
        return found.filter(|row| call.caller.reaches(&row.entry)).ok_or_else(missing);
    }
    let id = call.segment("id")?;
    let missing = || Problem::not_found(format!("there is no notification with the id {}", quoted(&id)));
    let found = call.api.store.find(id.parse().map_err(|_| missing())?).await?;
    found.filter(|row| call.caller.reaches(&row.entry)).ok_or_else(missing)
}

/// `row` as it is now.
async fn afresh(call: &Call, row: &Stored) -> Result<Stored, Problem> {
    call.api.store.find(row.entry.notification.id).await?.ok_or_else(pruned)
}

fn pruned() -> Problem {
    Problem::not_found("the notification has just been pruned")
}

async fn show(call: Call) -> Answer {
    shown(&call, named(&call).await?)
}

fn shown(call: &Call, row: Stored) -> Answer {
    Ok(HttpResponse::Ok().json(View::for_caller(row, &call.caller)))
}

async fn attempts(call: Call) -> Answer {
    let mut items = call.api.store.attempts(named(&call).await?.entry.notification.id).await?;
    if call.caller.is_browser() {
        items.iter_mut().for_each(|attempt| hide_message(&mut attempt.failure));
    }
    Ok(HttpResponse::Ok().json(Attempts { items }))
}

async fn change(mut call: Call) -> Answer {
    let text = call.text(limits::BODY_BYTES).await?;
    let id = named(&call).await?.entry.notification.id;
    let patch = Object::of_body(&text)?;
    let apply = |old: &Stored| match call.caller.reaches(&old.entry) {
        true => edited(&call, old, patch.clone()),
        // The app has stopped sharing it since it was looked up.
        false => Err(Problem::not_found(format!("there is no notification with the id \"{id}\""))),
    };
    match again_if_collided(async || call.api.store.amend(id, &apply).await).await? {
        Amended::Changed(row, alarm) => {
            call.api.timer.arm([alarm]);
            shown(&call, *row)
        }
        Amended::NotPending(status) => {
            Err(Problem::conflict("not_pending", format!("only a PENDING one can be changed, and it is {status}")))
        }
        Amended::Missing => Err(pruned()),
        Amended::Refused(problem) => Err(problem),
    }
}

/// `old` with the fields of `patch`.
fn edited(call: &Call, old: &Stored, mut patch: Object<'_>) -> Result<Entry, Problem> {
    let is_copy = patch.is_copy_of_answer();
    let current = json!(View::for_caller(old.clone(), &call.caller));
    // A copy from before an attempt or a move has a `nextAttemptTime` that is out of date, and asks for nothing by it.
    let differs = |name: &&str| patch.get(name).is_some_and(|it| it.deserialized().ok().as_ref() != current.get(name));
    let attempts: Option<i32> = patch.get("attempts").and_then(|given| given.deserialized().ok());
    let is_before_attempt = attempts.is_some_and(|attempts| attempts < old.progress.attempts);
    let is_outdated =
        is_copy && !differs(&"id") && (is_before_attempt || ["triggerTime", "window"].iter().any(differs));
    READ_ONLY.take(&mut patch, &current, is_outdated)?;
    let times = ["triggerTime", "delay"].map(|name| patch.get(name).map(Given::is_null));
    if times[0] == Some(true) && times[1] != Some(false) && !is_copy {
        return Err(Invalid::new("triggerTime", "cannot be cleared; give another time, or cancel with DELETE").into());
    }
    if call.caller.is_browser() && (is_copy || call.caller.sends_to_recipient_of(&old.entry)) {
        // For a token, null stands for its own recipient, and is also how it is shown any recipient.
        for name in ["channel", "to"] {
            patch.get(name).is_some_and(Given::is_null).then(|| patch.remove(name));
        }
    }

    let (old, by_token) = (&old.entry, call.caller.is_browser());
    // Refused whatever it says, or the answer would confirm a guess.
    if by_token && patch.get("to").is_some() && !call.caller.sends_to_recipient_of(old) {
        return Err(Problem::forbidden("foreign_recipient", "a token cannot change the channel or the recipient"));
    }
    let draft = Draft::edit(old, &patch, is_copy)?;
    call.caller.check_edit(old, &draft)?;
    if draft.key != old.notification.key {
        return Err(Invalid::new("key", "cannot be changed; cancel this one, and make another").into());
    }
    let (app, owner) = (old.notification.app.clone(), old.notification.owner.clone());
    let mut new = draft.finish(&Context { app, owner, bulk: old.lane.bulk, ..call.context() })?;
    if new.notification.trigger_time != old.notification.trigger_time {
        new.check_recent()?;
    }
    // An edit does not change who made it.
    if by_token || old.token_access == TokenAccess::Own && !new.token_access.is_private() {
        new.token_access = old.token_access;
    }
    Ok(new)
}

async fn cancel(call: Call) -> Answer {
    let row = named(&call).await?;
    let cancelled = again_if_collided(async || call.api.store.cancel(row.entry.notification.id).await).await?;
    let (code, detail) = match cancelled.ok_or_else(pruned)? {
        Cancelled::Stopped => return shown(&call, afresh(&call, &row).await?),
        Cancelled::AlreadySent => ("already_sent", "it has been sent"),
        Cancelled::BeingSent => ("being_sent", "it is being sent; if that attempt fails, no other is made"),
        Cancelled::MayHaveBeenSent => (
            "may_have_been_sent",
            "the outcome of an earlier attempt is unknown, so it may have arrived; no other is made",
        ),
    };
    Err(Problem::conflict(code, detail))
}

async fn retry(call: Call) -> Answer {
    let row = named(&call).await?;
    let replay = [Replay { id: row.entry.notification.id, attempts: None }];
    let Some(alarm) = again_if_collided(async || call.api.store.retry(&replay, true).await).await?.alarms.pop() else {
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
    shown(&call, row)
}
