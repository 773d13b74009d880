//! A schedule, and how it advances.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Misfire, Rhythm, Runs, Template, Timing, template::carry_edit};
use crate::domain::{Contact, Defaulted, Mention, Moment, Notification, Overlap, Status, StoredNotification};

/// Every firing is a notification at least this long before its time.
pub const LOOK_AHEAD: Duration = Duration::from_secs(60);
/// A schedule that is advanced goes this much further, so that a fast one is not written on every pass.
const STRIDE: Duration = Duration::from_secs(10);

/// The `next_time` of a fixed delay whose last firing has not ended.
pub const AFTER_RUN: Moment = Moment::MAX;

/// What the caller asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub timing: Timing,
    pub misfire: Misfire,
    #[serde(default)]
    pub overlap: Overlap,
    pub template: Template,
}

impl Definition {
    /// Takes the zone and the window of `contact`, unless it has its own.
    ///
    /// If it keeps a zone of its own, the contact's window is left to each firing, since a timing has only one zone.
    pub fn follow(&mut self, contact: &Contact) {
        let Self { timing, template, .. } = self;
        if let Some(zone) = contact.time_zone.as_ref().filter(|_| template.defaulted.zone) {
            timing.zone = zone.clone();
        }
        if timing.window.is_none() || template.extras.has_contacts_window {
            let is_same_zone = contact.time_zone.as_ref().is_none_or(|zone| *zone == timing.zone);
            timing.window = contact.window.clone().filter(|_| is_same_zone);
            template.extras.has_contacts_window = timing.window.is_some();
        }
    }
}

#[derive(Clone, Debug)]
pub struct Schedule {
    pub id: Uuid,
    pub app: String,
    pub owner: String,
    pub key: Option<String>,
    pub create_time: Moment,
    pub definition: Definition,
    pub paused: bool,
    /// The first firing that has no notification yet. `None` while it is paused, and once all have one.
    pub next_time: Option<Moment>,
    /// When it ends, once that is known.
    pub finish_time: Option<Moment>,
    pub runs: Runs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum ScheduleStatus {
    Active,
    Paused,
    Ended,
    /// Seen only in the answer to the request that deleted it.
    Deleted,
    /// This version cannot read its stored definition, so it does not fire.
    Unreadable,
}

impl Schedule {
    /// `None` if it would never fire.
    pub fn new(app: String, owner: String, key: Option<String>, definition: Definition, now: Moment) -> Option<Self> {
        // An `every` fires at its anchor only if that is its `startTime`, which may be this very moment.
        let timing = &definition.timing;
        let next_time = Some(match timing.fixed_delay() {
            Some(_) => first_after_delay(timing, None, now)?,
            None => timing.after(if timing.start_time == Some(now) { Moment(now.0 - 1) } else { now })?,
        });
        let (id, runs) = (Uuid::now_v7(), Runs::default());
        Some(Self {
            id,
            app,
            owner,
            key,
            create_time: now,
            definition,
            paused: false,
            next_time,
            finish_time: None,
            runs,
        })
    }

    pub fn status(&self, now: Moment) -> ScheduleStatus {
        match self.finish_time {
            Some(finish) if finish <= now => ScheduleStatus::Ended,
            _ if self.paused => ScheduleStatus::Paused,
            _ => ScheduleStatus::Active,
        }
    }

    /// Whether the same request made both, although each counted from its own present.
    pub fn is_repeated_by(&self, other: &Self) -> bool {
        let as_asked = |schedule: &Self| {
            let mut definition = schedule.definition.clone();
            definition.template.defaulted = Defaulted::default();
            let timing = &mut definition.timing;
            timing.resume_time = None;
            timing.start_time =
                timing.start_time.map(|start| if start == schedule.create_time { Moment(0) } else { start });
            if let Rhythm::Every { anchor, .. } = &mut timing.rhythm {
                *anchor = Moment(0);
            }
            definition
        };
        as_asked(self) == as_asked(other)
    }

    /// Starts over from `now`, after its later firings have been taken back. `before` is its timing until now: if
    /// that is unchanged, firings that no consumer has been there to make are still owed.
    pub fn restart(&mut self, before: &Timing, now: Moment) {
        let timing = &self.definition.timing;
        if self.paused {
            (self.next_time, self.finish_time) = (None, timing.end_time);
            return;
        }
        if timing.fixed_delay().is_some() {
            (self.next_time, self.finish_time) = (Some(AFTER_RUN), None);
            return;
        }
        let owed = self.next_time.filter(|next| *next <= now && timing == before);
        self.next_time = owed.or_else(|| timing.after(now));
        self.finish_time = self.next_time.is_none().then(|| self.finish_time.map_or(now, |finish| finish.min(now)));
    }

    /// Plans the next firing of a fixed delay, unless `current`, which is its last one, has not ended.
    ///
    /// One that was cancelled ahead of its time counts as having run then, unless the schedule took it back.
    pub fn plan_after_run(&mut self, current: Option<&StoredNotification>, now: Moment) {
        if self.next_time != Some(AFTER_RUN) || current.is_some_and(|it| !it.progress.status.is_finished()) {
            return;
        }
        let end = current.and_then(|it| match it.progress.status {
            Status::Cancelled => it.progress.finish_time.max(Some(it.notification.firing_time?)),
            _ => it.progress.finish_time,
        });
        (self.runs.current, self.runs.last_end) = (None, end.or(self.runs.last_end));
        self.next_time = first_after_delay(&self.definition.timing, self.runs.last_end, now);
        self.finish_time = self.next_time.is_none().then_some(now);
    }

    /// The coming times, of which a fixed delay knows at most one.
    pub fn times_after(&self, now: Moment, count: usize) -> Vec<Moment> {
        match self.definition.timing.fixed_delay() {
            None => self.definition.timing.times_after(now).take(count).collect(),
            Some(_) => {
                let known = self.runs.current.map(|(_, time)| time).or(self.next_time);
                known.into_iter().filter(|time| (now..AFTER_RUN).contains(time)).take(count).collect()
            }
        }
    }

    /// Makes the firings that are near, and those that `misfire` wants of any that were missed.
    pub fn advance(&mut self, now: Moment) -> Vec<Notification> {
        let Some(first) = self.next_time else { return Vec::new() };
        let Definition { timing, misfire, .. } = &self.definition;
        if timing.fixed_delay().is_some() {
            let firing = (first <= now + LOOK_AHEAD + STRIDE).then(|| self.firing(first, now));
            if let Some(firing) = &firing {
                (self.runs.current, self.next_time) = (Some((firing.id, first)), Some(AFTER_RUN));
            }
            return firing.into_iter().collect();
        }
        let mut times: Vec<Moment> = misfire.made_up(timing, first, now).collect();
        let mut next = if first <= now { timing.after(now) } else { Some(first) };
        while let Some(time) = next.filter(|time| *time <= now + LOOK_AHEAD + STRIDE) {
            times.push(time);
            next = timing.after(time);
        }
        let followers = times.iter().skip(1).copied().map(Some).chain([next]);
        let firings = times.iter().zip(followers).map(|(time, follower)| {
            let firing = self.firing(*time, now);
            Notification { misfire_time: misfire.deadline(firing.first_due(), follower), ..firing }
        });
        let firings = firings.collect();
        self.next_time = next;
        self.finish_time = next.is_none().then(|| times.last().map_or(now, |last| now.max(timing.opening(*last))));
        firings
    }

    /// `firing` with each field that differs between the schedule `before` an edit and this one. The other fields keep
    /// their values, which may have been edited by hand.
    pub fn carry_edit_to(&self, firing: &Notification, before: &Self) -> Notification {
        let [old, new] = [before, self].map(|schedule| schedule.firing(firing.trigger_time, firing.create_time));
        carry_edit(&old, &new, firing.clone())
    }

    /// The people and templates that its firings name.
    pub fn mentions(&self) -> Vec<Mention> {
        self.firing(self.create_time, self.create_time).mentions().collect()
    }

    /// The notification for a firing at `time`.
    pub fn firing(&self, time: Moment, now: Moment) -> Notification {
        let Definition { timing, template, overlap, .. } = &self.definition;
        let mut fields = template.notification(now);
        (fields.extras.overlap, fields.extras.has_fixed_delay) = (*overlap, timing.fixed_delay().is_some());
        Notification {
            app: self.app.clone(),
            owner: self.owner.clone(),
            trigger_time: time,
            time_zone: timing.zone.name().into(),
            expire_time: template.expires_after.and_then(|period| period.after(time, &timing.zone)),
            window: timing.zoned_window(),
            schedule_id: Some(self.id),
            firing_time: Some(time),
            ..fields
        }
    }
}

/// The firing of a fixed delay that follows a run which ended at `last_end`, or else its first. `None` after its end.
fn first_after_delay(timing: &Timing, last_end: Option<Moment>, now: Moment) -> Option<Moment> {
    let after_delay = last_end.and_then(|end| timing.fixed_delay()?.after(end, &timing.zone));
    let time = after_delay.max(timing.start_time).map_or(now, |time| time.max(now));
    Some(time).filter(|time| timing.end_time.is_none_or(|end| *time <= end))
}
