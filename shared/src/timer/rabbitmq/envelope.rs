//! A message with its address.

use lapin::types::FieldTable;

use super::names::Names;

pub(super) struct Envelope {
    pub exchange: String,
    pub routing_key: String,
    pub headers: FieldTable,
    pub mandatory: bool,
    pub body: Vec<u8>,
}

impl Envelope {
    /// Straight to a queue, which must exist.
    pub fn to(names: &Names, queue: String, body: Vec<u8>) -> Self {
        Self {
            exchange: names.direct_exchange(),
            routing_key: queue,
            headers: FieldTable::default(),
            mandatory: true,
            body,
        }
    }
}
