//! How a notification follows its contact's zone and window.

use super::{Contact, Moment, Notification, Period, Status, StoredNotification, Zone, ZonedWindow};

impl Notification {
    /// Takes the zone and the window of `contact`, unless it has its own. A local time moves with the zone.
    pub fn follow(&mut self, contact: &Contact) {
        let window_before = self.window.clone();
        if let Some(zone) = contact.time_zone.as_ref().filter(|it| self.defaulted.zone && it.name() != self.time_zone) {
            self.time_zone = zone.name().into();
            self.window.iter_mut().for_each(|window| window.zone = zone.clone());
            // A reminder stays where it is rather than move past its event, which alone gives an expiry without a lifetime.
            let event_time = self.expire_time.filter(|_| self.expires_after.is_none()).unwrap_or(Moment::MAX);
            if let Some(time) = self.extras.local_time.and_then(|it| zone.moment(it)).filter(|time| *time < event_time)
            {
                self.move_to(time);
            }
        }
        if self.extras.has_contacts_window || self.window.is_none() && self.unreadable_window.is_none() {
            let zone = || contact.time_zone.clone().unwrap_or_else(|| self.zone());
            self.window = contact.window.clone().map(|window| ZonedWindow { window, zone: zone() });
            self.extras.has_contacts_window = self.window.is_some();
        }
        if self.window != window_before {
            // The deadline counted from an opening of the old window.
            self.misfire_time = None;
        }
    }

    pub fn zone(&self) -> Zone {
        self.time_zone.parse().unwrap_or_default()
    }

    /// Its expiry moves with it.
    pub(super) fn move_to(&mut self, time: Moment) {
        self.trigger_time = time;
        if let Some(lifetime) = self.expires_after.as_ref().and_then(|text| text.parse::<Period>().ok()) {
            self.expire_time = lifetime.after(time, &self.zone());
        }
    }
}

impl StoredNotification {
    /// Like [`Notification::follow`], for one that is stored. Once it has been attempted only its window follows, and one
    /// that moves into the past goes now.
    pub fn follow(&mut self, contact: &Contact, now: Moment) {
        let Self { notification, progress } = self;
        let (time, window) = (notification.trigger_time, notification.window.clone());
        let has_begun = progress.attempts > progress.attempt_base || notification.extras.postponements > 0;
        if has_begun {
            notification.extras.local_time = None;
        }
        notification.follow(contact);
        if notification.trigger_time < time.min(now) {
            notification.move_to(time.min(now));
        }
        let has_moved = (time, &window) != (notification.trigger_time, &notification.window);
        if let Some(due) = progress.due.as_mut().filter(|_| has_moved && progress.status == Status::Pending) {
            *due = notification.due_from(if has_begun { *due } else { notification.trigger_time }, now);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Defaulted, Extras};

    fn at(utc: &str) -> Moment {
        Zone::UTC.moment(utc.parse().unwrap()).unwrap()
    }

    fn living_in(zone: &str) -> Contact {
        Contact { time_zone: Zone::named(zone), ..Contact::default() }
    }

    fn at_nine_local() -> StoredNotification {
        StoredNotification::new(Notification {
            trigger_time: at("2027-03-01T09:00"),
            expires_after: Some("1h".into()),
            defaulted: Defaulted { channel: false, zone: true },
            extras: Extras { local_time: "2027-03-01T09:00".parse().ok(), ..Extras::default() },
            ..Notification::new(at("2027-02-01T00:00"))
        })
    }

    #[test]
    fn a_local_time_moves_with_the_zone_and_goes_now_if_that_is_past() {
        let now = at("2027-03-01T05:00");
        for (zone, due) in [("America/New_York", at("2027-03-01T14:00")), ("Asia/Tokyo", now)] {
            let mut stored = at_nine_local();
            stored.follow(&living_in(zone), now);
            assert_eq!(stored.progress.due, Some(due), "{zone}");
            assert_eq!(stored.notification.expire_time, Some(Moment(due.0 + 3_600_000)), "{zone}");
        }
    }

    #[test]
    fn an_instant_a_named_zone_and_an_attempted_notification_stay() {
        let changes: [fn(&mut StoredNotification); 3] = [
            |stored| stored.notification.extras.local_time = None,
            |stored| stored.notification.defaulted.zone = false,
            |stored| stored.progress.attempts = 1,
        ];
        for change in changes {
            let mut stored = at_nine_local();
            change(&mut stored);
            stored.follow(&living_in("America/New_York"), at("2027-03-01T05:00"));
            assert_eq!(stored.progress.due, Some(at("2027-03-01T09:00")));
        }
    }

    #[test]
    fn a_contacts_window_holds_it_back_until_the_contact_drops_it() {
        let (mut stored, now) = (at_nine_local(), at("2027-03-01T05:00"));
        let window = serde_json::from_str(r#"{"from": "09:30", "to": "21:00"}"#).ok();
        stored.follow(&Contact { window, ..Contact::default() }, now);
        assert_eq!(stored.progress.due, Some(at("2027-03-01T09:30")));
        stored.follow(&Contact::default(), now);
        assert_eq!(stored.progress.due, Some(at("2027-03-01T09:00")));
    }
}
