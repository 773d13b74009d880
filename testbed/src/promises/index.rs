//! Finds the rows, steps and webhooks of a history by a notification's id.

use std::collections::HashMap;

use super::{History, Row, Webhook};

pub(super) struct Index<'a> {
    rows: HashMap<&'a str, &'a Row>,
    steps: HashMap<&'a str, Vec<&'a Row>>,
    webhooks: HashMap<&'a str, Vec<&'a Webhook>>,
}

impl<'a> Index<'a> {
    pub fn of(history: &'a History) -> Self {
        let mut webhooks = by_id(&history.webhooks, |webhook| Some(&webhook.id));
        webhooks.values_mut().for_each(|attempts| attempts.sort_by_key(|webhook| webhook.attempt));
        let rows = history.rows.iter().map(|row| (row.id.as_str(), row)).collect();
        Self { rows, steps: by_id(&history.rows, |row| row.parent.as_ref()), webhooks }
    }

    pub fn row(&self, id: &str) -> Option<&'a Row> {
        self.rows.get(id).copied()
    }

    /// The rows that were made as the next step after `id`.
    pub fn steps_after(&self, id: &str) -> &[&'a Row] {
        self.steps.get(id).map_or(&[], Vec::as_slice)
    }

    /// They are in the order of their attempts.
    pub fn webhooks_of(&self, id: &str) -> &[&'a Webhook] {
        self.webhooks.get(id).map_or(&[], Vec::as_slice)
    }

    /// The id of every row and of every webhook.
    pub fn ids(&self) -> impl Iterator<Item = &'a str> {
        self.rows.keys().chain(self.webhooks.keys()).copied()
    }
}

/// Groups the items that have an id.
pub(super) fn by_id<'a, T>(items: &'a [T], id: impl Fn(&'a T) -> Option<&'a String>) -> HashMap<&'a str, Vec<&'a T>> {
    let mut groups: HashMap<&str, Vec<&T>> = HashMap::new();
    for (id, item) in items.iter().filter_map(|item| Some((id(item)?, item))) {
        groups.entry(id).or_default().push(item);
    }
    groups
}
