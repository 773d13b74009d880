//! The names of our queues and exchanges. All begin with one prefix, so rights can be limited to it.

use std::str::FromStr;

use crate::domain::Priority;

const MAX_PREFIX: usize = 100;

#[derive(Clone, Debug)]
pub struct Names(String);

impl Names {
    pub fn prefix(&self) -> &str {
        &self.0
    }

    pub fn dead_queue(&self) -> String {
        self.of("dead")
    }

    pub(super) fn due_queue(&self, priority: Priority) -> String {
        self.of(if priority.is_bulk() { "due.bulk" } else { "due" })
    }

    /// Routes by a queue's name. The default exchange would do that too, but needs a right of its own.
    pub(super) fn direct_exchange(&self) -> String {
        self.of("direct")
    }

    pub(super) fn of(&self, rest: &str) -> String {
        format!("{}.{rest}", self.0)
    }
}

impl Default for Names {
    fn default() -> Self {
        Self("punctual".into())
    }
}

impl FromStr for Names {
    type Err = String;

    fn from_str(prefix: &str) -> Result<Self, String> {
        let is_word =
            |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if prefix.len() > MAX_PREFIX || !prefix.split('.').all(is_word) || prefix.split('.').next() == Some("amq") {
            return Err(format!(
                "must be up to {MAX_PREFIX} letters, digits, -, _ and ., like staging, and not RabbitMQ's own amq"
            ));
        }
        Ok(Self(prefix.into()))
    }
}
