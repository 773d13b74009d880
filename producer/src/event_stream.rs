//! Writes an inbox's stream as server-sent events.

use std::{convert::Infallible, time::Duration};

use actix_web::{HttpResponse, web::Bytes};
use futures_util::{StreamExt, stream};
use punctual_service::inbox::InboxStream;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

pub const EVENT_STREAM: &str = "text/event-stream";

/// Well within the minute after which proxies close a silent connection. It is also how a reader who has left is noticed.
const HEARTBEAT_EVERY: Duration = Duration::from_secs(15);

/// The stream ends after `lifetime`, on `shutdown` and on an error. Its reader then resumes, perhaps at another producer.
pub fn respond(inbox: InboxStream, lifetime: Duration, shutdown: CancellationToken) -> HttpResponse {
    // An id with no data is no event, but tells the reader where to resume.
    let opening = format!("retry: 1000\nid: {}\n\n", inbox.last_event_id());
    let events = stream::unfold(inbox, |mut inbox| async move {
        let text = match timeout(HEARTBEAT_EVERY, inbox.next()).await {
            Ok(item) => event(inbox.last_event_id(), &serde_json::to_string(&item.ok()?).ok()?),
            Err(_) => ":\n\n".into(),
        };
        Some((text, inbox))
    });
    let end = async move { shutdown.run_until_cancelled(sleep(lifetime)).await };
    let body = stream::iter([opening]).chain(events.take_until(end)).map(|text| Ok::<_, Infallible>(Bytes::from(text)));
    // Without the header, nginx would hold events back until its buffer is full.
    HttpResponse::Ok().content_type(EVENT_STREAM).insert_header(("x-accel-buffering", "no")).streaming(body)
}

/// A line break in JSON is only layout, from `data` as it was written. Here it would end the event's field.
fn event(id: i64, json: &str) -> String {
    format!("id: {id}\ndata: {}\n\n", json.replace(['\r', '\n'], " "))
}
