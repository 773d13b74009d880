//! Gives notifications what they take from their contacts: a zone, a window, and the lane of an address.

use std::collections::HashMap;

use punctual_channels::Channels;
use punctual_shared::{
    domain::{Contact, Edit, Notification},
    store::{ContactLock, Session, StoreError, StoredContact},
};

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
