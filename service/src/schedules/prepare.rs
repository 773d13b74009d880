//! Makes the coming firings of the schedules whose time is near.

use std::collections::{HashMap, HashSet};

use punctual_shared::{
    domain::{
        Moment, Notification, Priority,
        calendar::{LOOK_AHEAD, Schedule},
    },
    store::{StoreError, UnreadableSchedule},
};
use uuid::Uuid;

use crate::service::Service;

/// Fewer than other jobs take at once, since each holds a whole text.
const SCHEDULES_PER_BATCH: usize = 500;
/// A batch ends early once its firings take this much memory.
const MAX_BATCH_BYTES: usize = 16 << 20;
/// This many firings of one batch that share a moment are a campaign, and go as bulk.
const MIN_CAMPAIGN: usize = 100;

/// What one batch did.
#[derive(Debug, Default)]
pub struct PreparedFirings {
    pub schedules: usize,
    /// The schedules that cannot be read. They are left as they are, and so lose no firing if that passes.
    pub unreadable: Vec<UnreadableSchedule>,
}

impl Service {
    /// Advances a batch of schedules, apart from those in `except`, and saves their firings with them.
    pub async fn prepare_firings(&self, except: &[Uuid]) -> Result<PreparedFirings, StoreError> {
        let (mut work, now) = (self.begin().await?, self.now());
        let (mut advanced, mut firings, mut unreadable, mut bytes) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for schedule in work.transaction.lock_due_schedules(now + LOOK_AHEAD, except, SCHEDULES_PER_BATCH).await? {
            match schedule {
                Ok(_) if bytes > MAX_BATCH_BYTES => break,
                Ok(mut schedule) => {
                    let mut made = schedule.advance(now);
                    bytes += made.iter().map(|firing| size_of::<Notification>() + firing.text_bytes()).sum::<usize>();
                    firings.append(&mut made);
                    advanced.push(schedule);
                }
                Err(schedule) => unreadable.push(*schedule),
            }
        }
        send_campaigns_as_bulk(&mut firings, &advanced);
        work.create(&mut firings).await?;
        work.transaction.save_advances(&advanced).await?;
        work.commit().await.map(|()| PreparedFirings { schedules: advanced.len(), unreadable })
    }
}

/// A schedule that names a priority keeps it.
fn send_campaigns_as_bulk(firings: &mut [Notification], schedules: &[Schedule]) {
    let has_priority = schedules.iter().filter(|schedule| schedule.definition.template.priority.is_some());
    let has_priority: HashSet<Option<Uuid>> = has_priority.map(|schedule| Some(schedule.id)).collect();
    let mut counts: HashMap<Moment, usize> = HashMap::new();
    for firing in &*firings {
        *counts.entry(firing.first_due()).or_default() += 1;
    }
    for firing in firings.iter_mut().filter(|firing| !has_priority.contains(&firing.schedule_id)) {
        firing.priority = Priority::from_bulk(counts[&firing.first_due()] >= MIN_CAMPAIGN);
    }
}
