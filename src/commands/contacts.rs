//! `contacts`, for support and for requests to be erased.

use clap::{Args, Subcommand};
use reqwest::Method;

use super::{
    client::{Client, Reply},
    options::{given, name},
    output::{self, Output, counted, text},
};
use crate::settings::Settings;

#[derive(Subcommand)]
pub enum Command {
    /// Show a contact
    Show(Person),
    /// Cancel what waits for a person, and keep no address, text or data of theirs
    Erase {
        #[command(flatten)]
        person: Person,
        /// Confirm, since it cannot be undone
        #[arg(long, required = true)]
        yes: bool,
    },
}

#[derive(Args)]
pub struct Person {
    /// The contact's id
    #[arg(value_parser = name())]
    id: String,
    /// With the admin key, the app to act in
    #[arg(long, value_name = "NAME")]
    app: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Person {
    async fn call(&self, method: Method, settings: &Settings) -> anyhow::Result<Reply> {
        let client = Client::new(settings)?;
        client.ask(client.request(method, &["contacts", &self.id]).query(&given([("app", &self.app)]))).await
    }
}

impl Command {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        match self {
            Self::Show(person) => {
                let reply = person.call(Method::GET, settings).await?;
                let fields = ["id", "app", "to", "timeZone", "locale", "window", "muted", "data"];
                person
                    .output
                    .either(&reply.text, || output::details(fields.map(|name| (name, text(&reply.json[name])))))
            }
            Self::Erase { person, .. } => {
                let reply = person.call(Method::DELETE, settings).await?;
                let (count, erased) = (counted(&reply.json["notifications"], "notification"), &reply.json);
                let (app, cancelled, uncertain) = (text(&erased["app"]), &erased["cancelled"], &erased["uncertain"]);
                let summary =
                    format!("Erased from {app}, with {count}: {cancelled} cancelled, {uncertain} being sent.");
                if erased["contact"] == false {
                    output::aside(&format!(
                        "No contact {:?} was stored in {app}. Check its spelling and its case.",
                        person.id
                    ));
                }
                person.output.either(&reply.text, || output::line(&summary))
            }
        }
    }
}
