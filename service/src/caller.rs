//! For whom a request acts, and what it says beside its body.

use std::sync::Arc;

use punctual_shared::{
    domain::{Notification, StoredNotification, Zone},
    store::{Group, ScopedKey},
};

use crate::{idempotency::IdempotentRequest, scope::Scope};

/// What a request says of owners.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnerChoice {
    /// Nothing, which may be an oversight.
    Unsaid,
    /// Its token or `?owner=` names one. An empty `?owner=` names the app itself.
    One,
    /// `?owner=*`.
    Every,
}

/// What a browser token is confined to.
#[derive(Clone, Debug)]
pub struct TokenLimits {
    pub scopes: Vec<Scope>,
    pub channel: String,
    pub to: Option<String>,
    /// The most notifications that its owner's tokens may have waiting.
    pub quota: u32,
}

#[derive(Clone)]
pub struct Caller {
    /// Where new notifications go, and where keys and groups are looked up.
    pub app: String,
    /// Likewise; empty for the app's own.
    pub owner: String,
    pub owner_choice: OwnerChoice,
    /// The admin, having named no app, reads by id and lists across all of them.
    pub spans_apps: bool,
    /// Present if a browser token is calling.
    pub token: Option<TokenLimits>,
    /// Who is calling, as `changedBy` and `cancelledBy` name them.
    pub actor: String,
    /// The zone of a time that names none.
    pub zone: Zone,
    pub traceparent: Option<String>,
    pub idempotency_key: Option<String>,
    /// Present if the answer is to be saved for repeats of the request.
    pub idempotent_request: Option<Arc<IdempotentRequest>>,
    /// It only asks what would happen. A small write is then carried out and rolled back; others have their own way.
    pub is_dry_run: bool,
}

impl Caller {
    /// Someone who has followed a signed link into `app`.
    pub(crate) fn of_link(app: &str) -> Self {
        Self::without_request(app, "link".into(), Zone::UTC)
    }

    pub(crate) fn without_request(app: &str, actor: String, zone: Zone) -> Self {
        Self {
            app: app.into(),
            owner: String::new(),
            owner_choice: OwnerChoice::Unsaid,
            spans_apps: false,
            token: None,
            actor,
            zone,
            traceparent: None,
            idempotency_key: None,
            idempotent_request: None,
            is_dry_run: false,
        }
    }

    /// Whether something of this app and owner exists, as far as this caller is concerned.
    pub(crate) fn sees(&self, app: &str, owner: &str) -> bool {
        (self.spans_apps || self.app == app) && (self.owner.is_empty() || self.owner == owner)
    }

    /// Like [`Self::sees`], but a browser token reaches only what a token made or the app has shared.
    pub(crate) fn reaches(&self, notification: &Notification) -> bool {
        self.sees(&notification.app, &notification.owner)
            && (self.token.is_none() || self.has_scope(Scope::Schedule) && !notification.token_access.is_private())
    }

    /// Whether this is the inbox token of the contact that `stored` has been sent to, or may have been.
    pub(crate) fn has_received(&self, stored: &StoredNotification) -> bool {
        let Notification { app, contact, .. } = &stored.notification;
        self.has_scope(Scope::Inbox)
            && (app, contact.as_ref()) == (&self.app, Some(&self.owner))
            && stored.may_have_arrived()
    }

    fn has_scope(&self, scope: Scope) -> bool {
        self.token.as_ref().is_some_and(|token| token.scopes.contains(&scope))
    }

    /// The app to which lists are narrowed, if any.
    pub(crate) fn app_filter(&self) -> Option<&str> {
        (!self.spans_apps).then_some(&self.app)
    }

    /// The owner to which lists are narrowed, if any.
    pub fn owner_filter(&self) -> Option<&str> {
        (self.owner_choice == OwnerChoice::One).then_some(&self.owner)
    }

    /// Whether [`Self::owner_filter`] lets `owner` through, for rows that no index narrows by owner.
    pub(crate) fn lists_owner(&self, owner: &str) -> bool {
        self.owner_filter().is_none_or(|listed| listed == owner)
    }

    /// This caller's group of that name.
    pub(crate) fn group<'a>(&'a self, name: &'a str) -> Group<'a> {
        Group { app: &self.app, owner: (self.owner_choice != OwnerChoice::Every).then_some(&self.owner), name }
    }

    /// This caller's key of that name.
    pub(crate) fn key<'a>(&'a self, key: &'a str) -> ScopedKey<'a> {
        ScopedKey { app: &self.app, owner: &self.owner, key }
    }

    /// Whether this is a browser token that was made for the channel and recipient of `notification`.
    pub(crate) fn sends_to_recipient_of(&self, notification: &Notification) -> bool {
        self.token
            .as_ref()
            .is_some_and(|token| (&token.channel, &token.to) == (&notification.channel, &notification.to))
    }
}
