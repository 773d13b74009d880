//! What was sent and failed lately, and what is coming, as a chart shows it.

use actix_web::HttpResponse;
use punctual_shared::{
    notification::Moment,
    store::insight::{Bucket, Buckets},
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    access::Access,
    problem::Answer,
    request::Call,
    route::{Parameter, Route},
    turns,
};

/// Buckets before the one that holds the present.
const PAST: i64 = 40;
const BUCKETS: i64 = 60;
const MOST_ROWS: i64 = 200_000;

pub fn routes() -> Vec<Route> {
    let step = Parameter::new::<u32>("stepSeconds", "The length of a bucket, from 1 to 86400. Default: 60.");
    vec![
        Route::new("GET /api/activity", Access::Admin, show)
            .about("Counts of what is coming, sent and failed, in 60 buckets; the 41st holds the present.")
            .query(&[step])
            .gives::<Activity>(&[200]),
    ]
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Activity {
    time: Moment,
    step_seconds: i64,
    buckets: Vec<ActivityBucket>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ActivityBucket {
    start_time: Moment,
    /// Still to be sent, and due in this bucket. In the past, they are overdue.
    coming: i64,
    sent: i64,
    failed: i64,
    /// The counts may be too low: only the latest 200,000 finished and the first 200,000 coming are counted.
    capped: bool,
}

async fn show(call: Call) -> Answer {
    let step_seconds = call.query.get("stepSeconds", |given| given.integer(1..=86_400))?.unwrap_or(60);
    let _turn = turns::LISTS.take(&call.api.store).await?;
    let (time, step_ms) = (call.api.store.clock().now(), step_seconds * 1000);
    // Aligned, so that a bucket keeps its rows from one request to the next.
    let start = Moment((time.0 / step_ms - PAST) * step_ms);
    let buckets = call.api.store.activity(Buckets { start, step_ms, count: BUCKETS }, MOST_ROWS).await?;
    let view = |Bucket { start, coming, sent, failed, capped }| ActivityBucket {
        start_time: start,
        coming,
        sent,
        failed,
        capped,
    };
    Ok(HttpResponse::Ok().json(Activity { time, step_seconds, buckets: buckets.into_iter().map(view).collect() }))
}
