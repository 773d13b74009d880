//! Books and cancels one event within a transaction, for a request or for a row of an outbox.

use punctual_shared::{
    domain::{
        Moment,
        calendar::{Event, VersionConflict},
    },
    store::{ContactLock, ScopedKey, Session},
};

use super::booking::{Wanted, first_contact, read_booking};
use crate::{
    error::{Error, Result},
    input::Object,
    notifications::context::Context,
    unit_of_work::UnitOfWork,
};

/// An event that names no zone takes its contact's. Its time then stays, even if the contact moves and the same local
/// time is put again.
pub(crate) async fn read_wanted(
    session: &Session,
    mut context: Context,
    key: &str,
    body: Object<'_>,
) -> Result<Wanted> {
    if let Some(id) = first_contact(&body) {
        let event = session.find_event(ScopedKey { app: &context.app, owner: &context.owner, key }).await?;
        if let Some(last) = event.and_then(|event| event.booking) {
            let in_old_zone = read_booking(body.clone(), key, Context { zone: last.zone, ..context.clone() })?;
            if in_old_zone.booking.time == last.time {
                return Ok(in_old_zone);
            }
        }
        let contact = session.find_contact(&context.app, &id, ContactLock::None).await?;
        context.zone = contact.and_then(|stored| stored.contact.time_zone).unwrap_or(context.zone);
    }
    Ok(read_booking(body, key, context)?)
}

impl UnitOfWork<'_> {
    /// Returns the event, and whether this is its first booking. A reminder is past if it was so when this was `asked` for.
    pub(crate) async fn book_event(
        &mut self,
        key: ScopedKey<'_>,
        wanted: &Wanted,
        asked: Moment,
    ) -> Result<(Event, bool)> {
        let mut event = self.transaction.lock_or_make_event(key).await?;
        let is_new = event.booking.is_none();
        if event.admits(&wanted.booking).map_err(refused)? {
            let (mut standing, now) = (self.transaction.lock(&event.reminders).await?, self.transaction.now());
            standing.sort_by_key(|stored| stored.notification.trigger_time);
            let mut changes = event.book(wanted.booking.clone(), &wanted.reminders, standing, asked);
            self.cancel(&changes.dropped).await?;
            self.create(&mut changes.new).await?;
            let unsent = changes.kept.into_iter().filter(|(stored, _)| stored.progress.status.is_unsent());
            self.edit(unsent.map(|(stored, fields)| stored.reword(fields, now)).collect()).await?;
            self.transaction.update_event(&event).await?;
            self.transaction.set_mentions(event.id, wanted.mentions.clone()).await?;
        }
        Ok((event, is_new))
    }

    /// With a version, an unknown event is saved as cancelled, since its booking may still be on its way.
    pub(crate) async fn cancel_event(&mut self, key: ScopedKey<'_>, version: Option<i64>) -> Result<Option<Event>> {
        let found = match version {
            Some(_) => Some(self.transaction.lock_or_make_event(key).await?),
            None => self.transaction.lock_event(key).await?,
        };
        let Some(mut event) = found else { return Ok(None) };
        event.cancel(version).map_err(refused)?;
        self.cancel(&event.reminders).await?;
        self.transaction.update_event(&event).await?;
        Ok(Some(event))
    }
}

fn refused(conflict: VersionConflict) -> Error {
    let (code, cause, standing) = match conflict {
        VersionConflict::Missing(standing) => ("version_required", "is required once an event has one", standing),
        VersionConflict::Lower(standing) => ("stale_version", "is out of date", standing),
        VersionConflict::Differs(standing) => ("version_in_use", "was used by a different request", standing),
    };
    Error::conflict(code, format!("version: {cause}; the event is at {standing}, and a change needs a higher one"))
}
