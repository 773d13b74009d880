//! One mail, from MAIL FROM to the reply to its final dot.

use lettre::Address;
use tracing::warn;

use super::{
    connection::Connection,
    refusal::{Step, refusal},
    reply::Reply,
};
use crate::{Advice, SendError};

pub(crate) struct Mail<'a> {
    /// The channel's own `from`.
    pub usual_sender: &'a Address,
    pub from: Address,
    pub to: Address,
    /// One of these that is refused for good does not keep the mail from the others.
    pub copies: Vec<Address>,
    pub text: Vec<u8>,
}

impl Mail<'_> {
    /// A server that refuses this has nothing of the mail, so it may be asked again on another connection.
    pub(super) async fn begin(&self, connection: &mut Connection) -> Result<(), SendError> {
        if self.needs_utf8() && connection.extension("SMTPUTF8").is_none() {
            let cause = "an address has letters beyond ASCII before its @, and the server lacks SMTPUTF8";
            return Err(SendError::refused(Advice::Permanent, "smtputf8_needed", cause));
        }
        let parameters = if self.needs_utf8() { " BODY=8BITMIME SMTPUTF8" } else { "" };
        let reply = connection.command(&format!("MAIL FROM:<{}>{parameters}", self.from)).await?;
        if reply.is_success() { Ok(()) } else { Err(self.refusal(Step::MailFrom, &reply)) }
    }

    /// Returns the reply with which the server has accepted it.
    pub(super) async fn finish(&self, connection: &mut Connection) -> Result<Reply, SendError> {
        if let Some(error) = self.add_recipient(connection, &self.to).await? {
            return Err(if error.advice == Advice::SenderRefused {
                self.confirm(connection, error).await
            } else {
                error
            });
        }
        for copy in &self.copies {
            match self.add_recipient(connection, copy).await? {
                // The sender was good enough for the first recipient, so a refusal of it is about this one.
                Some(SendError { advice: Advice::Permanent | Advice::SenderRefused, failure, .. }) => {
                    warn!(code = failure.code, "a mail goes without one of its copies, whose address is refused");
                }
                Some(error) => return Err(error),
                None => {}
            }
        }
        let reply = connection.command("DATA").await?;
        if reply.code != 354 {
            return Err(self.refusal(Step::Content, &reply));
        }
        let reply = connection.content(&self.text).await?;
        if reply.is_success() { Ok(reply) } else { Err(self.refusal(Step::Content, &reply)) }
    }

    /// Returns the server's refusal, if there is one.
    async fn add_recipient(
        &self,
        connection: &mut Connection,
        address: &Address,
    ) -> Result<Option<SendError>, SendError> {
        let reply = connection.command(&format!("RCPT TO:<{address}>")).await?;
        Ok((!reply.is_success()).then(|| self.refusal(Step::Recipient, &reply)))
    }

    /// A server's rules about senders may apply to some recipients only. So a refusal at RCPT that blames the sender is
    /// believed only if the channel's own address, which no caller chooses, gets one too. No mail follows the question.
    async fn confirm(&self, connection: &mut Connection, error: SendError) -> SendError {
        match self.add_recipient(connection, self.usual_sender).await.map(|refusal| refusal.map(|it| it.advice)) {
            Ok(Some(Advice::SenderRefused)) => error,
            Ok(None) if error.failure.code.starts_with("smtp_5") => error.advising(Advice::Permanent),
            _ => error.advising(Advice::Retry),
        }
    }

    fn refusal(&self, step: Step, reply: &Reply) -> SendError {
        refusal(step, reply, self.from == *self.usual_sender && !self.needs_utf8())
    }

    /// Domains, names and bodies are encoded, so only the first part of an address can be beyond ASCII.
    fn needs_utf8(&self) -> bool {
        !self.text.is_ascii() || self.copies.iter().any(|copy| !copy.user().is_ascii())
    }
}
