//! Makes browser tokens.

use std::time::Duration;

use actix_web::HttpResponse;
use punctual_channels::Message;
use punctual_shared::notification::{Invalid, Moment};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    access::{Access, Grant, Identity, read_owner},
    draft::{read_lifetime, read_recipient},
    limits,
    problem::Answer,
    request::{Call, Given, Object},
    route::Route,
};

pub fn routes() -> Vec<Route> {
    vec![
        Route::new("POST /api/tokens", Access::App, create)
            .about("Make a token with which a browser can schedule to one recipient, and see its owner's own and shared rows.")
            .takes::<NewToken>()
            .gives::<Token>(&[201]),
    ]
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "describes the body that `create` reads")]
struct NewToken {
    /// The app's own name for the user.
    #[schema(example = "user-42")]
    owner: String,
    /// As in a notification.
    channel: Option<String>,
    /// As in a notification.
    to: Option<Value>,
    /// How long it lasts. The default is an hour.
    #[schema(example = "1h")]
    ttl: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Token {
    token: String,
    expire_time: Moment,
}

async fn create(mut call: Call) -> Answer {
    let text = call.text(limits::BODY_BYTES).await?;
    let mut body = Object::of_body(&text)?;
    let owner = body.required("owner", "\"user-42\"", read_owner)?;
    if call.caller.owner_filter().is_some_and(|in_url| in_url != owner) {
        return Err(Invalid::new("owner", "differs from ?owner= in the URL; give only this one").into());
    }
    let (channel, to) = (body.optional("channel", Given::name)?, body.optional("to", read_recipient)?);
    let ttl = body.optional("ttl", read_ttl)?.unwrap_or(limits::DEFAULT_TOKEN_LIFE);
    body.finish()?;

    // A bad address is the backend's mistake, so it hears of it, and not each browser.
    let trial = Message { channel: channel.as_deref(), to: to.as_deref(), content: "-", ..Message::default() };
    let grant = Grant {
        channel: call.api.channels.route(&trial)?.channel,
        app: call.caller.app,
        owner,
        to,
        until: call.api.store.clock().now() + ttl,
        issuer: if let Identity::App { key, .. } = call.caller.identity { Some(key) } else { None },
    };
    let token = call.api.gatekeeper.tokens.issue(&grant).await?;
    Ok(HttpResponse::Created().json(Token { token, expire_time: grant.until }))
}

fn read_ttl(given: Given<'_>) -> Result<Duration, String> {
    let ttl = read_lifetime(given)?.to_duration().filter(|ttl| *ttl <= limits::TOKEN_LIFE);
    ttl.ok_or_else(|| format!("is over the limit of {} days", limits::TOKEN_LIFE.as_secs() / 86_400))
}
