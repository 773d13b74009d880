//! Makes many notifications, all or none.

use punctual_shared::domain::{Invalid, Notification, NotificationId, Priority};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};

use super::{
    bulk::{BulkWriter, OnConflict, Refusals, RowResult, forgotten_recipients, validate_row},
    context::Context,
    fields::NotificationFields,
};
use crate::{
    admission::RequestKind,
    caller::Caller,
    error::{Error, ItemError, Result},
    input::{Object, read, value},
    limits,
    service::Service,
    unit_of_work::UnitOfWork,
};

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Batch<'a> {
    /// Fills in what an item leaves out.
    #[serde(borrow)]
    #[schema(value_type = Option<NotificationFields>)]
    defaults: Option<&'a RawValue>,
    #[schema(value_type = Vec<NotificationFields>)]
    notifications: &'a RawValue,
    /// Another way to give the query parameter.
    #[serde(default, deserialize_with = "read::parsed")]
    #[schema(value_type = Option<String>)]
    on_conflict: Option<OnConflict>,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct BatchOptions {
    /// For a `key` that a different request holds: `fail` (the default), `skip`, or `replace`, as `PUT /by-key` does.
    #[serde(deserialize_with = "read::parsed")]
    #[param(value_type = Option<String>)]
    pub(crate) on_conflict: Option<OnConflict>,
}

#[derive(Default, Serialize, ToSchema)]
pub struct BatchSaved {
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

impl Service {
    /// The body has this many `bytes`, and is not loaded until the batch is admitted.
    pub async fn create_batch(
        &self,
        caller: &Caller,
        options: BatchOptions,
        bytes: usize,
        load: impl FnOnce() -> Result<String> + Send + 'static,
    ) -> Result<BatchSaved> {
        let _in_memory = self.admission.admit_body(bytes).await?;
        let permit = self.admit(&caller.app, RequestKind::Write).await?;
        let context = Context { priority: Priority::Bulk, ..self.context_with_templates(caller, &caller.app).await? };
        let key = caller.idempotency_key.clone();
        // Off this thread, which other requests share.
        let reading = tokio::task::spawn_blocking(move || read_batch(&load()?, key.as_deref(), &context));
        let (mut rows, in_body) = reading.await.map_err(Error::internal)??;
        if options.on_conflict.zip(in_body).is_some_and(|(in_query, in_body)| in_query != in_body) {
            return Err(Invalid::new("onConflict", "differs from the one in the URL; give only one").into());
        }
        let on_conflict =
            options.on_conflict.or(in_body).unwrap_or_default().check(caller.idempotency_key.as_deref())?;
        self.write_admitted(&permit, &caller.actor, async |work| save(work, &mut rows, on_conflict).await).await
    }
}

async fn save(work: &mut UnitOfWork<'_>, rows: &mut [Notification], on_conflict: OnConflict) -> Result<BatchSaved> {
    let (mut saved, mut refusals) = (BatchSaved::default(), Refusals::default());
    let results = BulkWriter::new(on_conflict).write(work, rows).await?;
    for (index, (row, result)) in rows.iter().zip(results).enumerate() {
        refusals.note(row, &result, |invalid| ItemError::at_index(index, invalid));
        let (indexes, id) = match result {
            RowResult::Repeated(id) => (Some(&mut saved.existing), id),
            RowResult::Skipped(id) => (Some(&mut saved.skipped), id),
            RowResult::Replaced(id) => (Some(&mut saved.replaced), id),
            RowResult::Created | RowResult::KeyInUse | RowResult::Invalid(_) => (None, row.id),
        };
        match indexes {
            Some(indexes) => indexes.push(index),
            None => saved.created += 1,
        }
        saved.ids.push(id);
    }
    refusals.finish("invalid_items").map(|()| saved)
}

/// The ids grow in the order of the items, which is the order in which those that are due together are sent.
fn read_batch(
    body: &str,
    idempotency_key: Option<&str>,
    context: &Context,
) -> Result<(Vec<Notification>, Option<OnConflict>)> {
    let body = Object::of_body(body)?;
    let batch: Batch<'_> = body.parse()?;
    let defaults = batch.defaults.map(read_defaults).transpose()?.unwrap_or_default();
    let items = value::items(batch.notifications, limits::BATCH_ITEMS)
        .map_err(|reason| Invalid::new("notifications", reason))?;

    let (mut rows, mut errors, mut bytes) = (Vec::with_capacity(items.len()), Vec::new(), 0);
    for (index, item) in items.iter().enumerate() {
        let fields =
            Object::nested(item).map_err(|reason| Invalid::new("item", reason)).and_then(NotificationFields::read);
        match fields.and_then(|fields| validate_row(fields.or(&defaults), index, idempotency_key, context)) {
            Ok(row) => {
                bytes += row.text_bytes();
                rows.push(row);
            }
            Err(invalid) => errors.push(ItemError::at_index(index, invalid)),
        }
        if bytes > limits::BATCH_BYTES {
            let most = limits::BATCH_BYTES >> 20;
            return Err(Error::too_large(format!(
                "with its defaults filled in, the batch is over {most} MiB; split it"
            )));
        }
    }
    if errors.is_empty() {
        errors.extend(forgotten_recipients(&rows).map(|(index, invalid)| ItemError::at_index(index, invalid)));
    }
    if errors.is_empty() {
        return Ok((rows, batch.on_conflict));
    }
    let detail = format!("nothing was saved, as {} of {} items are wrong", errors.len(), items.len());
    errors.truncate(limits::LISTED_ERRORS);
    Err(Error::invalid("invalid_items", detail).with_items(errors))
}

fn read_defaults(raw: &RawValue) -> Result<NotificationFields, Invalid> {
    match Object::read_at(raw, "defaults", NotificationFields::read)? {
        NotificationFields { key: Some(_), .. } => {
            Err(Invalid::new("defaults.key", "names one notification; put it on an item"))
        }
        defaults => Ok(defaults),
    }
}
