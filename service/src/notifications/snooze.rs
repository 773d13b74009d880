//! Moves a waiting notification, or has one that has gone out sent again later.

use std::slice;

use punctual_shared::{
    domain::{Invalid, Moment, NotificationId, Period, Status, StoredNotification},
    store::Kin,
};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    create::{Written, check_quota, lock_quota},
    find::Target,
    view::NotificationView,
};
use crate::{
    caller::Caller,
    error::{Error, Result},
    input::read,
    service::Service,
    unit_of_work::UnitOfWork,
};

#[derive(Deserialize, ToSchema)]
pub struct Snooze {
    /// From now.
    #[serde(deserialize_with = "read::delay")]
    #[schema(value_type = String, examples("1h"))]
    delay: Period,
}

impl Service {
    /// A notification has at most one waiting copy: a second snooze moves that.
    pub async fn snooze(
        &self,
        caller: &Caller,
        target: Target<'_>,
        Snooze { delay }: Snooze,
    ) -> Result<Written<NotificationView>> {
        let snooze = async |work: &mut UnitOfWork<'_>, stored: StoredNotification| {
            let now = self.now();
            let until = delay.after_in_range(now, &stored.notification.zone(), now);
            let until = until.map_err(|reason| Invalid::new("delay", reason))?;
            let waiting = match stored.progress.status {
                Status::Pending if caller.reaches(&stored.notification) => Some(stored.clone()),
                _ => self.check_copy(caller, &stored).and(waiting_copy(work, stored.notification.id).await)?,
            };
            let is_new = waiting.is_none();
            let snoozed = match waiting {
                Some(waiting) => work.edit(vec![waiting.snooze(until, now)]).await?.remove(0),
                None => make_copy(work, caller, &stored, until).await?,
            };
            match snoozed.notification.expire_time.filter(|_| snoozed.next_attempt_time().is_none()) {
                Some(expiry) => Err(Error::conflict("expired", format!("it would expire first, at {expiry}"))),
                None => Ok(Written { view: NotificationView::for_caller(snoozed, caller), is_new }),
            }
        };
        self.respond(caller, target, snooze).await
    }

    /// A token has only what was SENT sent again, and only to its own recipient or inbox.
    fn check_copy(&self, caller: &Caller, stored: &StoredNotification) -> Result<()> {
        let StoredNotification { notification, progress } = stored;
        let is_in_inbox =
            caller.has_received(stored) && self.channels.of(&notification.app).is_inbox(&notification.channel);
        let is_to_recipient = caller.reaches(notification) && caller.sends_to_recipient_of(notification);
        if progress.is_erased {
            Err(Error::conflict("erased", "its person has been erased, so there is nothing to send"))
        } else if notification.app.contains('/') {
            Err(Error::forbidden("forbidden", "a callback or an alert cannot be snoozed"))
        } else if caller.token.is_none() {
            Ok(())
        } else if !is_in_inbox && !is_to_recipient {
            Err(Error::forbidden(
                "foreign_recipient",
                "a token can snooze only what went to its recipient or its inbox",
            ))
        } else if !matches!(progress.status, Status::Sent | Status::Sending) {
            Err(Error::conflict(
                "not_sent",
                format!("a token can snooze only what waits or was sent, not what is {}", progress.status),
            ))
        } else {
            Ok(())
        }
    }
}

async fn waiting_copy(work: &UnitOfWork<'_>, original: NotificationId) -> Result<Option<StoredNotification>> {
    let newest = work.transaction.ids_made_from(&[original], Kin::Copies).await?.into_iter().max();
    let copy = work.transaction.lock(newest.as_slice()).await?.pop();
    Ok(copy.filter(|copy| copy.progress.status == Status::Pending))
}

/// An app's copy takes over from the original, with its chain. A token's has no chain, which could reach other people.
async fn make_copy(
    work: &mut UnitOfWork<'_>,
    caller: &Caller,
    original: &StoredNotification,
    until: Moment,
) -> Result<StoredNotification> {
    let mut copy = original.notification.copy_at(until, work.transaction.now());
    if let Some(event) = copy.event_id
        && work.transaction.is_event_cancelled(event).await?
    {
        return Err(Error::conflict("event_cancelled", "its event has been cancelled"));
    }
    if caller.token.is_some() {
        copy.extras.then.clear();
    } else {
        work.cancel(&[original.notification.id]).await?;
    }
    lock_quota(work, caller).await?;
    work.create(slice::from_mut(&mut copy)).await?;
    check_quota(work, caller).await?;
    Ok(StoredNotification::new(copy))
}
