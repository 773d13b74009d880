//! The regular work of the pool beside sending. The timer's own job, arming the horizon, is in `timer/horizon.rs`.

pub(crate) mod alerts;
pub(crate) mod dead_letters;
pub(crate) mod expire;
pub(crate) mod firings;
pub(crate) mod heartbeat;
pub(crate) mod outbox;
pub(crate) mod prune;
pub(crate) mod replay;
pub(crate) mod sweep;
