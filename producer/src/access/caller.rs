//! Who is calling, and whose rows the call is about.

use std::sync::Arc;

use punctual_shared::{
    notification::{DEFAULT_APP, Entry, TokenAccess},
    store::manage::{Group, Scoped},
};
use uuid::Uuid;

use super::Grant;
use crate::{
    draft::Draft,
    limits,
    problem::Problem,
    request::{Given, Query},
    route::Parameter,
};

const EVERY_OWNER: &str = "*";

/// The least that a route asks of its caller. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Public,
    Browser,
    App,
    Admin,
}

impl Access {
    /// The parameters with which a caller of such a route says for whom it acts.
    pub fn parameters(self) -> &'static [Parameter] {
        const ACTING: [Parameter; 2] = [
            Parameter::new::<String>("app", "For the admin: the app to act in, in place of `default`."),
            Parameter::new::<String>("owner", "The owner of browser tokens to act for."),
        ];
        match self {
            Self::Public | Self::Admin => &[],
            Self::Browser | Self::App => &ACTING,
        }
    }
}

/// What a request's credential proved.
#[derive(Clone, Debug)]
pub enum Identity {
    /// On a public route, where no credential is looked at.
    Anyone,
    Browser(Arc<Grant>),
    App {
        key: Uuid,
        app: String,
    },
    Admin,
}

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

#[derive(Clone, Debug)]
pub struct Caller {
    pub identity: Identity,
    /// Where new rows go, and where keys and groups are looked up.
    pub app: String,
    /// Likewise; empty for the app's own.
    pub owner: String,
    pub owner_choice: OwnerChoice,
    /// The admin, having named no app, reads by id and lists across all of them.
    pub spans_apps: bool,
}

impl Identity {
    pub fn access(&self) -> Access {
        match self {
            Self::Anyone => Access::Public,
            Self::Browser(_) => Access::Browser,
            Self::App { .. } => Access::App,
            Self::Admin => Access::Admin,
        }
    }

    /// `?app=` and `?owner=` choose whatever the credential leaves open.
    pub fn acting(self, query: &Query, only_reads: bool, spans_owners: bool) -> Result<Caller, Problem> {
        let (own_app, own_owner) = match &self {
            Self::Browser(grant) => (Some(&grant.app), Some(&grant.owner)),
            Self::App { app, .. } => (Some(app), None),
            Self::Anyone | Self::Admin => (None, None),
        };
        let choose = |name: &str, own: Option<&String>, asked: Option<String>| match (own, asked) {
            (Some(own), Some(asked)) if *own != asked => {
                Err(Problem::forbidden("forbidden", format!("{name}: this key or token acts only for {own:?}")))
            }
            (own, asked) => Ok(asked.or_else(|| own.cloned())),
        };
        let app =
            choose("app", own_app, query.get("app", if only_reads { read_app_or_annex } else { read_app_name })?)?;
        let read_owners = |given: Given<'_>| match given.raw() {
            all_or_none @ (EVERY_OWNER | "") if spans_owners => Ok(all_or_none.to_owned()),
            _ => read_owner(given),
        };
        let (owner_choice, owner) = match choose("owner", own_owner, query.get("owner", read_owners)?)? {
            None => (OwnerChoice::Unsaid, String::new()),
            Some(owner) if owner == EVERY_OWNER => (OwnerChoice::Every, String::new()),
            Some(owner) => (OwnerChoice::One, owner),
        };
        Ok(Caller {
            spans_apps: matches!(self, Self::Admin) && app.is_none(),
            app: app.unwrap_or_else(|| DEFAULT_APP.into()),
            owner,
            owner_choice,
            identity: self,
        })
    }
}

impl Caller {
    /// Whether a row of this app and owner exists, as far as this caller is concerned.
    pub fn sees(&self, app: &str, owner: &str) -> bool {
        (self.spans_apps || self.app == app) && (self.owner.is_empty() || self.owner == owner)
    }

    /// Like [`Self::sees`], but a browser token reaches only what a token made or the app has shared.
    pub fn reaches(&self, entry: &Entry) -> bool {
        self.sees(&entry.notification.app, &entry.notification.owner)
            && !(self.is_browser() && entry.token_access.is_private())
    }

    /// The owner to which lists are narrowed, if any.
    pub fn owner_filter(&self) -> Option<&str> {
        (self.owner_choice == OwnerChoice::One).then_some(&self.owner)
    }

    /// This caller's group of that name.
    pub fn group<'a>(&'a self, name: &'a str) -> Group<'a> {
        Group { app: &self.app, owner: (self.owner_choice != OwnerChoice::Every).then_some(&self.owner), name }
    }

    /// This caller's key of that name.
    pub fn scoped<'a>(&'a self, name: &'a str) -> Scoped<'a> {
        Scoped { app: &self.app, owner: &self.owner, name }
    }

    pub fn is_browser(&self) -> bool {
        matches!(self.identity, Identity::Browser(_))
    }

    /// Addresses a browser's draft to its token's recipient, and refuses any other.
    pub fn confine(&self, draft: Draft) -> Result<Draft, Problem> {
        let Identity::Browser(grant) = &self.identity else { return Ok(draft) };
        if draft.channel.as_ref().is_some_and(|it| *it != grant.channel) || draft.to.is_some() && draft.to != grant.to {
            let detail = "this token can schedule only to the channel and recipient that it was made for";
            return Err(Problem::forbidden("foreign_recipient", detail));
        }
        Ok(Draft { channel: Some(grant.channel.clone()), to: grant.to.clone(), ..draft })
    }

    /// Whether this is a browser token that was made for the channel and recipient of `entry`.
    pub fn sends_to_recipient_of(&self, Entry { notification, .. }: &Entry) -> bool {
        matches!(&self.identity, Identity::Browser(grant) if (&grant.channel, &grant.to) == (&notification.channel, &notification.to))
    }

    /// Refuses a browser's edit of `old` that goes too far. A token never changes the recipient. It rewords only what a
    /// token made for its own recipient, and otherwise only moves.
    pub fn check_edit(&self, old: &Entry, edited: &Draft) -> Result<(), Problem> {
        if !self.is_browser() {
            return Ok(());
        }
        let keeps_channel = edited.channel.as_ref().map_or(old.defaulted.channel, |it| *it == old.notification.channel);
        if !keeps_channel || edited.to != old.notification.to {
            return Err(Problem::forbidden("foreign_recipient", "a token cannot change the channel or the recipient"));
        }
        let is_own = old.token_access == TokenAccess::Own && self.sends_to_recipient_of(old);
        match edited.changed_wording(&Draft::of(old)).filter(|_| !is_own) {
            Some(field) => {
                let detail = format!("{field}: this token may move or cancel this notification, and not reword it");
                Err(Problem::forbidden("forbidden", detail))
            }
            None => Ok(()),
        }
    }
}

/// What punctual sends on its own account belongs to an annex such as `shop/callbacks`. No caller can add to one.
fn read_app_or_annex(given: Given<'_>) -> Result<String, String> {
    match given.raw().split_once('/') {
        Some((app, annex @ ("callbacks" | "alerts"))) => Ok(format!("{}/{annex}", read_app_name(Given::Text(app))?)),
        _ => read_app_name(given),
    }
}

pub fn read_owner(given: Given<'_>) -> Result<String, String> {
    match given.name()? {
        name if name == EVERY_OWNER => {
            Err("cannot be * here; that is every owner, for lists, groups and the cancel of an event".into())
        }
        name => Ok(name),
    }
}

pub fn read_app_name(given: Given<'_>) -> Result<String, String> {
    let name = given.name()?;
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if is_plain && name.len() <= limits::APP_NAME_BYTES {
        return Ok(name);
    }
    let most = limits::APP_NAME_BYTES;
    Err(format!("must be up to {most} letters, digits, -, _ and ., and start with a letter or digit, like \"shop\""))
}
