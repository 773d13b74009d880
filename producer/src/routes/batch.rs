//! Makes many notifications, all or none.

use std::sync::atomic::{AtomicUsize, Ordering};

use actix_web::{HttpResponse, rt, web};
use punctual_shared::{
    notification::{Entry, Invalid, NotificationId},
    store::{
        StoreError,
        bulk::{OnConflict, RowResult},
    },
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    access::Access,
    api::{Api, again_if_collided},
    bulk::{ON_CONFLICT, Refusals, read_on_conflict, refuse_long_past, refuse_skip_by_place},
    draft::{Context, Draft, NotificationFields, forgotten_recipients},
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
            .about("Schedule many, all or none. An item that repeats an earlier one gives that one's id.")
            .reads_idempotency_key()
            .query(&[ON_CONFLICT])
            .takes::<Batch>()
            .gives::<BatchSaved>(&[201])
            .may_conflict(),
    ]
}

#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
#[expect(dead_code, reason = "describes the body that `read` reads")]
struct Batch {
    /// Fills in what an item leaves out.
    defaults: Option<NotificationFields>,
    notifications: Vec<NotificationFields>,
    /// Another way to give the query parameter.
    on_conflict: Option<String>,
}

#[derive(Default, Serialize, ToSchema)]
struct BatchSaved {
    /// In the order of the request. For a key that was in use, the id of the notification that has it.
    ids: Vec<NotificationId>,
    /// How many are new.
    created: usize,
    /// The indexes of the items that repeat an earlier request, or an earlier item.
    existing: Vec<usize>,
    /// The indexes of the items that `onConflict` left out, if there are any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<usize>,
    /// The indexes of the items whose fields `onConflict` gave to a PENDING notification, if there are any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    replaced: Vec<usize>,
}

async fn create(mut call: Call) -> Answer {
    let (key, in_query) = (call.idempotency_key()?, call.query.get(ON_CONFLICT.name, read_on_conflict)?);
    let text = call.text(limits::BATCH_BYTES).await?;
    let context = Context { bulk: true, ..call.context() };
    // Off this thread, which other requests share.
    let header_key = key.clone();
    let reading = web::block(move || read(&text, header_key.as_deref(), &context));
    let (entries, in_body) = reading.await.map_err(Problem::internal)??;
    if in_query.zip(in_body).is_some_and(|(in_query, in_body)| in_query != in_body) {
        return Err(Invalid::new(ON_CONFLICT.name, "differs from the one in the URL; give only one").into());
    }
    let is_large = entries.len() >= LARGE_ITEMS;
    let kind = if is_large { &turns::LARGE_BATCHES } else { &turns::SMALL_BATCHES };
    let _turn = kind.take(&call.api.store).await?;
    let saved = if entries.iter().any(|entry| entry.notification.key.is_some()) {
        let on_conflict = in_query.or(in_body).unwrap_or_default();
        refuse_skip_by_place(on_conflict, key.as_deref())?;
        again_if_collided(async || save_with_keys(&call.api, &entries, on_conflict).await).await??
    } else {
        call.api.save(&entries).await?;
        let ids = entries.iter().map(|entry| entry.notification.id).collect();
        BatchSaved { ids, created: entries.len(), ..BatchSaved::default() }
    };
    if is_large {
        // The answer need not wait for this.
        rt::task::spawn_blocking(move || drop(entries));
    }
    Ok(HttpResponse::Created().json(saved))
}

async fn save_with_keys(
    api: &Api,
    entries: &[Entry],
    on_conflict: OnConflict,
) -> Result<Result<BatchSaved, Problem>, StoreError> {
    let mut write = api.store.begin_bulk_write(on_conflict).await?;
    let (mut saved, mut refusals) = (BatchSaved::default(), Refusals::default());
    let (mut created, mut moved) = (Vec::new(), Vec::new());
    for (index, (entry, result)) in entries.iter().zip(write.add(entries).await?).enumerate() {
        refusals.note(entry, &result, |invalid| ItemError::at_index(index, invalid));
        let (indexes, id) = match result {
            RowResult::Repeated(id) => (&mut saved.existing, id),
            RowResult::Skipped(id) => (&mut saved.skipped, id),
            RowResult::Replaced(id, alarm) => {
                moved.extend(alarm);
                (&mut saved.replaced, id)
            }
            RowResult::Created | RowResult::KeyInUse | RowResult::Invalid(_) => (&mut created, entry.notification.id),
        };
        indexes.push(index);
        saved.ids.push(id);
    }
    if let Err(problem) = refusals.finish("invalid_items") {
        return Ok(Err(problem));
    }
    write.commit().await?;
    api.note_created(created.iter().map(|index| &entries[*index]));
    api.timer.arm(moved);
    Ok(Ok(BatchSaved { created: created.len(), ..saved }))
}

/// With an `Idempotency-Key`, an item that has no key gets that one and its index.
fn read(
    text: &str,
    idempotency_key: Option<&str>,
    context: &Context,
) -> Result<(Vec<Entry>, Option<OnConflict>), Problem> {
    let mut body = Object::of_body(text)?;
    let on_conflict = body.optional(ON_CONFLICT.name, read_on_conflict)?;
    let defaults = read_defaults(body.optional("defaults", Given::object)?.unwrap_or_default())?;
    let example = r#"[{"content": "Stand up", "delay": "5s"}]"#;
    let items = body.required("notifications", example, |given| given.items(limits::BATCH_ITEMS))?;
    body.finish()?;

    let read_item = |index: usize, item: Given<'_>| {
        let mut draft = Draft::read(item.object().map_err(|reason| Invalid::new("item", reason))?)?.or(&defaults);
        if let (None, Some(key)) = (&draft.key, idempotency_key) {
            draft.set("key", Given::Text(&format!("{key}#{index}")))?;
        }
        draft.finish(context).and_then(refuse_long_past)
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
    if errors.is_empty() {
        errors.extend(forgotten_recipients(&entries).map(|(index, invalid)| ItemError::at_index(index, invalid)));
    }
    // Rows that are due together are sent in the order of their ids, which must be that of the request.
    let mut ids: Vec<NotificationId> = entries.iter().map(|entry| entry.notification.id).collect();
    ids.sort();
    entries.iter_mut().zip(ids).for_each(|(entry, id)| entry.notification.id = id);

    let Some(first) = errors.first() else { return Ok((entries, on_conflict)) };
    let detail =
        format!("nothing was saved, as {} of {} items are wrong; {}", errors.len(), items.len(), first.with_place());
    errors.truncate(limits::LISTED_ERRORS);
    Err(Problem::bad_request("invalid_items", detail).with_errors(errors))
}

fn read_defaults(object: Object<'_>) -> Result<Draft, Invalid> {
    match Draft::read(object) {
        Ok(draft) if draft.key.is_some() => {
            Err(Invalid::new("defaults.key", "names one notification; put it on an item"))
        }
        other => other.map_err(|invalid| Invalid::new(format!("defaults.{}", invalid.field), invalid.reason)),
    }
}
