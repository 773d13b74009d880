//! A person: where they are reached, when, and in which language.

use std::{
    collections::{BTreeMap, BTreeSet},
    slice,
    str::FromStr,
};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{JsonText, Notification, Window, Zone, quoted};

/// BCP 47 recommends room for this many characters.
const MAX_LOCALE: usize = 35;

/// A contact that does not exist is like the default: it has no address and mutes nothing.
///
/// Its JSON is stored, so a field must keep its name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Contact {
    /// By the name of the channel.
    pub to: BTreeMap<String, Addresses>,
    pub time_zone: Option<Zone>,
    pub locale: Option<Locale>,
    pub window: Option<Window>,
    pub muted: BTreeSet<String>,
    pub data: Option<JsonText>,
}

impl Contact {
    pub fn addresses(&self, channel: &str) -> &[String] {
        self.to.get(channel).map_or(&[], Addresses::as_slice)
    }

    pub fn mutes(&self, notification: &Notification) -> bool {
        notification.extras.category.as_ref().is_some_and(|category| self.muted.contains(category))
    }

    pub fn forget_addresses(&mut self, channel: &str, dead: &[String]) {
        match self.to.get_mut(channel) {
            Some(Addresses::Many(addresses)) => addresses.retain(|address| !dead.contains(address)),
            Some(Addresses::One(address)) if dead.contains(address) => _ = self.to.remove(channel),
            _ => {}
        }
    }

    /// Whether the two give a notification the same time and the same lane.
    pub fn is_reached_like(&self, other: &Self) -> bool {
        (&self.to, &self.time_zone, &self.window) == (&other.to, &other.time_zone, &other.window)
    }
}

/// One address, or a list of them. A push subscription is its JSON text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum Addresses {
    One(String),
    Many(Vec<String>),
}

impl Addresses {
    /// `None` if there are none.
    pub fn of(mut addresses: Vec<String>) -> Option<Self> {
        if addresses.len() > 1 { Some(Self::Many(addresses)) } else { addresses.pop().map(Self::One) }
    }

    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(address) => slice::from_ref(address),
            Self::Many(addresses) => addresses,
        }
    }
}

/// A language tag, such as `de` or `de-AT`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(transparent)]
pub struct Locale(String);

impl Locale {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Locale {
    type Err = String;

    /// Java and POSIX write `de_AT`.
    fn from_str(text: &str) -> Result<Self, String> {
        let tag = text.trim().replace('_', "-");
        let mut parts = tag.split('-');
        let is_language = |part: &str| (2..=3).contains(&part.len()) && part.chars().all(|c| c.is_ascii_alphabetic());
        let is_subtag = |part: &str| (1..=8).contains(&part.len()) && part.chars().all(|c| c.is_ascii_alphanumeric());
        if tag.len() <= MAX_LOCALE && parts.next().is_some_and(is_language) && parts.all(is_subtag) {
            return Ok(Self(tag));
        }
        Err(format!("{} is not a language tag; write it like \"de\" or \"pt-BR\"", quoted(text)))
    }
}
