//! Hands mail to an SMTP server.
//!
//! lettre writes the mail, but its client is not used. That one takes no certificate verifier for STARTTLS, does not say
//! which command was refused, has no time limit for a single step, and reads a line of any length from an app's own server.

mod connection;
mod host_name;
mod login;
mod oauth;
mod pool;
mod refusal;
mod reply;
mod server;
mod transaction;

pub(crate) use pool::Pool;
pub(crate) use server::Server;
pub(crate) use transaction::Mail;
