//! Keeps schedules in line with their contacts: with a new zone or window, and with an erasure.

use std::{collections::HashMap, slice};

use punctual_shared::{
    domain::{
        Contact, Mention, Notification,
        calendar::{Definition, Schedule},
    },
    store::{CHUNK_ROWS, ContactLock, ScheduleFilter, Session, StoreError, StoredSchedule},
};
use uuid::Uuid;

use super::revise::{restart, take_back_coming_firings};
use crate::unit_of_work::UnitOfWork;

pub(super) async fn take_from_contact(
    session: &Session,
    app: &str,
    definition: &mut Definition,
    lock: ContactLock,
) -> Result<(), StoreError> {
    if let Some(id) = &definition.template.contact {
        let stored = session.find_contact(app, id, lock).await?;
        definition.follow(&stored.map(|stored| stored.contact).unwrap_or_default());
    }
    Ok(())
}

impl UnitOfWork<'_> {
    /// Gives the schedules of `contacts`, which this transaction has saved, their zones and windows.
    pub async fn move_schedules(&mut self, app: &str, contacts: &HashMap<&str, &Contact>) -> Result<(), StoreError> {
        let mentions: Vec<Mention> = contacts.keys().map(|id| Mention::person(app, id)).collect();
        let ids = self.transaction.subjects_with(&mentions).await?;
        for schedule in self.transaction.lock_schedules(&ids).await?.into_iter().flatten() {
            let id = schedule.definition.template.contact.as_deref().filter(|_| schedule.app == app);
            if let Some(contact) = id.and_then(|id| contacts.get(id)) {
                self.move_schedule(&schedule, contact).await?;
            }
        }
        Ok(())
    }

    async fn move_schedule(&mut self, before: &Schedule, contact: &Contact) -> Result<(), StoreError> {
        let (mut schedule, now) = (before.clone(), self.transaction.now());
        schedule.definition.follow(contact);
        if schedule.definition == before.definition || before.finish_time.is_some_and(|finish| finish <= now) {
            return Ok(());
        }
        let search = self.transaction.search_firings(before.id, before.next_time).await?;
        let next = take_back_coming_firings(self, before, now).await?;
        let timing = &mut schedule.definition.timing;
        let zone = std::mem::replace(&mut timing.zone, before.definition.timing.zone.clone());
        let moved = if zone == timing.zone { None } else { timing.move_to_zone(&zone, next) };
        restart(self, &search, before, &mut schedule, now).await?;
        if let Some(missed) = moved.filter(|time| *time <= now) {
            let mut firing = Notification { firing_time: Some(missed), ..schedule.firing(now, now) };
            self.create(slice::from_mut(&mut firing)).await?;
        }
        Ok(())
    }

    /// Deletes the schedules that `person` owns or that are for them, and takes their steps out of the others.
    pub async fn erase_from_schedules(
        &mut self,
        app: &str,
        person: &str,
        mentioning: &[Uuid],
    ) -> Result<(), StoreError> {
        let id_of = |stored: &StoredSchedule| stored.as_ref().map_or_else(|it| it.id, |it| it.id);
        let owned = ScheduleFilter { app: Some(app), owner: Some(person), ..ScheduleFilter::default() };
        loop {
            let schedules = self.transaction.schedules(owned, CHUNK_ROWS).await?;
            if schedules.is_empty() {
                break;
            }
            for id in schedules.iter().map(id_of) {
                self.transaction.delete_schedule(id).await?;
            }
        }
        for stored in self.transaction.lock_schedules(mentioning).await? {
            match stored {
                Ok(schedule) if schedule.app != app => {}
                Ok(mut schedule) if schedule.definition.template.contact.as_deref() != Some(person) => {
                    schedule.definition.template.extras.drop_steps_to(person);
                    self.transaction.update_schedule(&schedule).await?;
                }
                theirs => self.transaction.delete_schedule(id_of(&theirs)).await?,
            }
        }
        Ok(())
    }
}
