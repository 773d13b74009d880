//! One channel with its settings.

use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};
use async_trait::async_trait;
use punctual_shared::domain::{DestinationId, Invalid, Limits, RetryDelays, Timeout};
use serde::de::IgnoredAny;
use toml::Table;
use url::Url;

use crate::{
    Advice, Message, Outgoing, Receipt, SendError,
    channel::Channel,
    config::{Author, Config},
    kinds::{KINDS, Kind},
    net::Network,
    suggest::suggest,
};

pub(crate) const MAX_NAME: usize = 64;

pub(crate) struct Entry {
    pub kind: &'static str,
    pub author: Author,
    /// The apps that may use it, unless all may.
    pub apps: Option<Vec<String>>,
    pub limits: Limits,
    pub timeout: Option<Timeout>,
    pub retry_delays: Option<RetryDelays>,
    pub destination: DestinationId,
    /// False if its settings say where it sends.
    pub needs_address: bool,
    pub secrets: Vec<String>,
    pub channel: Box<dyn Channel>,
    options: &'static [&'static str],
}

pub(crate) fn kind_of(config: &mut Config<'_>) -> anyhow::Result<&'static Kind> {
    let kinds: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
    let given = config.text("kind")?.with_context(|| format!("`kind` is missing; use one of {}", kinds.join(", ")))?;
    KINDS.iter().find(|kind| kind.name == given).with_context(|| format!("unknown `kind`; {}", suggest(&given, &kinds)))
}

impl Entry {
    /// `app` is the one whose own channel it is, if any.
    pub fn new(app: Option<&str>, name: &str, table: &Table, network: &Network) -> anyhow::Result<Self> {
        ensure!(
            (1..=MAX_NAME).contains(&name.len()) && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)),
            "a channel's name is up to {MAX_NAME} letters, digits, - and _"
        );
        let (author, network) =
            if app.is_some() { (Author::App, &network.confined()) } else { (Author::Operator, network) };
        let mut config = Config::new(table, author);
        let kind = kind_of(&mut config)?;
        config.allow_only(kind.keys)?;
        let limits = config.limits(kind.limits)?;
        let channel = (kind.build)(&mut config, network)?;
        for key in ["url", "endpoint"] {
            let url = config.text(key)?.and_then(|text| Url::parse(&text).ok());
            url.map(|url| network.admit(&url)).transpose().with_context(|| format!("`{key}`"))?;
        }
        let apps = config.list("apps")?;
        if apps.as_ref().is_some_and(Vec::is_empty) {
            bail!("`apps` is empty, so no app could use the channel; leave it out to allow all");
        }
        Ok(Self {
            kind: kind.name,
            author,
            apps,
            limits,
            timeout: config.parsed("timeout")?.or_else(|| kind.timeout?.parse().ok()),
            retry_delays: config.retry_delays()?,
            // An app's own channel never has a URL's destination, or its limits would apply to other apps.
            destination: match app {
                Some(app) => DestinationId::of_own_channel(app, name),
                None => channel.destination().unwrap_or_else(|| DestinationId::of_channel(name)),
            },
            needs_address: channel.accept(&Message::default()).is_err_and(|invalid| invalid.field == "to"),
            secrets: config.into_secrets(),
            channel,
            options: kind.options,
        })
    }

    /// Stands in for an app's own channel that this process cannot make. Its notifications wait until that is mended.
    pub fn unusable(app: &str, name: &str, cause: String) -> Self {
        Self {
            kind: "unusable",
            author: Author::App,
            apps: None,
            limits: Limits::default(),
            timeout: None,
            retry_delays: None,
            destination: DestinationId::of_own_channel(app, name),
            needs_address: false,
            secrets: Vec::new(),
            channel: Box::new(Unusable(cause)),
            options: &[],
        }
    }

    /// Limits are kept per destination, so a channel that has them must be a single one.
    pub fn destination_for(&self, of_address: Option<DestinationId>) -> DestinationId {
        of_address.filter(|_| self.limits.is_unlimited()).unwrap_or(self.destination)
    }

    /// Refuses an option that the kind lacks, since its sender would take it to have been used.
    pub fn check_options(&self, message: &Message<'_>) -> Result<(), Invalid> {
        let given: BTreeMap<String, IgnoredAny> = message.options()?;
        let Some(name) = given.keys().find(|name| !self.options.contains(&name.as_str())) else { return Ok(()) };
        let advice = if self.options.is_empty() { "that has none".into() } else { suggest(name, self.options) };
        let shown: String = name.chars().take(MAX_NAME).collect();
        Err(Invalid::new("options", format!("{shown:?} is not an option of the kind {}; {advice}", self.kind)))
    }
}

struct Unusable(String);

#[async_trait]
impl Channel for Unusable {
    fn accept(&self, _: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        Ok(None)
    }

    async fn send(&self, _: &Outgoing<'_>) -> Result<Receipt, SendError> {
        self.check().await.map(|()| Receipt::default())
    }

    async fn check(&self) -> Result<(), SendError> {
        Err(SendError::refused(Advice::SenderRefused, "channel_unusable", &self.0))
    }
}
