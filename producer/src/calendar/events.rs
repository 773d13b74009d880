//! The routes of events.

use actix_web::HttpResponse;
use punctual_shared::{
    calendar::{Event, VersionConflict},
    notification::{Moment, Status, Stored},
    rules::quoted,
    store::manage::{Namesake, Scoped},
};
use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    booking::{self, Skipped},
    schema::EventFields,
};
use crate::{
    access::{Access, OwnerChoice},
    api::again_if_collided,
    limits,
    problem::{Answer, Problem},
    request::{Call, Object},
    route::{Parameter, Route},
    view::View,
};

/// How many owners' events one request cancels.
const MAX_OWNERS: usize = 1000;

pub fn routes() -> Vec<Route> {
    vec![
        Route::new("PUT /api/events/{key}", Access::App, book)
            .about("Book, move or re-word an appointment, with all its reminders.")
            .takes::<EventFields>()
            .gives::<EventView>(&[201, 200])
            .may_conflict(),
        Route::new("GET /api/events/{key}", Access::App, show).about("Read one.").gives::<EventView>(&[200]),
        Route::new("DELETE /api/events/{key}", Access::App, cancel)
            .about("Cancel one, and say of each reminder whether it was stopped.")
            .spans_owners()
            .query(&[Parameter::new::<u64>(
                "version",
                "Puts the cancel in order with the PUTs, even before the first.",
            )])
            .gives::<EventView>(&[200])
            .may_conflict(),
    ]
}

/// It can be changed and sent back as it is.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Event)]
struct EventView {
    /// The `eventId` of its notifications.
    id: Uuid,
    key: String,
    status: EventStatus,
    version: Option<i64>,
    /// Null only if it was cancelled before it was booked.
    time: Option<Moment>,
    time_zone: Option<String>,
    #[schema(value_type = Option<Object>)]
    defaults: Option<Box<RawValue>>,
    #[schema(value_type = Option<Vec<Object>>)]
    reminders: Option<Box<RawValue>>,
    /// In the order of their times.
    notifications: Vec<EventNotification>,
    create_time: Moment,
    app: String,
    owner: Option<String>,
    /// After a PUT, if there are any: the reminders that have no notification.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<Skipped>,
    /// After a cancel with `?owner=*`, if there are any: the other owners' events that have this key.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(no_recursion)]
    others: Vec<EventView>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
enum EventStatus {
    Active,
    Cancelled,
}

#[derive(Serialize, ToSchema)]
struct EventNotification {
    #[serde(flatten)]
    notification: View,
    /// In a cancelled event: whether this one was never sent and never will be.
    #[serde(skip_serializing_if = "Option::is_none")]
    stopped: Option<bool>,
}

impl EventView {
    fn new(event: Event, rows: Vec<Stored>) -> Self {
        let notifications = rows.into_iter().map(|row| {
            let may_arrive = matches!(row.progress.status, Status::Sent | Status::Sending) || row.progress.maybe_sent;
            EventNotification { stopped: event.cancelled.then_some(!may_arrive), notification: row.into() }
        });
        let booking = event.booking.as_ref();
        Self {
            notifications: notifications.collect(),
            id: event.id,
            key: event.key,
            status: if event.cancelled { EventStatus::Cancelled } else { EventStatus::Active },
            version: event.version,
            time: booking.map(|booking| booking.time),
            time_zone: booking.map(|booking| booking.zone.name().into()),
            defaults: booking.and_then(|booking| booking.defaults.clone()),
            reminders: booking.map(|booking| booking.reminders.clone()),
            create_time: event.create_time,
            app: event.app,
            owner: Some(event.owner).filter(|owner| !owner.is_empty()),
            skipped: Vec::new(),
            others: Vec::new(),
        }
    }
}

async fn book(mut call: Call) -> Answer {
    let (key, text) = (call.segment("key")?, call.text(limits::BODY_BYTES).await?);
    let wanted = booking::read(Object::of_body(&text)?, &key, call.context())?;
    let (store, key) = (&call.api.store, call.caller.scoped(&key));
    let written = again_if_collided(async || store.book_event(key, &wanted.booking, &wanted.entries).await);
    let written = written.await?.map_err(refused)?;
    call.api.metrics.created.inc_by(written.created as u64);
    call.api.timer.arm(written.alarms);
    let mut response = if written.is_new { HttpResponse::Created() } else { HttpResponse::Ok() };
    let skipped = wanted.skipped(&written.reminders);
    Ok(response.json(EventView { skipped, ..EventView::new(written.event, written.reminders) }))
}

async fn show(call: Call) -> Answer {
    let key = call.segment("key")?;
    let (event, reminders) = call.api.store.find_event(call.caller.scoped(&key)).await?.ok_or_else(|| unknown(&key))?;
    Ok(HttpResponse::Ok().json(EventView::new(event, reminders)))
}

async fn cancel(call: Call) -> Answer {
    let (key, version) = (call.segment("key")?, call.query.get("version", booking::read_version)?);
    let (caller, store) = (&call.caller, &call.api.store);
    let mut owners = vec![caller.owner.clone()];
    if caller.owner_choice == OwnerChoice::Every {
        let holders = store.event_holders(&key, Some(&caller.app), MAX_OWNERS + 1).await?;
        if holders.len() > MAX_OWNERS {
            let detail =
                format!("nothing was changed, as over {MAX_OWNERS} owners have this event; cancel it for each");
            return Err(Problem::conflict("too_many_owners", detail));
        } else if !holders.is_empty() {
            owners = holders.into_iter().map(|(_, owner)| owner).collect();
            owners.sort();
        }
    }
    refuse_if_scope_is_missing(&call, &key, &owners[0]).await?;
    let keys: Vec<Scoped<'_>> = owners.iter().map(|owner| Scoped { owner, ..caller.scoped(&key) }).collect();
    let cancelled = again_if_collided(async || store.cancel_events(&keys, version).await).await?.map_err(refused)?;
    let mut views = cancelled.into_iter().map(|(event, reminders)| EventView::new(event, reminders));
    let first = views.next().ok_or_else(|| unknown(&key))?;
    Ok(HttpResponse::Ok().json(EventView { others: views.collect(), ..first }))
}

/// Refuses a cancel that would find no booking, because it names no owner or no app, while there is one with this key.
async fn refuse_if_scope_is_missing(call: &Call, key: &str, owner: &str) -> Result<(), Problem> {
    let (caller, store) = (&call.caller, &call.api.store);
    let own = store.find_event(Scoped { owner, ..caller.scoped(key) }).await?;
    if own.is_some_and(|(event, _)| event.booking.is_some()) {
        return Ok(());
    }
    let mut namesake = None;
    if caller.owner_choice == OwnerChoice::Unsaid {
        namesake = store.event_holders(key, Some(&caller.app), 1).await?.pop().map(|_| Namesake::OfOwner);
    }
    if namesake.is_none() && caller.spans_apps {
        let holders = store.event_holders(key, None, MAX_OWNERS).await?.into_iter();
        namesake = holders.map(|(app, _)| app).find(|app| *app != caller.app).map(Namesake::InApp);
    }
    namesake.map_or(Ok(()), |namesake| Err(Problem::scope_required(&format!("the event {}", quoted(key)), &namesake)))
}

fn unknown(key: &str) -> Problem {
    Problem::not_found(format!("there is no event {}", quoted(key)))
}

fn refused(conflict: VersionConflict) -> Problem {
    let (code, cause, standing) = match conflict {
        VersionConflict::Missing(standing) => ("version_required", "is required once an event has one", standing),
        VersionConflict::Lower(standing) => ("stale_version", "is out of date", standing),
        VersionConflict::Differs(standing) => ("version_in_use", "was used by a different request", standing),
    };
    Problem::conflict(code, format!("version: {cause}; the event is at {standing}, and a change needs a higher one"))
}
