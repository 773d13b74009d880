//! Cancels one notification, and says truly whether that came in time.

use punctual_shared::domain::{Progress, Status, StoredNotification};

use super::{find::Target, view::NotificationView};
use crate::{
    caller::Caller,
    error::{Error, Result},
    service::Service,
    unit_of_work::UnitOfWork,
};

impl Service {
    /// No further attempt is made, whatever the answer. It is a success only if neither it nor a step of its chain was sent.
    pub async fn cancel_notification(&self, caller: &Caller, target: Target<'_>) -> Result<NotificationView> {
        let cancel = async |work: &mut UnitOfWork<'_>, mut stored: StoredNotification| {
            if let Some((_, progress)) = work.cancel(&[stored.notification.id]).await?.pop() {
                stored.progress = Progress { last_error: stored.progress.last_error, ..progress };
            }
            let steps =
                work.transaction.find_many(&work.transaction.later_steps(stored.notification.id).await?).await?;
            Ok((stored, steps.iter().any(StoredNotification::may_have_arrived)))
        };
        let (stored, has_step_gone_out) = self.change(caller, target, cancel).await?;
        let (code, detail) = match stored.progress.status {
            Status::Sent => ("already_sent", "it has been sent"),
            Status::Sending => ("being_sent", "it is being sent; if that attempt fails, no other is made"),
            _ if stored.progress.maybe_sent => (
                "may_have_been_sent",
                "the outcome of an earlier attempt is unknown, so it may have arrived; no other is made",
            ),
            _ if has_step_gone_out => ("may_have_been_sent", "a later step of its chain has gone out; no other does"),
            _ => return Ok(NotificationView::for_caller(stored, caller)),
        };
        Err(Error::conflict(code, detail))
    }
}
