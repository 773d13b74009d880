//! The parts of a mail that a caller has a say in, checked and encoded. No I/O.

pub(crate) mod address;
pub(crate) mod headers;
pub(crate) mod invitation;
pub(crate) mod options;
