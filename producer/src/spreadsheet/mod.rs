//! CSV in and out.
//!
//! An import is kept in a temporary file (`spool`), read as text (`encoding`), split (`records`) and understood
//! (`header`, `row`). `sheet` does that twice: once to check every row, and once more to feed `save`.

mod encoding;
mod export;
mod formula;
mod header;
mod import;
mod limits;
mod omissions;
mod records;
mod row;
mod save;
mod sheet;
mod spool;
#[cfg(test)]
mod tests;

use utoipa::ToSchema;

use crate::route::Route;

pub fn routes() -> Vec<Route> {
    vec![import::route(), export::route()]
}

/// A header that names the fields, and one row for each notification.
#[derive(ToSchema)]
#[schema(example = "content,delay\nStand up,1h\n")]
#[expect(dead_code, reason = "describes a body that is streamed")]
struct Csv(String);
