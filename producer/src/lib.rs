//! The HTTP API and the web console of punctual.
//!
//! A request passes through `server` and `dispatch` (which asks `access` who is calling) to a handler in `routes`.
//! Handlers read their input with `request`, and a notification's fields with `draft`.

mod access;
mod api;
mod bulk;
mod calendar;
mod cipher;
mod console;
mod dispatch;
mod draft;
mod group_commit;
mod health;
mod idempotency;
mod insight;
mod limits;
mod openapi;
mod parallel;
mod problem;
mod request;
mod route;
mod routes;
mod server;
mod spreadsheet;
mod turns;
mod view;

pub use api::{Producer, Settings};
pub use server::serve;
