//! What a schedule's firing does when it meets one that has not ended.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::quoted;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Overlap {
    /// It goes at its time.
    #[default]
    Allow,
    /// It is cancelled.
    Skip,
    /// It goes when the other has ended, unless a later one has taken its place by then.
    Wait,
}

impl FromStr for Overlap {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_ascii_lowercase().as_str() {
            "allow" => Ok(Self::Allow),
            "skip" => Ok(Self::Skip),
            "wait" => Ok(Self::Wait),
            _ => Err(format!("{} is not an overlap rule; use allow, skip or wait", quoted(text))),
        }
    }
}
