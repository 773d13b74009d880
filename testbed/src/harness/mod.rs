//! The part that needs HTTP, SQL, AMQP and WebDriver clients.

mod broker;
mod browser;
mod cleanup;
mod connection;
mod database;
mod mailpit;
mod matrix;
mod pgbouncer;
mod product;
mod proxy;
mod receiver;
mod stack;
mod topics;

pub use broker::{Broker, Message};
pub use browser::Browser;
pub use connection::Connection;
pub use database::Database;
pub use mailpit::Mailpit;
pub use pgbouncer::PgBouncer;
pub use product::{Api, EventStream, Finished, Launch, Punctual, Reply, Request};
pub use proxy::Proxy;
pub use receiver::{Answer, Arrival, Gate, Receiver};
pub use stack::{Stack, Timer};
pub use topics::{StoredMessage, Topics};
