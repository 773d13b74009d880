//! The names of our topics and of the consumer group. All begin with one prefix, so rights can be limited to it.

use std::str::FromStr;

use crate::domain::Priority;

/// RocketMQ joins the group's name and a topic's into that of a retry topic, which should fit in 127 characters.
const MAX_PREFIX: usize = 50;

#[derive(Clone, Debug)]
pub struct Names(String);

impl Names {
    pub(super) fn due_topic(&self, priority: Priority) -> String {
        format!("{}-{}", self.0, if priority.is_bulk() { "due-bulk" } else { "due" })
    }

    pub(super) fn dead_topic(&self) -> String {
        format!("{}-dead", self.0)
    }

    pub(super) fn group(&self) -> String {
        self.0.clone()
    }
}

impl FromStr for Names {
    type Err = String;

    fn from_str(prefix: &str) -> Result<Self, String> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        if !(1..=MAX_PREFIX).contains(&prefix.len()) || !prefix.chars().all(is_allowed) {
            return Err(format!("on RocketMQ it must be up to {MAX_PREFIX} letters, digits, - and _, with no dot"));
        }
        Ok(Self(prefix.into()))
    }
}
