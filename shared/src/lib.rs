//! What every part of punctual shares: the domain's rules, the store and the timers.

pub mod domain;
pub mod metrics;
pub mod store;
pub mod timer;
