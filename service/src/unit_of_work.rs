//! A transaction, with the alarms that must be set once it is committed.
//!
//! Every change of a notification goes through here, so no caller can forget to arm one.

use std::{slice, time::Duration};

use punctual_channels::Channels;
use punctual_shared::{
    domain::{Alarm, Edit, Notification, StoredNotification},
    metrics::Metrics,
    store::{ContactLock, Revisions, Saved, StoreError, Transaction},
    timer::Timer,
};

use crate::{
    contacts::following::{follow_contacts, follow_stored_contacts},
    lane_choice::LaneChoice,
};

/// The alarms of a larger change are set from the table, so that they take no memory.
const MAX_ALARMS: usize = 100_000;

/// No transaction lasts this long.
const MAX_DURATION: Duration = Duration::from_secs(24 * 3600);

pub(crate) struct UnitOfWork<'a> {
    pub transaction: Transaction,
    pub timer: &'a Timer,
    pub channels: &'a Channels,
    /// For whom it acts, unless that is punctual itself.
    pub actor: Option<String>,
    metrics: &'a Metrics,
    alarms: Vec<Alarm>,
    created: u64,
    revisions: Revisions,
}

impl<'a> UnitOfWork<'a> {
    pub fn new(transaction: Transaction, timer: &'a Timer, channels: &'a Channels, metrics: &'a Metrics) -> Self {
        let (alarms, revisions) = Default::default();
        Self { transaction, timer, channels, actor: None, metrics, alarms, created: 0, revisions }
    }

    /// The one way in: a request, a firing, a reminder, a step, a callback and an alert are all made here. Each takes what
    /// it lacks from its contact.
    pub async fn create(&mut self, notifications: &mut [Notification]) -> Result<Vec<Saved>, StoreError> {
        // A firing or a step is made under the lock of its schedule, or of the step before it. A change of the contact takes
        // that lock too, and to wait for the contact's here could deadlock with it.
        let is_guarded = |it: &Notification| it.schedule_id.is_some() || it.parent_id.is_some();
        let lock = if notifications.iter().all(is_guarded) { ContactLock::None } else { ContactLock::Shared };
        follow_contacts(&self.transaction, self.channels, notifications, lock).await?;
        self.transaction.set_revisions(notifications, &mut self.revisions).await?;
        let lanes = LaneChoice::among(notifications.iter(), self.channels);
        let saved = self.transaction.insert(notifications, &|notification| lanes.target(notification)).await?;
        let created =
            notifications.iter().zip(&saved).filter(|(_, saved)| **saved == Saved::Created).map(|pair| pair.0);
        // What punctual sends on its own account, in an annex such as `shop/callbacks`, is not counted.
        self.created += created.clone().filter(|notification| !notification.app.contains('/')).count() as u64;
        self.arm(created.map(|notification| notification.alarm(notification.first_due(), lanes.target(notification))));
        Ok(saved)
    }

    /// Saves edits of notifications that this transaction has locked, and returns the notifications as they now stand.
    pub async fn edit(&mut self, mut edits: Vec<Edit>) -> Result<Vec<StoredNotification>, StoreError> {
        follow_stored_contacts(&self.transaction, self.channels, &mut edits).await?;
        self.save_edits(&mut edits).await?;
        Ok(edits.into_iter().map(|edit| edit.new).collect())
    }

    /// Like [`Self::edit`], for notifications that have followed their contacts already.
    pub async fn save_edits(&mut self, edits: &mut [Edit]) -> Result<(), StoreError> {
        for Edit { new, .. } in edits.iter_mut().filter(|edit| self.actor.is_some() && edit.is_noticeable()) {
            new.progress.changed_by.clone_from(&self.actor);
        }
        let lanes = LaneChoice::among(edits.iter().map(|edit| &edit.new.notification), self.channels);
        for Edit { new, .. } in edits.iter_mut().filter(|edit| edit.is_readdressed()) {
            new.progress.lane_target = lanes.target(&new.notification);
        }
        for edit in edits.iter_mut() {
            if edit.is_regrouped() {
                self.transaction
                    .set_revisions(slice::from_mut(&mut edit.new.notification), &mut self.revisions)
                    .await?;
            }
            if edit.is_regrouped() || edit.old.notification.priority != edit.new.notification.priority {
                edit.new.progress.lane_group = None;
            }
        }
        self.arm(edits.iter().filter_map(|edit| edit.new.alarm()));
        self.transaction.save_edits(edits).await
    }

    /// Makes those of the locked `rows` that are FAILED and not past their expiry due again, and returns them.
    pub async fn retry(&mut self, mut rows: Vec<StoredNotification>) -> Result<Vec<StoredNotification>, StoreError> {
        let now = self.transaction.now();
        rows.retain(|stored| stored.notification.expire_time.is_none_or(|expiry| now <= expiry));
        let rows = self.transaction.retry(rows).await?;
        self.arm(rows.iter().filter_map(StoredNotification::alarm));
        Ok(rows)
    }

    /// Has `alarms` set after the commit. The horizon is widened by [`MAX_DURATION`], since it moves on meanwhile.
    pub fn arm(&mut self, alarms: impl IntoIterator<Item = Alarm>) {
        let horizon = self.timer.horizon() + MAX_DURATION;
        let room = (MAX_ALARMS + 1).saturating_sub(self.alarms.len());
        self.alarms.extend(alarms.into_iter().filter(|alarm| alarm.at.due <= horizon).take(room));
    }

    pub async fn commit(self) -> Result<(), StoreError> {
        let committed = self.transaction.commit().await;
        // A commit whose answer was lost may have happened, and an alarm for nothing does no harm.
        if matches!(committed, Ok(()) | Err(StoreError::Unavailable(_))) {
            if self.alarms.len() > MAX_ALARMS { self.timer.rearm() } else { self.timer.arm(self.alarms) }
        }
        committed.map(|()| _ = self.metrics.created.inc_by(self.created))
    }
}
