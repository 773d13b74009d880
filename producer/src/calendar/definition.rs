//! Reads a schedule's fields: a notification's, with a timing in place of the time.

use punctual_shared::{
    calendar::{Definition, Schedule},
    notification::Invalid,
    rules::TriggerTime,
};

use super::timing::TimingDraft;
use crate::{
    draft::{Context, Draft},
    request::{Given, Object},
};

/// The definition that `body` gives, on top of `base` if it is an edit, and the key that it names.
pub fn read(
    mut body: Object<'_>,
    base: Option<&Schedule>,
    context: &Context,
) -> Result<(Definition, Option<String>), Invalid> {
    let timing = base.map(|base| TimingDraft::of(&base.definition.timing)).unwrap_or_default().patched(&mut body)?;
    let mut misfire = base.map(|base| base.definition.misfire);
    body.patch("misfire", &mut misfire, Given::parsed)?;
    body.ignore(&["nextTimes", "description"]);
    refuse_own_time(&body, "has no place in a schedule; give cron or every, and perhaps startTime")?;

    let fields = base.map(|base| Draft { key: base.key.clone(), ..Draft::of(&base.entry(context.now, context.now)) });
    let mut draft = fields.unwrap_or_default().patched(&body)?;
    let zone = draft.time_zone.clone().unwrap_or_else(|| context.zone.clone());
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
