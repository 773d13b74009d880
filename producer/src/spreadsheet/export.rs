//! Writes the list as a file that spreadsheets open safely, and that imports again.

use std::sync::Arc;

use actix_web::{HttpResponse, http::header};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use punctual_shared::{
    notification::{Moment, Stored},
    store::{StoreError, manage::Filter},
};

use super::{Csv, formula::guard};
use crate::{
    access::Access,
    api::Api,
    draft::FIELDS,
    problem::Answer,
    request::Call,
    route::{Content, Route},
    routes::list::{FILTERS, read_filter},
    turns,
};

const PAGE_ROWS: usize = 500;
/// Without it Excel reads a file in the machine's legacy encoding.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The columns that say what became of a notification. An import takes no field from them.
pub const READ_ONLY: [&str; 6] = ["id", "status", "attempts", "createTime", "finishTime", "lastError"];

pub fn route() -> Route {
    let route = Route::new("GET /api/notifications/export", Access::App, export)
        .about("The whole list as a CSV file, which can be imported again.")
        .spans_owners()
        .query(&FILTERS);
    Route { answers: vec![(200, Content::of::<Csv>("text/csv"))], ..route }
}

async fn export(call: Call) -> Answer {
    let filter = read_filter(&call)?;
    let _turn = turns::LISTS.take(&call.api.store).await?;
    // Read before the answer starts, while a fault can still be a status. A later one breaks the connection off.
    let (first, rest) = page(&call.api, filter).await?;
    let fields = FIELDS.into_iter().filter(|field| *field != "delay");
    let names: Vec<&str> = READ_ONLY.into_iter().chain(fields).chain(["app", "owner"]).collect();
    let start = stream::iter([format!("{BYTE_ORDER_MARK}{}\r\n", names.join(",")).into(), first].map(Ok));
    let rest = stream::try_unfold((call.api, rest), async |(api, filter): (Arc<Api>, Option<Filter>)| {
        let Some(filter) = filter else { return Ok::<_, StoreError>(None) };
        let _turn = turns::LISTS.wait().await;
        let (bytes, rest) = page(&api, filter).await?;
        Ok(Some((bytes, (api, rest))))
    });
    Ok(HttpResponse::Ok()
        .content_type("text/csv; charset=utf-8")
        .insert_header((header::CONTENT_DISPOSITION, "attachment; filename=\"notifications.csv\""))
        .streaming(start.chain(rest)))
}

/// One page's text, and the filter for the next.
async fn page(api: &Api, filter: Filter) -> Result<(Bytes, Option<Filter>), StoreError> {
    let page = api.store.list(&filter, PAGE_ROWS).await?;
    let mut text = String::new();
    for row in page.rows {
        write_row(&cells(row), &mut text);
    }
    Ok((text.into(), page.next.map(|cursor| Filter { cursor: Some(cursor), ..filter })))
}

/// In the order of the header.
fn cells(Stored { entry, progress }: Stored) -> [Option<String>; 21] {
    let notification = entry.notification;
    [
        Some(notification.id.to_string()),
        Some(progress.status.to_string()),
        Some(progress.attempts.to_string()),
        Some(entry.create_time.to_string()),
        progress.finish_time.as_ref().map(Moment::to_string),
        progress.last_error.map(|failure| format!("{}: {}", failure.code, failure.message)),
        Some(notification.content),
        Some(notification.trigger_time.to_string()),
        Some(entry.time_zone),
        Some(notification.channel),
        notification.to,
        notification.title,
        notification.data,
        notification.key,
        notification.group,
        entry.expires_after,
        entry.max_attempts.map(|most| most.to_string()),
        entry.window.and_then(|zoned| serde_json::to_string(&zoned.window).ok()),
        (!entry.token_access.is_private()).then(|| "true".into()),
        Some(notification.app),
        Some(notification.owner).filter(|owner| !owner.is_empty()),
    ]
}

/// Every text is in quotes, which also keeps the space around it.
pub fn write_row(cells: &[Option<String>], out: &mut String) {
    for (index, cell) in cells.iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        if let Some(text) = cell {
            out.extend(["\"", &guard(text).replace('"', "\"\""), "\""]);
        }
    }
    out.push_str("\r\n");
}
