//! What a way to send must do, and what it is given.

use std::collections::BTreeMap;

use async_trait::async_trait;
use punctual_shared::domain::{DestinationId, EventFacts, Invalid, JsonText, Moment, Notification, SigningSecret};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use url::Url;

use crate::{RenderBudget, SendError, numbers::without_spaces};

const MAX_PROVIDER_ID: usize = 255;

/// What a caller wants said, before it is stored.
#[derive(Clone, Copy, Debug, Default)]
pub struct Message<'a> {
    pub channel: Option<&'a str>,
    pub to: Option<&'a str>,
    /// With one, `to` may be left for the time of sending.
    pub contact: Option<&'a str>,
    pub title: Option<&'a str>,
    pub content: &'a str,
    /// The text of a JSON object.
    pub data: Option<&'a str>,
    /// The text of a JSON object, with no other members than the options of its channel's kind.
    pub options: Option<&'a str>,
    /// For a reminder that has options.
    pub event: Option<&'a EventFacts>,
    /// Shared by the messages of one request.
    pub budget: Option<&'a RenderBudget>,
}

impl<'a> From<&'a Notification> for Message<'a> {
    fn from(notification: &'a Notification) -> Self {
        Self {
            channel: Some(&notification.channel),
            to: notification.to.as_deref(),
            contact: notification.contact.as_deref(),
            title: notification.title.as_deref(),
            content: &notification.content,
            data: notification.data.as_deref(),
            options: notification.extras.options.as_ref().map(JsonText::as_str),
            event: notification.extras.event.as_ref(),
            budget: None,
        }
    }
}

impl<'a> Message<'a> {
    /// `example` completes "is required: …".
    pub(crate) fn required_to(&self, example: &str) -> Result<&'a str, Invalid> {
        self.to.map(str::trim).ok_or_else(|| Invalid::new("to", format!("is required: {example}")))
    }

    /// For a channel whose settings say where it sends. Ignoring a `to` would let the caller think it was used.
    pub(crate) fn refuse_to(&self) -> Result<(), Invalid> {
        match self.to {
            Some(_) => Err(Invalid::new("to", "must be left out: this channel always sends to the same place")),
            None => Ok(()),
        }
    }

    /// Reads `options`. An error names the one that is wrong.
    pub(crate) fn options<Options: DeserializeOwned + Default>(&self) -> Result<Options, Invalid> {
        let Some(text) = self.options else { return Ok(Options::default()) };
        let mut value: serde_json::Value = text.parse().map_err(|_| Invalid::new("options", "is not a JSON object"))?;
        value.as_object_mut().into_iter().for_each(|members| members.retain(|_, member| !member.is_null()));
        serde_path_to_error::deserialize(value)
            .map_err(|error| Invalid::new(format!("options.{}", error.path()), error.inner().to_string()))
    }

    /// The members of `data`, each as it was written, so that no number loses digits.
    pub(crate) fn data_members(&self) -> Result<BTreeMap<String, Box<RawValue>>, Invalid> {
        let object = self.data.map(without_spaces).as_deref().map_or(Ok(BTreeMap::new()), serde_json::from_str);
        object.map_err(|error| Invalid::new("data", format!("is not a JSON object: {error}")))
    }
}

/// Refuses a message whose `size`, as its provider counts it, is over the provider's `limit`.
pub(crate) fn within(size: usize, limit: usize, unit: &str) -> Result<(), Invalid> {
    if size <= limit {
        return Ok(());
    }
    let reason = format!("is too long for this channel: the whole message is {size} {unit} and the limit is {limit}");
    Err(Invalid::new("content", reason))
}

/// One attempt at a stored notification.
#[derive(Clone, Copy)]
pub struct Outgoing<'a> {
    pub notification: &'a Notification,
    pub attempt: i32,
    /// The database's time. Signatures use it, so a consumer whose clock is off still signs well.
    pub now: Moment,
    /// A webhook is signed with each: there are two during a rotation.
    pub secrets: &'a [SigningSecret],
    /// For a mail: what its template made beside the text.
    pub html: Option<&'a str>,
    /// For a mail: the link that mutes its category.
    pub unsubscribe_url: Option<&'a str>,
}

impl<'a> Outgoing<'a> {
    pub fn new(notification: &'a Notification, attempt: i32, now: Moment, secrets: &'a [SigningSecret]) -> Self {
        Self { notification, attempt, now, secrets, html: None, unsubscribe_url: None }
    }

    pub(crate) fn message(&self) -> Message<'a> {
        self.notification.into()
    }

    pub(crate) fn epoch_seconds(&self) -> i64 {
        self.now.0.div_euclid(1000)
    }

    /// For how many seconds a push service should keep it for a device that is offline.
    pub(crate) fn seconds_to_live(&self) -> u64 {
        // The most that FCM takes, and about what the others keep.
        const FOUR_WEEKS: u64 = 28 * 24 * 3600;
        self.notification.expire_time.map_or(FOUR_WEEKS, |end| end.since(self.now).as_secs().min(FOUR_WEEKS))
    }
}

/// What a receiver said as it took a notification.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Receipt {
    /// The provider's own name for the message, by which its logs and delivery reports know it.
    pub provider_id: Option<String>,
    /// It has answered 202, and so may still be at work.
    pub is_only_accepted: bool,
}

impl Receipt {
    /// An id that is empty, very long or not plain text is dropped.
    pub(crate) fn with_id(id: Option<&str>) -> Self {
        let id = id.filter(|id| (1..=MAX_PROVIDER_ID).contains(&id.len()) && !id.contains(char::is_control));
        Self { provider_id: id.map(String::from), is_only_accepted: false }
    }
}

#[async_trait]
pub(crate) trait Channel: Send + Sync {
    /// Checks the address and the size at submission. `Some` names a destination other than the channel's own.
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid>;

    /// Checks what can be checked of a message whose address is not known yet.
    fn accept_unaddressed(&self, _: &Message<'_>) -> Result<(), Invalid> {
        Ok(())
    }

    /// Present if the address decides the destination.
    fn destination_of(&self, _address: &str) -> Option<DestinationId> {
        None
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError>;

    /// Present for a webhook, which is the only thing that a sandbox may really send.
    fn webhook_url(&self, _: &Message<'_>) -> Option<Url> {
        None
    }

    /// Goes as far towards a send as is possible without one.
    async fn check(&self) -> Result<(), SendError> {
        Ok(())
    }

    /// The destination that the channel's limits apply to, when it shares one with other notifications.
    fn destination(&self) -> Option<DestinationId> {
        None
    }
}
