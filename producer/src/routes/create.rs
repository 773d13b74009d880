//! Makes one notification, or replaces the one that has its key.

use actix_web::{HttpResponse, http::header};
use punctual_shared::{
    notification::{Entry, Invalid, Stored},
    rules::quoted,
    store::{
        Saved, StoreError,
        manage::{Put, PutOptions, PutRefusal},
    },
};

use crate::{
    access::Access,
    api::again_if_collided,
    draft::{Draft, NotificationFields},
    limits,
    problem::{Answer, Problem},
    request::{Call, Object},
    route::Route,
    view::View,
};

pub fn routes() -> Vec<Route> {
    vec![
        Route::new("POST /api/notifications", Access::Browser, create)
            .about("Schedule a notification. A repeat with the same `key` or `Idempotency-Key` gives the first.")
            .reads_idempotency_key()
            .takes::<NotificationFields>()
            .gives::<View>(&[201, 200])
            .may_conflict(),
        Route::new("PUT /api/notifications/by-key/{key}", Access::Browser, put)
            .about("Replace the key's PENDING notification, or else make one that takes the key over.")
            .reads_idempotency_key()
            .takes::<NotificationFields>()
            .gives::<View>(&[201, 200])
            .may_conflict(),
    ]
}

async fn create(mut call: Call) -> Answer {
    let key = call.idempotency_key()?;
    let entry = read_draft(&mut call, key, "the Idempotency-Key header").await?.finish(&call.context())?;
    if let Err(long_past) = entry.check_recent() {
        // The repeat of a request that was made in time is no slip.
        let Some(key) = &entry.notification.key else { return Err(long_past.into()) };
        let first = call.api.store.find_by_key(call.caller.scoped(key)).await?;
        return repeated(
            &call,
            &entry,
            first.filter(|it| it.entry.request_hash == entry.request_hash).ok_or(long_past)?,
        );
    }
    match save(&call, entry).await? {
        (entry, Saved::KeyTaken { id, .. }) => {
            repeated(&call, &entry, call.api.store.find(id).await?.ok_or(StoreError::Collided)?)
        }
        (entry, _) => Ok(created(&call, entry)),
    }
}

/// The answer to a POST of `entry`, whose key `holder` has.
fn repeated(call: &Call, entry: &Entry, holder: Stored) -> Answer {
    if !call.caller.reaches(&holder.entry) {
        return Err(held_by_app(entry));
    } else if holder.entry.request_hash == entry.request_hash {
        return Ok(HttpResponse::Ok().json(View::for_caller(holder, &call.caller)));
    }
    let (key, id) = (quoted(entry.notification.key.as_deref().unwrap_or_default()), holder.entry.notification.id);
    let detail = format!(
        "key: {key} belongs to {id}, which a different request made; \
         use another key, or replace that one with PUT /api/notifications/by-key/{{key}}"
    );
    Err(Problem::conflict("key_in_use", detail))
}

fn held_by_app(entry: &Entry) -> Problem {
    let key = quoted(entry.notification.key.as_deref().unwrap_or_default());
    Problem::conflict(
        "key_in_use",
        format!("key: {key} belongs to a notification that the app made or readdressed; use another key"),
    )
}

async fn put(mut call: Call) -> Answer {
    let (key, idempotent) = (call.segment("key")?, call.idempotent_request().await?);
    let draft = read_draft(&mut call, Some(key.clone()), "the key in the path").await?;
    if let Some(request) = &idempotent
        && request.is_repeat(&call.api.store).await?
    {
        let holder = call.api.store.find_by_key(call.caller.scoped(&key)).await?;
        let gone = || Problem::conflict("key_in_use", "Idempotency-Key: this request has been carried out already");
        let holder = holder.filter(|row| call.caller.reaches(&row.entry)).ok_or_else(gone)?;
        return Ok(HttpResponse::Ok().json(View::for_caller(holder, &call.caller)));
    }
    let answer = call.answer_to_save(|| HttpResponse::Ok().finish());
    let options = PutOptions {
        quota: quota(&call),
        counts_from_now: draft.counts_from_now(),
        is_known_new: idempotent.is_some(),
        is_bulk: false,
    };
    let entry = draft.finish(&call.context())?;
    let row = match again_if_collided(async || call.api.store.put(&entry, options, answer.clone()).await).await? {
        Put::Created => {
            call.api.note_created([&entry]);
            return Ok(created(&call, entry));
        }
        Put::Replaced(row, alarm) => {
            call.api.timer.arm([alarm]);
            row
        }
        Put::Unchanged(row) => row,
        Put::Refused(PutRefusal::OverQuota(over)) => return Err(over.into()),
        Put::Refused(PutRefusal::Invalid(invalid)) => return Err(invalid.into()),
        Put::Refused(PutRefusal::HeldByApp | PutRefusal::Ended(_)) => return Err(held_by_app(&entry)),
    };
    Ok(HttpResponse::Ok().json(View::for_caller(*row, &call.caller)))
}

/// A row under a quota needs a transaction of its own; the others share one.
async fn save(call: &Call, entry: Entry) -> Result<(Entry, Saved), Problem> {
    let Some(quota) = quota(call) else { return call.api.singles.save(entry).await };
    let saved = again_if_collided(async || call.api.store.insert_within(&entry, quota).await).await??;
    call.api.note_created((saved == Saved::Created).then_some(&entry));
    Ok((entry, saved))
}

fn quota(call: &Call) -> Option<u32> {
    call.caller.is_browser().then_some(call.api.settings.token_quota)
}

/// Reads the body as one notification, whose key may come from elsewhere in the request.
async fn read_draft(call: &mut Call, key: Option<String>, key_source: &str) -> Result<Draft, Problem> {
    let mut draft = Draft::read(Object::of_body(&call.text(limits::BODY_BYTES).await?)?)?;
    if key.is_some() && draft.key.is_some() && key != draft.key {
        return Err(Invalid::new("key", format!("differs from {key_source}; give only one")).into());
    }
    draft.key = draft.key.or(key);
    call.caller.confine(draft)
}

fn created(call: &Call, entry: Entry) -> HttpResponse {
    let location = format!("/api/notifications/{}", entry.notification.id);
    HttpResponse::Created()
        .insert_header((header::LOCATION, location))
        .json(View::for_caller(Stored::new(entry), &call.caller))
}
