//! Makes the next step of a chain, at most once.

use std::collections::{HashMap, HashSet};

use punctual_shared::{
    domain::{CancelReason, Notification, NotificationId, StepEnding},
    store::{Kin, StoreError},
};

use crate::unit_of_work::UnitOfWork;

impl UnitOfWork<'_> {
    /// Goes on with the chains of notifications that this transaction has locked, and that have ended like this.
    ///
    /// If one is sent after it had failed, the steps that stood in for it are no longer needed.
    pub async fn continue_chains(&mut self, endings: HashMap<NotificationId, StepEnding>) -> Result<(), StoreError> {
        let ids: Vec<NotificationId> = endings.keys().copied().collect();
        let continued: HashSet<NotificationId> =
            self.transaction.made_from(&ids, Kin::Steps).await?.into_iter().map(|step| step.origin).collect();
        let made_good: Vec<_> = continued.iter().copied().filter(|id| endings[id] == StepEnding::Sent).collect();
        self.cancel_offspring(&made_good, Kin::Steps, CancelReason::Cancelled).await?;

        // They are read again, since an acknowledgement or an edit may have come during the attempt.
        let (mut steps, now) = (Vec::new(), self.transaction.now());
        for parent in self.transaction.find_many(&ids).await? {
            let id = parent.notification.id;
            if !continued.contains(&id) && !parent.is_chain_stopped() {
                steps.extend(parent.notification.next_step(endings[&id], now));
            }
        }
        self.create_steps(steps).await
    }

    pub async fn create_steps(&mut self, mut steps: Vec<Notification>) -> Result<(), StoreError> {
        steps.iter_mut().for_each(|step| {
            step.destination = self.channels.of(&step.app).destination(&step.channel, step.to.as_deref())
        });
        self.create(&mut steps).await.map(drop)
    }
}
