//! Checks the running service, if there is one.

use std::time::Duration;

use reqwest::Method;

use super::{Finding, Verdict};
use crate::{
    commands::{client::Client, output::items, status::overdue},
    settings::Settings,
};

const ANSWER_LIMIT: Duration = Duration::from_secs(10);

/// The doctor is also run before a first start, so a service that does not answer is no problem in itself.
pub async fn check(settings: &Settings) -> Finding {
    let ask = async {
        let client = Client::new(settings)?;
        client.ask(client.request(Method::GET, &["status"]).timeout(ANSWER_LIMIT)).await
    };
    let status = match ask.await {
        Ok(reply) => reply.json,
        Err(error) => return Finding { verdict: Verdict::Warning, ..Finding::ok("service", format!("{error:#}")) },
    };
    let alive: Vec<_> = items(&status["consumers"]).iter().filter(|consumer| consumer["alive"] == true).collect();
    let is_unheard = status["timer"] != "table" && alive.iter().all(|consumer| consumer["broker"] == "none");
    let late = status["overdue"]["oldestMs"].as_u64().map(Duration::from_millis).unwrap_or_default();
    if status["database"]["ok"] != true {
        Finding::problem("service", "it runs, and cannot reach its database", "read its log")
    } else if alive.is_empty() {
        Finding::problem("service", "no consumer is alive, so nothing is sent", "run `punctual consumer`")
    } else if is_unheard {
        let detail = "it publishes to RabbitMQ, where no consumer listens, so sends can be late";
        Finding::problem("service", detail, "set PUNCTUAL_AMQP_URL on the consumers")
    } else if late > settings.alert_late {
        let fix = "add consumers, or look for a rate limit or a receiver that is slow or down";
        Finding::warning("service", format!("overdue: {}", overdue(&status["overdue"])), fix)
    } else {
        Finding::ok("service", format!("it runs; consumers alive: {}", alive.len()))
    }
}
