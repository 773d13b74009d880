//! Tries a channel, by sending one message through it at once.

use std::time::Duration;

use punctual_channels::{Message, Outgoing};
use punctual_shared::domain::{Failure, JsonText, Notification, Outcome};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{caller::Caller, error::Result, input::read, service::Service};

/// Below the time after which clients and proxies give up on a request.
const TIME_LIMIT: Duration = Duration::from_secs(20);

#[derive(Deserialize, ToSchema)]
pub struct Trial {
    /// Required if the channel needs an address.
    #[serde(default, deserialize_with = "read::recipient")]
    #[schema(value_type = Option<Value>)]
    to: Option<String>,
    #[serde(default, deserialize_with = "read::title")]
    title: Option<String>,
    /// The default says that it is a test.
    #[serde(default, deserialize_with = "read::content")]
    content: Option<String>,
    #[serde(default, deserialize_with = "read::data")]
    #[schema(value_type = Option<Object>)]
    data: Option<String>,
    #[serde(default, deserialize_with = "read::options")]
    #[schema(value_type = Option<Object>)]
    options: Option<JsonText>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrialResult {
    sent: bool,
    provider_id: Option<String>,
    error: Option<Failure>,
}

impl Service {
    /// No notification is stored. A success ends the pause of an app's own channel, so that what waits for new credentials
    /// goes at once. A test passes by the limits that apps share, so only the admin may test the operator's channels.
    pub async fn try_channel(&self, caller: &Caller, is_admin: bool, name: &str, trial: Trial) -> Result<TrialResult> {
        let _turn = self.admission.admit_trial(&caller.app)?;
        let channel =
            if is_admin { self.usable_channel(caller, name).await? } else { self.own_channel(caller, name).await? };
        let (app, now) = (self.store.app(&caller.app).await?, self.now());
        let mut notification = Notification {
            app: caller.app.clone(),
            channel: name.into(),
            to: trial.to,
            title: trial.title,
            content: trial.content.unwrap_or_else(|| "A test from punctual.".into()),
            data: trial.data,
            ..Notification::new(now)
        };
        notification.extras.options = trial.options;
        let channels = self.channels.of(&caller.app);
        channels.route(&Message::from(&notification))?;
        let outgoing = Outgoing::new(&notification, 1, now, app.secrets(now));
        let sent = match tokio::time::timeout(TIME_LIMIT, channels.send(&outgoing)).await {
            Ok(sent) => sent.map_err(|error| error.failure),
            Err(_) => Err(Failure::new("timeout", format!("no answer within {TIME_LIMIT:?}"), Outcome::Unknown)),
        };
        if sent.is_ok() && channel.is_own {
            self.end_outage(&caller.app, name).await?;
        }
        Ok(TrialResult {
            sent: sent.is_ok(),
            error: sent.clone().err(),
            provider_id: sent.ok().and_then(|receipt| receipt.provider_id),
        })
    }
}
