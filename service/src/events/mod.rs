//! Books, reads and cancels events. The event's row lock puts concurrent writes in a line, and its version sorts them.

mod booking;
mod erase;
mod view;

pub use booking::EventFields;
use punctual_shared::{
    domain::{
        StoredNotification,
        calendar::{Event, VersionConflict},
        quoted,
    },
    store::{ContactLock, ScopedKey, Session},
};
use serde::Deserialize;
use utoipa::IntoParams;
pub use view::EventView;

use crate::{
    caller::{Caller, OwnerChoice},
    error::{Error, Result},
    input::{Object, read},
    notifications::{Written, context::Context},
    service::Service,
    unit_of_work::UnitOfWork,
};

/// How many owners' events one request cancels.
const MAX_OWNERS: usize = 1000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct CancelVersion {
    /// Puts the cancel in order with the PUTs, even before the first.
    #[serde(default, deserialize_with = "read::version")]
    version: Option<i64>,
}

impl Service {
    pub async fn get_event(&self, caller: &Caller, key: &str) -> Result<EventView> {
        let session = self.store.reader();
        let event = session.find_event(caller.key(key)).await?.ok_or_else(|| unknown(key))?;
        let reminders = reminders_of(&session, &event).await?;
        Ok(EventView::new(event, reminders))
    }

    /// Makes the body's reminders the event's, if its version allows.
    pub async fn book_event(&self, caller: &Caller, key: &str, body: Object<'_>) -> Result<Written<EventView>> {
        let wanted = self.read_wanted(caller, key, body).await?;
        let book = async |work: &mut UnitOfWork<'_>| {
            let mut event = work.transaction.lock_or_make_event(caller.key(key)).await?;
            let is_new = event.booking.is_none();
            if event.admits(&wanted.booking).map_err(refused)? {
                let (mut standing, now) = (work.transaction.lock(&event.reminders).await?, self.now());
                standing.sort_by_key(|stored| stored.notification.trigger_time);
                let mut changes = event.book(wanted.booking.clone(), &wanted.reminders, standing, now);
                work.cancel(&changes.dropped).await?;
                work.create(&mut changes.new).await?;
                let unsent = changes.kept.into_iter().filter(|(stored, _)| stored.progress.status.is_unsent());
                work.edit(unsent.map(|(stored, fields)| stored.reword(fields, now)).collect()).await?;
                work.transaction.update_event(&event).await?;
                work.transaction.set_mentions(event.id, wanted.mentions.clone()).await?;
            }
            let reminders = reminders_of(&work.transaction, &event).await?;
            let skipped = wanted.skipped(&reminders);
            let mut view = EventView::new(event, reminders);
            view.skipped = skipped;
            Ok(Written { view, is_new })
        };
        self.write(caller, book).await
    }

    /// An event that names no zone takes its contact's. Its time then stays, even if the contact moves and the same local
    /// time is put again.
    async fn read_wanted(&self, caller: &Caller, key: &str, body: Object<'_>) -> Result<booking::Wanted> {
        let (mut context, session) = (self.context_with_templates(caller, &caller.app).await?, self.store.reader());
        if let Some(id) = booking::first_contact(&body) {
            if let Some(last) = session.find_event(caller.key(key)).await?.and_then(|event| event.booking) {
                let in_old_zone =
                    booking::read_booking(body.clone(), key, Context { zone: last.zone, ..context.clone() })?;
                if in_old_zone.booking.time == last.time {
                    return Ok(in_old_zone);
                }
            }
            let contact = session.find_contact(&caller.app, &id, ContactLock::None).await?;
            context.zone = contact.and_then(|stored| stored.contact.time_zone).unwrap_or(context.zone);
        }
        Ok(booking::read_booking(body, key, context)?)
    }

    /// With a version, an unknown event is saved as cancelled, since its booking may still be on its way.
    pub async fn cancel_event(
        &self,
        caller: &Caller,
        key: &str,
        CancelVersion { version }: CancelVersion,
    ) -> Result<EventView> {
        let owners = self.owners_of_event(caller, key).await?;
        self.refuse_if_scope_is_missing(caller, ScopedKey { owner: &owners[0], ..caller.key(key) }).await?;
        let cancel = async |work: &mut UnitOfWork<'_>| {
            let mut views = Vec::new();
            for key in owners.iter().map(|owner| ScopedKey { owner, ..caller.key(key) }) {
                let found = match version {
                    Some(_) => Some(work.transaction.lock_or_make_event(key).await?),
                    None => work.transaction.lock_event(key).await?,
                };
                let Some(mut event) = found else { continue };
                event.cancel(version).map_err(refused)?;
                work.cancel(&event.reminders).await?;
                work.transaction.update_event(&event).await?;
                let reminders = reminders_of(&work.transaction, &event).await?;
                views.push(EventView::new(event, reminders));
            }
            Ok(views)
        };
        let mut views = self.write(caller, cancel).await?.into_iter();
        let mut first = views.next().ok_or_else(|| unknown(key))?;
        first.others = views.collect();
        Ok(first)
    }

    /// The owners whose events a cancel is about, in order. There is at least one.
    async fn owners_of_event(&self, caller: &Caller, key: &str) -> Result<Vec<String>> {
        let mut holders = Vec::new();
        if caller.owner_choice == OwnerChoice::Every {
            holders = self.store.reader().event_holders(key, Some(&caller.app), MAX_OWNERS + 1).await?;
        }
        if holders.len() > MAX_OWNERS {
            let detail =
                format!("nothing was changed, as over {MAX_OWNERS} owners have this event; cancel it for each");
            return Err(Error::conflict("too_many_owners", detail));
        }
        holders.sort();
        Ok(if holders.is_empty() {
            vec![caller.owner.clone()]
        } else {
            holders.into_iter().map(|(_, owner)| owner).collect()
        })
    }

    /// Refuses a cancel that would find no booking, because it names no owner or no app, while there is one with this key.
    async fn refuse_if_scope_is_missing(&self, caller: &Caller, key: ScopedKey<'_>) -> Result<()> {
        let (session, what) = (self.store.reader(), format!("the event {}", quoted(key.key)));
        if session.find_event(key).await?.is_some_and(|event| event.booking.is_some()) {
            return Ok(());
        } else if caller.owner_choice == OwnerChoice::Unsaid
            && !session.event_holders(key.key, Some(key.app), 1).await?.is_empty()
        {
            return Err(Error::owner_required(&what));
        } else if !caller.spans_apps {
            return Ok(());
        }
        let elsewhere =
            session.event_holders(key.key, None, MAX_OWNERS).await?.into_iter().find(|(app, _)| app != key.app);
        elsewhere.map_or(Ok(()), |(app, _)| Err(Error::app_required(&what, &app)))
    }
}

/// In the order of their times.
async fn reminders_of(session: &Session, event: &Event) -> Result<Vec<StoredNotification>> {
    let mut reminders = session.find_all(&event.reminders).await?;
    reminders.sort_by_key(|stored| stored.notification.trigger_time);
    Ok(reminders)
}

fn unknown(key: &str) -> Error {
    Error::not_found(format!("there is no event {}", quoted(key)))
}

fn refused(conflict: VersionConflict) -> Error {
    let (code, cause, standing) = match conflict {
        VersionConflict::Missing(standing) => ("version_required", "is required once an event has one", standing),
        VersionConflict::Lower(standing) => ("stale_version", "is out of date", standing),
        VersionConflict::Differs(standing) => ("version_in_use", "was used by a different request", standing),
    };
    Error::conflict(code, format!("version: {cause}; the event is at {standing}, and a change needs a higher one"))
}
