//! `send`, `list`, `show`, `cancel` and `retry`.

use std::{collections::BTreeMap, time::Duration};

use anyhow::Context;
use clap::{ArgGroup, Args};
use punctual_shared::domain::{Moment, Zone};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use super::{
    client::Client,
    options::{Fields, Filters, Scope, given, name},
    output::{self, Output, counted, items, recipient, short, text, time},
    waiting::FREE_SLOT,
};
use crate::settings::Settings;

/// This machine's clock may be a little ahead of the database's.
const OVERDUE_AFTER: Duration = Duration::from_secs(5);

#[derive(Args)]
#[command(after_help = "Without --at or --in, it is sent now.")]
pub struct Send {
    /// What to say
    #[arg(required_unless_present_any = ["template", "data"])]
    content: Option<String>,
    /// Add --data to the contact's waiting digest with this label, or start one
    #[arg(long, value_name = "LABEL")]
    digest: Option<String>,
    #[command(flatten)]
    fields: Fields,
    /// Your own name for it. Sending the same again makes no second one
    #[arg(long)]
    key: Option<String>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    output: Output,
}

impl Send {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        let now = (!self.fields.has_time()).then_some(("triggerTime", "now"));
        let zone = self.fields.default_zone(settings)?.filter(|_| self.fields.contact.is_none());
        let own = given([("key", &self.key), ("content", &self.content), ("digest", &self.digest)]);
        let fields = [self.fields.pairs(), own, zone.iter().map(|zone| ("timeZone", zone.name())).collect()];
        let mut body = BTreeMap::new();
        for (name, value) in fields.into_iter().flatten().chain(now) {
            let json = match name {
                "data" | "window" | "then" | "options" | "shared" => RawValue::from_string(value.into()),
                _ => to_raw_value(value),
            };
            body.insert(name, json.with_context(|| format!("--{name} is not valid JSON"))?);
        }
        let client = Client::new(settings)?;
        let request = client.request(Method::POST, &["notifications"]).query(&self.scope.pairs());
        let reply = client.ask(request.json(&body)).await?;
        self.output.either(&reply.text, || describe(&reply.json, &settings.display_zone()))
    }
}

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    filters: Filters,
    /// The most to list, up to 1000
    #[arg(long, value_name = "COUNT")]
    limit: Option<String>,
    /// Go on where an earlier list ended
    #[arg(long, allow_hyphen_values = true)]
    cursor: Option<String>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    output: Output,
}

impl List {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        let paging = given([("limit", &self.limit), ("cursor", &self.cursor)]);
        let zone = self.filters.zone(settings)?;
        let query = [self.filters.pairs(zone.as_ref()), paging, self.scope.pairs()].concat();
        let client = Client::new(settings)?;
        let reply = client.ask(client.request(Method::GET, &["notifications"]).query(&query)).await?;
        let zone = settings.display_zone();
        self.output.either(&reply.text, || {
            let row = |row: &Value| {
                let when = time(&row["triggerTime"], &zone);
                let [id, app, status, channel] = ["id", "app", "status", "channel"].map(|name| text(&row[name]));
                let reason = row["reason"].as_str().filter(|reason| *reason != "cancelled");
                let cause = reason.map_or_else(|| text(&row["lastError"]["code"]), String::from);
                let first_of = |names: &[&str]| names.iter().map(|name| &row[name]).find(|value| !value.is_null());
                let to = first_of(&["to", "contact"]).map(recipient).unwrap_or_default();
                let content = first_of(&["content", "sentTitle", "template"]).map(short).unwrap_or_default();
                [id, app, status, when, channel, to, content, waiting_for(row), cause]
            };
            match items(&reply.json["items"]) {
                [] => output::aside("No notification matches."),
                rows => output::table(
                    Some(["ID", "APP", "STATUS", "TIME", "CHANNEL", "TO", "CONTENT", "WAITING FOR", "CAUSE"]),
                    rows.iter().map(row),
                )?,
            }
            if let Some(next) = reply.json["next"].as_str() {
                output::aside(&format!("There are more: add --cursor {next}"));
            }
            Ok(())
        })
    }
}

#[derive(Args)]
#[command(group(ArgGroup::new("which").args(["id", "key"]).required(true)))]
pub struct Show {
    /// The notification's id
    #[arg(value_parser = name())]
    id: Option<String>,
    /// Its key, in place of the id
    #[arg(long, value_parser = name())]
    key: Option<String>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    output: Output,
}

impl Show {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        let (client, scope, zone) = (Client::new(settings)?, self.scope.pairs(), settings.display_zone());
        let get = |path: &[&str]| client.ask(client.request(Method::GET, path).query(&scope));
        let reply = get(&path_of(&self.id, &self.key)).await?;
        let attempts = get(&["notifications", &text(&reply.json["id"]), "attempts"]).await?.json;
        self.output.either(&reply.text, || {
            describe(&reply.json, &zone)?;
            output::details(overdue(&reply.json).map(|why| ("overdue", why)))?;
            if items(&attempts["items"]).is_empty() {
                return Ok(());
            }
            let rows = items(&attempts["items"]).iter().map(|attempt| {
                let [number, code, outcome, message] =
                    ["number", "code", "outcome", "message"].map(|name| text(&attempt[name]));
                [number, time(&attempt["time"], &zone), code, outcome, message]
            });
            output::line("")?;
            output::table(Some(["ATTEMPT", "TIME", "CAUSE", "OUTCOME", "MESSAGE"]), rows)
        })
    }
}

#[derive(Args)]
#[command(group(ArgGroup::new("which").args(["id", "key", "group"]).required(true)))]
pub struct Change {
    /// The notification's id
    #[arg(value_parser = name())]
    id: Option<String>,
    /// Its key, in place of the id
    #[arg(long, value_parser = name())]
    key: Option<String>,
    /// A whole group, in place of the id
    #[arg(long, value_name = "NAME", value_parser = name())]
    group: Option<String>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    output: Output,
}

impl Change {
    pub async fn cancel(self, settings: &Settings) -> anyhow::Result<()> {
        let client = Client::new(settings)?;
        match &self.group {
            Some(group) => self.apply(&client, Method::POST, &["groups", group, "cancel"], "Cancelled").await,
            None => self.apply(&client, Method::DELETE, &path_of(&self.id, &self.key), "Cancelled").await,
        }
    }

    pub async fn retry(self, settings: &Settings) -> anyhow::Result<()> {
        let client = Client::new(settings)?;
        if let Some(group) = &self.group {
            return self.apply(&client, Method::POST, &["groups", group, "retry"], "Retrying").await;
        }
        let find = client.request(Method::GET, &path_of(&self.id, &self.key)).query(&self.scope.pairs());
        let id = text(&client.ask(find).await?.json["id"]);
        self.apply(&client, Method::POST, &["notifications", &id, "retry"], "Retrying").await
    }

    async fn apply(&self, client: &Client, method: Method, path: &[&str], done: &str) -> anyhow::Result<()> {
        let reply = client.ask(client.request(method, path).query(&self.scope.pairs())).await?;
        self.output.either(&reply.text, || match reply.json.get("affected") {
            None => output::line(&format!("{done} {}.", text(&reply.json["id"]))),
            Some(count) => report_group_change(done, count, &reply.json),
        })
    }
}

fn report_group_change(done: &str, count: &Value, answer: &Value) -> anyhow::Result<()> {
    let count = counted(count, "notification");
    output::line(&match answer.get("uncertain") {
        Some(uncertain) => {
            format!("{done} {count}. Another {uncertain} may have been sent, and will not be tried again.")
        }
        None if answer["affected"] == 0 => {
            format!("{done} {count}; `punctual list` with the same --group shows what the group holds.")
        }
        None => format!("{done} {count}."),
    })?;
    let mut schedules = items(&answer["schedules"]).iter().map(text);
    schedules.try_for_each(|id| output::line(&format!("The schedule {id} goes on adding to this group.")))
}

fn path_of<'a>(id: &'a Option<String>, key: &'a Option<String>) -> Vec<&'a str> {
    match key {
        Some(key) => vec!["notifications", "by-key", key],
        None => vec!["notifications", id.as_deref().unwrap_or_default()],
    }
}

/// How long ago its next attempt was due, if it is overdue.
fn overdue_by(row: &Value) -> Option<Duration> {
    let late = Moment::system_now().since(Moment::deserialize(&row["nextAttemptTime"]).ok()?);
    (late > OVERDUE_AFTER).then_some(late)
}

fn waiting_for(row: &Value) -> String {
    row["waitingFor"].as_str().or_else(|| overdue_by(row).map(|_| FREE_SLOT)).unwrap_or_default().into()
}

fn overdue(row: &Value) -> Option<String> {
    let late = overdue_by(row)?;
    let why = match row["waitingFor"].as_str() {
        Some("rate") => "its destination has a limit, and others are ahead of it",
        Some("throttled") => "its destination has asked for a pause",
        Some("outage") => "its destination is down",
        _ => "its destination is busy, or no consumer is running; see `punctual status`",
    };
    Some(format!("by {} s: {why}", late.as_secs()))
}

fn describe(row: &Value, zone: &Zone) -> anyhow::Result<()> {
    let plain = |name| (name, text(&row[name]));
    let error = row["lastError"].as_object().map(|_| ["code", "message"].map(|name| text(&row["lastError"][name])));
    let times = [
        ("time", "triggerTime"),
        ("next attempt", "nextAttemptTime"),
        ("finished", "finishTime"),
        ("acknowledged", "ackTime"),
    ];
    let pairs = ["id", "status"].map(plain).into_iter();
    let pairs = pairs.chain(times.map(|(label, name)| (label, time(&row[name], zone))));
    let pairs = pairs.chain(["channel", "to", "title", "content", "data", "key", "group", "window"].map(plain));
    let pairs =
        pairs.chain(["contact", "template", "category", "locale", "check", "then", "digest", "reason"].map(plain));
    let trail = [
        ("cancelled by", "cancelledBy"),
        ("changed by", "changedBy"),
        ("sent to", "sentTo"),
        ("sent title", "sentTitle"),
        ("step before", "parentId"),
    ];
    let pairs = pairs.chain(trail.map(|(label, name)| (label, text(&row[name]))));
    output::details(pairs.chain([
        ("waiting for", text(&row["waitingFor"])),
        plain("priority"),
        plain("timeout"),
        ("retry delays", text(&row["retryDelays"])),
        ("expires after", text(&row["expiresAfter"])),
        plain("app"),
        plain("owner"),
        ("shared", if row["shared"] == true { "with its owner's tokens".into() } else { String::new() }),
        plain("attempts"),
        ("last error", error.map(|parts| parts.join(": ")).unwrap_or_default()),
    ]))
}
