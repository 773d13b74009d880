//! Tells when a schedule would fire, and saves nothing.

use actix_web::HttpResponse;
use punctual_shared::notification::{Invalid, Moment};
use serde::Serialize;
use utoipa::ToSchema;

use super::{schema::PreviewFields, timing::TimingDraft};
use crate::{
    access::Access,
    draft::Draft,
    limits,
    problem::Answer,
    request::{Call, Given, Object},
    route::Route,
};

const DEFAULT_TIMES: i64 = 5;
const MOST_TIMES: i64 = 1000;

pub fn routes() -> Vec<Route> {
    vec![
        Route::new("POST /api/schedules/preview", Access::App, preview)
            .about("List the times at which a schedule would fire, strictly after `after`.")
            .takes::<PreviewFields>()
            .gives::<Preview>(&[200]),
    ]
}

#[derive(Serialize, ToSchema)]
struct Preview {
    times: Vec<Moment>,
    /// The expression in words.
    description: String,
}

async fn preview(mut call: Call) -> Answer {
    let text = call.text(limits::BODY_BYTES).await?;
    let (mut body, context) = (Object::of_body(&text)?, call.context());
    let timing = TimingDraft::default().patched(&mut body)?;
    let mut draft = Draft { time_zone: body.optional("timeZone", Given::parsed)?, ..Draft::default() };
    let zone = draft.zone(timing.zoned_time(), &context.zone);
    let after = body.optional("after", Given::time)?.map(|after| after.resolve(&zone, context.now));
    let after = after.transpose().map_err(|reason| Invalid::new("after", reason))?.unwrap_or(context.now);
    let count = body.optional("count", |given| given.integer(1..=MOST_TIMES))?.unwrap_or(DEFAULT_TIMES);
    if let Some(window) = body.take("window") {
        draft.set("window", window)?;
    }
    body.finish()?;

    let timing = timing.finish(zone, draft.window, after)?;
    let times = timing.times_after(after).take(count as usize).collect();
    Ok(HttpResponse::Ok().json(Preview { times, description: timing.describe() }))
}
