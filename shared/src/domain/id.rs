//! A notification's identity.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

/// A UUIDv7, so new rows land at the end of every index that sorts by id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(transparent)]
#[schema(description = "A notification's id: a UUIDv7.")]
pub struct NotificationId(pub Uuid);

impl NotificationId {
    /// Sorts before every real id.
    pub const MIN: Self = Self(Uuid::nil());
    /// Sorts after every real id.
    pub const MAX: Self = Self(Uuid::max());

    /// Ids from one process sort in the order in which they were made.
    pub fn generate() -> Self {
        Self(Uuid::now_v7())
    }
}

impl fmt::Display for NotificationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for NotificationId {
    type Err = uuid::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}
