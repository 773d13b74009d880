//! Lists the groups that an operator is most likely to be watching.

use actix_web::HttpResponse;
use punctual_shared::{notification::Moment, store::insight::GroupSpan};
use serde::Serialize;
use utoipa::ToSchema;

use super::whose;
use crate::{
    access::Access,
    problem::Answer,
    request::Call,
    route::{Parameter, Route},
    turns,
};

const MOST_SEARCHED: i64 = 1000;

pub fn routes() -> Vec<Route> {
    let limit = Parameter::new::<u32>("limit", "From 1 to 1000. Default: 100.");
    vec![
        Route::new("GET /api/groups", Access::App, list)
            .about("Groups, those whose trigger times are nearest to the present first.")
            .query(&[limit])
            .gives::<RecentGroups>(&[200]),
    ]
}

#[derive(Serialize, ToSchema)]
struct RecentGroups {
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
    fn from(GroupSpan { name, app, owner, first_trigger_time, last_trigger_time }: GroupSpan) -> Self {
        let owner = Some(owner).filter(|owner| !owner.is_empty());
        Self { group: name, app, owner, first_trigger_time, last_trigger_time }
    }
}

async fn list(call: Call) -> Answer {
    let limit = call.query.get("limit", |given| given.integer(1..=MOST_SEARCHED))?.unwrap_or(100) as usize;
    let _turn = turns::LISTS.take(&call.api.store).await?;
    let now = call.api.store.clock().now();
    let mut found = call.api.store.group_spans(whose(&call.caller), MOST_SEARCHED).await?;
    found.value.sort_by_key(|span| span.first_trigger_time.since(now).max(now.since(span.last_trigger_time)));
    let capped = found.capped || found.value.len() > limit;
    let items = found.value.into_iter().take(limit).map(RecentGroup::from).collect();
    Ok(HttpResponse::Ok().json(RecentGroups { items, capped }))
}
