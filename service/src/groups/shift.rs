//! Moves a whole group. A shift is not safe to repeat, so it is one transaction, or one write in the journal.

use punctual_shared::{
    domain::{Edit, Invalid, Moment, Period, Status, StoredNotification},
    store::{CHUNK_ROWS, Transaction},
};
use serde::Deserialize;
use utoipa::ToSchema;

use super::change::Affected;
use crate::{
    caller::Caller, dry_run::Forecast, error::Result, idempotency::save_with_change, input::read, journal::Step,
    service::Service, unit_of_work::UnitOfWork,
};

#[derive(Deserialize, ToSchema)]
pub struct Shift {
    /// A duration; negative is earlier. Days are calendar days in each notification's own zone.
    #[serde(deserialize_with = "read::required")]
    #[schema(value_type = String, examples("-2h"))]
    by: Period,
}

impl Service {
    /// If one new time is out of range, nothing moves.
    pub async fn shift_group(&self, caller: &Caller, name: &str, Shift { by }: Shift) -> Result<Affected> {
        // One that is being sent may be PENDING again by the time that it is locked.
        let change = self.begin_change(caller, name, &[Status::Pending, Status::Sending]).await?;
        let answer =
            |affected: usize| Affected { affected, schedules: change.schedules.clone(), ..Affected::default() };
        if caller.is_dry_run {
            let (mut forecast, mut affected, now) = (Forecast::default(), 0, self.now());
            for chunk in change.members.chunks(CHUNK_ROWS) {
                let edits = shift_all(self.store.reader().find_all(chunk).await?, by, now)?;
                affected += edits.len();
                edits.iter().for_each(|edit| forecast.add(edit.new.notification.trigger_time, now));
            }
            return Ok(Affected { forecast, ..answer(affected) });
        }
        let log = |done: &Affected| {
            tracing::info!(app = caller.app, group = name, affected = done.affected, %by, "shifted a group");
        };
        let (request, rows_per_write) = (caller.idempotent_request.as_deref(), self.store.rows_per_write());
        let Some(mut journal) = self.journal_for(&change.turn, caller, change.members.len()) else {
            let shift_at_once = async |work: &mut UnitOfWork<'_>| {
                let mut affected = 0;
                for chunk in change.members.chunks(rows_per_write) {
                    let edits = shift_all(work.transaction.lock(chunk).await?, by, self.now())?;
                    affected += edits.len();
                    work.edit(edits).await?;
                }
                save_with_change(&work.transaction, request, answer(affected)).await
            };
            return self.write_admitted(&change.permit, &caller.actor, shift_at_once).await.inspect(log);
        };
        let (mut moving, now) = (Vec::new(), self.now());
        for chunk in change.members.chunks(rows_per_write) {
            let rows = self.store.reader().find_all(chunk).await?;
            moving.extend(rows.iter().map(|stored| (stored.progress.due, stored.notification.id)));
            shift_all(rows, by, now)?;
        }
        // The ones that are due first move first, before their old time comes.
        moving.retain(|(due, _)| due.is_some());
        moving.sort_unstable();
        for chunk in moving.chunks(rows_per_write) {
            journal.add(Step::Shift { ids: chunk.iter().map(|(_, id)| *id).collect(), by, now }).await?;
        }
        let save_answer = async |transaction: &Transaction| {
            save_with_change(transaction, request, answer(moving.len())).await.map(drop)
        };
        Ok(answer(journal.commit(save_answer).await?.replaced)).inspect(log)
    }
}

fn shift_all(rows: Vec<StoredNotification>, by: Period, now: Moment) -> Result<Vec<Edit>, Invalid> {
    let edits: Result<Vec<Edit>, String> =
        rows.into_iter().filter_map(|stored| stored.shift(by, now).transpose()).collect();
    edits.map_err(|reason| Invalid::new("by", format!("nothing was moved, because {reason}")))
}
