//! The punctual binary, used from outside: launching it, the running process, and its HTTP API.

mod api;
mod event_stream;
mod launch;
mod punctual;

pub(crate) use api::http_client;
pub use api::{Api, Reply, Request};
pub use event_stream::EventStream;
pub use launch::{Finished, Launch};
pub use punctual::Punctual;
