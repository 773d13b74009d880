//! Saves contacts, and moves what waits for them in the same transaction.

use std::collections::HashMap;

use punctual_shared::{
    domain::{Contact, Notification},
    store::{CHUNK_ROWS, ContactLock, StoreError, StoredContact},
};

use crate::{service::Service, unit_of_work::UnitOfWork};

pub(crate) struct ContactChange {
    pub id: String,
    /// As this transaction has locked it, unless it is new.
    pub old: Option<StoredContact>,
    pub new: Contact,
}

impl UnitOfWork<'_> {
    /// Returns the contacts as they now stand.
    pub async fn save_contacts(
        &mut self,
        app: &str,
        changes: Vec<ContactChange>,
    ) -> Result<Vec<StoredContact>, StoreError> {
        let now = self.transaction.now();
        let stored = |ContactChange { id, old, new }: ContactChange| {
            let create_time = old.as_ref().map_or(now, |old| old.create_time);
            let update_time = old.as_ref().filter(|old| old.contact == new).map_or(now, |old| old.update_time);
            (old.map(|old| old.contact), StoredContact { id, create_time, update_time, contact: new })
        };
        let changes: Vec<(Option<Contact>, StoredContact)> = changes.into_iter().map(stored).collect();
        for chunk in changes.chunks(CHUNK_ROWS) {
            let (mut created, mut updated, mut moved) = (Vec::new(), Vec::new(), HashMap::new());
            for (old, new) in chunk.iter().filter(|(old, new)| old.as_ref() != Some(&new.contact)) {
                if old.is_some() { &mut updated } else { &mut created }.push(new);
                if !new.contact.is_reached_like(old.as_ref().unwrap_or(&Contact::default())) {
                    moved.insert(new.id.as_str(), &new.contact);
                }
            }
            self.transaction.insert_contacts(app, &created).await?;
            self.transaction.update_contacts(app, &updated).await?;
            if !moved.is_empty() {
                self.move_schedules(app, &moved).await?;
                self.move_notifications(app, &moved.into_keys().collect::<Vec<_>>()).await?;
            }
        }
        Ok(changes.into_iter().map(|(_, new)| new).collect())
    }
}

impl Service {
    /// Takes addresses that a provider has called dead from the contact of `notification`.
    pub async fn forget_addresses(&self, notification: &Notification, dead: &[String]) -> Result<(), StoreError> {
        let (app, id) = (&notification.app, notification.contact.clone().unwrap_or_default());
        let _one_at_a_time = self.forgetting.lock().await;
        let mut work = self.begin().await?;
        work.transaction.shorten_lock_wait().await?;
        let Some(old) = work.transaction.find_contact(app, &id, ContactLock::Exclusive).await? else { return Ok(()) };
        let mut new = old.contact.clone();
        new.forget_addresses(&notification.channel, dead);
        work.save_contacts(app, vec![ContactChange { id, old: Some(old), new }]).await?;
        work.commit().await
    }
}
