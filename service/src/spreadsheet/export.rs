//! Writes the list as a file that spreadsheets open safely, and that imports again.

use punctual_shared::{domain::StoredNotification, store::Filter};

use super::formula::guard;
use crate::{
    admission::RequestKind,
    caller::Caller,
    error::Result,
    input::Object,
    notifications::{ListFilter, NotificationFields, NotificationView},
    service::Service,
};

const PAGE_ROWS: usize = 500;
/// Without it Excel reads a file in the machine's legacy encoding.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The columns that say what became of a notification. An import takes no field from them.
pub const READ_ONLY: [&str; 6] = ["id", "status", "attempts", "createTime", "finishTime", "lastError"];

/// The part of an export that is still to be read.
pub struct Export {
    app: String,
    filter: Filter,
}

impl Service {
    /// The header with the first rows, and the rest if there is any.
    pub async fn begin_export(&self, caller: &Caller, filter: ListFilter) -> Result<(String, Option<Export>)> {
        let export = Export { app: caller.app.clone(), filter: filter.for_caller(caller, self.now())? };
        let _permit = self.admit(&caller.app, RequestKind::Read).await?;
        self.export_page(export, format!("{BYTE_ORDER_MARK}{}\r\n", columns().collect::<Vec<_>>().join(","))).await
    }

    /// The next rows. Each page is admitted by itself, so that a slow reader holds nothing.
    pub async fn continue_export(&self, export: Export) -> Result<(String, Option<Export>)> {
        let _permit = self.admission.wait(&export.app, RequestKind::Read).await;
        self.export_page(export, String::new()).await
    }

    async fn export_page(&self, Export { app, filter }: Export, mut text: String) -> Result<(String, Option<Export>)> {
        let page = self.store.list(&filter, PAGE_ROWS).await?;
        for stored in page.rows {
            write_row(&cells(stored), &mut text);
        }
        Ok((text, page.next.map(|cursor| Export { app, filter: Filter { cursor: Some(cursor), ..filter } })))
    }
}

fn columns() -> impl Iterator<Item = &'static str> {
    READ_ONLY
        .into_iter()
        .chain(NotificationFields::names().iter().copied().filter(|field| !matches!(*field, "delay" | "digest")))
}

fn cells(stored: StoredNotification) -> Vec<Option<String>> {
    let last_error =
        stored.progress.last_error.as_ref().map(|failure| format!("{}: {}", failure.code, failure.message));
    let has_contacts_window = stored.notification.extras.has_contacts_window;
    let view = Object::of_answer(&NotificationView::from(stored));
    let cell = |column: &str| match column {
        "lastError" => last_error.clone(),
        "shared" => view.text(column).filter(|flag| flag == "true").map(String::from),
        "window" if has_contacts_window => None,
        _ => view.text(column).map(String::from),
    };
    columns().map(cell).collect()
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
