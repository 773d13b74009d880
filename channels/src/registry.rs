//! The configured channels, by name.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, bail, ensure};
use punctual_shared::domain::{DestinationId, Invalid, Limits, Notification, RetryDelays, Timeout};

use crate::{
    Advice, Message, Outgoing, Reception, SendError,
    channel::Channel,
    check::Checker,
    config::{Config, suggest},
    kinds::KINDS,
    net::Network,
};

/// The built-in channel that only writes to the log.
pub const LOG: &str = "log";
const WEBHOOK: &str = "webhook";
const MAX_NAME: usize = 64;

#[derive(Clone, Default)]
pub struct Settings {
    /// Hosts and CIDR ranges that a caller's URL may reach although they are not public.
    pub webhook_allow: Vec<String>,
    /// The `[channels.NAME]` tables.
    pub channels: toml::Table,
    /// The `[destinations.URL]` tables.
    pub destinations: HashMap<DestinationId, Limits>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    pub channel: String,
    pub destination: DestinationId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChannelInfo {
    pub name: String,
    pub kind: &'static str,
    pub limits: Limits,
}

pub struct Channels {
    pub checker: Checker,
    by_name: BTreeMap<String, Entry>,
    /// Of the URLs and channels that have a rate or a cap.
    limits: HashMap<DestinationId, Limits>,
}

struct Entry {
    kind: &'static str,
    limits: Limits,
    timeout: Option<Timeout>,
    retry_delays: Option<RetryDelays>,
    destination: DestinationId,
    /// False if its settings say where it sends.
    needs_address: bool,
    secrets: Vec<String>,
    channel: Box<dyn Channel>,
}

impl Channels {
    /// Reads the settings and the files that they name, and opens no connection.
    pub fn new(settings: Settings) -> anyhow::Result<Self> {
        let network = Network::new(&settings.webhook_allow)?;
        let mut tables = settings.channels;
        for name in [LOG, WEBHOOK] {
            let built_in = toml::Table::from_iter([("kind".to_owned(), name.into())]);
            let configured = tables.insert(name.into(), built_in.into());
            ensure!(configured.is_none(), "[channels.{name}]: `{name}` is built in; choose another name");
        }
        let entries = tables.iter().map(|(name, table)| {
            let entry = Entry::new(name, table, &network).with_context(|| format!("[channels.{name}]"))?;
            Ok((name.clone(), entry))
        });
        let by_name: BTreeMap<String, Entry> = entries.collect::<anyhow::Result<_>>()?;
        let limits = settings.destinations.into_iter().chain(by_name.values().map(|it| (it.destination, it.limits)));
        Ok(Self {
            limits: limits.filter(|(_, limits)| !limits.is_unlimited()).collect(),
            by_name,
            checker: Checker(network.guarded()),
        })
    }

    /// Resolves the default channel, and checks the address and the channel's size limit.
    pub fn route(&self, message: &Message<'_>) -> Result<Route, Invalid> {
        let name = match (message.channel, message.to) {
            (Some(name), _) => name,
            (None, None) if message.contact.is_some() => {
                let reason = format!("is required with a contact; use one of {}", self.names().join(", "));
                return Err(Invalid::new("channel", reason));
            }
            (None, None) => LOG,
            (None, Some(to)) if is_http(to) => WEBHOOK,
            (None, Some(_)) => {
                let names = self.names().join(", ");
                let reason = format!("is required when `to` is not an http(s) URL; use one of {names}");
                return Err(Invalid::new("channel", reason));
            }
        };
        let entry = self.by_name.get(name).ok_or_else(|| Invalid::new("channel", self.not_configured(name)))?;
        let own = match message {
            Message { to: None, contact: Some(_), .. } if entry.needs_address => {
                entry.channel.accept_unaddressed(message).map(|()| None)?
            }
            _ => entry.channel.accept(message)?,
        };
        Ok(Route { channel: name.to_owned(), destination: entry.destination_for(own) })
    }

    /// The destination of what can no longer be refused. If its channel or its address is wrong by now, it fails when it
    /// is sent, where an operator can see it.
    pub fn destination(&self, channel: &str, address: Option<&str>) -> DestinationId {
        let Some(entry) = self.by_name.get(channel) else { return DestinationId::of_channel(channel) };
        entry.destination_for(address.and_then(|address| entry.channel.destination_of(address)))
    }

    /// Checks a contact's address by itself. An error is a reason that reads well after the name of the channel.
    pub fn accept_address(&self, channel: &str, address: &str) -> Result<(), String> {
        let entry = self.by_name.get(channel).ok_or_else(|| self.not_configured(channel))?;
        match entry.channel.accept(&Message { to: Some(address), content: "-", ..Message::default() }) {
            Err(invalid) if invalid.field == "to" => Err(invalid.reason),
            _ => Ok(()),
        }
    }

    pub fn needs_address(&self, channel: &str) -> bool {
        self.by_name.get(channel).is_some_and(|entry| entry.needs_address)
    }

    pub fn is_inbox(&self, channel: &str) -> bool {
        self.is_of_kind(channel, "inbox")
    }

    pub fn is_mail(&self, channel: &str) -> bool {
        self.is_of_kind(channel, "email")
    }

    pub fn is_webhook(&self, channel: &str) -> bool {
        self.is_of_kind(channel, WEBHOOK)
    }

    fn is_of_kind(&self, channel: &str, kind: &str) -> bool {
        self.by_name.get(channel).is_some_and(|entry| entry.kind == kind)
    }

    /// Present if the destination has a rate or a cap.
    pub fn limits(&self, destination: DestinationId) -> Option<Limits> {
        self.limits.get(&destination).copied()
    }

    /// The destination in whose lane `notification` must wait, by the present settings. `None` for a caller's URL that
    /// has no limits, which may share a lane with the other paths of its host.
    pub fn required_lane_target(&self, notification: &Notification) -> Option<DestinationId> {
        let destination = notification.destination;
        match self.by_name.get(&notification.channel) {
            Some(entry) if entry.destination == destination || !entry.limits.is_unlimited() => Some(entry.destination),
            _ => self.limits.contains_key(&destination).then_some(destination),
        }
    }

    /// Whether `destination` is the channel's own. All apps then send under one account, and a 429 concerns them all.
    pub fn is_shared(&self, channel: &str, destination: DestinationId) -> bool {
        self.by_name.get(channel).is_some_and(|entry| entry.destination == destination)
    }

    /// The notification's own, or else its channel's.
    pub fn timeout(&self, notification: &Notification) -> Option<Timeout> {
        notification.timeout.or_else(|| self.by_name.get(&notification.channel)?.timeout)
    }

    /// The notification's own, or else its channel's.
    pub fn retry_delays<'a>(&'a self, notification: &'a Notification) -> Option<&'a RetryDelays> {
        notification.retry_delays.as_ref().or_else(|| self.by_name.get(&notification.channel)?.retry_delays.as_ref())
    }

    pub fn describe(&self) -> Vec<ChannelInfo> {
        let entries = self.by_name.iter();
        entries
            .map(|(name, entry)| ChannelInfo { name: name.clone(), kind: entry.kind, limits: entry.limits })
            .collect()
    }

    /// Makes one attempt. The caller limits its time by dropping the future.
    pub async fn send(&self, outgoing: &Outgoing<'_>) -> Result<(), SendError> {
        let entry = self.entry(&outgoing.notification.channel)?;
        entry.channel.send(outgoing).await.map_err(|error| error.redacted(&entry.secrets))
    }

    /// Like [`Self::send`], for a notification that has a `completeWithin`.
    pub async fn start_job(&self, outgoing: &Outgoing<'_>) -> Result<Reception, SendError> {
        let entry = self.entry(&outgoing.notification.channel)?;
        entry.channel.start_job(outgoing).await.map_err(|error| error.redacted(&entry.secrets))
    }

    /// Reaches the channel's provider, and logs in where that is possible without sending anything.
    pub async fn check(&self, name: &str) -> Result<(), SendError> {
        let entry = self.entry(name)?;
        entry.channel.check().await.map_err(|error| error.redacted(&entry.secrets))
    }

    fn entry(&self, name: &str) -> Result<&Entry, SendError> {
        self.by_name.get(name).ok_or_else(|| {
            SendError::refused(Advice::Permanent, "channel_not_configured", self.not_configured(name)).redacted(&[])
        })
    }

    fn not_configured(&self, name: &str) -> String {
        let shown: String = name.chars().take(MAX_NAME).collect();
        format!("no channel named {shown:?} is configured; {}", suggest(name, &self.names()))
    }

    fn names(&self) -> Vec<&str> {
        self.by_name.keys().map(String::as_str).collect()
    }
}

impl Entry {
    /// Limits are kept per destination, so a channel that has them must be a single one.
    fn destination_for(&self, of_address: Option<DestinationId>) -> DestinationId {
        of_address.filter(|_| self.limits.is_unlimited()).unwrap_or(self.destination)
    }

    fn new(name: &str, table: &toml::Value, network: &Network) -> anyhow::Result<Self> {
        ensure!(
            (1..=MAX_NAME).contains(&name.len()) && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)),
            "a channel's name is up to {MAX_NAME} letters, digits, - and _"
        );
        let mut config = Config::new(table.as_table().context("must be a table with a `kind`")?);
        let kinds: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
        let given =
            config.text("kind")?.with_context(|| format!("`kind` is missing; use one of {}", kinds.join(", ")))?;
        let Some(kind) = KINDS.iter().find(|kind| kind.name == given) else {
            bail!("unknown `kind`; {}", suggest(&given, &kinds));
        };
        config.allow_only(kind.keys)?;
        let limits = config.limits(kind.limits)?;
        let channel = (kind.build)(&mut config, network)?;
        let destination = channel.destination().unwrap_or_else(|| DestinationId::of_channel(name));
        let (timeout, retry_delays) = (config.parsed("timeout")?, config.retry_delays()?);
        Ok(Self {
            kind: kind.name,
            limits,
            timeout,
            retry_delays,
            destination,
            needs_address: channel.accept(&Message::default()).is_err_and(|invalid| invalid.field == "to"),
            secrets: config.into_secrets(),
            channel,
        })
    }
}

fn is_http(to: &str) -> bool {
    let scheme = to.trim_start().split_once(':').map_or("", |(scheme, _)| scheme);
    scheme.eq_ignore_ascii_case("https") || scheme.eq_ignore_ascii_case("http")
}
