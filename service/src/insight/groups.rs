//! Lists the groups that an operator is most likely to be watching.

use punctual_shared::{domain::Moment, store::insight::GroupSpan};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{admission::RequestKind, caller::Caller, error::Result, input::read, limits, service::Service};

const MAX_SEARCHED: i64 = 1000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct GroupLimit {
    /// From 1 to 1000. The default is 100.
    #[serde(default, deserialize_with = "read::count")]
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
pub struct RecentGroups {
    items: Vec<RecentGroup>,
    /// There may be more. Past 1,000 groups, the search covers 1,000 and those of the newest 1,000 notifications.
    capped: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RecentGroup {
    group: String,
    app: String,
    owner: Option<String>,
    first_trigger_time: Moment,
    last_trigger_time: Moment,
}

impl From<GroupSpan> for RecentGroup {
    fn from(span: GroupSpan) -> Self {
        let (first_trigger_time, last_trigger_time) = (Moment(span.first_trigger_time), Moment(span.last_trigger_time));
        let owner = Some(span.owner).filter(|owner| !owner.is_empty());
        Self { group: span.name, app: span.app, owner, first_trigger_time, last_trigger_time }
    }
}

impl Service {
    pub async fn list_groups(&self, caller: &Caller, GroupLimit { limit }: GroupLimit) -> Result<RecentGroups> {
        let (_permit, limit) =
            (self.admit(&caller.app, RequestKind::Read).await?, limit.unwrap_or(limits::DEFAULT_PAGE_ITEMS));
        let (spans, now) = (self.store.reader().group_spans(MAX_SEARCHED).await?, self.now());
        let is_capped = spans.iter().any(|span| span.is_capped);
        let mut items: Vec<RecentGroup> = spans
            .into_iter()
            .filter(|span| caller.sees(&span.app, &span.owner) && caller.lists_owner(&span.owner))
            .map(RecentGroup::from)
            .collect();
        items.sort_by_key(|group| group.first_trigger_time.since(now).max(now.since(group.last_trigger_time)));
        let capped = is_capped || items.len() > limit;
        items.truncate(limit);
        Ok(RecentGroups { items, capped })
    }
}
