//! `groups`, for watching and steering a campaign.

use clap::{Args, Subcommand};
use punctual_shared::domain::{Status, Zone};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{
    client::Client,
    options::{given, name},
    output::{self, Output, items, text, time},
};
use crate::settings::Settings;

#[derive(Subcommand)]
pub enum Command {
    /// List the groups whose times are nearest, or search by name
    List(List),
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

#[derive(Args)]
pub struct List {
    /// Only those whose name begins with this
    #[arg(value_parser = name())]
    search: Option<String>,
    /// With the admin key, the app to look in
    #[arg(long, value_name = "NAME")]
    app: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Command {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        let (client, zone) = (Client::new(settings)?, settings.display_zone());
        let (group, request) = match self {
            Self::List(list) => return list.run(&client, &zone).await,
            Self::Show(group) => (group, (Method::GET, None)),
            Self::Pause(group) => (group, (Method::POST, Some("pause"))),
            Self::Resume(group) => (group, (Method::POST, Some("resume"))),
            Self::Pace { group, rate } => {
                let patch = json!({"rate": (rate != "none").then_some(rate)});
                client.ask(group.request(&client, (Method::PATCH, None)).json(&patch)).await?;
                (group, (Method::GET, None))
            }
        };
        let reply = client.ask(group.request(&client, request)).await?;
        if reply.json["total"] == 0 {
            output::aside(&format!(
                "The group {:?} has no notifications. `punctual groups list` has those that do.",
                group.name
            ));
        }
        group.output.either(&reply.text, || describe(&reply.json, &zone))
    }
}

impl Group {
    fn request(&self, client: &Client, (method, verb): (Method, Option<&str>)) -> RequestBuilder {
        let path: Vec<&str> = ["groups", &self.name].into_iter().chain(verb).collect();
        client.request(method, &path).query(&given([("app", &self.app), ("owner", &self.owner)]))
    }
}

impl List {
    async fn run(self, client: &Client, zone: &Zone) -> anyhow::Result<()> {
        let query = given([("app", &self.app), ("search", &self.search)]);
        let reply = client.ask(client.request(Method::GET, &["groups"]).query(&query)).await?;
        if reply.json["capped"] == true {
            output::aside("There are more. Give the start of a name to search for.");
        }
        let rows = items(&reply.json["items"]).iter().map(|row| {
            let [group, app, owner, paused] = ["group", "app", "owner", "paused"].map(|name| text(&row[name]));
            [group, app, owner, paused, time(&row["firstTriggerTime"], zone), time(&row["lastTriggerTime"], zone)]
        });
        self.output
            .either(&reply.text, || output::table(Some(["GROUP", "APP", "OWNER", "PAUSED", "FIRST", "LAST"]), rows))
    }
}

fn describe(group: &Value, zone: &Zone) -> anyhow::Result<()> {
    let plain = ["group", "paused", "rate", "total"].map(|name| (name, text(&group[name])));
    let counts = Status::ALL.map(|status| (status.as_str(), text(&group["counts"][status.as_str()])));
    let times = [("first", "firstTriggerTime"), ("last", "lastTriggerTime"), ("finishes", "expectedFinishTime")];
    output::details(plain.into_iter().chain(counts).chain(times.map(|(label, name)| (label, time(&group[name], zone)))))
}
