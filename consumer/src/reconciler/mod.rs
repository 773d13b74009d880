//! Repairs what was lost, and nothing else: `overdue` makes up for lost alarms, and `rescue` for lost consumers.

pub(crate) mod overdue;
pub(crate) mod rescue;
