//! Gives notifications what they take from their contacts: a zone, a window, and the lane of an address.

use std::collections::{HashMap, HashSet};

use punctual_channels::Channels;
use punctual_shared::{
    domain::{AttemptOutcome, AttemptResult, Contact, Edit, Notification, NotificationId, Status, StoredNotification},
    store::{CHUNK_ROWS, ContactLock, Session, StoreError, StoredContact},
};

use crate::unit_of_work::UnitOfWork;

/// The contacts of some notifications, by app and id.
struct Contacts {
    found: HashMap<String, HashMap<String, StoredContact>>,
    missing: Contact,
}

impl Contacts {
    /// It takes no statement if none has a contact. An annex such as `shop/callbacks` has no contacts.
    async fn read(session: &Session, rows: Vec<&Notification>, lock: ContactLock) -> Result<Self, StoreError> {
        let mut wanted: HashMap<&str, Vec<&str>> = HashMap::new();
        for row in rows {
            if let Some(id) = row.contact.as_ref().filter(|_| !row.app.contains('/')) {
                wanted.entry(&row.app).or_default().push(id);
            }
        }
        let mut found = HashMap::new();
        for (app, ids) in wanted {
            found.insert(app.to_owned(), session.find_contacts(app, ids, lock).await?);
        }
        Ok(Self { found, missing: Contact::default() })
    }

    fn of(&self, notification: &Notification) -> Option<&Contact> {
        let id = notification.contact.as_ref()?;
        Some(self.found.get(&notification.app)?.get(id).map_or(&self.missing, |stored| &stored.contact))
    }
}

/// For notifications that are not stored yet.
pub(crate) async fn follow_contacts(
    session: &Session,
    channels: &Channels,
    notifications: &mut [Notification],
    lock: ContactLock,
) -> Result<(), StoreError> {
    let contacts = Contacts::read(session, notifications.iter().collect(), lock).await?;
    for notification in notifications {
        if let Some(contact) = contacts.of(notification) {
            notification.follow(contact);
            aim(notification, contact, channels);
        }
    }
    Ok(())
}

/// For edits of locked notifications. A change of their contacts needs those locks too, so this takes no other.
pub(crate) async fn follow_stored_contacts(
    session: &Session,
    channels: &Channels,
    edits: &mut [Edit],
) -> Result<(), StoreError> {
    let contacts =
        Contacts::read(session, edits.iter().map(|it| &it.new.notification).collect(), ContactLock::None).await?;
    for Edit { new, .. } in edits {
        if let Some(contact) = contacts.of(&new.notification) {
            new.follow(contact, session.now());
            aim(&mut new.notification, contact, channels);
        }
    }
    Ok(())
}

/// Of several addresses, the first decides the lane.
fn aim(notification: &mut Notification, contact: &Contact, channels: &Channels) {
    if notification.to.is_none() {
        let address = contact.addresses(&notification.channel).first().map(String::as_str);
        notification.destination = channels.of(&notification.app).destination(&notification.channel, address);
    }
}

impl UnitOfWork<'_> {
    /// Moves what waits for a chunk of contacts, which this transaction has saved.
    ///
    /// To lock a row may mean to wait for the step that is being made from it, so it looks until it finds nothing new.
    pub(super) async fn move_notifications(&mut self, app: &str, contacts: &[&str]) -> Result<(), StoreError> {
        let mut seen = HashSet::new();
        loop {
            let mut ids = self.transaction.open_notifications_of(app, contacts).await?;
            ids.retain(|id| seen.insert(*id));
            if ids.is_empty() {
                return Ok(());
            }
            ids.sort_unstable();
            for chunk in ids.chunks(CHUNK_ROWS) {
                let edits = self.transaction.lock(chunk).await?.into_iter().filter_map(unchanged).collect();
                self.save_if_changed(edits).await?;
            }
        }
    }

    /// Brings rows that wait again after an attempt in line with what happened during it: their contact may have changed,
    /// and their check may have put them off.
    pub async fn catch_up_waiting(&mut self, results: &[&AttemptResult]) -> Result<(), StoreError> {
        let is_postponed = |result: &AttemptResult| matches!(result.outcome, AttemptOutcome::Postponed { .. });
        let concerned = results.iter().filter(|it| it.claimed.notification.contact.is_some() || is_postponed(it));
        let concerned: HashMap<NotificationId, bool> = concerned.map(|it| (it.id(), is_postponed(it))).collect();
        let rows = self.transaction.find_many(&concerned.keys().copied().collect::<Vec<_>>()).await?;
        let mut edits: Vec<Edit> = rows.into_iter().filter_map(unchanged).collect();
        for Edit { new: StoredNotification { notification, .. }, .. } in &mut edits {
            notification.extras.postponements += u16::from(concerned[&notification.id]);
        }
        self.save_if_changed(edits).await
    }

    async fn save_if_changed(&mut self, mut edits: Vec<Edit>) -> Result<(), StoreError> {
        follow_stored_contacts(&self.transaction, self.channels, &mut edits).await?;
        edits.retain(|Edit { old, new }| old.notification != new.notification);
        self.save_edits(&mut edits).await
    }
}

/// An edit of a PENDING notification that changes nothing yet. One that is SENDING catches up if it comes back.
fn unchanged(old: StoredNotification) -> Option<Edit> {
    (old.progress.status == Status::Pending).then(|| Edit { new: old.clone(), old })
}
