//! Makes a notification what its key stands for: `PUT /by-key`, an outbox's `put`, and `onConflict=replace`.

use std::{collections::HashSet, slice};

use punctual_shared::{
    domain::{Invalid, Notification, NotificationId, Status, StoredNotification, TokenAccess},
    store::{Saved, ScopedKey, StoreError},
};
use serde_json::json;

use super::{
    context::Context,
    create::{Written, check_quota, held_by_app, lock_quota, read_one},
    receipt::{answered_earlier, save_receipt},
    view::NotificationView,
};
use crate::{caller::Caller, error::Result, idempotency, input::Object, service::Service, unit_of_work::UnitOfWork};

/// A checked request that a key stand for a notification.
pub(crate) struct Put {
    pub request: Notification,
    counts_from_now: bool,
}

impl Put {
    /// `key_source` says where the key was given, for a body that has another.
    pub fn read(caller: &Caller, key: &str, key_source: &str, body: Object<'_>, context: &Context) -> Result<Self> {
        let fields = read_one(caller, body, Some(key), key_source)?;
        Ok(Self { counts_from_now: fields.counts_from_now(), request: fields.validate(context)? })
    }
}

/// What a request does about the notification that has its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Replacement {
    /// It asks for nothing new.
    Nothing,
    /// The PENDING notification takes the request's fields, and keeps its id.
    Rewrite,
    /// A new notification takes the key over, from one that is being sent or has ended, or has it first.
    Create,
}

impl Replacement {
    /// For a request that its key's `holder`, if there is one, does not satisfy.
    pub fn of(holder: Option<&StoredNotification>, request: &Notification) -> Result<Self, Invalid> {
        request.check_recent()?;
        let Some(StoredNotification { notification: old, progress }) = holder else { return Ok(Self::Create) };
        if old.defaulted.channel && old.to.is_none() && request.to.is_some() && request.channel == old.channel {
            let reason = "is log, which was only the default for having no recipient; leave it out, or choose another";
            return Err(Invalid::new("channel", reason));
        }
        Ok(if progress.status == Status::Pending { Self::Rewrite } else { Self::Create })
    }
}

impl UnitOfWork<'_> {
    /// Returns the notification that then has the key, and whether it is new.
    pub(crate) async fn put(&mut self, put: &Put, may_be_retry: bool) -> Result<(StoredNotification, bool)> {
        let Put { request, counts_from_now } = put;
        loop {
            let holder = self.lock_holder(request).await?;
            if request.token_access == TokenAccess::Own
                && holder.as_ref().is_some_and(|holder| !is_open_to_token(holder, request))
            {
                return Err(held_by_app(request));
            }
            let replacement = match &holder {
                Some(holder) if holder.satisfies(request, *counts_from_now, may_be_retry) => Replacement::Nothing,
                holder => Replacement::of(holder.as_ref(), request)?,
            };
            if let Some(stored) = self.replace(holder, request, replacement).await? {
                return Ok((stored, replacement == Replacement::Create));
            }
        }
    }

    /// Does at once what [`Self::put`] would do for each of `puts` whose key is free, and returns the ids of those.
    pub(crate) async fn put_where_free(&mut self, puts: &[&Put]) -> Result<HashSet<NotificationId>, StoreError> {
        let acceptable = puts.iter().map(|put| &put.request).filter(|request| Replacement::of(None, request).is_ok());
        let mut requests: Vec<Notification> = acceptable.cloned().collect();
        let saved = self.create(&mut requests).await?;
        Ok(requests.iter().zip(saved).filter(|(_, saved)| *saved == Saved::Created).map(|(it, _)| it.id).collect())
    }

    /// The notification that has the key of `request`, locked.
    pub(super) async fn lock_holder(&self, request: &Notification) -> Result<Option<StoredNotification>, StoreError> {
        let key =
            ScopedKey { app: &request.app, owner: &request.owner, key: request.key.as_deref().unwrap_or_default() };
        // Another round means that another request took the key over meanwhile.
        while let Some(id) = self.transaction.key_holder(key).await? {
            if let Some(holder) = self.transaction.lock(&[id]).await?.pop().filter(|it| it.notification.key.is_some()) {
                return Ok(Some(holder));
            }
        }
        Ok(None)
    }

    /// Carries out a replacement, and returns the notification that then has the key. `None` if another request has
    /// taken the key first.
    pub(super) async fn replace(
        &mut self,
        holder: Option<StoredNotification>,
        request: &Notification,
        replacement: Replacement,
    ) -> Result<Option<StoredNotification>, StoreError> {
        match (holder, replacement) {
            (Some(holder), Replacement::Nothing) => return Ok(Some(holder)),
            (Some(holder), Replacement::Rewrite) => {
                let edit = holder.replace(request.clone(), self.transaction.now());
                return Ok(self.edit(vec![edit]).await?.pop());
            }
            (Some(holder), Replacement::Create) => {
                // What is replaced must not be sent by a later attempt, or by a replay of its failure.
                self.cancel(&[holder.notification.id]).await?;
                self.transaction.release_key(holder.notification.id).await?;
            }
            (None, _) => {}
        }
        let mut created = request.clone();
        let is_created = self.create(slice::from_mut(&mut created)).await? == [Saved::Created];
        Ok(is_created.then(|| StoredNotification::new(created)))
    }
}

impl Service {
    pub async fn put_notification(
        &self,
        caller: &Caller,
        key: &str,
        body: Object<'_>,
    ) -> Result<Written<NotificationView>> {
        let context = self.context_for(caller, &body).await?;
        let put = Put::read(caller, key, "the key in the path", body, &context)?;
        let receipt = caller.idempotency_key.as_ref().map(|header| {
            idempotency::id_of(&json!([caller.app, caller.owner, caller.token.is_some(), key, header]).to_string())
        });
        let change = async |work: &mut UnitOfWork<'_>| {
            lock_quota(work, caller).await?;
            if let Some(first) = answered_earlier(work, caller, receipt, &put.request).await? {
                return Ok((first, false));
            }
            let (stored, is_new) = work.put(&put, receipt.is_none()).await?;
            if is_new {
                check_quota(work, caller).await?;
            }
            save_receipt(work, receipt, &put.request, stored.notification.id).await?;
            Ok((stored, is_new))
        };
        let (stored, is_new) = self.write(caller, change).await?;
        Ok(Written { view: NotificationView::for_caller(stored, caller), is_new })
    }
}

/// A token replaces only what a token made, and never undoes a recipient that the app has chosen since.
fn is_open_to_token(
    StoredNotification { notification, progress }: &StoredNotification,
    request: &Notification,
) -> bool {
    notification.token_access == TokenAccess::Own
        && (progress.status != Status::Pending || notification.has_same_recipient(request))
}
