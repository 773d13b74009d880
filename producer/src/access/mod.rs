//! Decides who a request is from, and whether they may make it.

mod caller;
mod keys;
mod origins;
mod throttle;
mod tokens;

use std::time::Instant;

use actix_web::{HttpRequest, http::header};
use anyhow::ensure;
use punctual_shared::{notification::Rate, store::Store};

pub use self::{
    caller::{Access, Caller, Identity, OwnerChoice, read_app_name, read_owner},
    keys::new_key,
    origins::preflight,
    tokens::Grant,
};
use self::{
    keys::Keys,
    origins::{Origins, refuse_forwarded},
    throttle::Throttle,
    tokens::Tokens,
};
use crate::{api::Settings, limits, problem::Problem};

pub struct Gatekeeper {
    pub origins: Origins,
    pub keys: Keys,
    pub tokens: Tokens,
    admin_hash: Option<String>,
    key_rate: Option<Rate>,
    throttle: Throttle,
}

impl Gatekeeper {
    pub fn new(settings: &Settings, store: Store) -> anyhow::Result<Self> {
        let admin_key = settings.admin_key.as_deref().map(str::trim);
        ensure!(admin_key != Some(""), "PUNCTUAL_ADMIN_KEY is empty; make one with: openssl rand -hex 32");
        let admin_hash = admin_key.map(keys::hash);
        Ok(Self {
            origins: Origins::new(&settings.cors_origins, admin_key.is_none())?,
            keys: Keys::new(store.clone()),
            tokens: Tokens::new(store, admin_hash.clone()),
            admin_hash,
            key_rate: settings.request_rate,
            throttle: Throttle::default(),
        })
    }

    pub async fn admit(&self, request: &HttpRequest, access: Access) -> Result<Identity, Problem> {
        if access == Access::Public {
            return Ok(Identity::Anyone);
        }
        let identity = self.identify(request).await?;
        if identity.access() < access {
            let needed =
                if access == Access::Admin { "the admin key" } else { "an app's key, and not a browser token" };
            return Err(Problem::forbidden("forbidden", format!("this route needs {needed}")));
        }
        let limit = match &identity {
            Identity::App { key, .. } => self.key_rate.map(|rate| (key.to_string(), rate)),
            Identity::Browser(grant) => Some((format!("{}/{}", grant.app, grant.owner), limits::TOKEN_RATE)),
            Identity::Anyone | Identity::Admin => None,
        };
        if let Some((who, rate)) = limit {
            self.throttle.admit(who, rate, Instant::now()).map_err(|wait| {
                Problem::too_many("rate_limited", format!("the limit is {rate} requests; slow down")).retry_after(wait)
            })?;
        }
        Ok(identity)
    }

    /// A credential that is sent is always checked, so a revoked key never falls back to a keyless admin.
    async fn identify(&self, request: &HttpRequest) -> Result<Identity, Problem> {
        let missing = || Problem::unauthorized("no_key", "send a key in the header Authorization: Bearer KEY");
        let Some(value) = request.headers().get(header::AUTHORIZATION) else {
            return match self.admin_hash {
                None => refuse_forwarded(request).map(|()| Identity::Admin),
                Some(_) => Err(missing()),
            };
        };
        let parts = str::from_utf8(value.as_bytes()).ok().and_then(|text| text.split_once(' '));
        let secret = parts.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(missing)?.1.trim();
        if self.admin_hash.as_ref().is_some_and(|hash| keys::matches(secret, hash)) {
            return Ok(Identity::Admin);
        }
        if let Some(key) = self.keys.verify(secret).await? {
            return Ok(Identity::App { key: key.id, app: key.app });
        }
        match self.tokens.verify(secret).await? {
            Some(grant) if self.issuer_stands(&grant).await? => Ok(Identity::Browser(grant.into())),
            _ => Err(Problem::unauthorized("unknown_key", "the key or token is not known, or has been revoked")),
        }
    }

    /// Revoking a key revokes the tokens that it made.
    async fn issuer_stands(&self, grant: &Grant) -> Result<bool, Problem> {
        let Some(key) = grant.issuer else { return Ok(true) };
        Ok(self.keys.find(key).await?.is_some())
    }
}
