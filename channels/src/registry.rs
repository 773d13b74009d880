//! The channels, by name: those of the settings file, and those that apps have made.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use anyhow::{Context, ensure};
use parking_lot::RwLock;
use punctual_shared::domain::{DestinationId, Invalid, Limits, Notification, RetryDelays, Timeout};
use url::Url;

use crate::{
    Advice, Message, Outgoing, Receipt, SendError,
    check::Checker,
    config::Author,
    entry::{Entry, MAX_NAME},
    error::ADDRESS_FORBIDDEN,
    net::Network,
    own::{Loaded, OwnChannels},
    sandbox::Sandbox,
    suggest::suggest,
};

/// The built-in channel that only writes to the log.
pub const LOG: &str = "log";
const WEBHOOK: &str = "webhook";

#[derive(Clone, Default)]
pub struct Settings {
    /// Hosts and CIDR ranges that a caller's URL may reach although they are not public.
    pub webhook_allow: Vec<String>,
    /// An HTTP proxy for every send over HTTP.
    pub proxy: Option<Url>,
    /// The `[channels.NAME]` tables.
    pub channels: toml::Table,
    /// The `[destinations.URL]` tables.
    pub destinations: HashMap<DestinationId, Limits>,
    /// Whether sends are captured instead of made.
    pub is_sandbox: bool,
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
    /// Whether the app has made it.
    pub is_own: bool,
}

pub struct Channels {
    pub checker: Checker,
    pub sandbox: Option<Arc<Sandbox>>,
    /// Whoever changes the apps' own channels holds this.
    pub loaded: tokio::sync::Mutex<Loaded>,
    network: Network,
    configured: BTreeMap<String, Arc<Entry>>,
    /// Of the URLs and configured channels that have a rate or a cap.
    limits: HashMap<DestinationId, Limits>,
    own: RwLock<OwnChannels>,
}

/// The channels that one app, or the operator, can use. No other exists for them.
#[derive(Clone, Copy)]
pub struct VisibleChannels<'a> {
    all: &'a Channels,
    app: Option<&'a str>,
}

impl Channels {
    /// Reads the settings and the files that they name, and opens no connection.
    pub fn new(settings: Settings) -> anyhow::Result<Self> {
        let network = Network::new(&settings.webhook_allow, settings.proxy.as_ref())?;
        let mut tables = settings.channels;
        for name in [LOG, WEBHOOK] {
            let built_in = toml::Table::from_iter([("kind".to_owned(), name.into())]);
            let configured = tables.insert(name.into(), built_in.into());
            ensure!(configured.is_none(), "[channels.{name}]: `{name}` is built in; choose another name");
        }
        let entries = tables.iter().map(|(name, table)| {
            let entry = table
                .as_table()
                .context("must be a table with a `kind`")
                .and_then(|table| Entry::new(None, name, table, &network));
            Ok((name.clone(), Arc::new(entry.with_context(|| format!("[channels.{name}]"))?)))
        });
        let configured: BTreeMap<String, Arc<Entry>> = entries.collect::<anyhow::Result<_>>()?;
        let limits = settings.destinations.into_iter().chain(configured.values().map(|it| (it.destination, it.limits)));
        let sandbox = settings.is_sandbox.then(|| Arc::new(Sandbox::new(network.clone())));
        Ok(Self {
            limits: limits.filter(|(_, limits)| !limits.is_unlimited()).collect(),
            configured,
            checker: Checker { client: network.guarded(), sandbox: sandbox.clone() },
            sandbox,
            loaded: Default::default(),
            network,
            own: RwLock::default(),
        })
    }

    /// What punctual sends on its own account, in an annex such as `default/alerts`, has the operator's channels.
    pub fn of<'a>(&'a self, app: &'a str) -> VisibleChannels<'a> {
        VisibleChannels { all: self, app: Some(app).filter(|app| !app.contains('/')) }
    }

    /// Every configured channel.
    pub fn of_operator(&self) -> VisibleChannels<'_> {
        VisibleChannels { all: self, app: None }
    }

    /// Says whether these settings would make an app's own channel.
    pub fn check_own(&self, app: &str, name: &str, table: &toml::Table) -> anyhow::Result<()> {
        Entry::new(Some(app), name, table, &self.network).map(drop)
    }

    /// Makes or replaces an app's own channel. If its `settings` are an error, or no longer make one, what is sent through
    /// it waits, and that error is returned.
    pub fn set_own(&self, app: &str, name: &str, settings: anyhow::Result<toml::Table>) -> anyhow::Result<()> {
        let (entry, result) = match settings.and_then(|table| Entry::new(Some(app), name, &table, &self.network)) {
            Ok(entry) => (entry, Ok(())),
            Err(error) => (Entry::unusable(app, name, format!("{error:#}")), Err(error)),
        };
        self.own.write().insert(app, name, entry);
        result
    }

    pub fn remove_own(&self, app: &str, name: &str) {
        self.own.write().remove(app, name);
    }

    /// The names of all channels, whoever has them.
    pub fn names(&self) -> BTreeSet<String> {
        self.configured.keys().chain(self.own.read().names()).cloned().collect()
    }

    /// Present if the destination has a rate or a cap.
    pub fn limits(&self, destination: DestinationId) -> Option<Limits> {
        self.limits.get(&destination).copied().or_else(|| self.own.read().limits(destination))
    }

    fn entry_of(&self, notification: &Notification) -> Option<Arc<Entry>> {
        self.of(&notification.app).find(&notification.channel)
    }

    /// The destination in whose lane `notification` must wait, by the present settings. `None` for a caller's URL that
    /// has no limits, which may share a lane with the other paths of its host.
    pub fn required_lane_target(&self, notification: &Notification) -> Option<DestinationId> {
        let destination = notification.destination;
        match self.entry_of(notification) {
            Some(entry) if entry.destination == destination || !entry.limits.is_unlimited() => Some(entry.destination),
            _ => self.limits.contains_key(&destination).then_some(destination),
        }
    }

    /// Whether `destination` is that of the notification's channel. All apps then send under one account, and a 429
    /// concerns them all.
    pub fn is_shared(&self, notification: &Notification, destination: DestinationId) -> bool {
        self.entry_of(notification).is_some_and(|entry| entry.destination == destination)
    }

    /// The notification's own, or else its channel's.
    pub fn timeout(&self, notification: &Notification) -> Option<Timeout> {
        notification.timeout.or_else(|| self.entry_of(notification)?.timeout)
    }

    /// The notification's own, or else its channel's.
    pub fn retry_delays(&self, notification: &Notification) -> Option<RetryDelays> {
        notification.retry_delays.clone().or_else(|| self.entry_of(notification)?.retry_delays.clone())
    }

    /// Makes one attempt. The caller limits its time by dropping the future.
    pub async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        self.of(&outgoing.notification.app).send(outgoing).await
    }
}

impl VisibleChannels<'_> {
    /// An app's own goes first, so a channel that the operator adds later does not take its notifications over.
    fn find(&self, name: &str) -> Option<Arc<Entry>> {
        let own = self.app.and_then(|app| self.all.own.read().of(app)?.get(name).cloned());
        own.or_else(|| self.all.configured.get(name).filter(|entry| self.may_use(entry)).cloned())
    }

    fn may_use(&self, configured: &Entry) -> bool {
        self.app.zip(configured.apps.as_ref()).is_none_or(|(app, allowed)| allowed.iter().any(|name| name == app))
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
        let entry = self.find(name).ok_or_else(|| Invalid::new("channel", self.not_configured(name)))?;
        entry.check_options(message)?;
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
        let Some(entry) = self.find(channel) else { return DestinationId::of_channel(channel) };
        entry.destination_for(address.and_then(|address| entry.channel.destination_of(address)))
    }

    /// Checks a contact's address by itself. An error is a reason that reads well after the name of the channel.
    pub fn accept_address(&self, channel: &str, address: &str) -> Result<(), String> {
        let entry = self.find(channel).ok_or_else(|| self.not_configured(channel))?;
        match entry.channel.accept(&Message { to: Some(address), content: "-", ..Message::default() }) {
            Err(invalid) if invalid.field == "to" => Err(invalid.reason),
            _ => Ok(()),
        }
    }

    pub fn needs_address(&self, channel: &str) -> bool {
        self.find(channel).is_some_and(|entry| entry.needs_address)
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
        self.find(channel).is_some_and(|entry| entry.kind == kind)
    }

    pub fn describe(&self) -> Vec<ChannelInfo> {
        let mut entries = self.all.configured.clone();
        entries.retain(|_, entry| self.may_use(entry));
        entries.extend(self.app.and_then(|app| self.all.own.read().of(app).cloned()).unwrap_or_default());
        let describe = |(name, entry): (String, Arc<Entry>)| ChannelInfo {
            name,
            kind: entry.kind,
            limits: entry.limits,
            is_own: entry.author == Author::App,
        };
        entries.into_iter().map(describe).collect()
    }

    /// Makes one attempt. The caller limits its time by dropping the future.
    pub async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        let entry = self.entry(&outgoing.notification.channel)?;
        let sent = match &self.all.sandbox {
            Some(sandbox) => Box::pin(sandbox.send(&*entry.channel, outgoing)).await,
            None => entry.channel.send(outgoing).await,
        };
        let sent = sent.map_err(|error| error.redacted(&entry.secrets));
        // A forbidden host that the channel's settings name is the fault of the sender, and of no one message.
        let is_channels_host = outgoing.notification.destination == entry.destination;
        sent.map_err(|error| match is_channels_host && error.failure.code == ADDRESS_FORBIDDEN {
            true => error.advising(Advice::SenderRefused),
            false => error,
        })
    }

    /// Reaches the channel's provider, and logs in where that is possible without sending anything.
    pub async fn check(&self, name: &str) -> Result<(), SendError> {
        let entry = self.entry(name)?;
        entry.channel.check().await.map_err(|error| error.redacted(&entry.secrets))
    }

    fn entry(&self, name: &str) -> Result<Arc<Entry>, SendError> {
        self.find(name).ok_or_else(|| {
            SendError::refused(Advice::Permanent, "channel_not_configured", self.not_configured(name)).redacted(&[])
        })
    }

    fn not_configured(&self, name: &str) -> String {
        let (shown, names): (String, _) = (name.chars().take(MAX_NAME).collect(), self.names());
        format!(
            "no channel named {shown:?} is configured; {}",
            suggest(name, &Vec::from_iter(names.iter().map(String::as_str)))
        )
    }

    fn names(&self) -> Vec<String> {
        self.describe().into_iter().map(|channel| channel.name).collect()
    }
}

fn is_http(to: &str) -> bool {
    let scheme = to.trim_start().split_once(':').map_or("", |(scheme, _)| scheme);
    scheme.eq_ignore_ascii_case("https") || scheme.eq_ignore_ascii_case("http")
}
