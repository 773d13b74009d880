//! The channels that apps have made for themselves.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use punctual_shared::domain::{DestinationId, Limits};
use toml::{Table, Value};
use url::Url;

use crate::{
    config::{Author, Config, SHARED_KEYS},
    entry::{Entry, kind_of},
    redact::secrets_in,
};

/// Which versions of the stored channels a process has.
#[derive(Default)]
pub struct Loaded {
    pub apps_version: Option<i64>,
    /// By app and name.
    pub versions: HashMap<(String, String), i64>,
}

#[derive(Default)]
pub(crate) struct OwnChannels {
    by_app: HashMap<String, BTreeMap<String, Arc<Entry>>>,
    limits: HashMap<DestinationId, Limits>,
}

impl OwnChannels {
    pub fn of(&self, app: &str) -> Option<&BTreeMap<String, Arc<Entry>>> {
        self.by_app.get(app)
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.by_app.values().flat_map(BTreeMap::keys)
    }

    pub fn limits(&self, destination: DestinationId) -> Option<Limits> {
        self.limits.get(&destination).copied()
    }

    pub fn insert(&mut self, app: &str, name: &str, entry: Entry) {
        self.remove(app, name);
        self.limits.extend((!entry.limits.is_unlimited()).then_some((entry.destination, entry.limits)));
        self.by_app.entry(app.into()).or_default().insert(name.into(), entry.into());
    }

    pub fn remove(&mut self, app: &str, name: &str) {
        if let Some(entry) = self.by_app.get_mut(app).and_then(|channels| channels.remove(name)) {
            self.limits.remove(&entry.destination);
        }
    }
}

/// Parts the settings of an app's own channel into those that may be shown, and its secrets.
pub fn split_secrets(table: Table) -> (Table, Table) {
    let public_keys = kind_of(&mut Config::new(&table, Author::App)).map_or(&[][..], |kind| kind.public_keys);
    table.into_iter().partition(|(key, value)| {
        (SHARED_KEYS.contains(&key.as_str()) || public_keys.contains(&key.as_str())) && !is_secret_url(value)
    })
}

/// A placeholder is no secret, though it stands where one could. A URL that cannot be read is taken to hold one.
fn is_secret_url(value: &Value) -> bool {
    let Some(text) = value.as_str().filter(|text| text.contains("://")) else { return false };
    let mut parts = text.split("{{");
    let start = parts.next().into_iter();
    let fixed: String = start.chain(parts.map(|part| part.split_once("}}").map_or(part, |(_, rest)| rest))).collect();
    Url::parse(&fixed).ok().is_none_or(|url| secrets_in(&url).iter().any(|secret| !secret.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_kind_calls_public_is_shown_and_no_url_with_a_secret() {
        for (settings, hidden) in [
            ("kind = 'webhook'\nurl = 'https://example.com/hooks/orders'\nrate = '1/s'", vec![]),
            ("kind = 'webhook'\nurl = 'https://example.com/hook?key=abc'", vec!["url"]),
            ("kind = 'webhook'\nurl = 'https://example.com/T0123/xK9aB7cD'", vec!["url"]),
            ("kind = 'webhook'\nurl = 'https://example.com/hook?key=abc&f={a:{b:1}}'", vec!["url"]),
            ("kind = 'webhook'\nurl = '\u{feff}https://example.com/hook?key=abc'", vec!["url"]),
            ("kind = 'http'\nurl = 'https://example.com/send'\nform.token = 'abc'", vec!["form"]),
            ("kind = 'slack'\nurl = 'https://example.com/hook'", vec!["url"]),
            ("kind = 'email'\nurl = 'smtp://ann:pw@example.com'\nfrom = 'ann@example.com'", vec!["url"]),
            (
                "kind = 'http'\nurl = 'https://example.com/{{ secrets.a }}?to={{ to }}'\nsecrets.a = 'b'",
                vec!["secrets"],
            ),
        ] {
            assert_eq!(Vec::from_iter(split_secrets(settings.parse().unwrap()).1.keys()), hidden, "{settings}");
        }
    }
}
