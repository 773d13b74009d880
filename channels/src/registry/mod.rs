//! The channels, by name: those of the settings file, and those that apps have made.

mod visible;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use anyhow::{Context, ensure};
use parking_lot::RwLock;
use punctual_shared::domain::{DestinationId, Limits, Notification, RetryDelays, Timeout};
use url::Url;

pub use self::visible::{ChannelInfo, Route, VisibleChannels};
use crate::{
    Outgoing, Receipt, SendError,
    check::Checker,
    entry::Entry,
    net::Network,
    own::{Loaded, OwnChannels},
    sandbox::Sandbox,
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
