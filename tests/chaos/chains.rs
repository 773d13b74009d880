//! The chains in the mix: fallbacks, escalations, and acks that race their steps.

use std::sync::Arc;

use serde_json::{Value, json};
use testbed::promises::{Ack, Asked, Chain, Millis};

use crate::dice::Dice;
use crate::load::{Load, wait_for_chance};
use crate::rows::read_rows;
use crate::{now, text};

impl Load {
    /// Asks for a notification with two later steps, and acks half of such chains.
    pub async fn chain(self: Arc<Self>, number: usize, mut dice: Dice) {
        let (name, time) = (format!("c{number}"), now() + dice.within(0..3000));
        let afters: Vec<Option<Millis>> = (0..2).map(|_| dice.percent(70).then(|| dice.within(0..3000))).collect();
        let mut to = || format!("{}{}", self.origin, ["/rejecting", "/slow", "/prompt/0"][dice.index(3)]);
        let step = |after: &Option<Millis>| json!({"to": to(), "after": after.map(|after| format!("{after}ms"))});
        let then: Value = afters.iter().map(step).collect();
        let request =
            json!({"key": name, "group": name, "content": "Wake up", "to": to(), "triggerTime": time, "then": then});
        let Some(created) = self.client.call("POST", "/api/notifications", Some(&request), &[200, 201]).await else {
            return;
        };
        let mut first = Asked { id: text(&created.reply.json["id"]), time, acknowledged: now(), ..Asked::default() };

        let mut ack = None;
        if dice.percent(50) {
            // The ack races either the making of the second step, or its sending.
            let wait = if dice.percent(50) { afters[0].unwrap_or_default() } else { 0 };
            wait_for_chance(time + wait + dice.within(0..100), &mut dice).await;
            ack = self.ack(&first.id, &name).await;
        }
        first.cancel = ack.as_ref().map(|ack| ack.cancel_of(&first.id));
        first.writes.extend(ack.as_ref().map(|ack| ack.span));
        self.chains.lock().unwrap().push(Chain { first: first.id.clone(), afters, ack });
        self.asked.lock().unwrap().push(first);
    }

    async fn ack(&self, id: &str, group: &str) -> Option<Ack> {
        let acked = self.client.call("POST", &format!("/api/notifications/{id}/ack"), None, &[200]).await?;
        let has_ended = matches!(acked.reply.json["status"].as_str(), Some("SENT" | "FAILED"));
        let rows = read_rows(&self.client, &format!("&group={group}")).await;
        Some(Ack { span: acked.span, found_ended: has_ended && !acked.repeated, rows })
    }
}
