//! The fields that few notifications have. They share one column, which is NULL for all others.

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

use super::{JsonText, Locale, Moment, Overlap, Period, Step};

/// Its JSON is stored, so a field must keep its name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extras {
    /// What a contact can mute, and an app can cap.
    #[serde(skip_serializing_if = "is_default")]
    pub category: Option<String>,
    /// In place of its contact's.
    #[serde(skip_serializing_if = "is_default")]
    pub locale: Option<Locale>,
    /// The URL that is asked before each attempt.
    #[serde(skip_serializing_if = "is_default")]
    pub check: Option<String>,
    /// What only some providers have: an object, whose members its channel has checked.
    #[serde(skip_serializing_if = "is_default")]
    pub options: Option<JsonText>,
    /// How often the check has put it off.
    #[serde(skip_serializing_if = "is_default")]
    pub postponements: u16,
    /// The steps of its chain that come after it.
    #[serde(skip_serializing_if = "is_default")]
    pub then: Vec<Step>,
    /// The `data` of each request that a digest has gathered.
    #[serde(skip_serializing_if = "is_default")]
    pub items: Vec<JsonText>,
    /// Its time as it was written, if that is to be read in its contact's zone.
    #[serde(skip_serializing_if = "is_default")]
    pub local_time: Option<DateTime>,
    /// Whether its window is a copy of its contact's.
    #[serde(skip_serializing_if = "is_default")]
    pub has_contacts_window: bool,
    /// For a reminder whose template, options or chain need them.
    #[serde(skip_serializing_if = "is_default")]
    pub event: Option<EventFacts>,
    /// For a reminder: whether it is sent even if its time has passed when it is booked.
    #[serde(skip_serializing_if = "is_default")]
    pub is_sent_if_past: bool,
    /// For a webhook: how long an attempt that is answered with 202 stays open.
    #[serde(skip_serializing_if = "is_default")]
    pub complete_within: Option<Period>,
    /// For a firing: its schedule's rule, and whether that has a fixed delay.
    #[serde(skip_serializing_if = "is_default")]
    pub overlap: Overlap,
    #[serde(skip_serializing_if = "is_default")]
    pub has_fixed_delay: bool,
    /// The stored text, if this version cannot read it. Such a notification fails instead of being sent.
    #[serde(skip)]
    pub unreadable: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EventFacts {
    pub key: String,
    pub time: Moment,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Extras {
    pub(crate) fn into_column(self) -> Option<String> {
        if self.unreadable.is_some() || is_default(&self) {
            return self.unreadable;
        }
        Some(serde_json::to_string(&self).expect("plain data serializes"))
    }

    pub(crate) fn of_column(text: Option<String>) -> Self {
        let Some(text) = text else { return Self::default() };
        serde_json::from_str(&text).unwrap_or(Self { unreadable: Some(text), ..Self::default() })
    }

    /// The size of the fields that can be long.
    pub fn text_bytes(&self) -> usize {
        let items = self.items.iter().chain(&self.options).map(|item| item.as_str().len());
        items.chain(self.then.iter().map(Step::text_bytes)).chain(self.check.as_ref().map(String::len)).sum()
    }
}
