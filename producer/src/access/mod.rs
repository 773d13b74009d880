//! Decides who a request is from, and whether they may make it.

mod identity;
mod keys;
mod origins;
mod rate_limiter;
mod tokens;

use std::{num::NonZeroU32, time::Duration};

use actix_web::{HttpRequest, http::header};
use anyhow::ensure;
use punctual_service::{Error, Scope, api_keys, tokens::Grant};
use punctual_shared::{domain::Rate, store::Store};

pub use self::identity::{Identity, Role};
use self::{
    keys::Keys,
    origins::{Origins, refuse_forwarded},
    rate_limiter::RateLimiter,
    tokens::Tokens,
};
use crate::{problem::Problem, settings::Settings};

/// For all of one owner's browser tokens together.
const TOKEN_RATE: Rate = Rate { count: NonZeroU32::new(300).unwrap(), period: Duration::from_secs(60) };

pub struct Access {
    pub origins: Origins,
    pub keys: Keys,
    pub tokens: Tokens,
    admin_hash: Option<String>,
    key_rate: Option<RateLimiter>,
    token_rate: RateLimiter,
}

impl Access {
    pub fn new(settings: &Settings, store: Store) -> anyhow::Result<Self> {
        let admin_key = settings.admin_key.as_deref().map(str::trim);
        ensure!(admin_key != Some(""), "PUNCTUAL_ADMIN_KEY is empty; make one with: openssl rand -hex 32");
        let admin_hash = admin_key.map(api_keys::hash);
        Ok(Self {
            origins: Origins::new(&settings.cors_origins, admin_key.is_none())?,
            keys: Keys::new(store.clone()),
            tokens: Tokens::new(store, admin_hash.clone()),
            admin_hash,
            key_rate: settings.request_rate.map(RateLimiter::new),
            token_rate: RateLimiter::new(TOKEN_RATE),
        })
    }

    /// Who the request is from, provided that they have the `needed` role and keep to their rate. A token must
    /// also have one of `scopes`.
    pub async fn authenticate(
        &self,
        request: &HttpRequest,
        needed: Role,
        scopes: &[Scope],
    ) -> Result<Identity, Problem> {
        let identity = self.identify(request).await?;
        if identity.role() < needed {
            let needed = if needed == Role::Admin { "the admin key" } else { "an app's key, and not a browser token" };
            return Err(Error::forbidden("forbidden", format!("this route needs {needed}")).into());
        }
        if let Identity::Token(grant) = &identity
            && !scopes.iter().any(|scope| grant.scopes.contains(scope))
        {
            let names: Vec<&str> = scopes.iter().map(|scope| scope.as_str()).collect();
            let detail = format!("this route needs a token with the scope {}", names.join(" or "));
            return Err(Error::forbidden("forbidden", detail).into());
        }
        match (&identity, &self.key_rate) {
            (Identity::App { key, .. }, Some(rate)) => rate.check(key.to_string())?,
            (Identity::Token(grant), _) => self.token_rate.check(format!("{}/{}", grant.app, grant.owner))?,
            _ => {}
        }
        Ok(identity)
    }

    /// A credential that is sent is always checked, so a revoked key never falls back to a keyless admin.
    async fn identify(&self, request: &HttpRequest) -> Result<Identity, Problem> {
        let missing = || Problem::unauthorized("no_key", "send a key in the header Authorization: Bearer KEY");
        let Some(value) = request.headers().get(header::AUTHORIZATION) else {
            return match self.admin_hash {
                None => Ok(refuse_forwarded(request).map(|()| Identity::Admin)?),
                Some(_) => Err(missing()),
            };
        };
        let parts = str::from_utf8(value.as_bytes()).ok().and_then(|text| text.split_once(' '));
        let secret = parts.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(missing)?.1.trim();
        if self.admin_hash.as_ref().is_some_and(|hash| api_keys::matches(secret, hash)) {
            return Ok(Identity::Admin);
        }
        if let Some(key) = self.keys.verify(secret).await? {
            return Ok(Identity::App { key: key.id, app: key.app });
        }
        match self.tokens.verify(secret).await? {
            Some(grant) if self.issuer_stands(&grant).await? => Ok(Identity::Token(grant.into())),
            _ => Err(Problem::unauthorized("unknown_key", "the key or token is not known, or has been revoked")),
        }
    }

    /// Revoking a key revokes the tokens that it made.
    async fn issuer_stands(&self, grant: &Grant) -> Result<bool, Problem> {
        let Some(key) = grant.issuer else { return Ok(true) };
        Ok(self.keys.find(key).await?.is_some())
    }
}
