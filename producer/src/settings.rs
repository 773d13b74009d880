//! What an operator chooses about the API.

use punctual_shared::domain::{Rate, Zone};

#[derive(Clone)]
pub struct Settings {
    /// For a request that names none.
    pub time_zone: Zone,
    /// Without one, every caller on this machine is the admin.
    pub admin_key: Option<String>,
    /// Whether a setting gives the default app's secret.
    pub has_webhook_secret: bool,
    pub cors_origins: Vec<String>,
    /// Per app key. Browser tokens always have a rate of their own.
    pub request_rate: Option<Rate>,
    /// The most notifications that a browser token's owner may have waiting.
    pub token_quota: u32,
}
