//! Keeps the rows of one name in the order of their insertion.
//!
//! A row can commit after a later one of its name has taken effect. It is then refused, so that a slow `put` cannot bring
//! back what has been cancelled, and the end is the same whenever the relay happens to look.

use std::collections::{HashMap, HashSet};

use punctual_shared::{
    domain::Moment,
    store::{SavedAnswer, Session, StoreError, outbox::OutboxRow},
};
use serde_json::json;
use uuid::Uuid;

use super::{Origin, command::Command};
use crate::{error::Error, idempotency};

type Step<'a> = (&'a OutboxRow, &'a Command);

/// The first row of each name, then the second of each, and so on. The rows of one round can be written together.
pub(super) fn rounds(steps: Vec<Step<'_>>) -> Vec<Vec<Step<'_>>> {
    let (mut rounds, mut counts) = (Vec::new(), HashMap::<&str, usize>::new());
    for step in steps {
        let count = counts.entry(&step.1.key).or_default();
        if *count == rounds.len() {
            rounds.push(Vec::new());
        }
        rounds[*count].push(step);
        *count += 1;
    }
    rounds
}

pub(super) fn overtaken() -> Error {
    let detail = "a later row for this name took effect before this one was committed, and stands";
    Error::conflict("overtaken", detail)
}

#[derive(Clone, Copy)]
struct Place {
    number: i64,
    insert_micros: i64,
}

impl Place {
    fn of(row: &OutboxRow) -> Self {
        Self { number: row.id.number, insert_micros: row.insert_micros }
    }

    /// Both must agree, because ids start again in a new table, and a clock can be set back.
    fn is_before(self, other: Self) -> bool {
        self.number < other.number && self.insert_micros <= other.insert_micros
    }
}

/// The place of the last row that took effect for each name of a batch. They are kept beside the receipts.
pub(super) struct LastRows<'a> {
    origin: &'a Origin,
    places: HashMap<Uuid, Place>,
    changed: HashSet<Uuid>,
}

impl<'a> LastRows<'a> {
    pub async fn find(session: &Session, origin: &'a Origin, steps: &[Step<'_>]) -> Result<Self, StoreError> {
        let ids: Vec<Uuid> = steps.iter().map(|(_, command)| id_of(origin, command)).collect();
        let places = session.saved_answers(&ids).await?.into_iter().filter_map(|saved| {
            let insert_micros = i64::from_be_bytes(saved.answer.try_into().ok()?);
            Some((saved.id, Place { number: saved.request_hash, insert_micros }))
        });
        Ok(Self { origin, places: places.collect(), changed: HashSet::new() })
    }

    /// An event's version is the application's own word on the order, and so it alone decides.
    pub fn has_overtaken(&self, row: &OutboxRow, command: &Command) -> bool {
        let last = self.places.get(&id_of(self.origin, command));
        !command.has_version() && last.is_some_and(|last| Place::of(row).is_before(*last))
    }

    pub fn advance(&mut self, row: &OutboxRow, command: &Command) {
        let id = id_of(self.origin, command);
        self.places.insert(id, Place::of(row));
        self.changed.insert(id);
    }

    pub fn to_save(&self, time: Moment) -> impl Iterator<Item = SavedAnswer> {
        self.changed.iter().map(move |id| {
            let Place { number, insert_micros } = self.places[id];
            SavedAnswer {
                id: *id,
                create_time: time.0,
                request_hash: number,
                answer: insert_micros.to_be_bytes().into(),
            }
        })
    }
}

fn id_of(Origin { source, app, .. }: &Origin, command: &Command) -> Uuid {
    let scope = json!(["outbox", source, app, command.caller.owner, command.is_about_event(), command.key]);
    idempotency::id_of(&scope.to_string())
}
