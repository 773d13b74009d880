//! The schedules and events in the mix.

use std::sync::Arc;

use serde_json::{Value, json};
use testbed::promises::{Asked, Cancel, Millis, Series, Span};

use crate::dice::Dice;
use crate::load::Load;
use crate::{instant, now, pause, text};

const SCHEDULES: usize = 2;
const EVERY: Millis = 1000;

impl Load {
    /// With `misfire: all`, no outage excuses a missing firing.
    pub async fn start_schedules(&self) -> Vec<Series> {
        let mut series = Vec::new();
        for number in 0..SCHEDULES {
            let request = json!({
                "key": format!("s{number}"), "content": "Tick", "to": format!("{}/prompt/{number}", self.origin),
                "every": "1s", "misfire": "all", "startTime": (now() / EVERY + 2) * EVERY,
            });
            let Some(created) = self.client.call("POST", "/api/schedules", Some(&request), &[200, 201]).await else {
                continue;
            };
            let first = instant(&created.reply.json["nextTimes"][0]).expect("a first firing");
            series.push(Series { id: text(&created.reply.json["id"]), first, every: EVERY, until: first });
        }
        series
    }

    /// Deleting takes back the firings that are not sent yet.
    pub async fn delete_schedules(&self, series: &[Series]) {
        for series in series {
            self.client.call("DELETE", &format!("/api/schedules/{}", series.id), None, &[200, 404]).await;
        }
    }

    /// Books an event and moves it, and then delivers the old booking again. Some are cancelled at the end.
    pub async fn event(self: Arc<Self>, number: usize, mut dice: Dice) {
        let path = format!("/api/events/e{number}");
        let booking = |version: i64, dice: &mut Dice| {
            json!({
                "time": now() + dice.within(5000..8000), "version": version,
                "defaults": {"content": "Your visit", "to": format!("{}/slow", self.origin)},
                "reminders": [{"before": "4s"}, {"before": "2s"}],
            })
        };
        let (mut reminders, first) = (Vec::new(), booking(1, &mut dice));
        self.book(&path, &first, &mut reminders).await;
        pause(dice.within(0..4000)).await;
        self.book(&path, &booking(2, &mut dice), &mut reminders).await;
        self.client.call("PUT", &path, Some(&first), &[409]).await;
        if dice.percent(30) {
            pause(dice.within(0..4000)).await;
            if let Some(deleted) = self.client.call("DELETE", &path, None, &[200]).await {
                supersede(&mut reminders, &[], deleted.span);
            }
        }
        self.asked.lock().unwrap().extend(reminders);
    }

    async fn book(&self, path: &str, booking: &Value, reminders: &mut Vec<Asked>) {
        let Some(booked) = self.client.call("PUT", path, Some(booking), &[200, 201]).await else { return };
        let standing = booked.reply.json["notifications"].as_array().cloned().unwrap_or_default();
        supersede(reminders, &standing, booked.span);
        for reminder in standing {
            let (id, time) = (text(&reminder["id"]), instant(&reminder["triggerTime"]).unwrap_or_default());
            if reminders.iter().all(|known| known.id != id) {
                reminders.push(Asked { id, time, acknowledged: now(), may_expire: true, ..Asked::default() });
            }
        }
    }
}

fn supersede(reminders: &mut [Asked], standing: &[Value], write: Span) {
    reminders.iter_mut().for_each(|reminder| reminder.writes.push(write));
    for reminder in reminders.iter_mut().filter(|known| standing.iter().all(|kept| kept["id"] != known.id)) {
        reminder.cancel.get_or_insert(Cancel::Superseded { acknowledged: now() });
    }
}
