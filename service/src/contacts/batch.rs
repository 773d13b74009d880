//! Puts many contacts, all or none.

use std::collections::BTreeMap;

use punctual_channels::VisibleChannels;
use punctual_shared::{
    domain::Invalid,
    store::{ContactLock, StoreError},
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::{
    fields::{ContactFields, ContactRequest},
    save::ContactChange,
};
use crate::{
    admission::RequestKind,
    caller::Caller,
    error::{Error, ItemError, Result},
    input::{Object, value},
    journal::Step,
    limits,
    notifications::bulk::Tally,
    service::Service,
    unit_of_work::UnitOfWork,
};

/// In a long write a contact counts as this many rows, since what waits for it moves with it.
const ROWS_PER_CONTACT: usize = 8;

#[derive(Deserialize, ToSchema)]
#[schema(examples(json!({"contacts": [{"id": "ann", "timeZone": "Europe/Berlin"}]})))]
pub struct ContactBatch<'a> {
    /// Each as in a PUT, with its `id`.
    #[serde(borrow)]
    #[schema(value_type = Vec<ContactFields>)]
    contacts: &'a RawValue,
}

#[derive(Serialize, ToSchema)]
pub struct ContactsSaved {
    created: usize,
    /// How many existed already, whether or not anything of them changed.
    replaced: usize,
}

impl Service {
    /// The body has this many `bytes`, and is not loaded until the batch is admitted.
    pub async fn put_contacts(
        &self,
        caller: &Caller,
        bytes: usize,
        load: impl FnOnce() -> Result<String> + Send + 'static,
    ) -> Result<ContactsSaved> {
        let _in_memory = self.admission.admit_body(bytes).await?;
        let (permit, channels) = (self.admit(&caller.app, RequestKind::Write).await?, self.channels.clone());
        // Off this thread, which other requests share.
        let reading = tokio::task::spawn_blocking({
            let app = caller.app.clone();
            move || read_batch(&load()?, channels.of(&app))
        });
        let requests = reading.await.map_err(Error::internal)??;
        let (requests, turn) = (Vec::from_iter(requests), self.take_long_write_turn(&caller.app).await?);
        let tally = match self.journal_for(&turn, caller, requests.len() * ROWS_PER_CONTACT) {
            None => {
                let save = async |work: &mut UnitOfWork<'_>| Ok(work.put_contacts(&caller.app, &requests).await?);
                self.write_admitted(&permit, &caller.actor, save).await?
            }
            Some(mut journal) => {
                for chunk in requests.chunks(self.store.rows_per_write() / ROWS_PER_CONTACT) {
                    journal.add(Step::PutContacts { app: caller.app.clone(), requests: chunk.to_vec() }).await?;
                }
                journal.commit(async |_| Ok(())).await?
            }
        };
        Ok(ContactsSaved { created: tally.created, replaced: tally.replaced })
    }
}

impl UnitOfWork<'_> {
    pub async fn put_contacts(
        &mut self,
        app: &str,
        requests: &[(String, ContactRequest)],
    ) -> Result<Tally, StoreError> {
        let ids = requests.iter().map(|(id, _)| id.as_str()).collect();
        let mut stored = self.transaction.find_contacts(app, ids, ContactLock::Exclusive).await?;
        let (replaced, mut changes) = (stored.len(), Vec::with_capacity(requests.len()));
        for (id, request) in requests {
            let old = stored.remove(id);
            // Its size was checked when it was read, and does not depend on the old contact.
            let new = request.replace(old.as_ref().map(|old| &old.contact));
            changes.push(ContactChange {
                id: id.clone(),
                old,
                new: new.map_err(|it| StoreError::Refused(it.to_string()))?,
            });
        }
        self.save_contacts(app, changes).await?;
        Ok(Tally { created: requests.len() - replaced, replaced, skipped: 0 })
    }
}

/// By id, which is the order in which they are locked.
fn read_batch(body: &str, channels: VisibleChannels<'_>) -> Result<BTreeMap<String, ContactRequest>> {
    let body = Object::of_body(body)?;
    let ContactBatch { contacts } = body.parse()?;
    let items = value::items(contacts, limits::BATCH_ITEMS).map_err(|reason| Invalid::new("contacts", reason))?;
    let (mut requests, mut errors) = (BTreeMap::new(), Vec::new());
    for (index, item) in items.iter().enumerate() {
        let mut add = || {
            let item = Object::nested(item).map_err(|reason| Invalid::new("item", reason))?;
            let request = ContactRequest::read(item, channels)?;
            request.replace(None)?;
            if request.id.as_deref() == Some("batch") {
                return Err(Invalid::new("id", "cannot be batch, since the contact's URL would be this route"));
            }
            match requests.insert(request.id.clone().ok_or_else(|| Invalid::new("id", "is required"))?, request) {
                Some(_) => Err(Invalid::new("id", "is also that of an earlier item; keep one")),
                None => Ok(()),
            }
        };
        errors.extend(add().err().map(|invalid| ItemError::at_index(index, invalid)));
    }
    if errors.is_empty() {
        return Ok(requests);
    }
    let detail = format!("nothing was saved, as {} of {} items are wrong", errors.len(), items.len());
    errors.truncate(limits::LISTED_ERRORS);
    Err(Error::invalid("invalid_items", detail).with_items_of("contacts", errors))
}
