//! The state rules as a property: in any order of requests and answers, a notification does what a small model does.

use futures_util::future::join_all;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;
use testbed::{Answer, Api, Gate, Receiver, Stack, eventually};

use super::launch;

const SCRIPTS: usize = 32;
const STEPS: usize = 12;
const MAX_ATTEMPTS: usize = 2;

#[derive(Debug, Clone, Copy)]
enum Step {
    Postpone,
    /// Moves it to now. The receiver holds its answer back.
    Hasten(Reply),
    Retry(Reply),
    /// The receiver answers the attempt under way.
    Finish,
    Cancel,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Reply {
    Accept,
    Defer,
    Reject,
    Reset,
}

#[derive(Debug, Default)]
struct Model {
    status: &'static str,
    attempts: usize,
    attempts_this_round: usize,
    under_way: Option<Reply>,
    maybe_sent: bool,
    cancel_waits: bool,
}

impl Model {
    /// Says whether the step is allowed.
    fn take(&mut self, step: Step) -> bool {
        match (step, self.status) {
            (Step::Postpone, "PENDING") => {}
            (Step::Hasten(reply), "PENDING") => self.send(reply, self.attempts_this_round),
            (Step::Retry(reply), "FAILED") => self.send(reply, 0),
            (Step::Finish, "SENDING") => self.finish(),
            (Step::Cancel, "PENDING" | "FAILED" | "CANCELLED") => {
                self.status = "CANCELLED";
                return !self.maybe_sent;
            }
            (Step::Cancel, "SENDING") => {
                self.cancel_waits = true;
                return false;
            }
            _ => return false,
        }
        true
    }

    fn send(&mut self, reply: Reply, earlier_this_round: usize) {
        (self.status, self.under_way) = ("SENDING", Some(reply));
        (self.attempts, self.attempts_this_round) = (self.attempts + 1, earlier_this_round + 1);
    }

    fn finish(&mut self) {
        let reply = self.under_way.take().unwrap();
        self.maybe_sent |= reply == Reply::Reset;
        self.status = match reply {
            Reply::Accept => "SENT",
            _ if self.cancel_waits => "CANCELLED",
            Reply::Defer | Reply::Reset if self.attempts_this_round < MAX_ATTEMPTS => "PENDING",
            _ => "FAILED",
        };
    }
}

fn step() -> impl Strategy<Value = Step> {
    let reply = || select(vec![Reply::Accept, Reply::Defer, Reply::Defer, Reply::Reject, Reply::Reset]);
    prop_oneof![
        1 => Just(Step::Postpone),
        4 => reply().prop_map(Step::Hasten),
        3 => reply().prop_map(Step::Retry),
        5 => Just(Step::Finish),
        1 => Just(Step::Cancel),
    ]
}

testbed::on_both_databases!(any_order_of_moves_answers_cancels_and_retries_follows_the_state_rules);
async fn any_order_of_moves_answers_cancels_and_retries_follows_the_state_rules(stack: Stack) {
    let launch = launch(&stack).set("lease", "10m").set("send_timeout", "5m").set("retry_delays", "1h");
    let punctual = launch.start().await;
    let scripts = vec![vec![step().boxed(); STEPS]; SCRIPTS].new_tree(&mut TestRunner::deterministic()).unwrap();
    join_all(scripts.current().iter().map(|script| follow(&punctual, script))).await;
}

async fn follow(api: &Api, script: &[Step]) {
    let (receiver, mut gate) = (Receiver::start().await, Gate::default());
    let request =
        json!({"content": "Stand up", "delay": "1h", "to": receiver.url("/hook"), "maxAttempts": MAX_ATTEMPTS});
    let created = api.post("/api/notifications", request).await.expect(201);
    let path = format!("/api/notifications/{}", created["id"].as_str().unwrap());
    let mut model = Model { status: "PENDING", ..Model::default() };

    for (done, &step) in script.iter().enumerate() {
        let is_allowed = model.take(step);
        if let (Step::Hasten(reply) | Step::Retry(reply), true) = (step, is_allowed) {
            gate = Gate::default();
            let answer = answer(reply).behind(&gate);
            receiver.answer_with(move |_| answer.clone());
        }
        let request = match step {
            Step::Postpone => Some(api.patch(&path, json!({"delay": "2h"}))),
            Step::Hasten(_) => Some(api.patch(&path, json!({"triggerTime": "now"}))),
            Step::Retry(_) => Some(api.request("POST", &format!("{path}/retry"))),
            Step::Cancel => Some(api.delete(&path)),
            Step::Finish => None,
        };
        let story = format!("{:?} leads to {model:?}", &script[..=done]);
        match request {
            Some(request) => assert_eq!(request.await.status, if is_allowed { 200 } else { 409 }, "{story}"),
            None => gate.open(),
        }
        eventually(&story, async || {
            let row = api.get(&path).await.json;
            row["status"] == model.status && row["attempts"] == model.attempts && receiver.count() == model.attempts
        })
        .await;
    }
}

fn answer(reply: Reply) -> Answer {
    match reply {
        Reply::Accept => Answer::ok(),
        Reply::Defer => Answer::status(408),
        Reply::Reject => Answer::status(400),
        Reply::Reset => Answer::reset(),
    }
}
