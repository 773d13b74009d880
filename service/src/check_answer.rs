//! Reads the body with which an app's check answers 200.

use punctual_shared::domain::Period;
use serde::Deserialize;

use crate::input::{Object, read};

/// Any other member is passed over, so that an app may answer with what it was sent.
#[derive(Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct CheckAnswer {
    #[serde(deserialize_with = "read::title")]
    pub title: Option<String>,
    #[serde(deserialize_with = "read::content")]
    pub content: Option<String>,
    #[serde(deserialize_with = "read::data")]
    pub data: Option<String>,
    /// Nothing is sent now, and the check is asked again after this.
    #[serde(deserialize_with = "read::delay")]
    pub delay: Option<Period>,
}

impl CheckAnswer {
    /// An error is why the answer says nothing that can be acted on.
    pub fn read(body: &[u8]) -> Result<Self, String> {
        let advice =
            "answer 204 to send, 410 to cancel, or 200 with title, content, data or delay in up to 32 KiB of JSON";
        let object: Object<'_> = serde_json::from_slice(body).map_err(|_| format!("is no JSON object; {advice}"))?;
        match object.read::<Self>().map_err(|invalid| format!("is wrong at {invalid}"))? {
            answer if answer == Self::default() => Err(format!("says nothing; {advice}")),
            answer => Ok(answer),
        }
    }
}
