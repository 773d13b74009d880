//! `doctor`: looks at everything that the service depends on, changes nothing, and says what to fix.

mod database;
mod rabbitmq;
mod rocketmq;
mod service;
mod sources;

use std::sync::Arc;

use anyhow::ensure;
use punctual_channels::{Channels, Message};
use serde::Serialize;
use serde_json::json;
use tokio::time::timeout;

use super::output::{self, Output, counted};
use crate::{role::Role, settings::Settings};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Ok,
    /// The service works, and there is something to know.
    Warning,
    Problem,
}

#[derive(Serialize)]
struct Finding {
    check: String,
    verdict: Verdict,
    detail: String,
    fix: Option<String>,
}

impl Finding {
    fn ok(check: &str, detail: impl Into<String>) -> Self {
        Self { check: check.into(), verdict: Verdict::Ok, detail: detail.into(), fix: None }
    }

    fn warning(check: &str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { verdict: Verdict::Warning, fix: Some(fix.into()), ..Self::ok(check, detail) }
    }

    fn problem(check: &str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { verdict: Verdict::Problem, fix: Some(fix.into()), ..Self::ok(check, detail) }
    }
}

pub async fn run(settings: anyhow::Result<Settings>, output: Output) -> anyhow::Result<()> {
    let findings = match settings {
        Ok(settings) => {
            let (database, broker, channels, sources, service) = tokio::join!(
                database::check(&settings),
                check_broker(&settings),
                check_channels(&settings),
                sources::check(&settings),
                service::check(&settings)
            );
            [vec![check_settings(&settings)], database, broker, channels, sources, service]
                .into_iter()
                .flatten()
                .collect()
        }
        Err(error) => vec![Finding::problem("settings", format!("{error:#}"), "correct it, and run this again")],
    };
    let problems = findings.iter().filter(|finding| finding.verdict == Verdict::Problem).count();
    let shown = output.either(&json!({"ok": problems == 0, "checks": findings}).to_string(), || {
        let rows = findings.iter().flat_map(|finding| {
            let verdict = match finding.verdict {
                Verdict::Ok => "ok",
                Verdict::Warning => "warning",
                Verdict::Problem => "PROBLEM",
            };
            let fix = finding.fix.as_ref().map(|fix| [String::new(), String::new(), format!("fix: {fix}")]);
            [[verdict.into(), finding.check.clone(), finding.detail.clone()]].into_iter().chain(fix)
        });
        output::table(None, rows)
    });
    ensure!(problems == 0, "found {}", counted(&problems.into(), "problem"));
    shown
}

fn check_settings(settings: &Settings) -> Finding {
    let address = settings.listen_for(Role::Serve);
    if !address.ip().to_canonical().is_loopback() && settings.admin_key.is_none() {
        let fix = "set PUNCTUAL_ADMIN_KEY (make one with: openssl rand -hex 32), or listen on 127.0.0.1";
        let detail = format!("the API will not start on {address} without a key");
        // Only on PostgreSQL can these be the settings of a consumer, which has no API.
        return match settings.database_url.has_server() {
            true => Finding::warning("settings", format!("{detail}; only `punctual consumer` will"), fix),
            false => Finding::problem("settings", detail, fix),
        };
    }
    match settings.zone() {
        Ok(zone) => Finding::ok("settings", format!("valid; times without a zone are in {zone}")),
        Err(error) => Finding::problem("settings", error.to_string(), "correct it, and run this again"),
    }
}

async fn check_broker(settings: &Settings) -> Vec<Finding> {
    let answers = Finding::ok("broker", format!("{} answers", settings.broker_address().unwrap_or_default()));
    let findings = match (settings.rabbitmq("doctor"), settings.rocketmq("doctor")) {
        (Some(broker), _) => rabbitmq::check(&broker, settings.timer).await,
        (_, Some(broker)) => rocketmq::check(&broker, settings.horizon).await,
        (None, None) => return vec![Finding::ok("broker", "none is set, so the table timer is used")],
    };
    findings.map_or_else(|problem| vec![problem], |findings| [answers].into_iter().chain(findings).collect())
}

async fn check_channels(settings: &Settings) -> Vec<Finding> {
    let channels = match Channels::new(settings.for_channels()) {
        Ok(channels) => Arc::new(channels),
        Err(error) => {
            return vec![Finding::problem("channels", format!("{error:#}"), "correct it; see docs/channels.md")];
        }
    };
    let mut findings = vec![Finding::ok("channels", "their settings are valid")];
    let (channel, to) = (settings.alert_channel.as_deref(), settings.alert_to.as_deref());
    if let Err(invalid) =
        channels.of_operator().route(&Message { channel, to, content: "An alert.", ..Message::default() })
    {
        findings.push(Finding::problem("alerts", invalid.to_string(), "correct alert_channel and alert_to"));
    }
    let limit = settings.send_timeout();
    let configured =
        channels.of_operator().describe().into_iter().filter(|channel| !["log", "webhook"].contains(&&*channel.name));
    let checks = configured.map(|channel| {
        let channels = channels.clone();
        tokio::spawn(async move {
            let check = format!("channel {}", channel.name);
            let fix = "check its address and credentials, then try `punctual channels test`";
            match timeout(limit, channels.of_operator().check(&channel.name)).await {
                Ok(Ok(())) => Finding::ok(&check, format!("{}: no fault shows without a send", channel.kind)),
                Ok(Err(error)) => Finding::problem(&check, error.to_string(), fix),
                Err(_) => Finding::problem(&check, format!("no answer within {limit:?}"), fix),
            }
        })
    });
    for check in checks.collect::<Vec<_>>() {
        let crashed = |_| Finding::problem("channels", "a check crashed", "report it, with the lines above");
        findings.push(check.await.unwrap_or_else(crashed));
    }
    findings
}
