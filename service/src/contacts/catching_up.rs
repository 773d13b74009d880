//! Brings stored notifications in line with a contact that has changed.

use std::collections::{HashMap, HashSet};

use punctual_shared::{
    domain::{AttemptOutcome, AttemptResult, Edit, NotificationId, Status, StoredNotification},
    store::{CHUNK_ROWS, StoreError},
};

use super::following::follow_stored_contacts;
use crate::unit_of_work::UnitOfWork;

impl UnitOfWork<'_> {
    /// Moves what waits for a chunk of contacts, which this transaction has saved.
    ///
    /// To lock a row may mean to wait for the step that is being made from it, so it looks until it finds nothing new.
    pub(super) async fn move_notifications(&mut self, app: &str, contacts: &[&str]) -> Result<(), StoreError> {
        let mut seen = HashSet::new();
        loop {
            let mut ids = self.transaction.open_notifications_of(app, contacts).await?;
            ids.retain(|id| seen.insert(*id));
            if ids.is_empty() {
                return Ok(());
            }
            ids.sort_unstable();
            for chunk in ids.chunks(CHUNK_ROWS) {
                let edits = self.transaction.lock(chunk).await?.into_iter().filter_map(unchanged).collect();
                self.save_if_changed(edits).await?;
            }
        }
    }

    /// Brings rows that wait again after an attempt in line with what happened during it: their contact may have changed,
    /// and their check may have put them off.
    pub async fn catch_up_waiting(&mut self, results: &[&AttemptResult]) -> Result<(), StoreError> {
        let is_postponed = |result: &AttemptResult| matches!(result.outcome, AttemptOutcome::Postponed { .. });
        let concerned = results.iter().filter(|it| it.claimed.notification.contact.is_some() || is_postponed(it));
        let concerned: HashMap<NotificationId, bool> = concerned.map(|it| (it.id(), is_postponed(it))).collect();
        let rows = self.transaction.find_many(&concerned.keys().copied().collect::<Vec<_>>()).await?;
        let mut edits: Vec<Edit> = rows.into_iter().filter_map(unchanged).collect();
        for Edit { new: StoredNotification { notification, .. }, .. } in &mut edits {
            notification.extras.postponements += u16::from(concerned[&notification.id]);
        }
        self.save_if_changed(edits).await
    }

    async fn save_if_changed(&mut self, mut edits: Vec<Edit>) -> Result<(), StoreError> {
        follow_stored_contacts(&self.transaction, self.channels, &mut edits).await?;
        edits.retain(|Edit { old, new }| old.notification != new.notification);
        self.save_edits(&mut edits).await
    }
}

/// An edit of a PENDING notification that changes nothing yet. One that is SENDING catches up if it comes back.
fn unchanged(old: StoredNotification) -> Option<Edit> {
    (old.progress.status == Status::Pending).then(|| Edit { new: old.clone(), old })
}
