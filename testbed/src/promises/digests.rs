//! The promise of a digest: each item is once in the notification that took it, and in no other.

use std::collections::HashMap;

use super::index::Index;
use super::{Broken, History, Violation};

/// An item that the API acknowledged. Its notification is also among those that were asked for, and so must arrive.
#[derive(Debug, Clone)]
pub struct Item {
    pub name: String,
    pub notification: String,
}

impl History {
    pub(super) fn wrong_items(&self, index: &Index) -> Vec<Violation> {
        let mut carriers: HashMap<&str, Vec<&str>> = HashMap::new();
        for webhook in &self.webhooks {
            webhook.items.iter().for_each(|name| carriers.entry(name).or_default().push(&webhook.id));
        }
        let judge = |item: &Item| {
            let carriers = carriers.get(item.name.as_str()).map_or(&[][..], Vec::as_slice);
            // Every attempt carries all the items, whichever of them the receiver accepts.
            let attempts = index.webhooks_of(&item.notification);
            let broken = if attempts.iter().any(|webhook| !webhook.items.contains(&item.name)) {
                Broken::ItemLost
            } else if carriers.len() > attempts.len() {
                Broken::ItemRepeated
            } else {
                return None;
            };
            let evidence = format!("{item:?} came in {carriers:?}, {attempts:?}");
            Some(Violation { broken, id: item.notification.clone(), evidence })
        };
        self.items.iter().filter_map(judge).collect()
    }
}
