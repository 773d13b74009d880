//! Erases a person: the contact, and whatever is for them or owned by them.
//!
//! It is safe to repeat, so it commits a chunk at a time and keeps no one else waiting. It ends with a round that finds
//! nothing, which also catches the callback or the step that a send made meanwhile.

use std::collections::HashSet;

use punctual_shared::{
    domain::{CancelReason, Edit, Mention, Notification, NotificationId, Status, StepEnding, StoredNotification},
    store::{CHUNK_ROWS, Kin, StoreError},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::requests::check_id;
use crate::{
    admission::RequestKind, caller::Caller, endings::callbacks_of, error::Result, service::Service,
    unit_of_work::UnitOfWork,
};

#[derive(Default, Serialize, ToSchema)]
pub struct Erased {
    /// Where the person was erased. Other apps may have people of the same name.
    app: String,
    /// Whether a contact with this very id was stored.
    contact: bool,
    /// How many notifications were blanked, whatever their status. Callbacks count too.
    notifications: usize,
    /// Of those, how many were cancelled now.
    cancelled: usize,
    /// How many were being sent, and may still arrive.
    uncertain: usize,
}

impl Service {
    /// There need be no contact: the person may only be an owner, or only have been named.
    pub async fn erase_person(&self, caller: &Caller, person: &str) -> Result<Erased> {
        check_id(caller, person)?;
        let permit = self.admit(&caller.app, RequestKind::Write).await?;
        // An import that waits in the journal holds rows too.
        let _turn = self.take_long_write_turn(&caller.app).await?;
        let mut total = Erased { app: caller.app.clone(), ..Erased::default() };
        loop {
            let round = async |work: &mut UnitOfWork<'_>| {
                Ok(work.erase_some(&caller.app, person, self.store.rows_per_write() / 4).await?)
            };
            let Erased { contact, notifications, cancelled, uncertain, .. } =
                self.write_admitted(&permit, &caller.actor, round).await?;
            total.contact |= contact;
            if notifications == 0 {
                tracing::info!(app = caller.app, notifications = total.notifications, "erased a person");
                return Ok(total);
            }
            total.notifications += notifications;
            total.cancelled += cancelled;
            total.uncertain += uncertain;
        }
    }
}

impl UnitOfWork<'_> {
    /// Erases all of `person` but their notifications, and about `count` of each kind of those.
    async fn erase_some(&mut self, app: &str, person: &str, count: usize) -> Result<Erased, StoreError> {
        let mention = Mention::person(app, person);
        let contact = self.transaction.delete_contact(app, person).await?;
        let mentioning = self.transaction.subjects_with(&[mention]).await?;
        self.erase_from_schedules(app, person, &mentioning).await?;
        self.erase_from_events(app, person, &mentioning).await?;
        self.transaction.erase_answers(&mentioning).await?;
        self.drop_steps_to(app, person).await?;
        self.transaction.delete_mention(mention).await?;

        let mut ids = self.transaction.notifications_of(app, person, count).await?;
        ids.append(&mut self.transaction.notifications_of(&callbacks_of(app), person, count).await?);
        ids.sort_unstable();
        ids.dedup();
        let (mut erased, mut passed_over) = (Erased { contact, ..Erased::default() }, Vec::new());
        // A later step or a snoozed copy has their text and data, even if it is for someone else.
        while !ids.is_empty() {
            let mut rows = self.transaction.lock(&ids).await?;
            rows.retain(|stored| !stored.progress.is_erased);
            let count_of =
                |statuses: &[Status]| rows.iter().filter(|it| statuses.contains(&it.progress.status)).count();
            erased.notifications += rows.len();
            erased.cancelled += count_of(&[Status::Pending, Status::Failed]);
            erased.uncertain += count_of(&[Status::Sending]);
            self.cancel_only(&ids, CancelReason::Erased).await?;
            self.transaction.erase(&rows).await?;
            ids = self.transaction.ids_made_from(&ids, Kin::StepsAndCopies).await?;
            passed_over
                .extend(rows.into_iter().filter(|it| !it.progress.status.is_finished() && !it.is_chain_stopped()));
        }
        self.continue_chains_past(passed_over).await?;
        self.transaction.delete_group_states_of(app, person).await?;
        self.transaction.delete_inbox(app, person).await?;
        self.transaction.delete_cap_uses_of(mention).await?;
        Ok(erased)
    }

    /// A chain that began with someone else goes on at the time of the erased step, as it would if that had no address.
    async fn continue_chains_past(&mut self, erased: Vec<StoredNotification>) -> Result<(), StoreError> {
        let (mut steps, now) = (Vec::new(), self.transaction.now());
        for Notification { id, parent_id, trigger_time, .. } in erased.into_iter().map(|stored| stored.notification) {
            let parent = self.transaction.find_many(parent_id.as_slice()).await?.pop();
            // The parent's steps no longer have the person, so its next one is the one after theirs.
            let next = parent.and_then(|it| it.notification.next_step(StepEnding::Undelivered, trigger_time.max(now)));
            steps.extend(next.map(|step| Notification { parent_id: Some(id), create_time: now, ..step }));
        }
        self.create_steps(steps).await
    }

    /// Takes the steps that are still to be made for `person` out of other people's chains.
    async fn drop_steps_to(&mut self, app: &str, person: &str) -> Result<(), StoreError> {
        let mut seen = HashSet::new();
        loop {
            let subjects = self.transaction.subjects_with(&[Mention::person(app, person)]).await?;
            let ids: Vec<NotificationId> =
                subjects.into_iter().filter(|id| seen.insert(*id)).map(NotificationId).collect();
            if ids.is_empty() {
                return Ok(());
            }
            for chunk in ids.chunks(CHUNK_ROWS) {
                let rows = self.transaction.lock(chunk).await?.into_iter().filter(|it| it.notification.app == app);
                let edits = rows.filter_map(|old| {
                    let mut new = old.clone();
                    new.notification.extras.drop_steps_to(person).then_some(Edit { old, new })
                });
                self.transaction.save_edits(&edits.collect::<Vec<_>>()).await?;
            }
        }
    }
}
