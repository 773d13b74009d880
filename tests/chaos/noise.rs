//! Another app that makes trouble all through a run: hosts that hang, and a flood on a path of the healthy receiver.
//!
//! None of it is a fault, so none of it extends a deadline.

use std::sync::atomic::Ordering;

use serde_json::{Value, json};
use testbed::{Answer, Receiver};

use crate::load::Load;
use crate::pause;

const HOSTS: usize = 80;
const ROWS_PER_HOST: usize = 50;
const FLOOD: usize = 2000;
const SCOPE: &str = "?app=noisy";

/// The path of the healthy receiver that the flood goes to. It has a rate.
pub const FLOODED: &str = "/flooded";

impl Load {
    /// Returns how many sends have hung. The rows are cancelled once the faults are over.
    pub async fn make_noise(&self) -> usize {
        let mut hosts = Vec::new();
        for _ in 0..HOSTS {
            hosts.push(Receiver::answering(|_| Answer::hang()).await);
        }
        let hanging =
            (0..ROWS_PER_HOST).flat_map(|row| hosts.iter().map(move |host| host.url(&format!("/users/{row}"))));
        let urls = hanging.chain(std::iter::repeat_n(format!("{}{FLOODED}", self.origin), FLOOD));
        let items: Vec<Value> = urls.enumerate().map(|(key, to)| json!({"key": key, "to": to})).collect();
        for items in items.chunks(500) {
            // With this many attempts they outlast a long run, and leave no dead letters.
            let defaults = json!({"content": "Noise", "delay": "1s", "group": "noise", "maxAttempts": 1000});
            let batch = json!({"defaults": defaults, "notifications": items});
            self.client.call("POST", &format!("/api/notifications/batch{SCOPE}"), Some(&batch), &[201]).await;
        }
        while !self.faults_are_over.load(Ordering::Relaxed) {
            pause(100).await;
        }
        self.client.call("POST", &format!("/api/groups/noise/cancel{SCOPE}"), None, &[200]).await;
        hosts.iter().map(Receiver::count).sum()
    }
}
