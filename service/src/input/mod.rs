//! Reads what a caller wrote into serde structs, so that each refusal names its field and its cause.
//!
//! A body, a query and a row of a file all become an [`Object`] first. Its members stay raw JSON until a struct asks for
//! them, which keeps the digits of `data` as they were written, and lets several structs share one object.

mod object;
pub mod read;
mod read_only;
mod schema;
mod syntax_hints;
pub(crate) mod time;
pub mod value;

pub use object::{Object, field_names, unknown_name};
pub(crate) use read_only::ReadOnly;
pub(crate) use schema::merged_schema;
