//! `keys`, which needs the admin key.

use clap::Subcommand;
use reqwest::Method;
use serde_json::json;

use super::{
    client::Client,
    options::name,
    output::{self, Output, items, text, time},
};
use crate::settings::Settings;

#[derive(Subcommand)]
pub enum Command {
    /// Make a key, and show its secret this once
    Create {
        /// The app that it is for. A new name makes a new app
        app: String,
        #[command(flatten)]
        output: Output,
    },
    /// List the keys
    List(Output),
    /// Revoke a key, and the browser tokens that it made
    Revoke {
        /// The key's id, from the list
        #[arg(value_parser = name())]
        id: String,
        #[command(flatten)]
        output: Output,
    },
}

impl Command {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        let client = Client::new(settings)?;
        match self {
            Self::Create { app, output } => {
                let reply = client.ask(client.request(Method::POST, &["keys"]).json(&json!({"app": app}))).await?;
                output.either(&reply.text, || {
                    output::details(["id", "app", "secret"].map(|name| (name, text(&reply.json[name]))))?;
                    output::aside("Keep the secret now: it is not shown again.");
                    Ok(())
                })
            }
            Self::List(output) => {
                let (reply, zone) =
                    (client.ask(client.request(Method::GET, &["keys"])).await?, settings.display_zone());
                let keys = items(&reply.json["items"]);
                let rows =
                    keys.iter().map(|key| [text(&key["id"]), text(&key["app"]), time(&key["createTime"], &zone)]);
                output.either(&reply.text, || match keys {
                    [] => output::line("There are no keys; `punctual keys create APP` makes one."),
                    _ => output::table(Some(["ID", "APP", "MADE"]), rows),
                })
            }
            Self::Revoke { id, output } => {
                let reply = client.ask(client.request(Method::DELETE, &["keys", &id])).await?;
                output.either(&reply.text, || output::line(&format!("Revoked a key of {}.", text(&reply.json["app"]))))
            }
        }
    }
}
