//! The HTTP API and the web console of punctual. It knows HTTP only: the rules are in `punctual_service`.
//!
//! A request passes through `middleware`, which asks `access` who is calling, to a handler in `routes`. The handler takes
//! its input from the extractors in `extract`, and calls one function of the service.

mod access;
mod event_stream;
mod extract;
mod health;
mod middleware;
mod openapi;
mod problem;
mod routes;
mod server;
mod settings;

pub use server::{Producer, serve, serve_while_starting};
pub use settings::Settings;
