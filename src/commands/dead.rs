//! `dead`. The FAILED rows are the record, so only `purge` has anything to do with the broker's queue.

use std::time::Duration;

use anyhow::{Context, ensure};
use clap::{ArgGroup, Subcommand};
use punctual_shared::timer::Broker;
use reqwest::Method;
use serde_json::json;
use tokio::time::timeout;

use super::{
    client::Client,
    options::Scope,
    output::{self, Output, counted, items, short, text, time},
};
use crate::settings::Settings;

const PURGE_LIMIT: Duration = Duration::from_secs(30);

#[derive(Subcommand)]
pub enum Command {
    /// Count the FAILED notifications by app, cause and destination
    List {
        #[command(flatten)]
        scope: Scope,
        #[command(flatten)]
        output: Output,
    },
    /// Try again each FAILED notification that matches
    #[command(group(ArgGroup::new("which").args(["cause", "channel", "destination", "all"]).required(true).multiple(true)))]
    Replay {
        /// A cause from the list, such as http_503
        #[arg(long, value_name = "CODE")]
        cause: Option<String>,
        /// A channel from the list
        #[arg(long, value_name = "NAME")]
        channel: Option<String>,
        /// A destination from the list
        #[arg(long, value_name = "ID")]
        destination: Option<String>,
        /// Every one
        #[arg(long, conflicts_with_all = ["cause", "channel", "destination"])]
        all: bool,
        /// Also those with maxAttempts 1 whose attempt may have arrived, at the risk of a second copy
        #[arg(long)]
        uncertain: bool,
        #[command(flatten)]
        scope: Scope,
        #[command(flatten)]
        output: Output,
    },
    /// Empty RabbitMQ's dead-letter queue. The notifications stay FAILED, and can still be replayed
    Purge {
        /// Do it; without this, the letters are only counted
        #[arg(long)]
        yes: bool,
        #[command(flatten)]
        output: Output,
    },
}

impl Command {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        match self {
            Self::List { scope, output } => list(settings, &scope, output).await,
            Self::Replay { cause, channel, destination, uncertain, scope, output, all: _ } => {
                let filter =
                    json!({"code": cause, "channel": channel, "destination": destination, "uncertain": uncertain});
                let client = Client::new(settings)?;
                let request = client.request(Method::POST, &["failures", "retry"]).query(&scope.pairs());
                let reply = client.ask(request.json(&filter)).await?;
                let count = counted(&reply.json["affected"], "notification");
                output.either(&reply.text, || {
                    output::line(&format!("Retrying {count}."))?;
                    let Some(left) = reply.json.get("uncertain") else { return Ok(()) };
                    output::line(&format!(
                        "Left {left} whose only attempt may have arrived; --uncertain retries those too."
                    ))
                })
            }
            Self::Purge { yes, output } => {
                let purged = timeout(PURGE_LIMIT, purge(settings, yes)).await.context("RabbitMQ did not answer")??;
                let answer = json!({"purged": purged});
                let count = counted(&answer["purged"], "dead letter");
                output.either(&answer.to_string(), || output::line(&format!("Purged {count}.")))
            }
        }
    }
}

async fn list(settings: &Settings, scope: &Scope, output: Output) -> anyhow::Result<()> {
    let (client, zone) = (Client::new(settings)?, settings.display_zone());
    let reply = client.ask(client.request(Method::GET, &["failures"]).query(&scope.pairs())).await?;
    output.either(&reply.text, || {
        let groups = items(&reply.json["items"]);
        if groups.is_empty() {
            return output::line("Nothing has failed.");
        }
        let rows = groups.iter().map(|group| {
            let [count, app, code, channel, destination] =
                ["count", "app", "code", "channel", "destination"].map(|name| text(&group[name]));
            let last = time(&group["lastTime"], &zone);
            [count, app, code, channel, short(&group["to"]), destination, last, short(&group["message"])]
        });
        output::table(Some(["COUNT", "APP", "CAUSE", "CHANNEL", "TO", "DESTINATION", "LAST", "MESSAGE"]), rows)?;
        if reply.json["capped"] == true {
            output::aside("There are more than these.");
        }
        output::aside("To see each one: punctual list --status failed --cause CAUSE");
        Ok(())
    })
}

async fn purge(settings: &Settings, is_confirmed: bool) -> anyhow::Result<u32> {
    ensure!(settings.rocketmq_url.is_none(), "RocketMQ cannot purge a topic; it deletes dead letters as they grow old");
    let broker =
        settings.rabbitmq("dead purge").context("dead letters are in RabbitMQ; set PUNCTUAL_AMQP_URL or --amqp-url")?;
    let letters = counted(&broker.count_dead_letters().await?.into(), "letter");
    ensure!(is_confirmed, "{} holds {letters}; add --yes to purge it", settings.broker_prefix.dead_queue());
    broker.purge_dead_letters().await
}
