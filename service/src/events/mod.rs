//! Books, reads and cancels events. The event's row lock puts concurrent writes in a line, and its version sorts them.

mod booking;
mod change;
mod erase;
mod view;

pub use booking::EventFields;
pub(crate) use change::read_wanted;
use punctual_shared::{
    domain::{StoredNotification, calendar::Event, quoted},
    store::{ScopedKey, Session},
};
use serde::Deserialize;
use utoipa::IntoParams;
pub use view::EventView;

use crate::{
    caller::{Caller, OwnerChoice},
    error::{Error, Result},
    input::{Object, read},
    notifications::Written,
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
        let context = self.context_with_templates(caller, &caller.app).await?;
        let wanted = read_wanted(&self.store.reader(), context, key, body).await?;
        let book = async |work: &mut UnitOfWork<'_>| {
            let (event, is_new) = work.book_event(caller.key(key), &wanted, self.now()).await?;
            let reminders = reminders_of(&work.transaction, &event).await?;
            let skipped = wanted.skipped(&reminders);
            let mut view = EventView::new(event, reminders);
            view.skipped = skipped;
            Ok(Written { view, is_new })
        };
        self.write(caller, book).await
    }

    pub async fn cancel_event(
        &self,
        caller: &Caller,
        key: &str,
        CancelVersion { version }: CancelVersion,
    ) -> Result<EventView> {
        let owners = self.owners_of_event(caller, key).await?;
        refuse_if_scope_is_missing(&self.store.reader(), caller, ScopedKey { owner: &owners[0], ..caller.key(key) })
            .await?;
        let cancel = async |work: &mut UnitOfWork<'_>| {
            let mut views = Vec::new();
            for key in owners.iter().map(|owner| ScopedKey { owner, ..caller.key(key) }) {
                let Some(event) = work.cancel_event(key, version).await? else { continue };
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
}

/// Refuses a cancel that would find no booking, because it names no owner or no app, while there is one with this key.
pub(crate) async fn refuse_if_scope_is_missing(session: &Session, caller: &Caller, key: ScopedKey<'_>) -> Result<()> {
    let what = format!("the event {}", quoted(key.key));
    if session.find_event(key).await?.is_some_and(|event| event.booking.is_some()) {
        return Ok(());
    } else if caller.owner_choice == OwnerChoice::Unsaid
        && !session.event_holders(key.key, Some(key.app), 1).await?.is_empty()
    {
        return Err(Error::owner_required(&what));
    } else if !caller.spans_apps {
        return Ok(());
    }
    let elsewhere = session.event_holders(key.key, None, MAX_OWNERS).await?.into_iter().find(|(app, _)| app != key.app);
    elsewhere.map_or(Ok(()), |(app, _)| Err(Error::app_required(&what, &app)))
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
