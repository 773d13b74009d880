//! Makes a notification of each row of a file, all or none.

use std::{fs::File, ops::ControlFlow, sync::Arc, time::Duration};

use actix_web::{HttpMessage, HttpResponse, web};
use encoding_rs::Encoding;
use parking_lot::Mutex;
use punctual_shared::{
    notification::{Entry, Invalid, Stored},
    rules::{DateOrder, quoted},
    store::StoreError,
};
use serde::Serialize;
use tokio::sync::{Semaphore, mpsc};
use utoipa::ToSchema;

use super::{
    Csv,
    limits::IMPORTS_AT_ONCE,
    row,
    sheet::{Options, Sheet},
    spool::spool,
};
use crate::{
    access::Access,
    api::{Api, again_if_collided},
    draft::{Context, Draft},
    problem::{Answer, Problem},
    request::{Call, Given},
    route::{Content, Parameter, Route},
    view::View,
};

const CHUNK_ROWS: usize = 2000;
const CHUNK_BYTES: usize = 4 << 20;
/// The alarms of a larger import are set from the table.
const MOST_ALARMS: usize = 10_000;

static UNDER_WAY: Semaphore = Semaphore::const_new(IMPORTS_AT_ONCE);

const OPTIONS: [Parameter; 4] = [
    Parameter::new::<bool>("dryRun", "Check the file and show its first rows, and save nothing."),
    Parameter::new::<String>("dateOrder", "`dmy` or `mdy`, for dates that end with their year."),
    Parameter::new::<String>("encoding", "Such as `gbk` or `windows-1252`. The default is to detect it."),
    Parameter::new::<String>("ignore", "Columns not to read, with commas between them."),
];

/// Every field but `key`, which names one notification.
const DEFAULTS: [Parameter; 12] = {
    const fn default(name: &'static str) -> Parameter {
        Parameter::new::<String>(name, "For the rows that leave this field out.")
    }
    [
        default("content"),
        default("triggerTime"),
        default("delay"),
        default("timeZone"),
        default("channel"),
        default("to"),
        default("title"),
        default("data"),
        default("group"),
        default("expiresAfter"),
        default("maxAttempts"),
        default("window"),
    ]
};

pub fn route() -> Route {
    let route = Route::new("POST /api/notifications/import", Access::App, import)
        .about("Schedule each row of a CSV file whose columns are the fields, all or none.")
        .idempotent()
        .query(&OPTIONS)
        .query(&DEFAULTS)
        .gives::<Imported>(&[201, 200]);
    Route { body: Some(Content::of::<Csv>("text/csv")), ..route }
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Imported {
    /// In a dry run, the number of rows: keys are not looked up.
    created: u64,
    /// The rows whose `key` was in use, if there were any.
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<u64>,
    /// What the file was read as, unless that is UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    encoding: Option<&'static str>,
    /// The columns that were not read, if there were any.
    #[serde(skip_serializing_if = "Option::is_none")]
    ignored_columns: Option<Vec<String>>,
    /// In a dry run, the first rows as they would be saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    preview: Option<Vec<View>>,
}

async fn import(mut call: Call) -> Answer {
    let is_dry = call.query.get("dryRun", Given::flag)?.unwrap_or(false);
    let options = read_options(&call)?;
    let _turn = UNDER_WAY.try_acquire().map_err(|_| {
        let detail = format!("{IMPORTS_AT_ONCE} imports are under way; try again when one has ended");
        Problem::too_many("too_many_imports", detail).retry_after(Duration::from_secs(5))
    })?;
    let file = spool(&mut call).await?;
    let context = Context { bulk: true, ..call.context() };
    let check = move || {
        let mut sheet = Sheet::open(file, options, context)?;
        sheet.check().map(|checked| (sheet, checked))
    };
    let (sheet, checked) = web::block(check).await.map_err(Problem::internal)??;
    let answer = Imported {
        created: checked.rows,
        skipped: None,
        encoding: Some(sheet.encoding).filter(|found| *found != encoding_rs::UTF_8).map(Encoding::name),
        ignored_columns: Some(sheet.header.ignored.clone()).filter(|names| !names.is_empty()),
        preview: None,
    };
    if is_dry {
        let preview = checked.preview.into_iter().map(|entry| View::from(Stored::new(entry))).collect();
        return Ok(HttpResponse::Ok().json(Imported { preview: Some(preview), ..answer }));
    }
    let sheet = Arc::new(Mutex::new(sheet));
    let created = again_if_collided(async || save(&call.api, sheet.clone(), checked.rows).await).await?;
    let skipped = Some(checked.rows - created).filter(|count| *count > 0);
    tracing::info!(app = call.caller.app, created, skipped, "imported a file");
    Ok(HttpResponse::Created().json(Imported { created, skipped, ..answer }))
}

/// Reads the checked rows again, on another thread, while the database writes the ones before them.
async fn save(api: &Api, sheet: Arc<Mutex<Sheet<File>>>, rows: u64) -> Result<u64, StoreError> {
    let (feed, chunks) = mpsc::channel(2);
    tokio::task::spawn_blocking(move || read_chunks(&mut sheet.lock(), &feed));
    let mut alarms = Vec::new();
    let note = |entry: &Entry| alarms.extend((alarms.len() < MOST_ALARMS).then(|| entry.alarm()));
    let saved = api.store.import(chunks, rows, note).await;
    match saved {
        Ok(created) if created == alarms.len() as u64 => api.timer.arm(alarms),
        // A commit that got no answer may have happened.
        Ok(_) | Err(StoreError::Unavailable(_)) => api.timer.rearm(),
        Err(_) => {}
    }
    saved.inspect(|created| _ = api.metrics.created.inc_by(*created))
}

/// After any fault it stops short, and the store then commits nothing.
fn read_chunks(sheet: &mut Sheet<File>, feed: &mpsc::Sender<Vec<Entry>>) {
    let (mut chunk, mut bytes) = (Vec::new(), 0);
    let read = sheet.for_each(|_, entry| {
        let Ok(entry) = entry else { return ControlFlow::Break(()) };
        bytes += entry.notification.text_bytes();
        chunk.push(entry);
        if chunk.len() < CHUNK_ROWS && bytes < CHUNK_BYTES {
            return ControlFlow::Continue(());
        }
        bytes = 0;
        feed.blocking_send(std::mem::take(&mut chunk)).map_or(ControlFlow::Break(()), ControlFlow::Continue)
    });
    match read {
        Ok(()) => _ = feed.blocking_send(chunk),
        Err(error) => tracing::error!(%error, "cannot read an import's temporary file again"),
    }
}

fn read_options(call: &Call) -> Result<Options, Invalid> {
    let date_order = call.query.get("dateOrder", read_date_order)?;
    let mut defaults = Draft::default();
    for Parameter { name, .. } in DEFAULTS {
        if let Some(text) = call.query.get(name, |given| Ok(given.raw()))? {
            row::set(&mut defaults, name, text, date_order)?;
        }
    }
    let names = |given: Given<'_>| Ok(given.raw().split(',').map(String::from).collect());
    Ok(Options {
        defaults,
        date_order,
        encoding: call.query.get("encoding", read_encoding)?,
        charset: call.request.encoding().ok(),
        ignore: call.query.get("ignore", names)?.unwrap_or_default(),
        idempotency_key: call.idempotency_key()?,
    })
}

fn read_date_order(given: Given<'_>) -> Result<DateOrder, String> {
    match given.raw().to_ascii_lowercase().as_str() {
        "dmy" => Ok(DateOrder::DayFirst),
        "mdy" => Ok(DateOrder::MonthFirst),
        _ => Err("must be dmy (day first) or mdy (month first)".into()),
    }
}

fn read_encoding(given: Given<'_>) -> Result<&'static Encoding, String> {
    Encoding::for_label_no_replacement(given.raw().as_bytes()).ok_or_else(|| {
        format!("{} is not an encoding; write one like utf-8, windows-1252, gbk or shift_jis", quoted(given.raw()))
    })
}
