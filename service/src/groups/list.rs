//! Lists groups: those that an operator is most likely to be watching, or all by name.

use std::str::FromStr;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use punctual_shared::{
    domain::{Invalid, Moment},
    store::insight::{GroupPlace, GroupSpan},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    admission::RequestKind, caller::Caller, error::Result, input::read, notifications::Paging, service::Service,
};

/// How many groups of all apps one statement reads.
const MAX_SEARCHED: i64 = 1000;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct GroupSearch {
    /// What the name begins with.
    #[serde(deserialize_with = "read::name")]
    search: Option<String>,
    /// `nearest` to the present first, or by `name`, which pages through all. The default is `name` with `search` or `cursor`.
    #[serde(deserialize_with = "read::parsed")]
    #[param(value_type = Option<String>)]
    order: Option<Order>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Nearest,
    Name,
}

impl FromStr for Order {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "nearest" => Ok(Self::Nearest),
            "name" => Ok(Self::Name),
            _ => Err("must be nearest or name".into()),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct GroupPage {
    items: Vec<ListedGroup>,
    /// There may be more. Past 1,000 groups, the nearest are chosen from 1,000 and those of the newest 1,000 notifications.
    capped: bool,
    /// In the order of names, the `cursor` of the next page, if there is one.
    next: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ListedGroup {
    group: String,
    app: String,
    owner: Option<String>,
    first_trigger_time: Moment,
    last_trigger_time: Moment,
    paused: bool,
}

impl From<GroupSpan> for ListedGroup {
    fn from(span: GroupSpan) -> Self {
        let (first_trigger_time, last_trigger_time) = (Moment(span.first_trigger_time), Moment(span.last_trigger_time));
        let owner = Some(span.owner).filter(|owner| !owner.is_empty());
        Self { group: span.name, app: span.app, owner, first_trigger_time, last_trigger_time, paused: span.is_paused }
    }
}

impl Service {
    pub async fn list_groups(&self, caller: &Caller, search: GroupSearch, paging: Paging) -> Result<GroupPage> {
        let cursor = paging.cursor(read_cursor)?;
        let needs_names = search.search.is_some() || cursor.is_some();
        if needs_names && search.order == Some(Order::Nearest) {
            return Err(Invalid::new("order", "must be name with search or cursor").into());
        }
        let _permit = self.admit(&caller.app, RequestKind::Read).await?;
        match needs_names || search.order == Some(Order::Name) {
            true => self.groups_by_name(caller, &search.search.unwrap_or_default(), cursor, paging.limit()).await,
            false => self.nearest_groups(caller, paging.limit()).await,
        }
    }

    async fn nearest_groups(&self, caller: &Caller, limit: usize) -> Result<GroupPage> {
        let spans = self.store.reader().group_spans(GroupPlace::default(), MAX_SEARCHED, MAX_SEARCHED).await?;
        let (is_capped, now) = (spans.iter().any(|span| span.is_capped), self.now());
        let mut items: Vec<ListedGroup> =
            spans.into_iter().filter(|span| lists(caller, span)).map(Into::into).collect();
        items.sort_by_key(|group| group.first_trigger_time.since(now).max(now.since(group.last_trigger_time)));
        let capped = is_capped || items.len() > limit;
        items.truncate(limit);
        Ok(GroupPage { items, capped, next: None })
    }

    /// It reads on past other apps' groups until the page is full, since a cursor must not give their names away.
    async fn groups_by_name(
        &self,
        caller: &Caller,
        prefix: &str,
        cursor: Option<GroupPlace>,
        limit: usize,
    ) -> Result<GroupPage> {
        // No app has an empty name, so this place is before every group whose name is the prefix.
        let start = (prefix.to_owned(), String::new(), String::new());
        let (mut after, mut found) = (Some(cursor.unwrap_or_default().max(start)), Vec::new());
        while let Some(place) = after.filter(|_| found.len() <= limit) {
            let mut spans = self.store.reader().group_spans(place, MAX_SEARCHED, 0).await?;
            spans.sort_by_cached_key(GroupSpan::place);
            after = spans.last().filter(|last| last.is_capped && last.name.starts_with(prefix)).map(GroupSpan::place);
            found.extend(spans.into_iter().filter(|span| span.name.starts_with(prefix) && lists(caller, span)));
        }
        let next = (found.len() > limit).then(|| write_cursor(found[limit - 1].place()));
        Ok(GroupPage { items: found.into_iter().take(limit).map(Into::into).collect(), capped: next.is_some(), next })
    }
}

fn lists(caller: &Caller, span: &GroupSpan) -> bool {
    caller.sees(&span.app, &span.owner) && caller.lists_owner(&span.owner)
}

/// No name holds a NUL.
fn write_cursor((name, app, owner): GroupPlace) -> String {
    URL_SAFE_NO_PAD.encode([name, app, owner].join("\0"))
}

fn read_cursor(text: &str) -> Option<GroupPlace> {
    let text = String::from_utf8(URL_SAFE_NO_PAD.decode(text).ok()?).ok()?;
    let [name, app, owner] = <[&str; 3]>::try_from(text.split('\0').collect::<Vec<_>>()).ok()?;
    Some((name.into(), app.into(), owner.into()))
}
