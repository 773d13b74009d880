//! A schedule as the API shows it.

use punctual_shared::{
    calendar::{Definition, Dialect, LocalDate, Misfire, Rhythm, Schedule, ScheduleStatus},
    notification::Moment,
};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::view::{Particulars, raw_object, raw_recipient};

const NEXT_TIMES: usize = 5;

/// It can be changed and sent back as it is.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Schedule)]
pub struct ScheduleView {
    id: Uuid,
    status: ScheduleStatus,
    /// `cron` or `every` in words.
    description: String,
    /// Up to five. Empty unless it is ACTIVE.
    next_times: Vec<Moment>,
    cron: Option<String>,
    dialect: Option<Dialect>,
    every: Option<String>,
    time_zone: String,
    start_time: Option<Moment>,
    end_time: Option<Moment>,
    skip_dates: Vec<LocalDate>,
    misfire: Misfire,
    content: String,
    #[serde(flatten)]
    #[schema(inline)]
    particulars: Particulars,
    create_time: Moment,
    app: String,
    owner: Option<String>,
}

impl ScheduleView {
    pub fn new(schedule: &Schedule, now: Moment) -> Self {
        Self::with_status(schedule, schedule.status(now), now)
    }

    pub fn deleted(schedule: &Schedule) -> Self {
        Self::with_status(schedule, ScheduleStatus::Deleted, schedule.create_time)
    }

    fn with_status(schedule: &Schedule, status: ScheduleStatus, now: Moment) -> Self {
        let Definition { timing, misfire, template } = schedule.definition.clone();
        let (cron, every) = match &timing.rhythm {
            Rhythm::Cron(cron) => (Some(cron), None),
            Rhythm::Every { period, .. } => (None, Some(period.to_string())),
        };
        Self {
            id: schedule.id,
            status,
            description: timing.describe(),
            next_times: match status {
                ScheduleStatus::Active => timing.times_after(now).take(NEXT_TIMES).collect(),
                _ => Vec::new(),
            },
            cron: cron.map(|cron| cron.expression().into()),
            dialect: cron.and_then(|cron| cron.dialect()),
            every,
            time_zone: timing.zone.name().into(),
            start_time: timing.start_time,
            end_time: timing.end_time,
            skip_dates: timing.skip_dates.into_iter().collect(),
            misfire,
            content: template.content,
            particulars: Particulars {
                channel: template.channel,
                to: template.to.as_deref().and_then(raw_recipient),
                title: template.title,
                data: template.data.as_deref().and_then(raw_object),
                key: schedule.key.clone(),
                group: template.group,
                expires_after: template.expires_after.map(|period| period.to_string()),
                max_attempts: template.max_attempts,
                window: timing.window,
                shared: !template.token_access.is_private(),
            },
            create_time: schedule.create_time,
            app: schedule.app.clone(),
            owner: Some(schedule.owner.clone()).filter(|owner| !owner.is_empty()),
        }
    }
}
