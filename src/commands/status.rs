//! `status`. It fails when nothing is being sent, so that a script can use it.

use anyhow::ensure;
use reqwest::Method;
use serde_json::Value;

use super::{
    client::Client,
    output::{self, Output, counted, items, text, time},
};
use crate::settings::Settings;

/// Recent sends count as late when their 99th percentile is above this.
const LATE_MS: u64 = 1000;

pub async fn run(settings: &Settings, output: Output) -> anyhow::Result<()> {
    let (client, zone) = (Client::new(settings)?, settings.display_zone());
    let reply = client.ask(client.request(Method::GET, &["status"])).await?;
    let status = &reply.json;
    let shown = output.either(&reply.text, || {
        output::line(&verdict(status))?;
        output::line("")?;
        let answers = if has_database(status) { "answering" } else { "NOT ANSWERING" };
        output::details([
            ("service", format!("punctual {} at {}", text(&status["version"]), client.base)),
            ("time", time(&status["time"], &zone)),
            ("database", format!("{}, {answers}", text(&status["database"]["kind"]))),
            ("broker", text(&status["broker"]["state"])),
            ("failed", text(&status["failed"])),
            ("dead letters", text(&status["broker"]["deadLetters"])),
            ("timer", text(&status["timer"])),
            ("overdue", overdue(&status["overdue"])),
            ("lateness", lateness(&status["lateness"])),
            ("last hour", unsent(status).unwrap_or_default()),
        ])?;
        let backlogs = items(&status["overdue"]["backlogs"]).iter().map(|backlog| {
            let [count, app, channel, host, cause] =
                ["count", "app", "channel", "host", "waitingFor"].map(|name| text(&backlog[name]));
            [count, app, channel, host, time(&backlog["since"], &zone), cause]
        });
        if backlogs.len() > 0 {
            output::line("")?;
            output::table(Some(["OVERDUE", "APP", "CHANNEL", "HOST", "SINCE", "WAITING FOR"]), backlogs)?;
        }
        let consumers = items(&status["consumers"]);
        if consumers.is_empty() {
            let known = if has_database(status) { "none has reported" } else { "unknown" };
            return output::details([("consumers", known.into())]);
        }
        let rows = consumers.iter().map(|consumer| {
            let [name, version, timer, broker, in_flight, sent] =
                ["name", "version", "timer", "broker", "inFlight", "sent"].map(|name| text(&consumer[name]));
            let state = if consumer["alive"] == true { "alive" } else { "GONE" };
            [name, state.into(), version, timer, broker, in_flight, sent, time(&consumer["seenTime"], &zone)]
        });
        output::line("")?;
        output::table(Some(["CONSUMER", "STATE", "VERSION", "TIMER", "BROKER", "IN FLIGHT", "SENT", "SEEN"]), rows)
    });
    ensure!(has_database(status) && has_consumer(status), "nothing is being sent");
    shown
}

fn has_database(status: &Value) -> bool {
    status["database"]["ok"] == true
}

fn has_consumer(status: &Value) -> bool {
    items(&status["consumers"]).iter().any(|consumer| consumer["alive"] == true)
}

/// The worst thing that is true.
fn verdict(status: &Value) -> String {
    if !has_database(status) {
        "The database does not answer.".into()
    } else if !has_consumer(status) {
        "Nothing is being sent: no consumer is alive.".into()
    } else if status["overdue"]["count"] != 0 {
        let largest = &status["overdue"]["backlogs"][0];
        let place = text(if largest["host"].is_null() { &largest["channel"] } else { &largest["host"] });
        format!("Running late: {} of the app {} wait for {place}.", largest["count"], text(&largest["app"]))
    } else if let Some(unsent) = unsent(status) {
        format!("Not all got through: {unsent} in the last hour; `punctual dead list` has the causes.")
    } else if status["broker"]["state"] == "away" {
        "On time, but RabbitMQ is away.".into()
    } else if status["lateness"]["p99Ms"].as_u64().is_some_and(|p99| p99 > LATE_MS) {
        "Caught up, but recent sends were late.".into()
    } else {
        "On time.".into()
    }
}

fn unsent(status: &Value) -> Option<String> {
    let [failed, expired] = ["failed", "expired"].map(|name| status["unsent"][name].as_u64().unwrap_or(0));
    (failed + expired > 0).then(|| format!("{failed} failed and {expired} expired"))
}

pub fn overdue(overdue: &Value) -> String {
    match (overdue["count"].as_u64(), overdue["oldestMs"].as_f64()) {
        (Some(count @ 1..), Some(oldest)) => {
            let over = if overdue["capped"] == true { "over " } else { "" };
            format!("{over}{count}, the oldest by {:.1} s", oldest / 1000.0)
        }
        _ => text(&overdue["count"]),
    }
}

fn lateness(lateness: &Value) -> String {
    let [p50, p99, most] = ["p50Ms", "p99Ms", "maxMs"].map(|name| &lateness[name]);
    match lateness["sample"].as_u64() {
        Some(1..) => {
            format!("p50 {p50} ms, p99 {p99} ms, at most {most} ms, over {}", counted(&lateness["sample"], "send"))
        }
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_worse_fault_takes_the_verdict_over() {
        let mut status = json!({
            "database": {"ok": true}, "consumers": [{"alive": false}, {"alive": true}], "overdue": {"count": 0},
            "broker": {"state": "none"}, "lateness": {"p99Ms": null}, "unsent": {"failed": 0, "expired": 0},
        });
        assert_eq!(verdict(&status), "On time.");
        for (place, value, start) in [
            ("/lateness/p99Ms", json!(1000), "On time."),
            ("/lateness/p99Ms", json!(1001), "Caught up"),
            ("/broker/state", json!("away"), "On time, but RabbitMQ"),
            ("/unsent/expired", json!(2), "Not all got through: 0 failed and 2 expired"),
            ("/overdue/count", json!(1), "Running late"),
            ("/consumers/1/alive", json!(false), "Nothing is being sent"),
            ("/database/ok", json!(false), "The database"),
        ] {
            *status.pointer_mut(place).unwrap() = value;
            assert!(verdict(&status).starts_with(start), "{status}");
        }
    }
}
