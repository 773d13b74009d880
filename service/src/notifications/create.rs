//! Makes one notification.

use std::slice;

use punctual_shared::{
    domain::{Invalid, Notification, StoredNotification, quoted, short_hash},
    store::{ContactLock, Saved, StoreError},
};

use super::{context::Context, fields::NotificationFields, view::NotificationView};
use crate::{
    caller::Caller,
    contacts::following::follow_contacts,
    error::{Error, ErrorKind, Result},
    input::Object,
    service::Service,
    unit_of_work::UnitOfWork,
};

/// The fields with which a browser token could reach another person, channel or URL, or read what is the app's.
pub(super) const APP_FIELDS: [&str; 7] =
    ["options", "contact", "template", "check", "then", "digest", "completeWithin"];

/// The answer to a request that may have made something, or found that it is there.
pub struct Written<View> {
    pub view: View,
    pub is_new: bool,
}

impl Service {
    pub async fn create_notification(&self, caller: &Caller, body: Object<'_>) -> Result<Written<NotificationView>> {
        let context = Context { takes_digest: true, ..self.context_for(caller, &body).await? };
        if body.has("digest") && body.has("key") {
            return Err(Invalid::new("key", "cannot name an item of a digest; send an Idempotency-Key header").into());
        }
        let fields = read_one(caller, body, caller.idempotency_key.as_deref(), "the Idempotency-Key header")?;
        let notification = fields.validate(&context)?;
        if caller.is_dry_run {
            return Ok(Written { view: self.foresee(caller, notification).await?, is_new: false });
        }
        if notification.digest.is_some() {
            return self.add_to_digest(caller, notification).await;
        }
        if let Err(long_past) = notification.check_recent() {
            // The repeat of a request that was made in time is no slip.
            let Some(key) = &notification.key else { return Err(long_past.into()) };
            let first = self.store.reader().find_by_key(caller.key(key)).await?;
            let first = first.filter(|first| first.notification.request_hash == notification.request_hash);
            return answer_repeat(caller, &notification, first.ok_or(long_past)?);
        }
        match self.save_one(caller, notification).await? {
            (notification, Saved::KeyTaken { id, .. }) => {
                answer_repeat(caller, &notification, self.store.reader().find(id).await?.ok_or(StoreError::Collided)?)
            }
            (notification, _) => Ok(Written {
                view: NotificationView::for_caller(StoredNotification::new(notification), caller),
                is_new: true,
            }),
        }
    }

    /// The notification as it would be saved if its key and its digest were new.
    async fn foresee(&self, caller: &Caller, mut notification: Notification) -> Result<NotificationView> {
        notification.check_recent()?;
        let rows = slice::from_mut(&mut notification);
        follow_contacts(&self.store.reader(), &self.channels, rows, ContactLock::None).await?;
        Ok(NotificationView::for_caller(StoredNotification::new(notification), caller))
    }

    /// A token's notification needs a transaction of its own, for the quota. The others share one. If that is refused, or
    /// meets a key that a long import holds, one of them may be at fault, and so each is tried by itself.
    async fn save_one(&self, caller: &Caller, mut notification: Notification) -> Result<(Notification, Saved)> {
        if caller.token.is_none() {
            let commit = |mut group: Vec<Notification>| async move { (self.commit_group(&mut group).await, group) };
            match self.group_commit.submit(notification, commit).await? {
                (returned, Err(StoreError::Collided | StoreError::Refused(_))) => notification = returned,
                (returned, saved) => return Ok((returned, saved?)),
            }
        }
        let save = async |work: &mut UnitOfWork<'_>| {
            lock_quota(work, caller).await?;
            let saved = work.create(slice::from_mut(&mut notification)).await?[0];
            if saved == Saved::Created {
                check_quota(work, caller).await?;
            }
            Ok(saved)
        };
        let saved = self.write(caller, save).await?;
        Ok((notification, saved))
    }

    async fn commit_group(&self, notifications: &mut [Notification]) -> Result<Vec<Saved>, StoreError> {
        let mut work = self.begin().await?;
        if notifications.iter().any(|notification| notification.key.is_some() || notification.contact.is_some()) {
            work.transaction.shorten_lock_wait().await?;
        }
        let saved = work.create(notifications).await?;
        work.commit().await.map(|()| saved)
    }
}

/// Reads one notification, whose `key` may come from elsewhere in the request. A browser token's goes to the token's own
/// recipient, and to no other.
pub(super) fn read_one(
    caller: &Caller,
    body: Object<'_>,
    key: Option<&str>,
    key_source: &str,
) -> Result<NotificationFields> {
    if let Some(name) = APP_FIELDS.into_iter().find(|name| caller.token.is_some() && body.has(name)) {
        return Err(only_for_apps(name));
    }
    let mut fields = NotificationFields::read(body)?;
    if key.zip(fields.key.as_deref()).is_some_and(|(outside, inside)| outside != inside) {
        return Err(Invalid::new("key", format!("differs from {key_source}; give only one")).into());
    }
    fields.key = fields.key.or(key.map(String::from));
    if let Some(token) = &caller.token {
        if fields.channel.is_some_and(|channel| channel != token.channel)
            || fields.to.is_some() && fields.to != token.to
        {
            let detail = "this token can schedule only to the channel and recipient that it was made for";
            return Err(Error::forbidden("foreign_recipient", detail));
        }
        (fields.channel, fields.to) = (Some(token.channel.clone()), token.to.clone());
    }
    Ok(fields)
}

pub(super) fn only_for_apps(field: &str) -> Error {
    Error::forbidden("forbidden", format!("{field}: only an app's key may set this, and not a browser token"))
}

/// Makes the writes of one owner's tokens take turns, so that each counts the ones before it.
pub(super) async fn lock_quota(work: &UnitOfWork<'_>, caller: &Caller) -> Result<()> {
    if caller.token.is_some() {
        work.transaction.lock_name(short_hash(format!("{}/{}", caller.app, caller.owner).as_bytes())).await?;
    }
    Ok(())
}

/// Refuses a token's new notification, after its insert, if the owner's tokens now have too many waiting.
pub(super) async fn check_quota(work: &UnitOfWork<'_>, caller: &Caller) -> Result<()> {
    match caller.token.as_ref().map(|token| token.quota) {
        Some(quota) if work.transaction.count_waiting_of_tokens(&caller.app, &caller.owner).await? > quota.into() => {
            let detail = format!("the limit is {quota} waiting notifications; cancel one first");
            Err(Error::new(ErrorKind::TooMany, "quota_exceeded", detail))
        }
        _ => Ok(()),
    }
}

/// The answer to a POST of `request`, whose key `holder` has.
fn answer_repeat(
    caller: &Caller,
    request: &Notification,
    holder: StoredNotification,
) -> Result<Written<NotificationView>> {
    if !caller.reaches(&holder.notification) {
        return Err(held_by_app(request));
    } else if holder.notification.request_hash == request.request_hash {
        return Ok(Written { view: NotificationView::for_caller(holder, caller), is_new: false });
    }
    let (key, id) = (quoted(request.key.as_deref().unwrap_or_default()), holder.notification.id);
    let detail = format!(
        "key: {key} belongs to {id}, which a different request made; \
         use another key, or replace that one with PUT /api/notifications/by-key/{{key}}"
    );
    Err(Error::conflict("key_in_use", detail))
}

pub(super) fn held_by_app(request: &Notification) -> Error {
    let key = quoted(request.key.as_deref().unwrap_or_default());
    Error::conflict(
        "key_in_use",
        format!("key: {key} belongs to a notification that the app made or readdressed; use another key"),
    )
}
