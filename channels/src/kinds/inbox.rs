//! A contact's inbox, which is in punctual's own database.

use async_trait::async_trait;
use punctual_shared::domain::{DestinationId, Invalid};

use super::Kind;
use crate::{Message, Outgoing, Receipt, SendError, channel::Channel};

pub(super) const KIND: Kind = Kind::new("inbox", &[], |_, _| Ok(Box::new(Inbox)));

struct Inbox;

#[async_trait]
impl Channel for Inbox {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        match message {
            Message { to: Some(_), .. } => {
                Err(Invalid::new("to", "must be left out: the contact says whose inbox it is"))
            }
            Message { contact: None, .. } => Err(Invalid::new("contact", "is required: it says whose inbox it is")),
            _ => Ok(None),
        }
    }

    /// The item is written in the transaction that records the notification as SENT, and so exactly once.
    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        Ok(self.accept(&outgoing.message()).map(|_| Receipt::default())?)
    }
}
