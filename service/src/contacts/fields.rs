//! A contact's fields as a caller gave them, and what they make of a contact.

use std::collections::{BTreeMap, BTreeSet};

use punctual_channels::VisibleChannels;
use punctual_shared::domain::{Addresses, Contact, Invalid, JsonText, Locale, Window, Zone};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use crate::{
    input::{Object, read, value},
    limits,
};

/// What answers add. They may be sent back, and say nothing.
const READ_ONLY: [&str; 3] = ["app", "createTime", "updateTime"];

/// In a PATCH, null clears a field, or one member of `to` or `data`.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
#[schema(examples(json!({"timeZone": "Europe/Berlin", "locale": "de-AT", "data": {"name": "Ann"}})))]
pub struct ContactFields {
    /// Required in a batch. Elsewhere the path gives it.
    #[serde(deserialize_with = "read::owner")]
    id: Option<String>,
    /// By the name of a channel: an address, or a list of them.
    #[serde(deserialize_with = "read::raw")]
    #[schema(value_type = Option<Object>)]
    to: Option<Box<RawValue>>,
    #[serde(deserialize_with = "read::parsed")]
    #[schema(value_type = Option<String>, examples("Europe/Berlin"))]
    time_zone: Option<Zone>,
    #[serde(deserialize_with = "read::parsed")]
    #[schema(value_type = Option<String>, examples("de-AT"))]
    locale: Option<Locale>,
    /// The hours in `timeZone` that their notifications wait for.
    #[serde(deserialize_with = "read::window")]
    window: Option<Window>,
    /// The categories that they do not get. A PUT that leaves this out keeps it, so that it undoes no unsubscribing.
    #[serde(deserialize_with = "read::categories")]
    muted: Option<BTreeSet<String>>,
    /// For templates.
    #[serde(deserialize_with = "read::data")]
    #[schema(value_type = Option<Object>)]
    data: Option<String>,
}

/// The checked fields of a request for one contact. Its JSON is stored in the journal of an unfinished batch.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ContactRequest {
    pub id: Option<String>,
    /// A channel with no addresses is one that was null.
    to: BTreeMap<String, Option<Addresses>>,
    given: Contact,
    /// The fields that the request has, even as null.
    named: Vec<String>,
    clears_addresses: bool,
}

impl ContactRequest {
    pub fn read(mut body: Object<'_>, channels: VisibleChannels<'_>) -> Result<Self, Invalid> {
        READ_ONLY.iter().for_each(|name| body.remove(name));
        let ContactFields { id, to, time_zone, locale, window, muted, data } = body.parse()?;
        let to = to.map(|raw| Object::read_at(&raw, "to", |to| read_addresses(&to, channels))).transpose()?;
        let (muted, data) = (muted.unwrap_or_default(), data.and_then(JsonText::new));
        let given = Contact { to: BTreeMap::new(), time_zone, locale, window, muted, data };
        let (named, clears_addresses) = (body.names().map(String::from).collect(), body.is_null("to"));
        Ok(Self { id, to: to.unwrap_or_default(), given, named, clears_addresses })
    }

    /// What a PUT makes of a contact that is `old` until now.
    pub fn replace(&self, old: Option<&Contact>) -> Result<Contact, Invalid> {
        let mut new = self.given.clone();
        if let Some(old) = old.filter(|_| !self.names("muted")) {
            new.muted.clone_from(&old.muted);
        }
        self.finish(new)
    }

    /// What a PATCH makes of `old`.
    pub fn patch(&self, old: &Contact) -> Result<Contact, Invalid> {
        let source = |field: &str| if self.names(field) { &self.given } else { old };
        let data = match (&old.data, &self.given.data) {
            (old, Some(given)) => merged(old.as_ref(), given),
            _ => source("data").data.clone(),
        };
        self.finish(Contact {
            to: if self.clears_addresses { BTreeMap::new() } else { old.to.clone() },
            time_zone: source("timeZone").time_zone.clone(),
            locale: source("locale").locale.clone(),
            window: source("window").window.clone(),
            muted: source("muted").muted.clone(),
            data,
        })
    }

    fn names(&self, field: &str) -> bool {
        self.named.iter().any(|name| name == field)
    }

    /// Gives `contact` the request's addresses, and checks its size.
    fn finish(&self, mut contact: Contact) -> Result<Contact, Invalid> {
        for (channel, addresses) in &self.to {
            match addresses {
                Some(addresses) => contact.to.insert(channel.clone(), addresses.clone()),
                None => contact.to.remove(channel),
            };
        }
        let data_bytes = contact.data.as_ref().map_or(0, |data| data.as_str().len());
        let address_bytes: usize = contact.to.values().flat_map(Addresses::as_slice).map(String::len).sum();
        match [("data", data_bytes), ("to", address_bytes)]
            .into_iter()
            .find(|(_, bytes)| *bytes > limits::CONTACT_BYTES)
        {
            Some((field, bytes)) => {
                Err(Invalid::new(field, format!("would be {bytes} bytes long; the limit is {}", limits::CONTACT_BYTES)))
            }
            None => Ok(contact),
        }
    }
}

fn read_addresses(
    to: &Object<'_>,
    channels: VisibleChannels<'_>,
) -> Result<BTreeMap<String, Option<Addresses>>, Invalid> {
    let read = |channel: &str, raw: &RawValue| -> Result<Option<Addresses>, String> {
        let one = |raw: &RawValue| {
            read::check_recipient(raw).and_then(|address| channels.accept_address(channel, &address).map(|()| address))
        };
        if !raw.get().starts_with('[') {
            return (!value::is_null(raw)).then(|| one(raw).map(Addresses::One)).transpose();
        }
        let mut addresses: Vec<String> =
            value::items(raw, limits::ADDRESSES)?.into_iter().map(one).collect::<Result<_, _>>()?;
        // An address that is listed twice would get everything twice.
        let mut seen = BTreeSet::new();
        addresses.retain(|address| seen.insert(address.clone()));
        Ok(Some(Addresses::Many(addresses)))
    };
    let named = |(channel, raw): (&str, &RawValue)| {
        Ok((channel.to_owned(), read(channel, raw).map_err(|reason| Invalid::new(channel, reason))?))
    };
    to.members().map(named).collect()
}

/// The members of `old` with those of `given` on top. A null one takes its namesake out.
fn merged(old: Option<&JsonText>, given: &JsonText) -> Option<JsonText> {
    let members =
        |data: &JsonText| serde_json::from_str::<BTreeMap<String, JsonText>>(data.as_str()).unwrap_or_default();
    let mut all = old.map(members).unwrap_or_default();
    for (name, member) in members(given) {
        if member.as_str() == "null" {
            all.remove(&name)
        } else {
            all.insert(name, member)
        };
    }
    JsonText::new(serde_json::to_string(&all).ok()?)
}
