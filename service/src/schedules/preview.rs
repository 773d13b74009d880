//! Tells when a schedule would fire, and saves nothing.

use punctual_shared::domain::{Invalid, Moment, TriggerTime, Window, Zone};
use serde::{Deserialize, Serialize};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, Schema},
};

use super::{cron_shorthand, timing::TimingFields};
use crate::{
    caller::Caller,
    error::Result,
    input::{Object, field_names, merged_schema, read},
    service::Service,
};

const DEFAULT_COUNT: usize = 5;

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
#[schema(examples(json!({"cron": "30 9 * * MON-FRI", "timeZone": "Europe/Berlin"})))]
struct Options {
    /// As in a schedule.
    #[serde(deserialize_with = "read::parsed")]
    #[schema(value_type = Option<String>)]
    time_zone: Option<Zone>,
    /// As in a schedule.
    #[serde(deserialize_with = "read::window")]
    window: Option<Window>,
    /// In any form of `triggerTime`. The default is now.
    #[serde(deserialize_with = "read::time")]
    #[schema(value_type = Option<Value>)]
    after: Option<TriggerTime>,
    /// The default is 5.
    #[serde(deserialize_with = "read::count")]
    #[schema(minimum = 1, maximum = 1000)]
    count: Option<usize>,
}

pub struct PreviewFields(Options, TimingFields);

impl PartialSchema for PreviewFields {
    fn schema() -> RefOr<Schema> {
        merged_schema(&[Options::schema(), TimingFields::schema()], &[])
    }
}

impl ToSchema for PreviewFields {}

#[derive(Serialize, ToSchema)]
pub struct Preview {
    times: Vec<Moment>,
    /// The expression in words.
    description: String,
}

impl Service {
    pub fn preview_schedule(&self, caller: &Caller, mut body: Object<'_>) -> Result<Preview> {
        cron_shorthand::expand(&mut body)?;
        body.refuse_unknown(&[field_names::<TimingFields>(), field_names::<Options>()])?;
        let (PreviewFields(options, timing), now) = (PreviewFields(body.read()?, body.read()?), self.now());
        let zone = options
            .time_zone
            .unwrap_or_else(|| timing.zoned_time().map_or(&caller.zone, |time| time.zone_or(&caller.zone)).clone());
        let after = options
            .after
            .map_or(Ok(now), |after| after.resolve(&zone, now))
            .map_err(|reason| Invalid::new("after", reason))?;
        let timing = timing.validate(zone, options.window, None, after)?;
        let times = timing.times_after(after).take(options.count.unwrap_or(DEFAULT_COUNT)).collect();
        Ok(Preview { times, description: timing.describe() })
    }
}
