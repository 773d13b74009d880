//! What a browser token may be used for.

use std::str::FromStr;

use punctual_shared::domain::quoted;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What a token is for. For `inbox` and `preferences`, its owner is a contact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    #[default]
    Schedule,
    Inbox,
    Preferences,
}

impl Scope {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Schedule => "schedule",
            Self::Inbox => "inbox",
            Self::Preferences => "preferences",
        }
    }

    pub fn defaults() -> Vec<Self> {
        vec![Self::default()]
    }
}

impl FromStr for Scope {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = [Self::Schedule, Self::Inbox, Self::Preferences].into_iter().find(|scope| scope.as_str() == text);
        known.ok_or_else(|| format!("{} is not a scope; use schedule, inbox or preferences", quoted(text)))
    }
}
