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
    /// No further attempt is made, whatever the answer. It is a success only if the notification was never sent.
    pub async fn cancel_notification(&self, caller: &Caller, target: Target<'_>) -> Result<NotificationView> {
        let cancel = async |work: &mut UnitOfWork<'_>, mut stored: StoredNotification| {
            if let Some((_, progress)) = work.cancel(&[stored.notification.id]).await?.pop() {
                stored.progress = Progress { last_error: stored.progress.last_error, ..progress };
            }
            Ok(stored)
        };
        let stored = self.change(caller, target, cancel).await?;
        let (code, detail) = match stored.progress.status {
            Status::Sent => ("already_sent", "it has been sent"),
            Status::Sending => ("being_sent", "it is being sent; if that attempt fails, no other is made"),
            _ if stored.progress.maybe_sent => (
                "may_have_been_sent",
                "the outcome of an earlier attempt is unknown, so it may have arrived; no other is made",
            ),
            _ => return Ok(NotificationView::for_caller(stored, caller)),
        };
        Err(Error::conflict(code, detail))
    }
}
