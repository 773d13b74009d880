//! The routes of schedules.

use actix_web::{HttpResponse, http::header};
use punctual_shared::{
    calendar::{Schedule, ScheduleStatus},
    notification::{Entry, Invalid, Moment, Stored},
    rules::quoted,
    store::calendar::{ScheduleFilter, ScheduleWritten},
};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{definition, schedule_view::ScheduleView, schema::ScheduleFields};
use crate::{
    access::Access,
    api::again_if_collided,
    draft::Context,
    limits,
    problem::{Answer, Problem},
    request::{Call, Given, Object},
    route::{Parameter, Route},
    routes::list::{PAGING, read_limit},
    turns,
    view::View,
};

pub fn routes() -> Vec<Route> {
    vec![
        Route::new("POST /api/schedules", Access::App, create)
            .about("Make a schedule. A repeat with the same `key` or `Idempotency-Key` gives the first.")
            .reads_idempotency_key()
            .takes::<ScheduleFields>()
            .gives::<ScheduleView>(&[201, 200])
            .may_conflict(),
        Route::new("GET /api/schedules", Access::App, list)
            .about("List schedules, oldest first.")
            .query(&[Parameter::new::<String>("key", "Only the one with this key.")])
            .query(&PAGING)
            .gives::<SchedulePage>(&[200]),
        Route::new("GET /api/schedules/{id}", Access::App, show).about("Read one.").gives::<ScheduleView>(&[200]),
        Route::new("PATCH /api/schedules/{id}", Access::App, edit)
            .about("Change one. Every firing that could still be sent follows the change.")
            .takes::<ScheduleFields>()
            .gives::<ScheduleView>(&[200]),
        Route::new("DELETE /api/schedules/{id}", Access::App, delete)
            .about("Delete one, and cancel every firing that could still be sent or retried.")
            .gives::<ScheduleView>(&[200]),
        Route::new("POST /api/schedules/{id}/pause", Access::App, |call| set_paused(call, true))
            .about("Stop its firings, and cancel the unfinished ones.")
            .gives::<ScheduleView>(&[200])
            .may_conflict(),
        Route::new("POST /api/schedules/{id}/resume", Access::App, |call| set_paused(call, false))
            .about("Go on from now. What fell in the pause is not made up.")
            .gives::<ScheduleView>(&[200])
            .may_conflict(),
        Route::new("POST /api/schedules/{id}/run", Access::App, run)
            .about("Fire once now, even while paused. The series is unchanged.")
            .gives::<View>(&[201]),
    ]
}

#[derive(Serialize, ToSchema)]
struct SchedulePage {
    items: Vec<ScheduleView>,
    /// The `cursor` of the next page, if there is one.
    next: Option<String>,
}

async fn create(mut call: Call) -> Answer {
    let header_key = call.idempotency_key()?;
    let text = call.text(limits::BODY_BYTES).await?;
    let context = call.context();
    let asked = match read_new(&text, header_key.as_deref(), &context) {
        Ok(asked) => asked,
        Err(problem) => {
            let first = made_earlier(&call, &text, header_key).await?;
            return first.map(|schedule| shown(&call, &schedule)).ok_or(problem);
        }
    };
    let written = again_if_collided(async || call.api.store.insert_schedule(asked.clone()).await).await?;
    let schedule = armed(&call, written);
    if schedule.id == asked.id {
        let location = (header::LOCATION, format!("/api/schedules/{}", schedule.id));
        Ok(HttpResponse::Created().insert_header(location).json(ScheduleView::new(&schedule, context.now)))
    } else if schedule.is_repeated_by(&asked) {
        Ok(shown(&call, &schedule))
    } else {
        let (key, id) = (quoted(asked.key.as_deref().unwrap_or_default()), schedule.id);
        let detail =
            format!("key: {key} belongs to a different schedule; use another key, or PATCH /api/schedules/{id}");
        Err(Problem::conflict("key_in_use", detail))
    }
}

fn read_new(text: &str, header_key: Option<&str>, context: &Context) -> Result<Schedule, Problem> {
    let (definition, key) = definition::read(Object::of_body(text)?, None, context)?;
    if key.is_some() && header_key.is_some() && key.as_deref() != header_key {
        return Err(Invalid::new("key", "differs from the Idempotency-Key header; give only one").into());
    }
    let key = key.or(header_key.map(String::from));
    let field = if definition.timing.end_time.is_some() { "endTime" } else { "cron" };
    let schedule = Schedule::new(context.app.clone(), context.owner.clone(), key, definition, context.now);
    Ok(schedule.ok_or_else(|| never_fires(field))?)
}

/// The schedule that the same request made while it still had a firing ahead: the request is read as of that time.
async fn made_earlier(call: &Call, text: &str, header_key: Option<String>) -> Result<Option<Schedule>, Problem> {
    let Some(key) = Object::of_body(text)?.optional("key", Given::name)?.or(header_key.clone()) else {
        return Ok(None);
    };
    let (app, owner) = (Some(call.caller.app.as_str()), Some(call.caller.owner.as_str()));
    let holder = call.api.store.schedules(ScheduleFilter { app, owner, key: Some(&key), after: None }, 1).await?.pop();
    Ok(holder.filter(|holder| {
        let then = Context { now: holder.create_time, ..call.context() };
        read_new(text, header_key.as_deref(), &then).is_ok_and(|asked| holder.is_repeated_by(&asked))
    }))
}

fn never_fires(field: &str) -> Invalid {
    Invalid::new(field, "leaves no firing from now on; POST /api/schedules/preview shows the times")
}

async fn list(call: Call) -> Answer {
    let read_cursor = |given: Given<'_>| given.raw().parse().map_err(|_| "is not the `next` of a page".to_owned());
    let limit = read_limit(&call.query)?;
    let (caller, key) = (&call.caller, call.query.get("key", Given::name)?);
    // A key is a name within one app and owner.
    let filter = ScheduleFilter {
        app: (key.is_some() || !caller.spans_apps).then_some(&caller.app),
        owner: (key.is_some() || !caller.owner.is_empty()).then_some(&caller.owner),
        key: key.as_deref(),
        after: call.query.get::<Uuid>("cursor", read_cursor)?,
    };
    let _turn = turns::LISTS.take(&call.api.store).await?;
    let schedules = call.api.store.schedules(filter, limit + 1).await?;
    let next = (schedules.len() > limit).then(|| schedules[limit - 1].id.to_string());
    let now = call.api.store.clock().now();
    let items = schedules.iter().take(limit).map(|schedule| ScheduleView::new(schedule, now)).collect();
    Ok(HttpResponse::Ok().json(SchedulePage { items, next }))
}

async fn show(call: Call) -> Answer {
    Ok(shown(&call, &named(&call).await?))
}

async fn edit(mut call: Call) -> Answer {
    let text = call.text(limits::BODY_BYTES).await?;
    change(&call, |schedule, now| {
        let context = Context { now, app: schedule.app.clone(), owner: schedule.owner.clone(), ..call.context() };
        let (definition, key) = definition::read(Object::of_body(&text)?, Some(schedule), &context)?;
        if key != schedule.key {
            return Err(Invalid::new("key", "cannot be changed; make a new schedule").into());
        }
        let timing = &definition.timing;
        if *timing != schedule.definition.timing && timing.end_time.is_none() && timing.after(now).is_none() {
            return Err(never_fires("cron").into());
        }
        schedule.definition = definition;
        Ok(())
    })
    .await
}

async fn set_paused(call: Call, paused: bool) -> Answer {
    change(&call, |schedule, now| {
        if schedule.status(now) == ScheduleStatus::Ended {
            return Err(Problem::conflict("ended", "the schedule has ended; to go on, PATCH its endTime or cron"));
        }
        schedule.paused = paused;
        Ok(())
    })
    .await
}

async fn delete(call: Call) -> Answer {
    let schedule = named(&call).await?;
    again_if_collided(async || call.api.store.delete_schedule(schedule.id).await).await?;
    Ok(HttpResponse::Ok().json(ScheduleView::deleted(&schedule)))
}

async fn run(call: Call) -> Answer {
    let id = named(&call).await?.id;
    let answer = |entry: &Entry| {
        let location = (header::LOCATION, format!("/api/notifications/{}", entry.notification.id));
        HttpResponse::Created().insert_header(location).json(View::from(Stored::new(entry.clone())))
    };
    let to_save = |entry: &Entry| call.answer_to_save(|| answer(entry));
    let entry =
        again_if_collided(async || call.api.store.run_schedule(id, to_save).await).await?.ok_or_else(deleted)?;
    call.api.note_created([&entry]);
    Ok(answer(&entry))
}

/// The schedule that the path names. One that is not the caller's does not exist.
async fn named(call: &Call) -> Result<Schedule, Problem> {
    let id = call.segment("id")?;
    let found = match id.parse() {
        Ok(id) => call.api.store.find_schedule(id).await?,
        Err(_) => None,
    };
    found
        .filter(|schedule| call.caller.sees(&schedule.app, &schedule.owner))
        .ok_or_else(|| Problem::not_found(format!("there is no schedule with the id {}", quoted(&id))))
}

async fn change(call: &Call, change: impl Fn(&mut Schedule, Moment) -> Result<(), Problem>) -> Answer {
    let id = named(call).await?.id;
    let written = again_if_collided(async || call.api.store.change_schedule(id, &change).await).await?;
    Ok(shown(call, &armed(call, written.ok_or_else(deleted)??)))
}

fn armed(call: &Call, ScheduleWritten { schedule, alarms }: ScheduleWritten) -> Schedule {
    call.api.metrics.created.inc_by(alarms.len() as u64);
    call.api.timer.arm(alarms);
    schedule
}

fn shown(call: &Call, schedule: &Schedule) -> HttpResponse {
    HttpResponse::Ok().json(ScheduleView::new(schedule, call.api.store.clock().now()))
}

fn deleted() -> Problem {
    Problem::not_found("the schedule has just been deleted")
}
