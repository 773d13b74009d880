//! Makes many notifications, all or none.

use std::sync::atomic::{AtomicUsize, Ordering};

use actix_web::{HttpResponse, rt, web};
use punctual_shared::{
    notification::{Entry, Invalid, NotificationId},
    store::Saved,
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    access::Access,
    draft::{Context, Draft, NotificationFields},
    limits, parallel,
    problem::{Answer, ItemError, Problem},
    request::{Call, Given, Object},
    route::Route,
    turns,
};

const LARGE_ITEMS: usize = 500;

pub fn routes() -> Vec<Route> {
    vec![
        Route::new("POST /api/notifications/batch", Access::App, create)
            .about("Schedule many, all or none. An item whose `key` is in use gives the existing id.")
            .idempotent()
            .takes::<Batch>()
            .gives::<BatchIds>(&[201]),
    ]
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "describes the body that `read` reads")]
struct Batch {
    /// Fills in what an item leaves out.
    defaults: Option<NotificationFields>,
    notifications: Vec<NotificationFields>,
}

#[derive(Serialize, ToSchema)]
struct BatchIds {
    /// In the order of the request.
    ids: Vec<NotificationId>,
}

async fn create(mut call: Call) -> Answer {
    let key = call.idempotency_key()?;
    let text = call.text(limits::BATCH_BYTES).await?;
    let context = Context { bulk: true, ..call.context() };
    // Off this thread, which other requests share.
    let entries = web::block(move || read(&text, key.as_deref(), &context)).await.map_err(Problem::internal)??;
    let is_large = entries.len() >= LARGE_ITEMS;
    let kind = if is_large { &turns::LARGE_BATCHES } else { &turns::SMALL_BATCHES };
    let _turn = kind.take(&call.api.store).await?;
    let saved = call.api.save(&entries).await?;
    let ids = entries.iter().zip(saved).map(|(entry, saved)| match saved {
        Saved::KeyTaken { id, .. } => id,
        _ => entry.notification.id,
    });
    let answer = HttpResponse::Created().json(BatchIds { ids: ids.collect() });
    if is_large {
        // The answer need not wait for this.
        rt::task::spawn_blocking(move || drop(entries));
    }
    Ok(answer)
}

/// With an `Idempotency-Key`, an item that has no key gets that one and its index.
fn read(text: &str, idempotency_key: Option<&str>, context: &Context) -> Result<Vec<Entry>, Problem> {
    let mut body = Object::of_body(text)?;
    let defaults = read_defaults(&body.optional("defaults", Given::object)?.unwrap_or_default())?;
    let example = r#"[{"content": "Stand up", "delay": "5s"}]"#;
    let items = body.required("notifications", example, |given| given.items(limits::BATCH_ITEMS))?;
    body.finish()?;

    let read_item = |index: usize, item: Given<'_>| {
        let mut draft = Draft::read(&item.object().map_err(|reason| Invalid::new("item", reason))?)?.or(&defaults);
        if let (None, Some(key)) = (&draft.key, idempotency_key) {
            draft.set("key", Given::Text(&format!("{key}#{index}")))?;
        }
        draft.finish(context)
    };
    let bytes = AtomicUsize::new(0);
    let is_too_large = || bytes.load(Ordering::Relaxed) > limits::BATCH_BYTES;
    let results = parallel::map(&items, |index, item| {
        let weigh = |entry: &Entry| _ = bytes.fetch_add(entry.notification.text_bytes(), Ordering::Relaxed);
        (!is_too_large()).then(|| read_item(index, *item).inspect(weigh))
    });
    if is_too_large() {
        let most = limits::BATCH_BYTES >> 20;
        return Err(Problem::too_large(format!("with its defaults filled in, the batch is over {most} MiB; split it")));
    }
    let (mut entries, mut errors) = (Vec::with_capacity(items.len()), Vec::new());
    for (index, result) in results.enumerate() {
        match result {
            Some(Ok(entry)) => entries.push(entry),
            Some(Err(invalid)) => errors.push(ItemError::at_index(index, invalid)),
            None => unreachable!("items are skipped only in a batch that is too large"),
        }
    }
    // Rows that are due together are sent in the order of their ids, which must be that of the request.
    let mut ids: Vec<NotificationId> = entries.iter().map(|entry| entry.notification.id).collect();
    ids.sort();
    entries.iter_mut().zip(ids).for_each(|(entry, id)| entry.notification.id = id);

    let Some(ItemError { index: Some(index), detail, .. }) = errors.first() else { return Ok(entries) };
    let (bad, all) = (errors.len(), items.len());
    let detail =
        format!("nothing was saved, as {bad} of {all} items are wrong; the first is notifications[{index}].{detail}");
    errors.truncate(limits::LISTED_ERRORS);
    Err(Problem::bad_request("invalid_items", detail).with_errors(errors))
}

fn read_defaults(object: &Object<'_>) -> Result<Draft, Invalid> {
    match Draft::read(object) {
        Ok(draft) if draft.key.is_some() => {
            Err(Invalid::new("defaults.key", "names one notification; put it on an item"))
        }
        other => other.map_err(|invalid| Invalid::new(format!("defaults.{}", invalid.field), invalid.reason)),
    }
}
