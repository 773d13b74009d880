//! The links with which a person acknowledges a notification or unsubscribes, with no key.
//!
//! A link is its own encrypted meaning, so it gives nothing away, cannot be forged, and outlives its notification.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use punctual_shared::{
    domain::{Notification, NotificationId},
    store::{ContactLock, StoreError},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    caller::Caller,
    cipher::Cipher,
    contacts::save::ContactChange,
    error::{Error, Result},
    notifications::Target,
    service::Service,
    unit_of_work::UnitOfWork,
};

/// The notification and its app. Links that have been sent hold this JSON, so its form must not change.
#[derive(Serialize, Deserialize)]
pub struct AckLink(NotificationId, String);

/// The notification, and its app, contact and category. Its form must not change either.
#[derive(Serialize, Deserialize)]
pub struct UnsubscribeLink(NotificationId, String, String, String);

impl UnsubscribeLink {
    pub fn category(&self) -> &str {
        &self.3
    }
}

impl Service {
    /// `None` without a public URL.
    pub(crate) async fn ack_url(&self, about: &Notification) -> Result<Option<String>, StoreError> {
        self.write_link("ack", AckLink(about.id, about.app.clone())).await
    }

    /// `None` without a public URL, a contact or a category.
    pub async fn unsubscribe_url(&self, about: &Notification) -> Result<Option<String>, StoreError> {
        let (Some(contact), Some(category)) = (&about.contact, &about.extras.category) else { return Ok(None) };
        let link = UnsubscribeLink(about.id, about.app.clone(), contact.clone(), category.clone());
        self.write_link("unsubscribe", link).await
    }

    /// `code` is the last part of the link's path.
    pub async fn read_link<Link: DeserializeOwned>(&self, code: &str) -> Result<Link> {
        let cipher = self.link_cipher().await?;
        let json = URL_SAFE_NO_PAD.decode(code).ok().and_then(|encrypted| cipher.decrypt(&encrypted));
        json.and_then(|json| serde_json::from_slice(&json).ok())
            .ok_or_else(|| Error::not_found("there is no such link"))
    }

    pub async fn acknowledge_by_link(&self, AckLink(id, app): AckLink) -> Result<()> {
        self.acknowledge(&Caller::of_link(&app), Target::Id(&id.to_string())).await.map(drop)
    }

    /// Makes the contact if the app has only ever named it. One that is known to be erased is not brought back.
    pub async fn unsubscribe(&self, UnsubscribeLink(id, app, contact, category): UnsubscribeLink) -> Result<()> {
        let mute = async |work: &mut UnitOfWork<'_>| {
            let old = work.transaction.find_contact(&app, &contact, ContactLock::Exclusive).await?;
            if old.is_none() && work.transaction.lock(&[id]).await?.iter().any(|it| it.progress.is_erased) {
                return Ok(());
            }
            let mut new = old.as_ref().map(|old| old.contact.clone()).unwrap_or_default();
            new.muted.insert(category.clone());
            Ok(work.save_contacts(&app, vec![ContactChange { id: contact.clone(), old, new }]).await.map(drop)?)
        };
        self.write(&Caller::of_link(&app), mute).await
    }

    async fn write_link(&self, route: &str, link: impl Serialize) -> Result<Option<String>, StoreError> {
        let Some(base) = &self.settings.public_url else { return Ok(None) };
        let json = serde_json::to_vec(&link).expect("plain data serializes");
        let code = URL_SAFE_NO_PAD.encode(self.link_cipher().await?.encrypt(json));
        Ok(Some(format!("{}/{route}/{code}", base.as_str().trim_end_matches('/'))))
    }

    async fn link_cipher(&self) -> Result<&Cipher, StoreError> {
        let make = || async { Ok(Cipher::new(&self.store.writer().token_secret().await?, "link")) };
        self.link_cipher.get_or_try_init(make).await
    }
}
