//! CSV in and out.
//!
//! An import is read as text (`encoding`), split (`records`) and understood (`header`, `row`). `sheet` does that twice:
//! once to check every row, and once more to feed `save`.

mod encoding;
mod export;
mod formula;
mod header;
mod import;
pub mod limits;
mod omissions;
mod options;
mod records;
mod row;
mod save;
mod sheet;
#[cfg(test)]
mod tests;

pub use export::Export;
pub use import::{Import, Imported};
pub use options::{ImportDefaults, ImportOptions};
