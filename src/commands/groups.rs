//! `groups`, for watching and steering a campaign.

use clap::{Args, Subcommand};
use reqwest::Method;
use serde_json::json;

use super::{
    client::Client,
    options::{given, name},
    output::{self, Output, text},
};
use crate::settings::Settings;

#[derive(Subcommand)]
pub enum Command {
    /// Show how far a group has come, and when it will finish
    Show(Group),
    /// Begin no further attempt in a group
    Pause(Group),
    /// End the pause of a group
    Resume(Group),
    /// Set the rate of a group
    Pace {
        #[command(flatten)]
        group: Group,
        /// Like 500/s or 20/m, or none
        rate: String,
    },
}

#[derive(Args)]
pub struct Group {
    /// The group's name
    #[arg(value_parser = name())]
    name: String,
    /// With the admin key, the app to act in
    #[arg(long, value_name = "NAME")]
    app: Option<String>,
    /// The owner whose group it is, or * for all
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Command {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        let (Self::Show(group) | Self::Pause(group) | Self::Resume(group) | Self::Pace { group, .. }) = &self;
        let (client, scope) = (Client::new(settings)?, given([("app", &group.app), ("owner", &group.owner)]));
        let request = |method: Method, verb: &[&str]| {
            client.request(method, &[&["groups", &group.name], verb].concat()).query(&scope)
        };
        if let Self::Pace { rate, .. } = &self {
            client.ask(request(Method::PATCH, &[]).json(&json!({"rate": (rate != "none").then_some(rate)}))).await?;
        }
        let reply = client.ask(match &self {
            Self::Pause(_) => request(Method::POST, &["pause"]),
            Self::Resume(_) => request(Method::POST, &["resume"]),
            Self::Show(_) | Self::Pace { .. } => request(Method::GET, &[]),
        });
        let reply = reply.await?;
        let fields = [
            ("group", "group"),
            ("paused", "paused"),
            ("rate", "rate"),
            ("first", "firstTriggerTime"),
            ("last", "lastTriggerTime"),
            ("finishes", "expectedFinishTime"),
            ("total", "total"),
        ];
        let counts = ["PENDING", "SENDING", "SENT", "FAILED", "CANCELLED", "EXPIRED"]
            .map(|it| (it, text(&reply.json["counts"][it])));
        let details = fields.map(|(label, name)| (label, text(&reply.json[name]))).into_iter().chain(counts);
        group.output.either(&reply.text, || output::details(details))
    }
}
