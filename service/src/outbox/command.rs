//! Reads what a row asks for, by the rules of the route that does the same. No I/O.

use punctual_shared::{
    domain::{Invalid, quoted},
    store::outbox::OutboxRow,
};
use serde::Deserialize;

use crate::{
    caller::{Caller, OwnerChoice},
    error::{Error, Result},
    input::{Object, read, value},
    limits,
    notifications::{context::Context, replace::Put},
};

pub(super) struct Command {
    pub caller: Caller,
    pub key: String,
    pub operation: Operation,
}

pub(super) enum Operation {
    Put(Box<Put>),
    Cancel,
    /// The body is read in the transaction, since its zone may be that of the booking before it.
    PutEvent {
        context: Box<Context>,
        body: String,
        has_version: bool,
    },
    CancelEvent {
        version: Option<i64>,
    },
}

/// A row has no URL, so its body says what a route takes from the query.
#[derive(Deserialize)]
struct Scope {
    #[serde(default, deserialize_with = "read::owner")]
    owner: Option<String>,
    #[serde(default, deserialize_with = "read::app_name")]
    app: Option<String>,
}

#[derive(Deserialize)]
struct Version {
    #[serde(default, deserialize_with = "read::version")]
    version: Option<i64>,
}

impl Command {
    /// `context` has the time of the row's insertion.
    pub fn read(row: &OutboxRow, caller: &Caller, mut context: Context) -> Result<Self> {
        let key = value::name(&row.name).map_err(|reason| Invalid::new("name", reason))?;
        let too_large = || Error::too_large(format!("the body is over {} MiB", limits::BODY_BYTES >> 20));
        let text = row.body.as_deref().ok_or_else(too_large)?;
        let body = if text.trim().is_empty() { Object::default() } else { Object::of_body(text)? };
        let caller = scoped(caller, body.read()?)?;
        context.owner.clone_from(&caller.owner);
        let operation = match row.operation.as_str() {
            "put" => Operation::Put(Put::read(&caller, &key, "the row's name", body, &context)?.into()),
            "cancel" => body.refuse_unknown(&[&["owner", "app"]]).map(|()| Operation::Cancel)?,
            "put_event" => {
                Operation::PutEvent { context: context.into(), body: text.into(), has_version: body.has("version") }
            }
            "cancel_event" => {
                body.refuse_unknown(&[&["owner", "app", "version"]])?;
                Operation::CancelEvent { version: body.read::<Version>()?.version }
            }
            other => {
                let reason = format!("{} is not one of put, cancel, put_event and cancel_event", quoted(other));
                return Err(Invalid::new("operation", reason).into());
            }
        };
        Ok(Self { caller, key, operation })
    }

    pub fn is_about_event(&self) -> bool {
        matches!(self.operation, Operation::PutEvent { .. } | Operation::CancelEvent { .. })
    }

    pub fn has_version(&self) -> bool {
        matches!(
            self.operation,
            Operation::PutEvent { has_version: true, .. } | Operation::CancelEvent { version: Some(_) }
        )
    }
}

fn scoped(caller: &Caller, Scope { owner, app }: Scope) -> Result<Caller, Invalid> {
    if app.is_some_and(|app| app != caller.app) {
        return Err(Invalid::new("app", format!("must be {}, the app of this source; leave it out", caller.app)));
    }
    Ok(match owner {
        Some(owner) => Caller { owner, owner_choice: OwnerChoice::One, ..caller.clone() },
        None => caller.clone(),
    })
}
