//! FAILED to PENDING.

use super::{entities::delivery, error::Result, session::Transaction};
use crate::domain::{Status, StoredNotification};

impl Transaction {
    /// Makes those of the locked `rows` that are FAILED due again, with a fresh round of attempts, and returns them.
    pub async fn retry(&self, mut rows: Vec<StoredNotification>) -> Result<Vec<StoredNotification>> {
        use delivery::Column::{AttemptBase, Due, FinishTime, Stage, Status as StatusColumn};
        let now = self.now();
        rows.retain(|stored| stored.progress.status == Status::Failed);
        for StoredNotification { notification, progress } in &mut rows {
            (progress.status, progress.finish_time) = (Status::Pending, None);
            (progress.due, progress.attempt_base) = (Some(notification.due_from(now, now)), progress.attempts);
        }
        let models = rows.iter().map(|stored| delivery::Model::new(&stored.notification, &stored.progress)).collect();
        self.update_models(models, vec![StatusColumn, Stage, Due, FinishTime, AttemptBase]).await?;
        Ok(rows)
    }
}
