//! Decides what a new browser token allows.

use std::time::Duration;

use punctual_channels::Message;
use punctual_shared::domain::{Invalid, Moment, Period};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{caller::Caller, error::Result, input::read, limits, scope::Scope, service::Service};

#[derive(Deserialize, ToSchema)]
pub struct NewToken {
    /// The app's own name for the user.
    #[serde(deserialize_with = "read::owner")]
    #[schema(examples("user-42"))]
    owner: String,
    /// As in a notification.
    #[serde(default, deserialize_with = "read::name")]
    channel: Option<String>,
    /// As in a notification.
    #[serde(default, deserialize_with = "read::recipient")]
    #[schema(value_type = Option<Value>)]
    to: Option<String>,
    /// One scope, or a list of them. The default is `schedule`.
    #[serde(default, deserialize_with = "read::words")]
    #[schema(value_type = Option<Value>, examples(json!(["inbox", "preferences"])))]
    scope: Option<Vec<Scope>>,
    /// How long it lasts. The default is an hour.
    #[serde(default, deserialize_with = "read::lifetime")]
    #[schema(value_type = Option<String>, examples("1h"))]
    ttl: Option<Period>,
}

/// What a token allows. Its holder can neither read nor change this.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grant {
    pub app: String,
    pub owner: String,
    #[serde(default = "Scope::defaults")]
    pub scopes: Vec<Scope>,
    pub channel: String,
    pub to: Option<String>,
    pub until: Moment,
    /// The key that made it; none for the admin.
    pub issuer: Option<Uuid>,
}

impl Service {
    pub fn grant(
        &self,
        caller: &Caller,
        issuer: Option<Uuid>,
        NewToken { owner, channel, to, scope, ttl }: NewToken,
    ) -> Result<Grant> {
        if caller.owner_filter().is_some_and(|in_url| in_url != owner) {
            return Err(Invalid::new("owner", "differs from ?owner= in the URL; give only this one").into());
        }
        let until = self.now() + ttl.map_or(Ok(limits::DEFAULT_TOKEN_LIFE), check_ttl)?;
        let scopes = scope.unwrap_or_else(Scope::defaults);
        if scopes.is_empty() || !scopes.contains(&Scope::Schedule) && (channel.is_some() || to.is_some()) {
            let reason = "must not be empty, and must have schedule if channel or to is given";
            return Err(Invalid::new("scope", reason).into());
        }
        // A bad address is the backend's mistake, so it hears of it, and not each browser.
        let trial = Message { channel: channel.as_deref(), to: to.as_deref(), content: "-", ..Message::default() };
        Ok(Grant {
            channel: self.channels.of(&caller.app).route(&trial)?.channel,
            app: caller.app.clone(),
            owner,
            scopes,
            to,
            until,
            issuer,
        })
    }
}

fn check_ttl(ttl: Period) -> Result<Duration, Invalid> {
    let refuse = || Invalid::new("ttl", format!("is over the limit of {} days", limits::TOKEN_LIFE.as_secs() / 86_400));
    ttl.to_duration().filter(|ttl| *ttl <= limits::TOKEN_LIFE).ok_or_else(refuse)
}
