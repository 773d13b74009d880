//! Lists notifications.

use actix_web::HttpResponse;
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use punctual_shared::{
    notification::{Invalid, Moment, NotificationId, Status},
    rules::{TriggerTime, quoted},
    store::manage::{Cursor, Filter},
};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    access::Access,
    draft::read_recipient,
    limits,
    problem::{Answer, Problem},
    request::{Call, Given, Query},
    route::{Parameter, Route},
    turns,
    view::View,
};

pub fn routes() -> Vec<Route> {
    vec![
        Route::new("GET /api/notifications", Access::Browser, list)
            .about("List notifications by `triggerTime`, then id.")
            .spans_owners()
            .query(&FILTERS)
            .query(&PAGING)
            .gives::<Page>(&[200]),
    ]
}

/// What [`read_filter`] reads.
pub const FILTERS: [Parameter; 10] = [
    Parameter::new::<String>("status", "One status, or several with commas: `PENDING,FAILED`."),
    Parameter::new::<String>("channel", "A channel's name."),
    Parameter::new::<String>("group", "A group of the app, or of `owner`."),
    Parameter::new::<String>("to", "A recipient, as it was given."),
    Parameter::new::<String>("cause", "The `lastError.code`."),
    Parameter::new::<String>("scheduleId", "The id of the schedule that made it."),
    Parameter::new::<Moment>("after", "`triggerTime` is this or later."),
    Parameter::new::<Moment>("before", "`triggerTime` is earlier than this."),
    Parameter::new::<String>("timeZone", "The zone of a local time in `after` or `before`. Default: the server's."),
    Parameter::new::<String>("order", "`asc`, the default, or `desc`."),
];

pub const PAGING: [Parameter; 2] = [
    Parameter::new::<u32>("limit", "The most on a page: 100 unless given, and up to 1,000."),
    Parameter::new::<String>("cursor", "The `next` of the page before."),
];

#[derive(Serialize, ToSchema)]
struct Page {
    items: Vec<View>,
    /// The `cursor` for the next page, or null on the last.
    next: Option<String>,
}

async fn list(call: Call) -> Answer {
    let filter = Filter { cursor: call.query.get("cursor", read_cursor)?, ..read_filter(&call)? };
    let limit = read_limit(&call.query)?;
    let _turn = turns::LISTS.take(&call.api.store).await?;
    let page = call.api.store.list(&filter, limit).await?;
    let items = page.rows.into_iter().map(|row| View::for_caller(row, &call.caller)).collect();
    Ok(HttpResponse::Ok().json(Page { items, next: page.next.map(write_cursor) }))
}

pub fn read_limit(query: &Query) -> Result<usize, Invalid> {
    let limit = query.get("limit", |given| given.integer(1..=limits::PAGE_ITEMS as i64))?;
    Ok(limit.map_or(limits::DEFAULT_PAGE_ITEMS, |limit| limit as usize))
}

/// The query's filters, within what the caller may see.
pub fn read_filter(Call { api, caller, query, .. }: &Call) -> Result<Filter, Problem> {
    let (group, to) = (query.get("group", Given::name)?, query.get("to", read_recipient)?);
    if caller.is_browser() && to.is_some() {
        return Err(Problem::forbidden("forbidden", "to: a token does not see recipients, and cannot search by them"));
    }
    let zone = query.get("timeZone", Given::parsed)?.unwrap_or_else(|| api.settings.time_zone.clone());
    let read_bound = |given: Given<'_>| {
        // A query turns an unescaped + into a space. Unlike a trigger time, a bound may be a bare date, or long ago.
        let text = given.raw();
        let offset = text.rsplit_once(' ').map(|(time, offset)| format!("{time}+{offset}"));
        let others = offset.into_iter().chain([format!("{text}T00:00")]);
        let time = TriggerTime::parse(text, None)
            .or_else(|cause| others.into_iter().find_map(|text| TriggerTime::parse(&text, None).ok()).ok_or(cause));
        Ok(match time? {
            TriggerTime::Now => api.store.clock().now(),
            TriggerTime::Exact(time) | TriggerTime::Zoned(time, _) => time,
            TriggerTime::Local(local) => zone.moment(local).unwrap_or(Moment::MAX),
        })
    };
    Ok(Filter {
        app: (!caller.spans_apps).then(|| caller.app.clone()),
        owner: group.as_deref().map_or(caller.owner_filter(), |name| caller.group(name).owner).map(String::from),
        for_token: caller.is_browser(),
        statuses: query.get("status", read_statuses)?.unwrap_or_default(),
        channel: query.get("channel", Given::name)?,
        group,
        to,
        cause: query.get("cause", Given::name)?,
        schedule_id: query.get("scheduleId", read_id)?,
        after: query.get("after", read_bound)?,
        before: query.get("before", read_bound)?,
        descending: query.get("order", read_descending)?.unwrap_or(false),
        cursor: None,
    })
}

fn read_statuses(given: Given<'_>) -> Result<Vec<Status>, String> {
    let asked: Vec<Status> = given.name()?.split(',').map(|text| text.trim().parse()).collect::<Result<_, _>>()?;
    Ok(Status::ALL.into_iter().filter(|status| asked.contains(status)).collect())
}

fn read_id(given: Given<'_>) -> Result<Uuid, String> {
    given.raw().parse().map_err(|_| format!("{} is not an id", quoted(given.raw())))
}

fn read_descending(given: Given<'_>) -> Result<bool, String> {
    match given.raw().to_ascii_lowercase().as_str() {
        "asc" => Ok(false),
        "desc" => Ok(true),
        _ => Err("must be asc or desc".into()),
    }
}

fn write_cursor(cursor: Cursor) -> String {
    URL_SAFE_NO_PAD.encode([&cursor.trigger_time.0.to_be_bytes()[..], cursor.id.0.as_bytes()].concat())
}

fn read_cursor(given: Given<'_>) -> Result<Cursor, String> {
    let read = || {
        let bytes = URL_SAFE_NO_PAD.decode(given.raw()).ok()?;
        let (time, id) = bytes.split_first_chunk()?;
        Some(Cursor { trigger_time: Moment(i64::from_be_bytes(*time)), id: NotificationId(Uuid::from_slice(id).ok()?) })
    };
    read().ok_or_else(|| "is not the `next` of an earlier page; leave it out for the first page".into())
}
