//! What the browser tokens of a notification's owner may do with it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TokenAccess {
    /// The app made it. For a token, it does not exist.
    #[default]
    Private,
    /// The app made it, and lets tokens read, move and cancel it.
    Shared,
    /// A token made it, so tokens may also reword it.
    Own,
}

impl TokenAccess {
    /// Its value in the column `token_access`.
    pub(crate) fn as_column(self) -> Option<&'static str> {
        match self {
            Self::Private => None,
            Self::Shared => Some("shared"),
            Self::Own => Some("own"),
        }
    }

    pub(crate) fn of_column(text: Option<&str>) -> Self {
        [Self::Shared, Self::Own].into_iter().find(|access| access.as_column() == text).unwrap_or_default()
    }

    /// The access after the app has asked for `wanted`. What a token made stays its own for as long as it is shared.
    pub fn after_change_to(self, wanted: Self) -> Self {
        if (self, wanted) == (Self::Own, Self::Shared) { self } else { wanted }
    }

    pub fn is_private(self) -> bool {
        self == Self::Private
    }
}
