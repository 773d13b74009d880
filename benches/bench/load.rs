//! Schedules notifications through the API.

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use testbed::Punctual;
use tokio::task::JoinSet;

use crate::{
    clock::{self, Millis, SECOND},
    line::Samples,
    receiver::Stream,
    wire::Wire,
};

pub const JSON: &str = "application/json";
pub const CONNECTIONS: usize = 64;
/// How long before its time a notification is posted, when it comes just in time.
pub const NOTICE: Millis = SECOND;
/// The rows of a trial, which tells how long scheduling will take.
const TRIAL: usize = 4000;
const CONTACTS_PER_BATCH: usize = 1000;

/// How notifications come in.
#[derive(Clone, Copy)]
pub enum Way {
    /// In batches of this size, one after another.
    Batches(usize),
    /// Each by its own POST, from this many connections.
    Posts(usize),
    /// Each as a daily schedule, which must be due on a whole second.
    Schedules,
}

pub const BATCHES: Way = Way::Batches(1000);
pub const POSTS: Way = Way::Posts(CONNECTIONS);

/// `count` notifications, of which the first is due at `first` and the others at an even pace after it.
#[derive(Clone, Copy)]
pub struct Plan {
    pub count: usize,
    pub first: Millis,
    gap_millis: f64,
}

impl Plan {
    pub fn together(count: usize, due: Millis) -> Self {
        Self::spaced(count, due, 0)
    }

    pub fn spaced(count: usize, first: Millis, gap: Millis) -> Self {
        Self { count, first, gap_millis: gap as f64 }
    }

    pub fn at_rate(per_second: usize, first: Millis, length: Millis) -> Self {
        let count = per_second * length as usize / SECOND as usize;
        Self { count, first, gap_millis: SECOND as f64 / per_second as f64 }
    }

    fn due(self, number: usize) -> Millis {
        self.first + (number as f64 * self.gap_millis) as Millis
    }
}

pub struct Timing {
    pub per_second: f64,
    /// From each request to its answer.
    pub answers: Samples,
}

/// The API of one process.
#[derive(Clone, Copy)]
pub struct Load {
    pub address: SocketAddr,
    pub app: &'static str,
}

impl Load {
    pub fn on(punctual: &Punctual) -> Self {
        Self { address: ([127, 0, 0, 1], punctual.port()).into(), app: "default" }
    }

    pub fn as_app(self, app: &'static str) -> Self {
        Self { app, ..self }
    }

    /// Schedules `count` that are due at once, however long that takes.
    pub async fn due_now(self, stream: &Stream, way: Way, count: usize) -> Result<Timing> {
        self.post(stream, way, Plan::together(count, clock::now()), None, || false).await
    }

    /// Schedules all of a plan as fast as it can, which must be before the first is due.
    pub async fn ahead(self, stream: &Stream, way: Way, plan: Plan) -> Result<Timing> {
        let timing = self.post(stream, way, plan, None, || false).await?;
        let over = clock::now() - plan.first;
        ensure!(over < 0, "scheduling ended {over} ms after the first was due; give it more time with --slack");
        Ok(timing)
    }

    /// Schedules each part of a plan [`NOTICE`] before it is due, until the plan ends or there is `enough`.
    pub async fn just_in_time(
        self,
        stream: &Stream,
        way: Way,
        plan: Plan,
        enough: impl Fn() -> bool + Clone + Send + 'static,
    ) -> Result<Timing> {
        self.post(stream, way, plan, Some(NOTICE), enough).await
    }

    /// How long scheduling `count` would take, by a trial whose rows stay in the table and are not due in this run.
    pub async fn estimate(self, like: &Stream, way: Way, count: usize) -> Result<f64> {
        let trial = Plan::together(count.min(TRIAL), clock::much_later());
        Ok(count as f64 * 1000.0 / self.ahead(&like.sibling(), way, trial).await?.per_second)
    }

    /// Puts `count` contacts in batches, each with its number as its id, and returns how many it put in a second.
    pub async fn put_contacts(self, count: usize, fields: impl Fn(usize) -> Value) -> Result<f64> {
        let request = format!("POST /api/contacts/batch?app={}", self.app);
        let contact = |number: usize| {
            let mut contact = fields(number);
            contact["id"] = number.to_string().into();
            contact
        };
        let (mut wire, started) = (Wire::connect(self.address).await?, Instant::now());
        for from in (0..count).step_by(CONTACTS_PER_BATCH) {
            let contacts: Value = (from..count.min(from + CONTACTS_PER_BATCH)).map(contact).collect();
            let body = json!({"contacts": contacts}).to_string();
            let (status, answer) = wire.call(&request, JSON, &body).await.with_context(|| request.clone())?;
            ensure!(status == 200, "{request} answered {status}: {}", String::from_utf8_lossy(answer));
        }
        Ok(count as f64 / started.elapsed().as_secs_f64())
    }

    async fn post(
        self,
        stream: &Stream,
        way: Way,
        plan: Plan,
        notice: Option<Millis>,
        enough: impl Fn() -> bool + Clone + Send + 'static,
    ) -> Result<Timing> {
        let (request, size, connections) = match way {
            Way::Batches(size) => ("POST /api/notifications/batch", size, 1),
            Way::Posts(connections) => ("POST /api/notifications", 1, connections),
            Way::Schedules => ("POST /api/schedules", 1, CONNECTIONS),
        };
        let (started, next) = (Instant::now(), Arc::new(AtomicUsize::new(0)));
        let mut callers = JoinSet::new();
        for _ in 0..connections {
            let (stream, next, enough) = (stream.clone(), next.clone(), enough.clone());
            let request = format!("{request}?app={}", self.app);
            callers.spawn(async move {
                if let Some(notice) = notice {
                    // A server closes a connection that stays silent.
                    clock::sleep_until(plan.first - notice).await;
                }
                let (mut wire, mut answers) = (Wire::connect(self.address).await?, Vec::new());
                loop {
                    let from = next.fetch_add(size, Ordering::Relaxed);
                    if from >= plan.count || enough() {
                        return anyhow::Ok(answers);
                    }
                    if let Some(notice) = notice {
                        clock::sleep_until(plan.due(from) - notice).await;
                    }
                    let body = body(&stream, way, (from..plan.count.min(from + size)).map(|number| plan.due(number)));
                    let asked = Instant::now();
                    let (status, answer) = wire.call(&request, JSON, &body).await.with_context(|| request.clone())?;
                    ensure!(status == 201, "{request} answered {status}: {}", String::from_utf8_lossy(answer));
                    answers.push(asked.elapsed().as_micros() as i64);
                }
            });
        }
        let answers = callers.join_all().await.into_iter().collect::<Result<Vec<_>>>()?;
        let made = answers.iter().map(|answers| answers.len() * size).sum::<usize>().min(plan.count);
        let per_second = made as f64 / started.elapsed().as_secs_f64();
        Ok(Timing { per_second, answers: answers.into_iter().flatten().collect() })
    }
}

fn body(stream: &Stream, way: Way, dues: impl Iterator<Item = Millis>) -> String {
    let objects = dues.map(|due| match way {
        Way::Batches(_) | Way::Posts(_) => format!(r#"{{{},"triggerTime":{due}}}"#, stream.expect(due)),
        Way::Schedules => {
            let (second, minute, hour) = (due / SECOND % 60, due / SECOND / 60 % 60, due / SECOND / 3600 % 24);
            format!(r#"{{{},"cron":"{second} {minute} {hour} * * *","timeZone":"UTC"}}"#, stream.expect(due))
        }
    });
    let objects = objects.collect::<Vec<_>>().join(",");
    if matches!(way, Way::Batches(_)) { format!(r#"{{"notifications":[{objects}]}}"#) } else { objects }
}
