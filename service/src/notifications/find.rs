//! Reads one notification, named by its id or by its key.

use punctual_shared::{
    domain::{StoredNotification, quoted},
    store::Attempt,
};
use serde::Serialize;
use utoipa::ToSchema;

use super::view::{NotificationView, hide_message};
use crate::{
    caller::{Caller, OwnerChoice},
    error::{Error, Result},
    service::Service,
    unit_of_work::UnitOfWork,
};

/// How a request names a notification or a schedule.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    Id(&'a str),
    Key(&'a str),
}

#[derive(Serialize, ToSchema)]
pub struct Attempts {
    items: Vec<Attempt>,
}

#[derive(Serialize, ToSchema)]
pub struct Chain {
    /// The steps that have been made so far, in order.
    items: Vec<NotificationView>,
}

impl Service {
    pub async fn get_notification(&self, caller: &Caller, target: Target<'_>) -> Result<NotificationView> {
        Ok(NotificationView::for_caller(self.find(caller, target).await?, caller))
    }

    pub async fn list_attempts(&self, caller: &Caller, target: Target<'_>) -> Result<Attempts> {
        let id = self.find(caller, target).await?.notification.id;
        let mut items = self.store.reader().attempts(id).await?;
        if caller.token.is_some() {
            items.iter_mut().for_each(|attempt| hide_message(&mut attempt.failure));
        }
        Ok(Attempts { items })
    }

    /// The whole chain that a notification is a step of.
    pub async fn get_chain(&self, caller: &Caller, target: Target<'_>) -> Result<Chain> {
        let (mut first, session) = (self.find(caller, target).await?, self.store.reader());
        while let Some(id) = first.notification.parent_id
            && let Some(parent) = session.find(id).await?
        {
            first = parent;
        }
        let mut steps = Vec::new();
        for id in session.later_steps(first.notification.id).await? {
            steps.extend(session.find(id).await?);
        }
        let reached = [first].into_iter().chain(steps).filter(|step| is_reached(caller, step));
        Ok(Chain { items: reached.map(|step| NotificationView::for_caller(step, caller)).collect() })
    }

    /// A notification that is not the caller's does not exist.
    pub(super) async fn find(&self, caller: &Caller, target: Target<'_>) -> Result<StoredNotification> {
        self.find_if(caller, target, is_reached).await
    }

    async fn find_if(&self, caller: &Caller, target: Target<'_>, is_open: Reach) -> Result<StoredNotification> {
        let found = match target {
            Target::Key(key) => self.store.reader().find_by_key(caller.key(key)).await?,
            Target::Id(id) => self.store.reader().find(id.parse().map_err(|_| missing(caller, target))?).await?,
        };
        found.filter(|stored| is_open(caller, stored)).ok_or_else(|| missing(caller, target))
    }

    /// Commits a `change` of one notification, which is given to it under its lock.
    pub(super) async fn change<T>(
        &self,
        caller: &Caller,
        target: Target<'_>,
        change: impl AsyncFn(&mut UnitOfWork<'_>, StoredNotification) -> Result<T>,
    ) -> Result<T> {
        self.change_if(caller, target, is_reached, change).await
    }

    /// Like [`Self::change`], for what the contact who has received a notification may also do.
    pub(super) async fn respond<T>(
        &self,
        caller: &Caller,
        target: Target<'_>,
        change: impl AsyncFn(&mut UnitOfWork<'_>, StoredNotification) -> Result<T>,
    ) -> Result<T> {
        self.change_if(caller, target, |caller, it| is_reached(caller, it) || caller.has_received(it), change).await
    }

    async fn change_if<T>(
        &self,
        caller: &Caller,
        target: Target<'_>,
        is_open: Reach,
        change: impl AsyncFn(&mut UnitOfWork<'_>, StoredNotification) -> Result<T>,
    ) -> Result<T> {
        let id = self.find_if(caller, target, is_open).await?.notification.id;
        let change_locked = async |work: &mut UnitOfWork<'_>| {
            // Since it was found, it may have been pruned, or the app may have stopped sharing it.
            let locked = work.transaction.lock(&[id]).await?.pop().filter(|stored| is_open(caller, stored));
            change(work, locked.ok_or_else(|| missing(caller, target))?).await
        };
        self.write(caller, change_locked).await
    }
}

/// Whether a notification exists, as far as a caller is concerned.
type Reach = fn(&Caller, &StoredNotification) -> bool;

fn is_reached(caller: &Caller, stored: &StoredNotification) -> bool {
    caller.reaches(&stored.notification)
}

fn missing(caller: &Caller, target: Target<'_>) -> Error {
    let key = match target {
        Target::Id(id) => return Error::not_found(format!("there is no notification with the id {}", quoted(id))),
        Target::Key(key) => quoted(key),
    };
    // An id is found in any app and for any owner, and a caller may expect the same of a key.
    let advice = match caller.owner_choice {
        _ if caller.spans_apps => " in the default app; for another, give ?app=NAME, and for an owner's, ?owner=NAME",
        OwnerChoice::Unsaid => "; for an owner's, give ?owner=NAME",
        _ => "",
    };
    Error::not_found(format!("there is no notification with the key {key}{advice}"))
}
