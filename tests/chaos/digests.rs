//! The digests in the mix, whose items race their claims.

use std::sync::Arc;

use serde_json::{Value, json};
use testbed::promises::{Asked, Item};

use crate::dice::Dice;
use crate::load::{Load, wait_for_chance};
use crate::receiver::choose_path;
use crate::{instant, now, text};

const ITEMS_EACH: usize = 4;
const TEMPLATE: &str = "items";
const HEADING: &str = "Items: ";

/// The names of the items in a webhook's body. It has none unless it is a digest.
pub fn items_in(body: &Value) -> Vec<String> {
    let names = body["content"].as_str().and_then(|content| content.strip_prefix(HEADING));
    names.into_iter().flat_map(str::split_whitespace).map(String::from).collect()
}

impl Load {
    pub async fn put_digest_template(&self) {
        let template = json!({"content": HEADING.to_owned() + "{{ items | map(attribute='name') | join(' ') }}"});
        self.client.call("PUT", &format!("/api/templates/{TEMPLATE}"), Some(&template), &[200, 201]).await;
    }

    /// Adds items under one label. Each joins the notification that waits, or starts the next.
    pub async fn digest(self: Arc<Self>, number: usize, mut dice: Dice) {
        let to = format!("{}{}", self.origin, choose_path(false, &mut dice));
        let mut digests: Vec<Asked> = Vec::new();
        for name in (0..ITEMS_EACH).map(|index| format!("d{number}-{index}")) {
            if let Some(waiting) = digests.last() {
                wait_for_chance(waiting.time, &mut dice).await;
            }
            let request = json!({
                "contact": format!("d{number}"), "to": to, "template": TEMPLATE, "digest": "comments",
                "triggerTime": now() + dice.within(400..2000), "data": {"name": name},
            });
            let Some(added) = self.client.post_once("/api/notifications", &request, &name).await else { break };
            let (id, time) = (text(&added.reply.json["id"]), instant(&added.reply.json["triggerTime"]));
            // The request locks whatever waits under the label, whether or not it adds to that.
            digests.iter_mut().for_each(|digest| digest.writes.push(added.span));
            if digests.iter().all(|digest| digest.id != id) {
                let time = time.unwrap_or_default();
                digests.push(Asked { id: id.clone(), time, acknowledged: now(), ..Asked::default() });
            }
            self.items.lock().unwrap().push(Item { name, notification: id });
        }
        self.asked.lock().unwrap().extend(digests);
    }
}
