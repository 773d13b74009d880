//! Lists notifications.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use punctual_shared::{
    domain::{DestinationId, Invalid, Moment, NotificationId, Status, TriggerTime, Zone, quoted},
    store::{Cursor, Filter},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::view::NotificationView;
use crate::{
    admission::RequestKind,
    caller::Caller,
    error::{Error, Result},
    input::{read, value},
    limits,
    service::Service,
};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct ListFilter {
    /// One status, or several with commas: `PENDING,FAILED`.
    #[serde(deserialize_with = "read::name")]
    status: Option<String>,
    /// A channel's name.
    #[serde(deserialize_with = "read::name")]
    channel: Option<String>,
    /// A group of the app, or of `owner`.
    #[serde(deserialize_with = "read::name")]
    group: Option<String>,
    /// A recipient. A mail address matches with any name before it, and in either letter case.
    #[serde(deserialize_with = "read::recipient")]
    to: Option<String>,
    /// A contact's id.
    #[serde(deserialize_with = "read::name")]
    contact: Option<String>,
    /// The `lastError.code`.
    #[serde(deserialize_with = "read::name")]
    cause: Option<String>,
    /// A `destination` from `GET /api/failures`.
    #[serde(deserialize_with = "read::parsed")]
    #[param(value_type = Option<String>, pattern = "^[0-9a-f]{16}$")]
    destination: Option<DestinationId>,
    /// The id of the schedule that made it.
    schedule_id: Option<String>,
    /// `triggerTime` is this or later.
    after: Option<String>,
    /// `triggerTime` is earlier than this.
    before: Option<String>,
    /// The zone of a local time in `after` or `before`. The default is the server's.
    #[serde(deserialize_with = "read::parsed")]
    #[param(value_type = Option<String>)]
    time_zone: Option<Zone>,
    /// `asc`, the default, or `desc`.
    order: Option<String>,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The most on a page: 100 unless given, and up to 1,000.
    #[serde(deserialize_with = "read::count")]
    limit: Option<usize>,
    /// The `next` of the page before.
    cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Page)]
pub struct NotificationPage {
    items: Vec<NotificationView>,
    /// The `cursor` for the next page, or null on the last.
    next: Option<String>,
}

impl Service {
    pub async fn list_notifications(
        &self,
        caller: &Caller,
        filter: ListFilter,
        paging: Paging,
    ) -> Result<NotificationPage> {
        self.list_any(caller, filter, paging, |filter| vec![filter]).await
    }

    /// A page of those that match any of the `alternatives` into which the caller's filter is turned.
    pub(super) async fn list_any(
        &self,
        caller: &Caller,
        filter: ListFilter,
        paging: Paging,
        alternatives: impl FnOnce(Filter) -> Vec<Filter>,
    ) -> Result<NotificationPage> {
        let filter = Filter { cursor: paging.cursor(read_cursor)?, ..filter.for_caller(caller, self.now())? };
        let _permit = self.admit(&caller.app, RequestKind::Read).await?;
        let page = self.store.list_any(&alternatives(filter), paging.limit()).await?;
        let items = page.rows.into_iter().map(|stored| NotificationView::for_caller(stored, caller)).collect();
        Ok(NotificationPage { items, next: page.next.map(write_cursor) })
    }
}

impl Paging {
    pub(crate) fn limit(&self) -> usize {
        self.limit.unwrap_or(limits::DEFAULT_PAGE_ITEMS)
    }

    pub(crate) fn cursor<T>(&self, read: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>, Invalid> {
        let refuse = || Invalid::new("cursor", "is not the `next` of an earlier page; leave it out for the first page");
        self.cursor.as_deref().map(|text| read(text).ok_or_else(refuse)).transpose()
    }
}

/// For a list that is in the order of its names.
impl Paging {
    /// The name with which the page before ended, or else an empty one.
    pub(crate) fn last_name(&self) -> Result<String, Invalid> {
        let read = |text: &str| value::name(&String::from_utf8(URL_SAFE_NO_PAD.decode(text).ok()?).ok()?).ok();
        Ok(self.cursor(read)?.unwrap_or_default())
    }

    /// Cuts `items`, of which one too many were asked for, to a page, and returns the cursor of the next.
    pub(crate) fn end_page<Item>(&self, items: &mut Vec<Item>, name: impl Fn(&Item) -> &String) -> Option<String> {
        let has_more = items.len() > self.limit();
        items.truncate(self.limit());
        items.last().filter(|_| has_more).map(|last| URL_SAFE_NO_PAD.encode(name(last)))
    }
}

impl ListFilter {
    /// The filter within what the caller may see.
    pub(crate) fn for_caller(self, caller: &Caller, now: Moment) -> Result<Filter> {
        if caller.token.is_some() && self.to.is_some() {
            return Err(Error::forbidden(
                "forbidden",
                "to: a token does not see recipients, and cannot search by them",
            ));
        }
        let zone = self.time_zone.as_ref().unwrap_or(&caller.zone);
        Ok(Filter {
            app: caller.app_filter().map(String::from),
            owner: self
                .group
                .as_deref()
                .map_or(caller.owner_filter(), |name| caller.group(name).owner)
                .map(String::from),
            for_token: caller.token.is_some(),
            statuses: check("status", self.status, read_statuses)?.unwrap_or_default(),
            channel: self.channel,
            group: self.group,
            to: self.to,
            contact: self.contact,
            cause: self.cause,
            destination: self.destination,
            schedule_id: check("scheduleId", self.schedule_id, |id| {
                id.parse().map_err(|_| format!("{} is not an id", quoted(id)))
            })?,
            after: check("after", self.after, |text| read_bound(text, zone, now))?,
            before: check("before", self.before, |text| read_bound(text, zone, now))?,
            descending: check("order", self.order, read_descending)?.unwrap_or(false),
            ..Filter::default()
        })
    }
}

fn check<T>(
    name: &str,
    text: Option<String>,
    read: impl FnOnce(&str) -> Result<T, String>,
) -> Result<Option<T>, Invalid> {
    text.map(|text| read(&text).map_err(|reason| Invalid::new(name, reason))).transpose()
}

fn read_statuses(text: &str) -> Result<Vec<Status>, String> {
    let asked: Vec<Status> = text.split(',').map(|status| status.trim().parse()).collect::<Result<_, _>>()?;
    Ok(Status::ALL.into_iter().filter(|status| asked.contains(status)).collect())
}

/// A query turns an unescaped + into a space. Unlike a trigger time, a bound may be a bare date, or long ago.
fn read_bound(text: &str, zone: &Zone, now: Moment) -> Result<Moment, String> {
    let with_offset = text.rsplit_once(' ').map(|(time, offset)| format!("{time}+{offset}"));
    let mut others = with_offset.into_iter().chain([format!("{text}T00:00")]);
    let time = TriggerTime::parse(text, None)
        .or_else(|cause| others.find_map(|text| TriggerTime::parse(&text, None).ok()).ok_or(cause));
    Ok(match time? {
        TriggerTime::Now => now,
        TriggerTime::Exact(time) | TriggerTime::Zoned(time, _) => time,
        time @ TriggerTime::Abbreviated(..) => time.resolve(zone, now)?,
        TriggerTime::Local(local) => zone.moment(local).unwrap_or(Moment::MAX),
    })
}

fn read_descending(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "asc" => Ok(false),
        "desc" => Ok(true),
        _ => Err("must be asc or desc".into()),
    }
}

fn write_cursor(cursor: Cursor) -> String {
    URL_SAFE_NO_PAD.encode([&cursor.trigger_time.0.to_be_bytes()[..], cursor.id.0.as_bytes()].concat())
}

fn read_cursor(text: &str) -> Option<Cursor> {
    let bytes = URL_SAFE_NO_PAD.decode(text).ok()?;
    let (time, id) = bytes.split_first_chunk()?;
    Some(Cursor { trigger_time: Moment(i64::from_be_bytes(*time)), id: NotificationId(Uuid::from_slice(id).ok()?) })
}
