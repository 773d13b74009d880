//! What a request's credential proved, and for whom the request then acts.

use std::sync::Arc;

use actix_web::HttpRequest;
use punctual_service::{
    Caller, Error, OwnerChoice, Result, TokenLimits,
    dry_run::DryRun,
    input::{Object, value},
    tokens::Grant,
};
use punctual_shared::domain::{DEFAULT_APP, Invalid};
use serde::Deserialize;
use uuid::Uuid;

use crate::{extract::headers, settings::Settings};

const EVERY_OWNER: &str = "*";

/// The least that a route asks of its caller. Each role includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Token,
    App,
    Admin,
}

#[derive(Clone, Debug)]
pub enum Identity {
    Token(Arc<Grant>),
    App { key: Uuid, app: String },
    Admin,
}

/// `?app=` and `?owner=` choose whatever the credential leaves open.
#[derive(Deserialize)]
struct Choices {
    app: Option<String>,
    owner: Option<String>,
}

impl Identity {
    pub fn role(&self) -> Role {
        match self {
            Self::Token(_) => Role::Token,
            Self::App { .. } => Role::App,
            Self::Admin => Role::Admin,
        }
    }

    /// A token cannot speak for anyone else, so its `Actor` header is not read.
    fn actor(&self, request: &HttpRequest) -> Result<String> {
        let credential = match self {
            Self::Token(grant) => return Ok(format!("token of {}", grant.owner)),
            Self::App { key, .. } => format!("key {key}"),
            Self::Admin => "admin".into(),
        };
        Ok(headers::actor(request)?.map_or(credential.clone(), |actor| format!("{credential} for {actor}")))
    }

    /// With `spans_owners`, `?owner=` may also be `*`, for every owner, or empty, for none.
    pub fn caller(
        &self,
        request: &HttpRequest,
        query: &Object<'_>,
        spans_owners: bool,
        settings: &Settings,
    ) -> Result<Caller> {
        let (own_app, grant) = match self {
            Self::Token(grant) => (Some(&grant.app), Some(grant)),
            Self::App { app, .. } => (Some(app), None),
            Self::Admin => (None, None),
        };
        let (asked, only_reads): (Choices, bool) = (query.read()?, request.method().is_safe());
        let app = choose("app", own_app, asked.app, |app| match app.split_once('/') {
            // What punctual sends on its own account belongs to an annex such as `shop/callbacks`. No caller can add to one.
            Some((app, "callbacks" | "alerts")) if only_reads => value::app_name(app),
            _ => value::app_name(app),
        })?;
        let owner = choose("owner", grant.map(|grant| &grant.owner), asked.owner, |owner| match owner {
            EVERY_OWNER | "" if spans_owners => Ok(String::new()),
            _ => value::owner(owner),
        })?;
        let (owner_choice, owner) = match owner {
            None => (OwnerChoice::Unsaid, String::new()),
            Some(owner) if owner == EVERY_OWNER => (OwnerChoice::Every, String::new()),
            Some(owner) => (OwnerChoice::One, owner),
        };
        Ok(Caller {
            spans_apps: app.is_none(),
            app: app.unwrap_or_else(|| DEFAULT_APP.into()),
            owner,
            owner_choice,
            token: grant.map(|grant| TokenLimits {
                scopes: grant.scopes.clone(),
                channel: grant.channel.clone(),
                to: grant.to.clone(),
                quota: settings.token_quota,
            }),
            actor: self.actor(request)?,
            zone: settings.time_zone.clone(),
            traceparent: headers::traceparent(request),
            idempotency_key: headers::idempotency_key(request)?,
            idempotent_request: None,
            is_dry_run: query.read::<DryRun>()?.dry_run,
        })
    }
}

/// The credential's `own` app or owner, or else the one that the parameter `name` asks for.
fn choose(
    name: &str,
    own: Option<&String>,
    asked: Option<String>,
    check: impl Fn(&str) -> Result<String, String>,
) -> Result<Option<String>> {
    asked.as_deref().map(check).transpose().map_err(|reason| Invalid::new(name, reason))?;
    match (own, asked) {
        (Some(own), Some(asked)) if *own != asked => {
            Err(Error::forbidden("forbidden", format!("{name}: this key or token acts only for {own:?}")))
        }
        (own, asked) => Ok(asked.or_else(|| own.cloned())),
    }
}
