//! What the SMS channels have in common.

mod approved_template;
mod fault;
pub(crate) mod sha256;

pub(crate) use approved_template::{ApprovedTemplate, Provider, Sms};
pub(crate) use fault::Fault;
