//! Checks the running service, if there is one.

use std::time::Duration;

use punctual_shared::domain::Zone;
use reqwest::Method;
use serde_json::Value;

use super::{Finding, Verdict};
use crate::{
    commands::{client::Client, output::items, waiting},
    settings::Settings,
};

const ANSWER_LIMIT: Duration = Duration::from_secs(10);

/// The doctor is also run before a first start, so a service that does not answer is no problem in itself.
pub async fn check(settings: &Settings) -> Vec<Finding> {
    let ask = async {
        let client = Client::new(settings)?;
        client.ask(client.request(Method::GET, &["status"]).timeout(ANSWER_LIMIT)).await
    };
    match ask.await {
        Ok(reply) => {
            let receivers = check_receivers(&reply.json, &settings.display_zone());
            [check_sending(&reply.json, settings)]
                .into_iter()
                .chain(check_broker(&reply.json))
                .chain(receivers)
                .collect()
        }
        Err(error) => vec![Finding { verdict: Verdict::Warning, ..Finding::ok("service", format!("{error:#}")) }],
    }
}

fn check_sending(status: &Value, settings: &Settings) -> Finding {
    // One process serves a SQLite file, so no consumer can be added to it.
    let is_single_process = status["database"]["kind"] == "sqlite";
    let alive: Vec<_> = items(&status["consumers"]).iter().filter(|consumer| consumer["alive"] == true).collect();
    let is_unheard = status["timer"] != "table" && alive.iter().all(|consumer| consumer["broker"] == "none");
    let late = status["overdue"]["oldestMs"].as_u64().map(Duration::from_millis).unwrap_or_default();
    if status["database"]["ok"] != true {
        Finding::problem("service", "it runs, and cannot reach its database", "read its log")
    } else if alive.is_empty() {
        let fix =
            if is_single_process { "read its log, and restart `punctual serve`" } else { "run `punctual consumer`" };
        Finding::problem("service", "no consumer is alive, so nothing is sent", fix)
    } else if is_unheard {
        let detail = "it publishes to a broker, where no consumer listens, so sends can be late";
        Finding::problem("service", detail, "set PUNCTUAL_AMQP_URL or PUNCTUAL_ROCKETMQ_URL on the consumers")
    } else if late > settings.alert_late {
        let fix = match is_single_process {
            true => {
                "look in `punctual status` for a rate limit or a receiver that is slow or down, or raise concurrency"
            }
            false => "look in `punctual status` for a rate limit or a receiver that is slow or down, or add consumers",
        };
        Finding::warning("service", format!("overdue: {}", waiting::overdue(status)), fix)
    } else {
        Finding::ok("service", format!("it runs; consumers alive: {}", alive.len()))
    }
}

/// Present if the service does without its broker. That can be so although the broker answers the doctor.
fn check_broker(status: &Value) -> Option<Finding> {
    let detail = "the service cannot use its broker, so the table timer stands in and dead letters wait";
    let fix = "read its log, which names the cause, such as queues that belong to another installation";
    (status["broker"]["state"] == "away").then(|| Finding::warning("timer", detail, fix))
}

/// Present if notifications wait for a receiver that is down, is paused or has failed them.
fn check_receivers(status: &Value, zone: &Zone) -> Option<Finding> {
    let detail = waiting::worst_pause(status, zone).or_else(|| waiting::most_retries(status))?;
    Some(Finding::warning("receivers", detail, "mend that receiver, or wait for it; `punctual status` has the others"))
}
