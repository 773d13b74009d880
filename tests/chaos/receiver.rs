//! The webhooks' receiver. The path says how it answers, and one path is at the mercy of the faults.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use testbed::promises::{Millis, Reaction, Webhook};
use testbed::{Answer, Arrival, Receiver};

use crate::dice::Dice;
use crate::digests::items_in;
use crate::noise::FLOODED;
use crate::{instant, text};

#[derive(Clone, Copy)]
pub enum Mood {
    Normal,
    Hanging,
    Resetting,
    Endless,
}

pub struct Recipients {
    receiver: Receiver,
    notes: Arc<Mutex<Notes>>,
    pub moody_turn: tokio::sync::Mutex<()>,
}

struct Notes {
    mood: Mood,
    /// After this long a consumer hangs up.
    send_limit: Millis,
    heard: Vec<Webhook>,
}

/// A path for a new notification. Slow answers keep sends in flight for the faults to hit.
/// Failures are 500s, since a run of 503s would make the pool treat the whole path as down.
/// Each retry costs a claim and a record of its own, so the many rows of batches meet trouble less often.
pub fn choose_path(is_bulk: bool, dice: &mut Dice) -> String {
    match dice.within(0..if is_bulk { 500 } else { 100 }) {
        0 => "/rejecting".into(),
        1 => "/failing".into(),
        2..10 => "/second-try".into(),
        10..20 => "/moody".into(),
        20..40 | 100..150 => "/slow".into(),
        _ => format!("/prompt/{}", dice.index(4)),
    }
}

impl Recipients {
    pub async fn start(send_limit: Millis) -> Self {
        let notes = Arc::new(Mutex::new(Notes { mood: Mood::Normal, send_limit, heard: Vec::new() }));
        let script = notes.clone();
        let receiver = Receiver::answering(move |arrival| script.lock().unwrap().answer(arrival)).await;
        Self { receiver, notes, moody_turn: tokio::sync::Mutex::default() }
    }

    pub fn origin(&self) -> String {
        self.receiver.url("")
    }

    pub fn set_mood(&self, mood: Mood) {
        self.notes.lock().unwrap().mood = mood;
    }

    pub fn heard(&self) -> Vec<Webhook> {
        self.notes.lock().unwrap().heard.clone()
    }
}

impl Notes {
    fn answer(&mut self, arrival: &Arrival) -> Answer {
        if arrival.path == FLOODED {
            return Answer::ok();
        }
        let body = arrival.json();
        let attempt = body["attempt"].as_i64().unwrap_or_default();
        let takes = match (arrival.path.as_str(), self.mood) {
            ("/slow", _) => arrival.index as Millis % 4 * 200,
            ("/moody", Mood::Hanging | Mood::Endless) => self.send_limit,
            _ => 0,
        };
        let (answer, reaction) = match (arrival.path.as_str(), self.mood) {
            ("/slow", _) => (Answer::ok().after(Duration::from_millis(takes.unsigned_abs())), Reaction::Accepted),
            ("/moody", Mood::Hanging) => (Answer::hang(), Reaction::Unanswered),
            ("/moody", Mood::Resetting) => (Answer::reset(), Reaction::Unanswered),
            ("/moody", Mood::Endless) => (Answer::ok().endless(), Reaction::Accepted),
            ("/second-try", _) if attempt == 1 => (Answer::status(500), Reaction::Deferred),
            ("/failing", _) if attempt <= 4 || arrival.index.is_multiple_of(2) => {
                (Answer::status(500), Reaction::Deferred)
            }
            ("/rejecting", _) => (Answer::status(400), Reaction::Rejected),
            _ => (Answer::ok(), Reaction::Accepted),
        };
        self.heard.push(Webhook {
            id: text(&body["id"]),
            attempt,
            path: arrival.path.clone(),
            items: items_in(&body),
            trigger_time: instant(&body["triggerTime"]).unwrap_or_default(),
            arrived: arrival.millis(),
            answered: arrival.millis() + takes,
            reaction,
            healthy: arrival.path.starts_with("/prompt") || arrival.path == "/slow",
        });
        answer
    }
}
