//! The built binary, used from outside, on real servers. Run with `cargo xtask test`.

mod access;
mod api;
mod calendars;
mod campaigns;
mod channels;
mod cli;
mod clients;
mod console;
mod delivery;
mod example;
mod faults;
mod import;
mod jobs;
mod outbox;
mod people;
mod readme;
#[cfg(feature = "all-tests")]
mod rocketmq;
mod sandbox;
mod store;
mod upgrades;
