//! Why a notification is CANCELLED.

use serde::Serialize;
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CancelReason {
    /// It was cancelled or replaced, by itself or with its group, schedule, event or chain.
    #[default]
    Cancelled,
    /// Its contact has muted its category.
    Muted,
    /// Its contact has had as many of its category as the app's cap allows.
    Capped,
    /// Its contact has no address for its channel.
    NoAddress,
    /// Its `check` answered 410.
    Check,
    /// It, or an earlier step of its chain, was acknowledged.
    Acked,
    /// It is a firing that met one which had not ended.
    Overlap,
    /// Its person was erased.
    Erased,
}

impl CancelReason {
    const ALL: [Self; 8] = [
        Self::Cancelled,
        Self::Muted,
        Self::Capped,
        Self::NoAddress,
        Self::Check,
        Self::Acked,
        Self::Overlap,
        Self::Erased,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Cancelled => "cancelled",
            Self::Muted => "muted",
            Self::Capped => "capped",
            Self::NoAddress => "no_address",
            Self::Check => "check",
            Self::Acked => "acked",
            Self::Overlap => "overlap",
            Self::Erased => "erased",
        }
    }

    pub(crate) fn of_column(text: Option<&str>) -> Option<Self> {
        Self::ALL.into_iter().find(|reason| Some(reason.as_str()) == text)
    }

    /// Whether punctual finds this reason itself, when the notification's time has come.
    pub fn is_found_at_sending(self) -> bool {
        matches!(self, Self::Muted | Self::Capped | Self::NoAddress | Self::Check | Self::Overlap)
    }
}
