//! Reads a schedule's fields: a notification's, with a timing in place of the time.

use punctual_shared::domain::{
    Invalid, Overlap, TriggerTime,
    calendar::{Definition, Misfire, Schedule, ScheduleStatus, Template},
};
use serde::Deserialize;
use serde_json::json;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, Schema},
};

use super::{cron_shorthand, timing::TimingFields, view::ScheduleView};
use crate::{
    input::{Object, ReadOnly, field_names, merged_schema, read},
    notifications::{context::Context, edit::apply_patch, fields::NotificationFields},
};

const FROM_RHYTHM: &str = "it follows from cron or every";
const RHYTHMS: [&str; 3] = ["cron", "every", "fixedDelay"];
const OWN_TIME: [&str; 2] = ["triggerTime", "delay"];

const READ_ONLY: ReadOnly = ReadOnly(&[
    ("status", "use POST /api/schedules/{id}/pause, POST /api/schedules/{id}/resume or DELETE /api/schedules/{id}"),
    ("id", "punctual gives each schedule its id; put your own name for it in key"),
    ("createTime", "to begin later, give startTime"),
    ("description", FROM_RHYTHM),
    ("nextTimes", FROM_RHYTHM),
]);

/// A new schedule needs what a notification does, but in place of a time one of `cron`, `every` and `fixedDelay`.
#[derive(Deserialize, ToSchema)]
#[schema(examples(json!({"content": "Stand up", "cron": "30 9 * * MON-FRI", "timeZone": "Europe/Berlin"})))]
struct Options {
    /// What is sent after downtime.
    #[serde(default, deserialize_with = "read::parsed")]
    #[schema(inline)]
    misfire: Option<Misfire>,
    /// What a firing does when it meets one that has not ended.
    #[serde(default, deserialize_with = "read::parsed")]
    #[schema(inline)]
    overlap: Option<Overlap>,
}

/// The body of a schedule, checked.
pub struct ScheduleFields {
    pub(super) definition: Definition,
    pub(super) key: Option<String>,
}

impl ScheduleFields {
    /// Reads `body`, on top of `base` if it is an edit.
    pub(super) fn read(mut body: Object<'_>, base: Option<&Schedule>, context: &Context) -> Result<Self, Invalid> {
        let is_copy = body.is_copy_of_answer();
        let mut current = match base {
            Some(base) => Object::of_answer(&ScheduleView::new(base, context.now)),
            None => Object::of_answer(&json!({"status": ScheduleStatus::Active})),
        };
        READ_ONLY.take(&mut body, &current, is_copy)?;
        body.refuse_unknown(&[field_names::<TimingFields>(), field_names::<Options>(), NotificationFields::names()])?;
        cron_shorthand::expand(&mut body)?;
        if let Some(name) = OWN_TIME.into_iter().find(|name| body.has(name)) {
            return Err(Invalid::new(name, "has no place in a schedule; give cron or every, and perhaps startTime"));
        }
        // Any of these replaces the others.
        if let Some(given) = RHYTHMS.into_iter().find(|name| body.has(name)) {
            RHYTHMS.into_iter().chain((given != "cron").then_some("dialect")).for_each(|name| current.remove(name));
        }
        let merged = current.clone().with(&body);
        let (timing, Options { misfire, overlap }): (TimingFields, Options) = (merged.read()?, merged.read()?);
        let mut message: NotificationFields = match base {
            Some(base) => apply_patch(&base.firing(context.now, context.now), &current, &body, is_copy)?,
            None => body.read()?,
        };
        // Only `timeZone` moves a running series to another zone. The offset of a new `endTime` must not.
        let zone = message.zone(timing.zoned_time().filter(|_| base.is_none()), &context.zone);
        let mut timing = timing.validate(
            zone,
            message.window.clone(),
            base.map(|base| &base.definition.timing.rhythm),
            context.now,
        )?;
        base.inspect(|base| timing.resume_after(&base.definition.timing));
        let key = message.key.take();
        (message.carried.overlap, message.carried.has_fixed_delay) = Default::default();
        message.trigger_time = Some(TriggerTime::Now);
        let template = Template { priority: message.priority, ..message.validate(context)?.into() };
        Ok(Self {
            definition: Definition {
                timing,
                misfire: misfire.unwrap_or_default(),
                overlap: overlap.unwrap_or_default(),
                template,
            },
            key,
        })
    }
}

impl PartialSchema for ScheduleFields {
    fn schema() -> RefOr<Schema> {
        merged_schema(
            &[Options::schema(), TimingFields::schema(), NotificationFields::schema()],
            &[&OWN_TIME[..], &["digest"]].concat(),
        )
    }
}

impl ToSchema for ScheduleFields {}

pub(super) fn never_fires(field: &str) -> Invalid {
    Invalid::new(field, "leaves no firing from now on; POST /api/schedules/preview shows the times")
}
