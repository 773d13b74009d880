//! A schedule as answers show it.

use punctual_shared::{
    domain::{
        Moment, Notification, Overlap, Priority,
        calendar::{Dialect, LocalDate, Misfire, Rhythm, Schedule, ScheduleStatus},
    },
    store::{StoredSchedule, UnreadableSchedule},
};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::notifications::view::MessageView;

const NEXT_TIMES: usize = 5;

/// It can be changed and sent back as it is.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Schedule)]
pub struct ScheduleView {
    pub id: Uuid,
    status: ScheduleStatus,
    /// `cron` or `every` in words.
    description: String,
    /// Up to five, and one at most with a fixed delay. Empty unless it is ACTIVE.
    next_times: Vec<Moment>,
    cron: Option<String>,
    dialect: Option<Dialect>,
    every: Option<String>,
    fixed_delay: Option<String>,
    #[schema(inline)]
    overlap: Overlap,
    start_time: Option<Moment>,
    end_time: Option<Moment>,
    skip_dates: Vec<LocalDate>,
    misfire: Misfire,
    #[serde(flatten)]
    #[schema(inline)]
    message: MessageView,
    /// Null leaves it to each firing, which is `low` only if many share its moment.
    #[schema(inline)]
    priority: Option<Priority>,
    create_time: Moment,
}

impl ScheduleView {
    pub(super) fn of_stored(stored: StoredSchedule, now: Moment) -> Self {
        stored.map_or_else(|unreadable| Self::of_unreadable(*unreadable), |schedule| Self::new(&schedule, now))
    }

    pub(super) fn deleted(self) -> Self {
        Self { status: ScheduleStatus::Deleted, next_times: Vec::new(), ..self }
    }

    fn of_unreadable(UnreadableSchedule { id, app, owner, key, create_time, cause }: UnreadableSchedule) -> Self {
        Self {
            id,
            status: ScheduleStatus::Unreadable,
            description: cause,
            next_times: Vec::new(),
            cron: None,
            dialect: None,
            every: None,
            fixed_delay: None,
            overlap: Overlap::default(),
            start_time: None,
            end_time: None,
            skip_dates: Vec::new(),
            misfire: Misfire::default(),
            message: Notification { app, owner, key, ..Notification::new(create_time) }.into(),
            priority: None,
            create_time,
        }
    }

    pub(super) fn new(schedule: &Schedule, now: Moment) -> Self {
        let (timing, status) = (&schedule.definition.timing, schedule.status(now));
        let (cron, every) = match &timing.rhythm {
            Rhythm::Cron(cron) => (Some(cron), None),
            Rhythm::Every { period, .. } => (None, Some(period.to_string())),
            Rhythm::FixedDelay(_) => (None, None),
        };
        Self {
            id: schedule.id,
            status,
            description: timing.describe(),
            next_times: schedule.times_after(now, if status == ScheduleStatus::Active { NEXT_TIMES } else { 0 }),
            cron: cron.map(|cron| cron.expression().into()),
            dialect: cron.and_then(|cron| cron.dialect()),
            every,
            fixed_delay: timing.fixed_delay().map(|period| period.to_string()),
            overlap: schedule.definition.overlap,
            start_time: timing.start_time,
            end_time: timing.end_time,
            skip_dates: timing.skip_dates.iter().copied().collect(),
            misfire: schedule.definition.misfire,
            message: Notification { key: schedule.key.clone(), ..schedule.firing(now, now) }.into(),
            priority: schedule.definition.template.priority,
            create_time: schedule.create_time,
        }
    }
}
