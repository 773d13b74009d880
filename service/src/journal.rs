//! Lets sends through a long write on a database that has one writer, and keeps that write all or nothing.
//!
//! The write is checked and stored as steps, each in a short transaction. One more row commits them. Each step is then
//! carried out and deleted in a short transaction of its own. If the process dies before that row, nothing has happened,
//! and if it dies after, its next start carries out the rest.

use punctual_shared::{
    domain::{Moment, Notification, NotificationId, Period},
    store::{LiveWrite, StoreError, Transaction},
};
use serde::{Deserialize, Serialize};
use tokio::sync::OwnedSemaphorePermit;
use uuid::Uuid;

use crate::{
    caller::Caller,
    contacts::fields::ContactRequest,
    error::{Error, ErrorKind, Result},
    notifications::bulk::{BulkWriter, OnConflict, Tally},
    service::Service,
    unit_of_work::UnitOfWork,
};

/// A write of up to this many steps is made in one transaction.
const MAX_STEPS_AT_ONCE: usize = 2;

/// Its JSON is stored, and a later version may have to read it.
#[derive(Serialize, Deserialize)]
pub(crate) enum Step {
    /// A row whose key another request has taken since the check is left out, unless it is to `replace` that one.
    Create { rows: Vec<Notification>, replace: bool },
    /// `now` is the time of the request.
    Shift { ids: Vec<NotificationId>, by: Period, now: Moment },
    /// Each with its contact's id.
    PutContacts { app: String, requests: Vec<(String, ContactRequest)> },
}

/// What is stored with the commit of a write.
#[derive(Serialize, Deserialize)]
struct Summary {
    app: String,
    actor: String,
    moves_rows: bool,
}

/// An app has one long write at a time, and changes no group during one, so that each sees all of the one before. On a
/// database whose long writes are transactions, it holds nothing.
pub(crate) struct LongWriteTurn(Option<OwnedSemaphorePermit>);

pub(crate) struct Journal<'a> {
    service: &'a Service,
    write: LiveWrite,
    summary: Summary,
    steps: i32,
}

impl Service {
    /// Waits for the app's long write under way, and finishes any that was abandoned.
    pub(crate) async fn take_long_write_turn(&self, app: &str) -> Result<LongWriteTurn, StoreError> {
        if !self.store.has_one_writer() {
            return Ok(LongWriteTurn(None));
        }
        let turn = LongWriteTurn(Some(self.admission.wait_for_long_write(app).await));
        self.finish_abandoned(|summary| summary.is_some_and(|summary| summary.app == app)).await.map(|_| turn)
    }

    /// A journal for a write of this many `rows`, unless one transaction will do.
    pub(crate) fn journal_for(&self, turn: &LongWriteTurn, caller: &Caller, rows: usize) -> Option<Journal<'_>> {
        (turn.0.is_some() && rows > MAX_STEPS_AT_ONCE * self.store.rows_per_write()).then(|| {
            let summary = Summary { app: caller.app.clone(), actor: caller.actor.clone(), moves_rows: false };
            Journal { service: self, write: self.store.begin_long_write(), summary, steps: 0 }
        })
    }

    /// Carries out the rest of each abandoned write that was committed, and drops the others. Returns the rows changed.
    pub async fn finish_long_writes(&self) -> Result<usize, StoreError> {
        self.finish_abandoned(|_| true).await
    }

    /// For the start of a process, which must not send at its old time what a committed write is still to move.
    pub async fn finish_shifts(&self) -> Result<usize, StoreError> {
        self.finish_abandoned(|summary| summary.is_some_and(|summary| summary.moves_rows)).await
    }

    /// A write that cannot be finished holds up no other.
    async fn finish_abandoned(&self, is_wanted: impl Fn(Option<&Summary>) -> bool) -> Result<usize, StoreError> {
        let mut results = Vec::new();
        for id in self.store.abandoned_writes().await? {
            let stored = self.store.reader().committed_summary(id).await?;
            let summary: Option<Summary> = stored.as_deref().and_then(|text| serde_json::from_str(text).ok());
            if is_wanted(summary.as_ref()) {
                let actor = summary.map(|summary| summary.actor);
                results.push(
                    self.take_steps(id, stored.is_some(), actor).await.map(|tally| tally.created + tally.replaced),
                );
            }
        }
        results.into_iter().sum()
    }

    async fn take_steps(&self, id: Uuid, is_committed: bool, actor: Option<String>) -> Result<Tally, StoreError> {
        let mut tally = Tally::default();
        loop {
            let mut work = self.begin().await?;
            work.actor.clone_from(&actor);
            let step = work.transaction.take_step(id).await?;
            if let Some(step) = step.as_deref().filter(|_| is_committed) {
                let unreadable = |error| StoreError::Refused(format!("a step in the journal cannot be read: {error}"));
                carry_out(&mut work, serde_json::from_str(step).map_err(unreadable)?, &mut tally).await?;
            }
            work.commit().await?;
            if step.is_none() {
                return Ok(tally);
            }
        }
    }
}

impl Journal<'_> {
    pub async fn add(&mut self, step: Step) -> Result<(), StoreError> {
        self.steps += 1;
        self.summary.moves_rows |= !matches!(step, Step::Create { .. });
        let step = serde_json::to_string(&step).expect("plain data serializes");
        self.service.store.writer().add_step(self.write.id, self.steps, step).await
    }

    /// Commits the steps with whatever `also` writes, and carries them out. A row that was moved counts as replaced.
    pub async fn commit(self, also: impl AsyncFnOnce(&Transaction) -> Result<()>) -> Result<Tally> {
        let transaction = self.service.store.begin().await?;
        also(&transaction).await?;
        transaction
            .commit_steps(self.write.id, serde_json::to_string(&self.summary).expect("plain data serializes"))
            .await?;
        transaction.commit().await?;
        self.service.take_steps(self.write.id, true, Some(self.summary.actor)).await.map_err(|error| {
            let detail = format!("the change is saved and will be carried out in full, so do not repeat it; {error}");
            Error::new(ErrorKind::Internal, "unfinished", detail)
        })
    }
}

async fn carry_out(work: &mut UnitOfWork<'_>, step: Step, tally: &mut Tally) -> Result<(), StoreError> {
    match step {
        Step::Create { mut rows, replace } => {
            let mut writer = BulkWriter::new(if replace { OnConflict::Replace } else { OnConflict::Skip });
            writer.write(work, &mut rows).await?.iter().for_each(|result| tally.count(result));
        }
        Step::PutContacts { app, requests } => {
            let Tally { created, replaced, .. } = work.put_contacts(&app, &requests).await?;
            (tally.created, tally.replaced) = (tally.created + created, tally.replaced + replaced);
        }
        Step::Shift { ids, by, now } => {
            let rows = work.transaction.lock(&ids).await?.into_iter();
            // Only a row that has been edited since the check can be out of range.
            let edits: Vec<_> = rows.filter_map(|stored| stored.shift(by, now).ok()?).collect();
            tally.replaced += edits.len();
            work.edit(edits).await?;
        }
    }
    Ok(())
}
