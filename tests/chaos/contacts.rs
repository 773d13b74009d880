//! The contacts in the mix, whose addresses and mutes change while their notifications wait.

use std::sync::Arc;

use serde_json::{Value, json};
use testbed::promises::{Asked, Cancel, Contact, Millis, Profile};

use crate::dice::Dice;
use crate::load::{Load, wait_for_chance};
use crate::{now, text};

const NOTIFICATIONS_EACH: usize = 3;
const CATEGORY: &str = "news";

impl Load {
    /// Puts a contact, asks for notifications to it, and then either moves it, or mutes or unmutes them.
    pub async fn contact(self: Arc<Self>, number: usize, mut dice: Dice) {
        let (name, path) = (format!("p{number}"), format!("/api/contacts/p{number}"));
        let profile = Profile { address: format!("/prompt/old/{number}"), is_muted: dice.percent(15) };
        let Some(put) = self.client.call("PUT", &path, Some(&self.fields(&profile)), &[200, 201]).await else { return };

        let times: Vec<Millis> = (0..NOTIFICATIONS_EACH).map(|_| now() + dice.within(400..6000)).collect();
        let item = |(index, time)| json!({"key": format!("{name}-{index}"), "triggerTime": time});
        let batch = json!({
            "defaults": {"contact": name, "channel": "webhook", "category": CATEGORY, "content": "Read all about it"},
            "notifications": times.iter().enumerate().map(item).collect::<Value>(),
        });
        let Some(created) = self.client.call("POST", "/api/notifications/batch", Some(&batch), &[201]).await else {
            return;
        };
        let notifications: Vec<String> = (0..times.len()).map(|n| text(&created.reply.json["ids"][n])).collect();
        let (acknowledged, mut change) = (now(), None);

        // A PUT that was given up may still be carried out, and would then undo the change.
        if !put.repeated {
            let new = if profile.is_muted || dice.percent(30) {
                Profile { is_muted: !profile.is_muted, ..profile.clone() }
            } else {
                Profile { address: format!("/prompt/new/{number}"), ..profile }
            };
            wait_for_chance(times[0], &mut dice).await;
            let changed = self.client.call("PATCH", &path, Some(&self.fields(&new)), &[200]).await;
            change = changed.map(|changed| (new, changed.span));
        }
        self.asked.lock().unwrap().extend(notifications.iter().zip(times).map(|(id, time)| Asked {
            id: id.clone(),
            acknowledged,
            time,
            cancel: Some(Cancel::Possible),
            writes: change.iter().map(|(_, span)| *span).chain([put.span]).collect(),
            ..Asked::default()
        }));
        self.contacts.lock().unwrap().push(Contact { profile, change, notifications });
    }

    fn fields(&self, Profile { address, is_muted }: &Profile) -> Value {
        let muted = Vec::from_iter(is_muted.then_some(CATEGORY));
        json!({"to": {"webhook": format!("{}{address}", self.origin)}, "muted": muted})
    }
}
