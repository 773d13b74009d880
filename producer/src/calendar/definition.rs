//! Reads a schedule's fields: a notification's, with a timing in place of the time.

use punctual_shared::{
    calendar::{Definition, Schedule, ScheduleStatus},
    notification::Invalid,
    rules::TriggerTime,
};
use serde_json::json;

use super::{schedule_view::ScheduleView, timing::TimingDraft};
use crate::{
    draft::{Context, Draft},
    request::{Given, Object, ReadOnly},
};

const FROM_RHYTHM: &str = "it follows from cron or every";

const READ_ONLY: ReadOnly = ReadOnly(&[
    ("status", "use POST /api/schedules/{id}/pause, POST /api/schedules/{id}/resume or DELETE /api/schedules/{id}"),
    ("id", "punctual gives each schedule its id; put your own name for it in key"),
    ("createTime", "to begin later, give startTime"),
    ("description", FROM_RHYTHM),
    ("nextTimes", FROM_RHYTHM),
]);

/// The definition that `body` gives, on top of `base` if it is an edit, and the key that it names.
pub fn read(
    mut body: Object<'_>,
    base: Option<&Schedule>,
    context: &Context,
) -> Result<(Definition, Option<String>), Invalid> {
    let is_copy = body.is_copy_of_answer();
    let current =
        base.map_or(json!({"status": ScheduleStatus::Active}), |it| json!(ScheduleView::new(it, context.now)));
    READ_ONLY.take(&mut body, &current, is_copy)?;
    let timing = base.map(|base| TimingDraft::of(&base.definition.timing)).unwrap_or_default().patched(&mut body)?;
    let mut misfire = base.map(|base| base.definition.misfire);
    body.patch("misfire", &mut misfire, Given::parsed)?;
    refuse_own_time(&body, "has no place in a schedule; give cron or every, and perhaps startTime")?;

    let mut draft = match base {
        Some(base) => {
            let mut firing = base.entry(context.now, context.now);
            firing.notification.key.clone_from(&base.key);
            Draft::edit(&firing, &body, is_copy)?
        }
        None => Draft::default().patched(&body)?,
    };
    // Only `timeZone` moves a running series to another zone. The offset of a new `endTime` must not.
    let zone = draft.zone(timing.zoned_time().filter(|_| base.is_none()), &context.zone);
    let timing = timing.finish(zone, draft.window.clone(), context.now)?;
    let key = draft.key.take();
    draft.trigger_time = Some(TriggerTime::Now);
    let template = draft.finish(context)?.into();
    Ok((Definition { timing, misfire: misfire.unwrap_or_default(), template }, key))
}

pub fn refuse_own_time(fields: &Object<'_>, reason: &str) -> Result<(), Invalid> {
    let found = fields.rest().find(|(name, given)| ["triggerTime", "delay"].contains(name) && !given.is_null());
    found.map_or(Ok(()), |(name, _)| Err(Invalid::new(name, reason)))
}
