//! Schedules that are declared by key, runs that report back, overlap rules and fixed delays.

mod completion;
mod declared;
mod fixed_delay;
mod overlap;

use serde_json::{Value, json};
use testbed::{Answer, Api, Arrival, Receiver, Reply, eventually};

pub use crate::{
    api::{list, problem, refused},
    delivery::steps::{Pool, create, id_of, launch, millis, path, read, text},
};

const JOB: &str = "/api/schedules/by-key/report";

async fn accepting() -> Receiver {
    Receiver::answering(|_| Answer::status(202)).await
}

/// Declares a job whose runs stay open for an hour.
async fn declare(api: &Api, app: &Receiver, mut fields: Value) -> Reply {
    fields.as_object_mut().unwrap().extend(
        [("content", json!("Run")), ("to", json!(app.url("/"))), ("completeWithin", json!("1h"))]
            .map(|(name, value)| (name.into(), value)),
    );
    api.put(JOB, fields).await
}

async fn complete(api: &Api, run: &Arrival, error: Option<&str>) -> Reply {
    api.post(&format!("{}/complete", path(&id_of(run))), json!({"attempt": run.json()["attempt"], "error": error}))
        .await
}

async fn until_open(api: &Api, id: &str) {
    eventually("it waits for a completion", async || read(api, id).await["waitingFor"] == "completion").await;
}
