//! Puts into words what the service says of notifications that wait, for `status`, `doctor` and `list`.

use punctual_shared::domain::Zone;
use serde_json::Value;

use super::output::{items, text, time};

/// What an overdue notification waits for if no limit, pause or outage holds it back.
pub const FREE_SLOT: &str = "a free slot";

/// Counts the overdue notifications of a `status`.
pub fn overdue(status: &Value) -> String {
    let overdue = &status["overdue"];
    match (overdue["count"].as_u64(), overdue["oldestMs"].as_f64()) {
        (Some(count @ 1..), Some(oldest)) => {
            let over = if overdue["capped"] == true { "over " } else { "" };
            format!("{over}{count}, the oldest by {:.1} s", oldest / 1000.0)
        }
        _ => text(&overdue["count"]),
    }
}

/// Counts the notifications of a `status` that wait for a retry.
pub fn retrying(status: &Value) -> String {
    let at_least = if status["retrying"]["capped"] == true { "at least " } else { "" };
    format!("{at_least}{}", text(&status["retrying"]["count"]))
}

/// Names the largest overdue backlog, and says so if its host or channel is down or paused.
pub fn largest_backlog(status: &Value, zone: &Zone) -> Option<String> {
    let backlog = items(&status["overdue"]["backlogs"]).first()?;
    let is_its_pause = |pause: &&Value| ["app", "channel", "host"].iter().all(|name| pause[name] == backlog[name]);
    let pause = items(&status["paused"]["items"]).iter().find(is_its_pause);
    let state = pause.map(|pause| format!(", which is {}", state(pause, zone))).unwrap_or_default();
    Some(format!("{} wait for {}{state}", whose(backlog), place(backlog)))
}

/// Names the worst outage or pause.
pub fn worst_pause(status: &Value, zone: &Zone) -> Option<String> {
    let pause = items(&status["paused"]["items"]).first()?;
    Some(format!("{} wait for {}, which is {}", whose(pause), place(pause), state(pause, zone)))
}

/// Names the largest backlog that waits for a retry.
pub fn most_retries(status: &Value) -> Option<String> {
    let backlog = items(&status["retrying"]["backlogs"]).first()?;
    Some(format!("{} wait for another attempt at {}", whose(backlog), place(backlog)))
}

/// Says since when a host or channel is down, or until when it is paused.
pub fn state(pause: &Value, zone: &Zone) -> String {
    let cause = pause["cause"].as_str().map(|_| format!(" ({})", text(&pause["cause"]))).unwrap_or_default();
    match &pause["downSince"] {
        Value::Null => format!("paused until {}{cause}", time(&pause["pausedUntil"], zone)),
        since => format!("down since {}{cause}", time(since, zone)),
    }
}

fn whose(backlog: &Value) -> String {
    format!("{} of the app {}", backlog["count"], text(&backlog["app"]))
}

fn place(backlog: &Value) -> String {
    text(if backlog["host"].is_null() { &backlog["channel"] } else { &backlog["host"] })
}
