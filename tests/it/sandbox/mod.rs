//! `punctual serve --sandbox`.

mod clock;
mod confinement;

use serde_json::{Value, json};
use testbed::{Api, Launch, Punctual};

pub use crate::api::{NOTIFICATIONS, create, create_all, id, path, problem, refused};

const ADVANCE: &str = "/api/sandbox/advance";
const CLOCK: &str = "/api/sandbox/clock";
const SENT: &str = "/api/sandbox/sent";

fn launch() -> Launch {
    Launch::new(env!("CARGO_BIN_EXE_punctual")).flag("--sandbox").set("time_zone", "UTC")
}

/// Its clock shows Sunday, 1 March 2037, 00:00.
async fn start(launch: Launch) -> Punctual {
    let sandbox = launch.start().await;
    let answer = sandbox.post(ADVANCE, json!({"to": "2037-03-01T00:00"})).await.expect(200);
    assert_eq!(answer["now"], "2037-03-01T00:00:00.000Z");
    sandbox
}

async fn advance(api: &Api, by: &str) {
    api.post(ADVANCE, json!({"by": by})).await.expect(200);
}

async fn sent(api: &Api) -> Vec<Value> {
    api.get(SENT).await.expect(200)["items"].as_array().unwrap().clone()
}

/// Each send as its day of the month, its time and its text.
async fn timeline(api: &Api) -> Vec<String> {
    let line = |it: &Value| format!("{} {}", &it["sentTime"].as_str().unwrap()[8..23], it["content"].as_str().unwrap());
    sent(api).await.iter().map(line).collect()
}
