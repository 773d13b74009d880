//! `channels`. These work from the settings at hand, in this process, so they need no running service.

use std::time::Instant;

use anyhow::{Context, bail};
use clap::{Args, Subcommand};
use punctual_channels::{Advice, Channels, Message, Outgoing, SendError, generate_vapid_keys};
use punctual_shared::{
    domain::{DEFAULT_APP, Failure, Moment, Notification, NotificationId, Outcome, SigningSecret},
    store::Store,
};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::output::{self, Output, text};
use crate::{logging, settings::Settings};

#[derive(Subcommand)]
pub enum Command {
    /// List the channels, with their limits
    List(Output),
    /// Send one notification now, from this process, and explain the result
    Test(Test),
    /// Make a pair of VAPID keys for a webpush channel
    Vapid(Output),
}

#[derive(Args)]
pub struct Test {
    /// The channel
    name: String,
    /// A URL, e-mail address, chat id, device token or push subscription
    #[arg(long, value_name = "RECIPIENT", allow_negative_numbers = true)]
    to: Option<String>,
    /// A subject or heading
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// What to say
    #[arg(long, value_name = "TEXT", default_value = "This is a test from punctual.")]
    content: String,
    /// An object that is passed on to the receiver
    #[arg(long, value_name = "JSON")]
    data: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Command {
    pub async fn run(self, settings: anyhow::Result<Settings>) -> anyhow::Result<()> {
        match self {
            Self::List(output) => list(&settings?, output),
            Self::Test(test) => test.run(&settings?).await,
            // The settings cannot be right yet: they need this key.
            Self::Vapid(output) => {
                let keys = generate_vapid_keys();
                let json = json!({"publicKey": keys.public_key, "privateKey": keys.private_key});
                output.either(&json.to_string(), || {
                    output::line(&format!("VAPID_PUBLIC_KEY={}", keys.public_key))?;
                    output::line(&format!("VAPID_PRIVATE_KEY={}", keys.private_key))
                })
            }
        }
    }
}

fn list(settings: &Settings, output: Output) -> anyhow::Result<()> {
    let channels = Channels::new(settings.for_channels())?.of_operator().describe().into_iter().map(|channel| {
        let (rate, concurrency) = (channel.limits.rate.map(|rate| rate.to_string()), channel.limits.concurrency);
        json!({"name": channel.name, "kind": channel.kind, "rate": rate, "concurrency": concurrency})
    });
    let channels: Vec<Value> = channels.collect();
    let rows = channels.iter().map(|channel| ["name", "kind", "rate", "concurrency"].map(|name| text(&channel[name])));
    let json = json!({"items": channels}).to_string();
    output.either(&json, || output::table(Some(["NAME", "KIND", "RATE", "CONCURRENCY"]), rows))
}

impl Test {
    async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        // The log channel's whole effect is a line here.
        logging::start(settings.log_level, settings.log_format);
        let all = Channels::new(settings.for_channels())?;
        let channels = all.of_operator();
        let data = self.data.map(|text| serde_json::from_str::<serde_json::Map<_, _>>(&text).map(|_| text));
        let notification = Notification {
            id: NotificationId::generate(),
            app: DEFAULT_APP.into(),
            channel: self.name,
            to: self.to,
            title: self.title,
            content: self.content,
            data: data.transpose().context("--data is not a JSON object")?,
            trigger_time: Moment::system_now(),
            ..Notification::default()
        };
        if let Err(invalid) = channels.route(&Message::from(&notification)) {
            let own = "; an app's own channel is tried with POST /api/channels/NAME/test";
            let is_configured = channels.describe().iter().any(|it| it.name == notification.channel);
            bail!("{invalid}{}", if is_configured { "" } else { own });
        }
        let is_signed = channels.is_webhook(&notification.channel);
        let secrets = if is_signed { vec![signing_secret(settings).await] } else { Vec::new() };
        let outgoing = Outgoing::new(&notification, 1, Moment::system_now(), &secrets);
        let (limit, started) =
            (all.timeout(&notification).map_or(settings.send_timeout(), |it| it.duration()), Instant::now());
        let sent = timeout(limit, channels.send(&outgoing)).await.unwrap_or_else(|_| {
            let failure = Failure::new("timeout", format!("no answer within {limit:?}"), Outcome::Unknown);
            Err(SendError { failure, advice: Advice::Retry, retry_after: None })
        });
        let (id, took) = (notification.id, started.elapsed().as_millis());
        let error = sent.as_ref().err().map(|error| &error.failure);
        let json = json!({"id": id, "sent": sent.is_ok(), "tookMs": took, "error": error});
        self.output.either(&json.to_string(), || match &sent {
            Ok(_) => output::line(&format!("Sent: {} accepted {id} in {took} ms.", notification.channel)),
            Err(_) => Ok(()),
        })?;
        match sent {
            Ok(_) => Ok(()),
            Err(error) => bail!("{error}. {}", explain(&error)),
        }
    }
}

/// The secret that the service would use, if it can be had.
async fn signing_secret(settings: &Settings) -> SigningSecret {
    if let Some(secret) = &settings.webhook_secret {
        return secret.clone();
    }
    let app = Store::new(settings.database_url.clone()).reader().find_app(DEFAULT_APP).await;
    app.ok().flatten().map(|app| app.secret().clone()).unwrap_or_else(|| {
        output::aside(&format!(
            "No signing secret was found in {}, so the signature will not verify.",
            settings.database_url
        ));
        SigningSecret::generate()
    })
}

fn explain(error: &SendError) -> String {
    let effect = match error.failure.outcome {
        Outcome::Refused => "It was not sent",
        Outcome::Unknown => "It may have arrived",
    };
    let next = match error.advice {
        Advice::Permanent => "another attempt would fail the same way, so a real one would become FAILED",
        Advice::Retry => "a real one would be tried again later",
        Advice::Unreachable => "the destination seems to be down, so a real one would wait for it",
        Advice::Throttled => "the destination asks for fewer sends, so a real one would wait its turn",
        Advice::SenderRefused => "the provider refuses this sender, so real ones would wait until that is mended",
    };
    format!("{effect}; {next}.")
}
