//! `import` and `export`.

use std::{io::IsTerminal, path::PathBuf, time::Duration};

use anyhow::{Context, ensure};
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use punctual_shared::domain::Zone;
use reqwest::{Body, Method, header};
use serde_json::Value;
use tokio::{fs::File, io::AsyncRead};
use tokio_util::io::{InspectReader, ReaderStream};

use super::{
    client::Client,
    options::{Fields, Filters, Scope, given},
    output::{self, Output, counted, items, recipient, short, text, time},
};
use crate::settings::Settings;

#[derive(Args)]
pub struct Import {
    /// A CSV file whose header names the fields, or - for standard input
    file: PathBuf,
    /// Check the file and show its first rows, and save nothing
    #[arg(long)]
    dry_run: bool,
    /// How to read a date like 03/04/2027: day first or month first
    #[arg(long, value_name = "ORDER", value_parser = ["dmy", "mdy"], ignore_case = true)]
    date_order: Option<String>,
    /// Such as gbk or windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// What to do with a row whose key belongs to a notification with other fields [default: fail]
    #[arg(long, value_name = "ACTION", value_parser = ["fail", "skip", "replace"], ignore_case = true)]
    on_conflict: Option<String>,
    /// Columns not to read, with commas between them
    #[arg(long, value_name = "COLUMNS")]
    ignore: Option<String>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    output: Output,
    /// What to say
    #[arg(long, value_name = "TEXT", help_heading = DEFAULTS)]
    content: Option<String>,
    #[command(flatten, next_help_heading = DEFAULTS)]
    fields: Fields,
}

const DEFAULTS: &str = "Defaults, for rows that leave a field out";

impl Import {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        let options = given([
            ("dateOrder", &self.date_order),
            ("encoding", &self.encoding),
            ("onConflict", &self.on_conflict),
            ("ignore", &self.ignore),
            ("content", &self.content),
        ]);
        let dry_run = vec![("dryRun", if self.dry_run { "true" } else { "false" })];
        let zone = self.fields.default_zone(settings)?;
        let zone = zone.iter().map(|zone| ("defaultTimeZone", zone.name())).collect();
        let query = [options, dry_run, self.fields.pairs(), zone, self.scope.pairs()].concat();
        let client = Client::new(settings)?;
        let mut request = client.transfer(Method::POST, &["notifications", "import"]).query(&query);
        let (file, length) = self.open().await.with_context(|| format!("cannot read {}", self.file.display()))?;
        if let Some(length) = length {
            request = request.header(header::CONTENT_LENGTH, length);
        }
        let (body, bar) = with_progress(file, length, if self.dry_run { "checking" } else { "checking and saving" })?;
        let answer = request.header(header::CONTENT_TYPE, "text/csv").body(body).send().await;
        bar.finish_and_clear();
        let reply = client.read(client.accept(answer).await?).await?;
        self.output.either(&reply.text, || report(&reply.json, &settings.display_zone()))
    }

    /// A pipe has no length.
    async fn open(&self) -> anyhow::Result<(File, Option<u64>)> {
        let file = File::open(if self.file.as_os_str() == "-" { "/dev/stdin".as_ref() } else { &*self.file }).await?;
        let about = file.metadata().await?;
        ensure!(!about.is_dir(), "it is a folder");
        Ok((file, about.is_file().then_some(about.len())))
    }
}

/// The bar is drawn only on a terminal. It follows the upload, and then shows the time that the service takes.
fn with_progress(
    file: impl AsyncRead + Send + 'static,
    length: Option<u64>,
    then: &'static str,
) -> anyhow::Result<(Body, ProgressBar)> {
    let sending = if length.is_some() { "sending {wide_bar} {bytes} of {total_bytes}" } else { "sending {bytes}" };
    let bar = ProgressBar::new(length.unwrap_or(u64::MAX)).with_style(ProgressStyle::with_template(sending)?);
    let bar = bar.with_finish(ProgressFinish::AndClear).with_message(then);
    bar.enable_steady_tick(Duration::from_millis(100));
    let (shown, waiting) = (bar.clone(), ProgressStyle::with_template("{spinner} {msg} ({elapsed})")?);
    let file = InspectReader::new(file, move |read: &[u8]| {
        shown.inc(read.len() as u64);
        if read.is_empty() || Some(shown.position()) == length {
            shown.set_style(waiting.clone());
        }
    });
    Ok((Body::wrap_stream(ReaderStream::with_capacity(file, 256 << 10)), bar))
}

fn report(answer: &Value, zone: &Zone) -> anyhow::Result<()> {
    let count = |name: &str| answer[name].as_u64().unwrap_or(0);
    if let Some(preview) = answer.get("preview") {
        let rows = items(preview).iter().map(|row| {
            let (to, title, content) = (recipient(&row["to"]), short(&row["title"]), short(&row["content"]));
            [time(&row["triggerTime"], zone), text(&row["channel"]), to, title, content]
        });
        output::table(Some(["TIME", "CHANNEL", "TO", "TITLE", "CONTENT"]), rows)?;
        output::line(&format!(
            "Checked {}, and found no error. Nothing was saved.",
            counted(&(count("created") + count("skipped") + count("replaced")).into(), "row")
        ))?;
        if let Some(first) = answer.get("firstTriggerTime") {
            output::line(&format!(
                "The times are from {} to {}.",
                time(first, zone),
                time(&answer["lastTriggerTime"], zone)
            ))?;
        }
        if count("past") > 0 {
            output::line(&format!("Would send {} at once, whose time has passed.", counted(&answer["past"], "row")))?;
        }
    } else {
        output::line(&format!("Scheduled {}.", counted(&answer["created"], "notification")))?;
    }
    let (skipped, replaced) =
        if answer.get("preview").is_some() { ("Would skip", "Would replace") } else { ("Skipped", "Replaced") };
    for (verb, rows, which) in [
        (replaced, count("replaced"), "whose key was in use"),
        (skipped, count("skipped").saturating_sub(count("finished") + count("known")), "whose key was in use"),
        (skipped, count("finished"), "whose status is not PENDING"),
        (skipped, count("known"), "whose id is stored already"),
    ] {
        if rows > 0 {
            output::line(&format!("{verb} {} {which}.", counted(&rows.into(), "row")))?;
        }
    }
    if let Some(encoding) = answer["encoding"].as_str() {
        output::line(&format!("The file was read as {encoding}; --encoding names another."))?;
    }
    match items(&answer["ignoredColumns"]) {
        [] => Ok(()),
        names => {
            let names: Vec<String> = names.iter().map(text).collect();
            output::line(&format!("These columns were not read: {}.", names.join(", ")))
        }
    }
}

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    scope: Scope,
}

impl Export {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        // The file holds users' text as it is.
        ensure!(!std::io::stdout().is_terminal(), "send it to a file: punctual export > notifications.csv");
        let client = Client::new(settings)?;
        let zone = self.filters.zone(settings)?;
        let query = [self.filters.pairs(zone.as_ref()), self.scope.pairs()].concat();
        let request = client.transfer(Method::GET, &["notifications", "export"]).query(&query);
        let mut response = client.accept(request.send().await).await?;
        let broke_off =
            |error: reqwest::Error| anyhow::Error::from(error.without_url()).context("the export is incomplete");
        while let Some(chunk) = response.chunk().await.map_err(broke_off)? {
            output::bytes(&chunk)?;
        }
        Ok(())
    }
}
