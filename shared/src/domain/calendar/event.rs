//! An appointment, its version, and what a write does to its reminders.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::domain::{Moment, Notification, NotificationId, Period, Status, StoredNotification, TimeOfDay, Zone};

#[derive(Clone, Debug, Default)]
pub struct Event {
    pub id: Uuid,
    pub app: String,
    pub owner: String,
    pub key: String,
    pub create_time: Moment,
    pub version: Option<i64>,
    pub cancelled: bool,
    /// `None` if a cancel came before any booking.
    pub booking: Option<Booking>,
    /// The notifications that stand for it now.
    pub reminders: Vec<NotificationId>,
}

/// What a PUT asked for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Booking {
    pub version: Option<i64>,
    pub time: Moment,
    pub zone: Zone,
    /// These two are kept as they were written, to be shown.
    pub defaults: Option<Box<RawValue>>,
    pub reminders: Box<RawValue>,
    /// The same for two spellings of one booking.
    pub hash: i64,
}

/// Why a write is refused. Each holds the version that stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VersionConflict {
    Missing(i64),
    Lower(i64),
    Differs(i64),
}

impl Event {
    /// Whether `booking` is news. A repeat is not, and changes nothing.
    pub fn admits(&self, booking: &Booking) -> Result<bool, VersionConflict> {
        let Some(standing) = self.version else { return Ok(true) };
        let is_repeat = |last: &Booking| (last.version, last.hash) == (booking.version, booking.hash);
        match booking.version {
            None => Err(VersionConflict::Missing(standing)),
            Some(version) if version > standing => Ok(true),
            Some(version) if version < standing => Err(VersionConflict::Lower(standing)),
            Some(_) if self.booking.as_ref().is_some_and(is_repeat) => Ok(false),
            Some(_) => Err(VersionConflict::Differs(standing)),
        }
    }

    /// Without a `version` it cancels whichever stands.
    pub fn cancel(&mut self, version: Option<i64>) -> Result<(), VersionConflict> {
        if let Some((_, standing)) = version.zip(self.version).filter(|(given, standing)| given < standing) {
            return Err(VersionConflict::Lower(standing));
        }
        (self.cancelled, self.version) = (true, version.or(self.version));
        Ok(())
    }

    /// Takes `booking`, whose reminders are `wanted`. `rows` are the reminders that it has had so far.
    pub fn book(
        &mut self,
        booking: Booking,
        wanted: &[Notification],
        mut rows: Vec<StoredNotification>,
        now: Moment,
    ) -> ReminderChanges {
        // A reminder that was cancelled by itself stays so. One that was cancelled with the event is booked anew.
        rows.retain(|row| !(self.cancelled && row.progress.status == Status::Cancelled));
        // The same booking again adds and drops nothing, whatever has become of its reminders.
        let is_repeat = !self.cancelled && self.booking.as_ref().is_some_and(|last| last.hash == booking.hash);
        let wanted = wanted.iter().map(|reminder| Notification { event_id: Some(self.id), ..reminder.clone() });
        let is_wanted = |it: &Notification| it.trigger_time > now || it.extras.is_sent_if_past && booking.time > now;
        let (mut plan, mut unmatched) = (ReminderChanges::default(), Vec::new());
        for reminder in wanted {
            match rows.iter().position(|row| slot(&row.notification) == slot(&reminder)) {
                Some(index) => plan.kept.push((rows.remove(index), reminder)),
                None => unmatched.push(reminder),
            }
        }
        for reminder in unmatched {
            // A reminder whose time has come is owed only if it was booked for another address, and has not arrived.
            // What went to one contact says nothing about another.
            let is_namesake = |row: &StoredNotification| {
                let is_another_person =
                    row.notification.contact.is_some() && row.notification.contact != reminder.contact;
                row.notification.firing_time == reminder.firing_time && !is_another_person && !row.progress.is_erased
            };
            let owed = rows.iter().position(|row| is_namesake(row) && row.progress.status.is_unsent());
            let at_its_time = owed.or_else(|| rows.iter().position(is_namesake));
            match at_its_time.map(|index| rows.remove(index)) {
                // One that has ended stays so. If it is FAILED, a retry goes to the new address.
                Some(row) if row.progress.status.is_finished() => plan.kept.push((row, reminder)),
                Some(row) => {
                    plan.dropped.push(row.notification.id);
                    plan.new.push(reminder);
                }
                None if is_wanted(&reminder) && !is_repeat => plan.new.push(reminder),
                None => {}
            }
        }
        let standing = plan.kept.iter().map(|(row, _)| &row.notification).chain(&plan.new);
        self.reminders = standing.map(|reminder| reminder.id).collect();
        let left_over = if is_repeat { &mut self.reminders } else { &mut plan.dropped };
        left_over.extend(rows.iter().map(|row| row.notification.id));
        (self.cancelled, self.version, self.booking) = (false, booking.version, Some(booking));
        plan
    }
}

/// What a booking does to an event's notifications.
#[derive(Debug, Default)]
pub struct ReminderChanges {
    /// Each as it is stored, and with its new fields. It keeps its id, and the time that it may have been moved to.
    pub kept: Vec<(StoredNotification, Notification)>,
    pub new: Vec<Notification>,
    pub dropped: Vec<NotificationId>,
}

/// What makes a reminder of one booking the same as a reminder of the next: its planned time, channel and recipient.
pub fn slot(reminder: &Notification) -> (Option<Moment>, &str, Option<&str>, Option<&str>) {
    (reminder.firing_time, &reminder.channel, reminder.to.as_deref(), reminder.contact.as_deref())
}

/// `before` the event's `time`; with `at`, that time of day on the date which this comes to.
pub fn reminder_time(time: Moment, before: Period, at: Option<TimeOfDay>, zone: &Zone) -> Option<Moment> {
    let moment = (-before).after(time, zone)?;
    let Some(at) = at else { return Some(moment) };
    let minutes = jiff::SignedDuration::from_mins(at.minutes_since_midnight().into());
    zone.moment(zone.local(moment)?.date().at(0, 0, 0, 0).checked_add(minutes).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::calendar::timing::tests::at;

    #[test]
    fn a_reminder_counts_days_on_the_calendar_and_hours_on_the_clock() {
        // 10:30 in Berlin, on the day on which summer time begins.
        let (time, zone) = (at("2027-03-28T08:30"), "Europe/Berlin".parse().unwrap());
        for (before, time_of_day, expected) in [
            ("1d", None, "2027-03-27T09:30"),
            ("24h", None, "2027-03-27T08:30"),
            ("1d", Some("18:00"), "2027-03-27T17:00"),
            ("0d", Some("02:30"), "2027-03-28T01:30"),
        ] {
            let time_of_day = time_of_day.map(|text| text.parse().unwrap());
            assert_eq!(
                reminder_time(time, before.parse().unwrap(), time_of_day, &zone),
                Some(at(expected)),
                "{before}"
            );
        }
    }
}
