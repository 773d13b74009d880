//! The steps and checks that these tests are written in.

use futures_util::future::join_all;
use serde_json::{Value, json};
use testbed::{Api, Arrival, Launch, Punctual, Receiver, Stack, eventually, eventually_none_left};

pub const DUE: &str = "punctual.due";
pub const DEAD: &str = "punctual.dead";

/// No send or lease runs out on a slow machine, and no reconciler pass covers for a timer that does not work.
pub fn launch(stack: &Stack) -> Launch {
    let launch = stack.punctual(env!("CARGO_BIN_EXE_punctual"));
    launch.set("lease", "10m").set("send_timeout", "5m").set("reconcile_every", "30m")
}

/// One process on SQLite, and otherwise a producer and consumers.
pub struct Pool {
    processes: Vec<Punctual>,
}

impl Pool {
    pub async fn start(stack: &Stack, launch: Launch, consumers: usize) -> Self {
        let roles = match stack.database().is_sqlite() {
            true => vec!["serve"],
            false => [vec!["producer"], vec!["consumer"; consumers]].concat(),
        };
        let start = async |role: &str| launch.clone().role(role).start().await;
        let pool = Self { processes: join_all(roles.into_iter().map(start)).await };
        for consumer in pool.consumers().iter().filter(|_| stack.has_broker()) {
            until_consuming(consumer).await;
        }
        pool
    }

    pub fn producer(&self) -> &Punctual {
        &self.processes[0]
    }

    pub fn consumers(&self) -> &[Punctual] {
        &self.processes[usize::from(self.processes.len() > 1)..]
    }

    /// Waits until the reconcilers have pointed the consumers at a waiting backlog several more times.
    pub async fn look_again_at_the_backlog(&self) {
        for consumer in self.consumers() {
            let before = reconciled(consumer, "overdue").await;
            eventually("the backlog is looked at", async || reconciled(consumer, "overdue").await >= before + 3).await;
        }
    }
}

pub async fn until_consuming(consumer: &Punctual) {
    let lines = ["consuming from RabbitMQ\n", "consuming from RocketMQ\n"];
    eventually("it consumes", async || lines.iter().any(|line| consumer.log().contains(line))).await;
}

/// Schedules one, and returns its id. It is due now unless `fields` say otherwise.
pub async fn create(api: &Api, fields: Value) -> String {
    text(&api.post("/api/notifications", completed(fields)).await.expect(201)["id"])
}

/// Schedules `count` alike, in one batch.
pub async fn create_many(api: &Api, count: usize, fields: Value) -> Vec<String> {
    let batch = json!({"defaults": completed(fields), "notifications": vec![json!({}); count]});
    let created = api.post("/api/notifications/batch", batch).await.expect(201);
    created["ids"].as_array().unwrap().iter().map(text).collect()
}

fn completed(mut fields: Value) -> Value {
    if fields["content"].is_null() {
        fields["content"] = "Stand up".into();
    }
    if fields["delay"].is_null() && fields["triggerTime"].is_null() {
        fields["triggerTime"] = "now".into();
    }
    fields
}

pub fn path(id: &str) -> String {
    format!("/api/notifications/{id}")
}

pub async fn read(api: &Api, id: &str) -> Value {
    api.get(&path(id)).await.expect(200)
}

pub async fn count(stack: &Stack, status: &str) -> usize {
    stack.database().number(&format!("SELECT count(*) FROM delivery WHERE status = '{status}'")).await as usize
}

pub async fn until_count(stack: &Stack, status: &str, wanted: usize) {
    let left = async || count(stack, status).await.abs_diff(wanted);
    eventually_none_left(&format!("{wanted} rows are {status}"), left).await;
}

/// Waits until all of `ids` are SENT. They, and no others, must have arrived: once each, and none early.
pub async fn expect_delivered(stack: &Stack, receiver: &Receiver, ids: &[String]) {
    receiver.wait_for(ids.len()).await;
    until_count(stack, "SENT", ids.len()).await;
    let arrivals = receiver.arrivals();
    for arrival in &arrivals {
        assert!(lateness(arrival) >= 0, "{} came {} ms early", id_of(arrival), -lateness(arrival));
    }
    let (mut arrived, mut wanted): (Vec<String>, _) = (arrivals.iter().map(|one| id_of(one)).collect(), ids.to_vec());
    arrived.sort();
    wanted.sort();
    assert!(arrived == wanted, "{} arrived for {} ids, and they are not the same", arrived.len(), wanted.len());
}

pub fn id_of(arrival: &Arrival) -> String {
    arrival.header("webhook-id").unwrap().into()
}

/// In milliseconds.
pub fn lateness(arrival: &Arrival) -> i64 {
    arrival.millis() - millis(&arrival.json()["triggerTime"])
}

pub fn millis(instant: &Value) -> i64 {
    text(instant).parse::<jiff::Timestamp>().unwrap().as_millisecond()
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).into()
}

/// The value of a series, such as `punctual_timer{timer="ttl"}`. One that has not appeared yet is zero.
pub async fn metric(api: &Api, series: &str) -> u64 {
    let page = api.get("/metrics").await.text;
    page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')).map_or(0, |value| value.parse().unwrap())
}

pub async fn reconciled(api: &Api, duty: &str) -> u64 {
    metric(api, &format!("punctual_reconciled_total{{duty=\"{duty}\"}}")).await
}
