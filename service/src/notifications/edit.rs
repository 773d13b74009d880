//! Changes some fields of a PENDING notification.

use std::sync::Arc;

use punctual_shared::domain::{Extras, Invalid, Notification, Priority, Status, StoredNotification, TokenAccess};

use super::{
    context::Context,
    create::{APP_FIELDS, only_for_apps},
    fields::NotificationFields,
    find::Target,
    read_only::READ_ONLY,
    view::NotificationView,
};
use crate::{
    caller::Caller,
    error::{Error, Result},
    input::Object,
    service::Service,
    templates::cache::AppTemplates,
    unit_of_work::UnitOfWork,
};

/// The fields that a browser token may change in a notification that is not its own.
const TIME_FIELDS: [&str; 2] = ["triggerTime", "timeZone"];

impl Service {
    /// The patch is applied under the row's lock, so that concurrent changes of different fields all hold.
    pub async fn edit_notification(
        &self,
        caller: &Caller,
        target: Target<'_>,
        patch: Object<'_>,
    ) -> Result<NotificationView> {
        let templates = self.templates_for_patch(caller, target, &patch).await?;
        let edit = async |work: &mut UnitOfWork<'_>, old: StoredNotification| match old.progress.status {
            Status::Pending => self.save_patch(work, caller, old, &patch, templates.clone()).await,
            status => {
                Err(Error::conflict("not_pending", format!("only a PENDING one can be changed, and it is {status}")))
            }
        };
        Ok(NotificationView::for_caller(self.change(caller, target, edit).await?, caller))
    }

    /// None unless `patch` bears on the rendering: a template that an edit has broken must not keep what waits from being moved.
    pub(super) async fn templates_for_patch(
        &self,
        caller: &Caller,
        target: Target<'_>,
        patch: &Object<'_>,
    ) -> Result<Option<Arc<AppTemplates>>> {
        if ["template", "data", "then", "category"].iter().all(|name| patch.get(name).is_none()) {
            return Ok(None);
        }
        Ok(Some(self.current_templates(&self.find(caller, target).await?.notification.app).await?))
    }

    /// Changes a PENDING notification that `work` has locked.
    pub(super) async fn save_patch(
        &self,
        work: &mut UnitOfWork<'_>,
        caller: &Caller,
        old: StoredNotification,
        patch: &Object<'_>,
        templates: Option<Arc<AppTemplates>>,
    ) -> Result<StoredNotification> {
        let context = Context { templates, takes_digest: true, ..Context::new(self, caller) };
        let fields = patched(caller, &old, patch.clone(), context)?;
        Ok(work.edit(vec![old.patch(fields, self.now())]).await?.remove(0))
    }
}

/// The fields of `stored` with those of `patch` on top.
fn patched(
    caller: &Caller,
    stored: &StoredNotification,
    mut patch: Object<'_>,
    context: Context,
) -> Result<Notification> {
    let (old, is_copy) = (&stored.notification, patch.is_copy_of_answer());
    let shown = Object::of_answer(&NotificationView::for_caller(stored.clone(), caller));
    let is_outdated = is_copy && is_from_before_a_change(&patch, &shown);
    if is_copy {
        // These change by themselves from one moment to the next.
        patch.remove("waitingFor");
        patch.remove("changedBy");
        patch.remove("items");
        patch.remove("expireTime");
    }
    READ_ONLY.take(&mut patch, &shown, is_outdated)?;
    if patch.is_null("triggerTime") && !patch.has("delay") {
        return Err(Invalid::new("triggerTime", "cannot be cleared; give another time, or cancel with DELETE").into());
    }
    if caller.token.is_some() {
        keep_app_fields(&mut patch, &shown)?;
        keep_recipient(caller, old, &mut patch, is_copy)?;
    }
    patch.refuse_unknown(&[NotificationFields::names()])?;
    let mut current = Object::of_answer(&NotificationView::from(stored.clone()));
    if patch.has("delay") {
        current.remove("triggerTime");
    }
    let fields = apply_patch(old, &current, &patch, is_copy)?;
    for (name, is_changed) in [("key", fields.key != old.key), ("digest", fields.digest != old.digest)] {
        if is_changed {
            return Err(Invalid::new(name, "cannot be changed; cancel this one, and make another").into());
        }
    }
    let context = Context {
        app: old.app.clone(),
        owner: old.owner.clone(),
        priority: if caller.token.is_some() { old.priority } else { Priority::default() },
        ..context
    };
    let mut new = fields.validate(&context)?;
    if new.trigger_time != old.trigger_time {
        new.check_recent()?;
    }
    // An edit does not change who made it.
    new.token_access =
        if context.by_token { old.token_access } else { old.token_access.after_change_to(new.token_access) };
    if context.by_token && !(old.token_access == TokenAccess::Own && caller.sends_to_recipient_of(old)) {
        refuse_new_wording(&current, &new)?;
    }
    Ok(new)
}

/// Reads the fields of the `current` answer for `old`, with `patch` on top.
///
/// A channel or a zone that was a default stays one, and so follows a new `to` or a new time. `is_copy` says that the
/// patch is an answer sent back, which repeats those two without choosing them.
pub(crate) fn apply_patch(
    old: &Notification,
    current: &Object<'_>,
    patch: &Object<'_>,
    is_copy: bool,
) -> Result<NotificationFields, Invalid> {
    let mut fields: NotificationFields = current.clone().with(patch).read()?;
    let leaves_alone = |name: &str| patch.get(name).is_none() || is_copy && patch.value(name) == current.value(name);
    // To drop the recipient must not turn it into a line in the log.
    let loses_recipient = old.to.is_some() && fields.to.is_none();
    if old.defaulted.channel && leaves_alone("channel") && !loses_recipient {
        fields.channel = None;
    }
    if old.defaulted.zone && leaves_alone("timeZone") {
        fields.fallback_zone = fields.time_zone.take();
    }
    // Either of `content` and `template` replaces the other.
    match (leaves_alone("content"), leaves_alone("template")) {
        (false, true) if fields.content.is_some() => fields.template = None,
        (true, false) if fields.template.is_some() => fields.content = None,
        _ => {}
    }
    fields.carried = Extras {
        local_time: old.extras.local_time.filter(|_| leaves_alone("triggerTime") && !patch.has("delay")),
        has_contacts_window: old.extras.has_contacts_window && leaves_alone("window"),
        then: Vec::new(),
        ..old.extras.clone()
    };
    if fields.contact.is_none() && std::mem::take(&mut fields.carried.has_contacts_window) {
        fields.window = None;
    }
    Ok(fields)
}

/// A copy from before an attempt or a move has a `nextAttemptTime` that is out of date, and asks for nothing by it.
fn is_from_before_a_change(copy: &Object<'_>, shown: &Object<'_>) -> bool {
    let differs = |name: &str| copy.get(name).is_some() && copy.value(name) != shown.value(name);
    let is_before_attempt = copy.has("attempts") && copy.value("attempts").as_i64() < shown.value("attempts").as_i64();
    !differs("id") && (is_before_attempt || differs("triggerTime") || differs("window"))
}

/// Takes the fields that only an app may set out of a browser token's patch, and refuses one that would change them.
fn keep_app_fields(patch: &mut Object<'_>, shown: &Object<'_>) -> Result<()> {
    for name in APP_FIELDS {
        if patch.get(name).is_some() && patch.value(name) != shown.value(name) {
            return Err(only_for_apps(name));
        }
        patch.remove(name);
    }
    Ok(())
}

/// Takes the channel and recipient out of a browser token's patch, and refuses one that would change them.
fn keep_recipient(caller: &Caller, old: &Notification, patch: &mut Object<'_>, is_copy: bool) -> Result<()> {
    let (asked, is_its_own): (NotificationFields, bool) = (patch.read()?, caller.sends_to_recipient_of(old));
    // For a token, null stands for its own recipient, and is also how it is shown any recipient. Another's is refused
    // whatever the token says, or the answer would confirm a guess.
    let clears = (patch.is_null("channel") || patch.is_null("to")) && !is_copy && !is_its_own;
    if clears
        || asked.channel.is_some_and(|channel| channel != old.channel)
        || asked.to.is_some() && !(is_its_own && asked.to == old.to)
    {
        return Err(Error::forbidden("foreign_recipient", "a token cannot change the channel or the recipient"));
    }
    patch.remove("channel");
    patch.remove("to");
    Ok(())
}

fn refuse_new_wording(current: &Object<'_>, new: &Notification) -> Result<()> {
    let new = Object::of_answer(&NotificationView::from(StoredNotification::new(new.clone())));
    let mut wording = NotificationFields::names().iter().filter(|name| !TIME_FIELDS.contains(name));
    match wording.find(|name| current.value(name) != new.value(name)) {
        Some(name) => Err(Error::forbidden(
            "forbidden",
            format!("{name}: this token may move or cancel this notification, and not reword it"),
        )),
        None => Ok(()),
    }
}
