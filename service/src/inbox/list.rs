//! Lists an inbox.

use punctual_shared::{
    domain::{Invalid, JsonText, Moment, NotificationId},
    store::{InboxItem, InboxRange},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    admission::RequestKind,
    caller::Caller,
    error::{Error, Result},
    input::read,
    notifications::Paging,
    service::Service,
};

/// An item may have 128 KiB.
const MAX_PAGE_ITEMS: usize = 100;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct InboxOwner {
    /// Required for an app. A token reads its own inbox.
    #[serde(default, deserialize_with = "read::owner")]
    contact: Option<String>,
}

impl InboxOwner {
    pub(super) fn for_caller(self, caller: &Caller) -> Result<String> {
        match self.contact {
            None if caller.token.is_none() => Err(Invalid::new("contact", "is required, as in ?contact=ann").into()),
            Some(contact) if caller.token.is_some() && contact != caller.owner => {
                Err(Error::forbidden("forbidden", "contact: a token reads only its own inbox"))
            }
            contact => Ok(contact.unwrap_or_else(|| caller.owner.clone())),
        }
    }
}

/// A notification as it was sent to an inbox.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = InboxItem)]
pub struct InboxItemView {
    /// The notification's, with which it is acknowledged or snoozed.
    id: NotificationId,
    title: Option<String>,
    content: String,
    #[schema(value_type = Option<Object>)]
    data: Option<JsonText>,
    category: Option<String>,
    sent_time: Moment,
    /// Null while it is unread.
    ack_time: Option<Moment>,
}

impl From<InboxItem> for InboxItemView {
    fn from(InboxItem { id, time, category, title, content, data, ack_time, .. }: InboxItem) -> Self {
        let (data, ack_time) = (data.and_then(JsonText::new), ack_time.map(Moment));
        Self { id: NotificationId(id), title, content, data, category, sent_time: Moment(time), ack_time }
    }
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct InboxPage {
    /// The newest first.
    items: Vec<InboxItemView>,
    /// In the whole inbox.
    unread: i64,
    /// The `cursor` of the next page, if there is one.
    next: Option<String>,
    /// As the `Last-Event-ID` of a stream, it brings exactly what has come since this answer.
    last_event_id: String,
}

impl Service {
    pub async fn list_inbox(&self, caller: &Caller, owner: InboxOwner, paging: Paging) -> Result<InboxPage> {
        let (contact, limit) = (owner.for_caller(caller)?, paging.limit().min(MAX_PAGE_ITEMS));
        let range = InboxRange::Before(paging.cursor(|text| text.parse().ok())?.unwrap_or(i64::MAX));
        let _permit = self.admit(&caller.app, RequestKind::Read).await?;
        let snapshot = self.store.snapshot().await?;
        let mut items = snapshot.inbox(&caller.app, &contact, range, limit + 1).await?;
        let has_more = items.len() > limit;
        items.truncate(limit);
        Ok(InboxPage {
            next: items.last().filter(|_| has_more).map(|last| last.number.to_string()),
            items: items.into_iter().map(InboxItemView::from).collect(),
            unread: snapshot.count_unread(&caller.app, &contact).await?,
            last_event_id: snapshot.last_inbox_number().await?.to_string(),
        })
    }
}
