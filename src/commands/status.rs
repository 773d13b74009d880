//! `status`. It fails when nothing is being sent, so that a script can use it.

use anyhow::ensure;
use punctual_shared::domain::Zone;
use reqwest::Method;
use serde_json::Value;

use super::{
    client::Client,
    output::{self, Output, counted, items, text, time},
    waiting,
};
use crate::settings::Settings;

/// Recent sends count as late when their 99th percentile is above this.
const LATE_MS: u64 = 1000;

pub async fn run(settings: &Settings, output: Output) -> anyhow::Result<()> {
    let (client, zone) = (Client::new(settings)?, settings.display_zone());
    let reply = client.ask(client.request(Method::GET, &["status"])).await?;
    let status = &reply.json;
    let shown = output.either(&reply.text, || {
        output::line(&verdict(status, &zone))?;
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
            ("overdue", waiting::overdue(status)),
            ("retrying", waiting::retrying(status)),
            ("lateness", lateness(&status["lateness"])),
            ("last hour", unsent(status).unwrap_or_default()),
        ])?;
        show_waiting(status, &zone)?;
        show_sources(status, &zone)?;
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

/// Prints a table each for what is overdue, what waits for a retry, and what is down or paused.
fn show_waiting(status: &Value, zone: &Zone) -> anyhow::Result<()> {
    let [overdue, retrying, paused] = ["overdue", "retrying", "paused"].map(|name| &status[name]);
    let names = |backlog: &Value| ["count", "app", "channel", "host"].map(|name| text(&backlog[name]));
    let rows = items(&overdue["backlogs"]).iter().map(|backlog| {
        let [count, app, channel, host] = names(backlog);
        let unheld = if has_consumer(status) { waiting::FREE_SLOT } else { "a consumer" };
        let cause = backlog["waitingFor"].as_str().unwrap_or(unheld);
        [count, app, channel, host, time(&backlog["since"], zone), cause.into()]
    });
    show_table(["OVERDUE", "APP", "CHANNEL", "HOST", "SINCE", "WAITING FOR"], rows, &overdue["moreBacklogs"])?;
    let rows = items(&retrying["backlogs"]).iter().map(|backlog| {
        let [count, app, channel, host] = names(backlog);
        [count, app, channel, host, time(&backlog["since"], zone)]
    });
    show_table(["RETRYING", "APP", "CHANNEL", "HOST", "NEXT ATTEMPT"], rows, &retrying["moreBacklogs"])?;
    let rows = items(&paused["items"]).iter().map(|pause| {
        let [count, app, channel, host] = names(pause);
        [count, app, channel, host, waiting::state(pause, zone)]
    });
    show_table(["HELD", "APP", "CHANNEL", "HOST", "STATE"], rows, &paused["more"])
}

fn show_sources(status: &Value, zone: &Zone) -> anyhow::Result<()> {
    let rows = items(&status["sources"]).iter().map(|source| {
        let [name, state, waiting, refused] = ["name", "state", "waiting", "refused"].map(|name| text(&source[name]));
        [name, state, waiting, refused, time(&source["seenTime"], zone)]
    });
    show_table(["SOURCE", "STATE", "WAITING", "REFUSED", "SEEN"], rows, &Value::Null)
}

/// Prints nothing if there are no `rows`, and otherwise says how many `more` were left out.
fn show_table<const N: usize>(
    headings: [&str; N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
    more: &Value,
) -> anyhow::Result<()> {
    if rows.len() == 0 {
        return Ok(());
    }
    output::line("")?;
    output::table(Some(headings), rows)?;
    match more.as_u64() {
        Some(more @ 1..) => output::line(&format!("and {more} more")),
        _ => Ok(()),
    }
}

fn has_database(status: &Value) -> bool {
    status["database"]["ok"] == true
}

fn has_consumer(status: &Value) -> bool {
    items(&status["consumers"]).iter().any(|consumer| consumer["alive"] == true)
}

/// The worst thing that is true.
fn verdict(status: &Value, zone: &Zone) -> String {
    if !has_database(status) {
        "The database does not answer.".into()
    } else if !has_consumer(status) {
        "Nothing is being sent: no consumer is alive.".into()
    } else if let Some(source) = items(&status["sources"]).iter().find(|source| source["state"] != "working") {
        let (name, state) = (text(&source["name"]), text(&source["state"]));
        format!("An outbox is not relayed: the source {name} is {state}; `punctual doctor` says more.")
    } else if let Some(backlog) = waiting::largest_backlog(status, zone) {
        format!("Running late: {backlog}.")
    } else if let Some(pause) = waiting::worst_pause(status, zone) {
        format!("Held up: {pause}.")
    } else if let Some(unsent) = unsent(status) {
        format!("Not all got through: {unsent} in the last hour; `punctual dead list` has the causes.")
    } else if let Some(retries) = waiting::most_retries(status) {
        format!("Retrying: {retries}.")
    } else if status["broker"]["state"] == "away" {
        "On time, but the broker is away.".into()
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
            "database": {"ok": true}, "consumers": [{"alive": false}, {"alive": true}],
            "overdue": {"backlogs": []}, "retrying": {"backlogs": []}, "paused": {"items": []}, "sources": [],
            "broker": {"state": "none"}, "lateness": {"p99Ms": null}, "unsent": {"failed": 0, "expired": 0},
        });
        let backlogs = json!([{"count": 3, "app": "shop", "channel": "mail"}]);
        let pauses = json!([{"count": 2, "app": "shop", "channel": "mail", "pausedUntil": "2037-03-01T09:00:00Z"}]);
        assert_eq!(verdict(&status, &Zone::UTC), "On time.");
        for (place, value, start) in [
            ("/lateness/p99Ms", json!(1000), "On time."),
            ("/lateness/p99Ms", json!(1001), "Caught up"),
            ("/broker/state", json!("away"), "On time, but the broker"),
            ("/retrying/backlogs", backlogs.clone(), "Retrying: 3 of the app shop wait for another attempt at mail."),
            ("/unsent/expired", json!(2), "Not all got through: 0 failed and 2 expired"),
            ("/paused/items", pauses, "Held up: 2 of the app shop wait for mail, which is paused until 2037-03-01 09"),
            ("/overdue/backlogs", backlogs, "Running late: 3 of the app shop wait for mail, which is paused"),
            (
                "/sources",
                json!([{"name": "shop", "state": "unavailable"}]),
                "An outbox is not relayed: the source shop",
            ),
            ("/consumers/1/alive", json!(false), "Nothing is being sent"),
            ("/database/ok", json!(false), "The database"),
        ] {
            *status.pointer_mut(place).unwrap() = value;
            assert!(verdict(&status, &Zone::UTC).starts_with(start), "{status}");
        }
    }
}
