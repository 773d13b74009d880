//! Writes the notification to the service's own log.

use async_trait::async_trait;
use punctual_shared::domain::{DestinationId, Invalid};

use super::Kind;
use crate::{Message, Outgoing, Receipt, SendError, channel::Channel, public_recipient};

pub(super) const KIND: Kind = Kind::new("log", &[], |_, _| Ok(Box::new(Log)));

struct Log;

#[async_trait]
impl Channel for Log {
    fn accept(&self, _: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        Ok(None)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        let notification = outgoing.notification;
        // Text fields are quoted and escaped by each log format, so a user cannot forge a line.
        tracing::info!(
            id = %notification.id,
            to = notification.to.as_deref().map(public_recipient),
            title = notification.title.as_deref(),
            content = notification.content.as_str(),
            "notification"
        );
        Ok(Receipt::default())
    }
}
