//! Makes a notification of each row of a file, all or none.

use std::{collections::HashMap, fs::File, sync::Arc, time::Duration};

use actix_web::{HttpResponse, web};
use encoding_rs::Encoding;
use parking_lot::Mutex;
use punctual_shared::{
    notification::{NotificationId, Status, Stored},
    rules::{DateOrder, quoted},
    store::StoreError,
};
use serde::Serialize;
use tokio::sync::Semaphore;
use utoipa::ToSchema;

use super::{
    Csv,
    limits::IMPORTS_AT_ONCE,
    row,
    save::{Tally, save},
    sheet::{Checked, Options, Sheet},
    spool::spool,
};
use crate::{
    access::Access,
    api::again_if_collided,
    bulk::{ON_CONFLICT, read_on_conflict, refuse_skip_by_place},
    draft::{Context, Draft},
    problem::{Answer, Problem},
    request::{Call, Given, declared_encoding},
    route::{Content, Parameter, Route},
    view::View,
};

/// Looked up in one statement.
const IDS_AT_ONCE: usize = 2000;

static UNDER_WAY: Semaphore = Semaphore::const_new(IMPORTS_AT_ONCE);

const OPTIONS: [Parameter; 5] = [
    ON_CONFLICT,
    Parameter::new::<bool>("dryRun", "Check the file and show its first rows, and save nothing."),
    Parameter::new::<String>("dateOrder", "`dmy` or `mdy`, for dates that end with their year."),
    Parameter::new::<String>("encoding", "Such as `gbk` or `windows-1252`. The default is UTF-8."),
    Parameter::new::<String>("ignore", "Columns not to read, with commas between them."),
];

/// Every field but `key`, which names one notification.
const DEFAULTS: [Parameter; 13] = {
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
        default("shared"),
    ]
};

pub fn route() -> Route {
    let route = Route::new("POST /api/notifications/import", Access::App, import)
        .about("Schedule each row of a CSV file whose columns are the fields, all or none.")
        .reads_idempotency_key()
        .query(&OPTIONS)
        .query(&DEFAULTS)
        .gives::<Imported>(&[201, 200])
        .may_conflict();
    Route { body: Some(Content::of::<Csv>("text/csv")), ..route }
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Imported {
    /// In a dry run, this and the other counts say what would happen. A count of zero is left out, except for this one.
    created: u64,
    /// The rows that changed nothing: repeats, those that `onConflict` left out, and those in `finished` and `known`.
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<u64>,
    /// The rows whose `status` column says that they are no longer PENDING.
    #[serde(skip_serializing_if = "Option::is_none")]
    finished: Option<u64>,
    /// The other rows whose `id` is that of a stored notification.
    #[serde(skip_serializing_if = "Option::is_none")]
    known: Option<u64>,
    /// The rows whose fields `onConflict` gave to the notification that has their key.
    #[serde(skip_serializing_if = "Option::is_none")]
    replaced: Option<u64>,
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
    refuse_skip_by_place(options.on_conflict, options.idempotency_key.as_deref())?;
    let _turn = UNDER_WAY.try_acquire().map_err(|_| {
        let detail = format!("{IMPORTS_AT_ONCE} imports are under way; try again when one has ended");
        Problem::too_many("too_many_imports", detail).retry_after(Duration::from_secs(5))
    })?;
    let (file, on_conflict) = (spool(&mut call).await?, options.on_conflict);
    let (sheet, Checked { rows, left_out, has_keys, preview }) = check(&call, file, options).await?;
    let encoding = Some(sheet.encoding).filter(|found| *found != encoding_rs::UTF_8).map(Encoding::name);
    let ignored_columns = Some(sheet.header.ignored.clone()).filter(|names| !names.is_empty());
    let (api, sheet) = (&call.api, Arc::new(Mutex::new(sheet)));
    let tally = if !is_dry {
        let write = async || save(api.store.begin_bulk_write(on_conflict).await?, sheet.clone(), rows).await;
        let mut tally = again_if_collided(write).await??;
        match tally.alarms.len() as u64 == tally.created + tally.replaced {
            true => api.timer.arm(tally.alarms.drain(..)),
            false => api.timer.rearm(),
        }
        api.metrics.created.inc_by(tally.created);
        tracing::info!(app = call.caller.app, created = tally.created, replaced = tally.replaced, "imported a file");
        tally
    } else if has_keys {
        save(api.store.dry_run(on_conflict), sheet, rows).await??
    } else {
        Tally { created: rows, ..Tally::default() }
    };
    let some = |count: u64| Some(count).filter(|count| *count > 0);
    let mut response = if is_dry { HttpResponse::Ok() } else { HttpResponse::Created() };
    Ok(response.json(Imported {
        created: tally.created,
        skipped: some(tally.skipped + left_out.finished + left_out.known),
        finished: some(left_out.finished),
        known: some(left_out.known),
        replaced: some(tally.replaced),
        encoding,
        ignored_columns,
        preview: is_dry.then(|| preview.into_iter().map(|entry| View::from(Stored::new(entry))).collect()),
    }))
}

/// Opens the file and checks every row, off this thread, which other requests share.
async fn check(call: &Call, file: File, options: Options) -> Result<(Sheet<File>, Checked), Problem> {
    let context = Context { bulk: true, ..call.context() };
    let open = move || {
        let mut sheet = Sheet::open(file, options, context)?;
        sheet.survey().map(|ids| (sheet, ids))
    };
    let (mut sheet, ids) = web::block(open).await.map_err(Problem::internal)??;
    sheet.known = statuses(call, &ids).await?;
    web::block(move || sheet.check().map(|checked| (sheet, checked))).await.map_err(Problem::internal)?
}

/// The status of each of `ids` that the caller could have exported.
async fn statuses(call: &Call, ids: &[NotificationId]) -> Result<HashMap<NotificationId, Status>, StoreError> {
    let (app, mut found) = ((!call.caller.spans_apps).then_some(call.caller.app.as_str()), HashMap::new());
    for chunk in ids.chunks(IDS_AT_ONCE) {
        found.extend(call.api.store.statuses(chunk, app).await?);
    }
    Ok(found)
}

fn read_options(call: &Call) -> Result<Options, Problem> {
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
        encoding: Some(
            call.query.get("encoding", read_encoding)?.map_or_else(|| declared_encoding(&call.request), Ok)?,
        ),
        on_conflict: call.query.get(ON_CONFLICT.name, read_on_conflict)?.unwrap_or_default(),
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
