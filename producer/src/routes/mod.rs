//! The route table. Each file lists its routes beside their handlers, and that one entry feeds actix, the OpenAPI
//! document and, through the document, the test that every route's access is checked.

mod app;
mod batch;
mod create;
mod groups;
mod keys;
pub mod list;
mod notification;
mod reference;
mod tokens;

use crate::{calendar, console, insight, route::Route, spreadsheet};

pub fn all() -> Vec<Route> {
    let files = [
        create::routes,
        batch::routes,
        list::routes,
        notification::routes,
        groups::routes,
        app::routes,
        keys::routes,
        tokens::routes,
        reference::routes,
        spreadsheet::routes,
        calendar::routes,
        insight::routes,
        console::routes,
    ];
    files.into_iter().flat_map(|routes| routes()).collect()
}
