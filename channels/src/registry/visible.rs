//! What one app can do with the channels: choose one, check an address, and send.

use std::sync::Arc;

use punctual_shared::domain::{DestinationId, Invalid, Limits};

use super::{Channels, LOG, WEBHOOK};
use crate::{
    Advice, Message, Outgoing, Receipt, SendError,
    config::Author,
    entry::{Entry, MAX_NAME},
    error::ADDRESS_FORBIDDEN,
    suggest::suggest,
};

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

/// The channels that one app, or the operator, can use. No other exists for them.
#[derive(Clone, Copy)]
pub struct VisibleChannels<'a> {
    pub(super) all: &'a Channels,
    pub(super) app: Option<&'a str>,
}

impl VisibleChannels<'_> {
    /// An app's own goes first, so a channel that the operator adds later does not take its notifications over.
    pub(super) fn find(&self, name: &str) -> Option<Arc<Entry>> {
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
