//! The steady mix of creates, moves and cancels.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use testbed::promises::{Asked, Cancel, Chain, Contact, Item, Millis, Move};
use tokio::task::JoinSet;

use crate::client::{Answered, Client};
use crate::dice::Dice;
use crate::outbox::Shop;
use crate::receiver::choose_path;
use crate::{now, pause, text};

const TICK: Millis = 50;
/// A tick makes up to this many single POSTs. The rest of its share goes into batches.
const SINGLES_PER_TICK: usize = 1;
/// What an outage held back is made up for at this many times the mean rate at most, and not in one flood.
const CATCH_UP: Millis = 3;
const BATCH: usize = 50;
/// The rows of batches come due in waves, as a campaign's do. With a claim for each, a long run would need more cores.
const WAVE: Millis = 200;
const EVENTS_PER_100_TICKS: i64 = 5;
const CHAINS_PER_100_TICKS: i64 = 10;
const CONTACTS_PER_100_TICKS: i64 = 6;
const DIGESTS_PER_100_TICKS: i64 = 5;
const ORDERS_PER_100_TICKS: i64 = 15;
/// The group of half of the batches.
pub const CAMPAIGN: &str = "campaign";

pub struct Load {
    pub client: Client,
    pub origin: String,
    pub shop: Arc<Shop>,
    pub asked: Mutex<Vec<Asked>>,
    pub chains: Mutex<Vec<Chain>>,
    pub contacts: Mutex<Vec<Contact>>,
    pub items: Mutex<Vec<Item>>,
    pub faults_are_over: AtomicBool,
}

impl Load {
    /// Asks for `count` notifications over `span`, and then for single ones until the faults are over.
    pub async fn run(self: Arc<Self>, count: usize, span: Millis, mut dice: Dice) {
        let (start, mut made, mut tick, mut tasks) = (now(), 0, 0, JoinSet::new());
        let mut progress = 0;
        while made < count || !self.faults_are_over.load(Ordering::Relaxed) {
            pause(TICK).await;
            self.client.room().await;
            progress = (now() - start).min(progress + TICK * CATCH_UP);
            let share = (count as i64 * progress / span) as usize;
            for _ in 0..SINGLES_PER_TICK.min(share.saturating_sub(made)) {
                tasks.spawn(self.clone().single(made, dice.fork()));
                made += 1;
            }
            tick += 1;
            if dice.percent(EVENTS_PER_100_TICKS) {
                tasks.spawn(self.clone().event(tick, dice.fork()));
            }
            if dice.percent(CHAINS_PER_100_TICKS) {
                tasks.spawn(self.clone().chain(tick, dice.fork()));
            }
            if dice.percent(CONTACTS_PER_100_TICKS) {
                tasks.spawn(self.clone().contact(tick, dice.fork()));
            }
            if dice.percent(DIGESTS_PER_100_TICKS) {
                tasks.spawn(self.clone().digest(tick, dice.fork()));
            }
            if dice.percent(ORDERS_PER_100_TICKS) {
                tasks.spawn(self.clone().order(tick, dice.fork()));
            }
            while made + BATCH <= share && made < count {
                tasks.spawn(self.clone().batch(made, dice.fork()));
                made += BATCH;
            }
            while let Some(ended) = tasks.try_join_next() {
                ended.expect("a caller's task");
            }
        }
        tasks.join_all().await;
    }

    /// The key makes it safe to repeat. Most are due within seconds, some at once, and some beyond the horizon.
    fn draft(&self, number: usize, is_bulk: bool, dice: &mut Dice) -> (Value, Asked) {
        let delay = match dice.within(0..100) {
            0..10 => -100..400,
            10..95 => 400..5000,
            _ => 5000..10_000,
        };
        let grain = if is_bulk { WAVE } else { 1 };
        let time = (now() + dice.within(delay)) / grain * grain;
        let asked = Asked { time, at_most_once: dice.percent(5), ..Asked::default() };
        let to = format!("{}{}", self.origin, choose_path(is_bulk, dice));
        let mut request =
            json!({"key": format!("n{number}"), "content": "Stand up", "to": to, "triggerTime": asked.time});
        if asked.at_most_once {
            request["maxAttempts"] = 1.into();
        }
        (request, asked)
    }

    async fn single(self: Arc<Self>, number: usize, mut dice: Dice) {
        let (request, asked) = self.draft(number, false, &mut dice);
        let Some(created) = self.client.call("POST", "/api/notifications", Some(&request), &[200, 201]).await else {
            return;
        };
        self.follow_up(Asked { id: text(&created.reply.json["id"]), acknowledged: now(), ..asked }, 20, dice).await;
    }

    async fn batch(self: Arc<Self>, first: usize, mut dice: Dice) {
        let (items, asked): (Vec<Value>, Vec<Asked>) =
            (first..first + BATCH).map(|n| self.draft(n, true, &mut dice)).unzip();
        let request = json!({"defaults": {"group": dice.percent(50).then_some(CAMPAIGN)}, "notifications": items});
        let Some(created) = self.client.call("POST", "/api/notifications/batch", Some(&request), &[201]).await else {
            return;
        };
        let mut tasks = JoinSet::new();
        for (index, asked) in asked.into_iter().enumerate() {
            let asked = Asked { id: text(&created.reply.json["ids"][index]), acknowledged: now(), ..asked };
            tasks.spawn(self.clone().follow_up(asked, 2, dice.fork()));
        }
        tasks.join_all().await;
    }

    /// Moves it, and cancels it, each with a chance of `percent`.
    async fn follow_up(self: Arc<Self>, mut asked: Asked, percent: i64, mut dice: Dice) {
        let (path, mut time) = (format!("/api/notifications/{}", asked.id), asked.time);
        if dice.percent(percent) {
            wait_for_chance(time, &mut dice).await;
            time = now() + dice.within(0..4000);
            let answered = self.client.call("PATCH", &path, Some(&json!({"triggerTime": time})), &[200, 409]).await;
            asked.writes.extend(answered.as_ref().map(|answered| answered.span));
            asked.moved = answered.and_then(|answered| match answered.reply.status {
                200 => Some(Move::Done { to: time, attempts: attempts(&answered.reply.json), acknowledged: now() }),
                _ => answered.repeated.then_some(Move::Unknown { to: time }),
            });
        }
        if dice.percent(percent) {
            wait_for_chance(time, &mut dice).await;
            let answered = self.client.call("DELETE", &path, None, &[200, 409]).await;
            if let Some(Answered { reply, span, .. }) = answered {
                asked.writes.push(span);
                asked.cancel = Some(match reply.status {
                    200 => Cancel::Stopped { attempts: attempts(&reply.json) },
                    _ => Cancel::TooLate { attempts: attempts(&self.client.get(&path).await) },
                });
            }
        }
        self.asked.lock().unwrap().push(asked);
    }
}

/// Half of the changes race the send, and the others come at any time before it.
pub async fn wait_for_chance(time: Millis, dice: &mut Dice) {
    let left = (time - now()).max(1);
    pause(if dice.percent(50) { left + dice.within(-30..10) } else { dice.within(0..left) }).await;
}

fn attempts(notification: &Value) -> i64 {
    notification["attempts"].as_i64().unwrap_or_default()
}
