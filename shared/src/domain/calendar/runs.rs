//! What a job's schedule remembers of its firings, and what follows from that.

use serde::{Deserialize, Serialize};

use crate::domain::{Moment, Notification, NotificationId, Overlap, StoredNotification};

/// Its JSON is stored, so a field must keep its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Runs {
    /// Under an overlap rule: the last firing that was let through. It runs until it has ended, retries included.
    pub running: Option<NotificationId>,
    /// Under `wait`: the latest firing whose time has come.
    pub latest: Option<NotificationId>,
    /// Its time, which outlasts it.
    pub latest_time: Option<Moment>,
    /// With a fixed delay: the one firing that is made and has not been seen to end, with its time.
    pub current: Option<(NotificationId, Moment)>,
    /// With a fixed delay: when the one before that ended.
    pub last_end: Option<Moment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    Go,
    Wait,
    Cancel,
}

impl Runs {
    /// The firings that it knows of.
    pub fn ids(&self) -> Vec<NotificationId> {
        [self.running, self.latest, self.current.map(|(id, _)| id)].into_iter().flatten().collect()
    }

    /// Notes a firing that began before its schedule had an overlap rule or a fixed delay.
    pub fn adopt(&mut self, firing: &Notification) {
        self.running = self.running.or((firing.extras.overlap != Overlap::Allow).then_some(firing.id));
        self.current = self.current.or(firing.extras.has_fixed_delay.then_some((firing.id, firing.trigger_time)));
    }

    /// What a `firing` that is about to be attempted does. `unfinished` are those of [`Self::ids`] that have not ended.
    pub fn take_turn(
        &mut self,
        firing: &Notification,
        is_first_attempt: bool,
        unfinished: &[StoredNotification],
    ) -> Turn {
        let other = |id: Option<NotificationId>| {
            unfinished.iter().map(|it| &it.notification).find(|it| Some(it.id) == id && it.id != firing.id)
        };
        let (is_waiting_allowed, is_busy) = (firing.extras.overlap == Overlap::Wait, other(self.running).is_some());
        // One that is retried by hand gives way only to a later one that is still to go.
        let latest_time =
            if is_first_attempt { self.latest_time } else { other(self.latest).map(|it| it.trigger_time) };
        if self.running == Some(firing.id) {
            return Turn::Go;
        } else if is_waiting_allowed && self.latest != Some(firing.id) && latest_time > Some(firing.trigger_time) {
            return Turn::Cancel;
        }
        self.latest = is_waiting_allowed.then_some(firing.id);
        self.latest_time = is_waiting_allowed.then_some(firing.trigger_time);
        match (is_busy, is_waiting_allowed) {
            (true, true) => Turn::Wait,
            (true, false) => Turn::Cancel,
            (false, _) => {
                self.running = Some(firing.id);
                Turn::Go
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn firings(overlap: Overlap) -> [StoredNotification; 3] {
        [1, 2, 3].map(|time| {
            let mut firing = Notification::new(Moment(time));
            firing.extras.overlap = overlap;
            StoredNotification::new(firing)
        })
    }

    #[test]
    fn under_skip_only_the_running_firing_and_its_retries_go_until_it_has_ended() {
        let (all, mut runs) = (firings(Overlap::Skip), Runs::default());
        let turns = [0, 1, 0].map(|index| runs.take_turn(&all[index].notification, true, &all));
        assert_eq!(turns, [Turn::Go, Turn::Cancel, Turn::Go]);
        assert_eq!(runs.take_turn(&all[2].notification, true, &all[2..]), Turn::Go);
    }

    #[test]
    fn under_wait_only_the_latest_firing_goes_next() {
        let (all, mut runs) = (firings(Overlap::Wait), Runs::default());
        let turns = [0, 1, 2, 0].map(|index| runs.take_turn(&all[index].notification, true, &all));
        assert_eq!(turns, [Turn::Go, Turn::Wait, Turn::Wait, Turn::Go]);
        assert_eq!(
            [1, 2].map(|index| runs.take_turn(&all[index].notification, true, &all[1..])),
            [Turn::Cancel, Turn::Go]
        );
        assert_eq!(runs.take_turn(&all[1].notification, true, &[]), Turn::Cancel, "also once the latest has ended");
        assert_eq!(runs.take_turn(&all[0].notification, false, &[]), Turn::Go, "but not if it is retried by hand");
    }
}
