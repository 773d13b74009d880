//! A message with its address.

use lapin::types::FieldTable;

pub(super) struct Envelope {
    pub exchange: String,
    pub routing_key: String,
    pub headers: FieldTable,
    pub mandatory: bool,
    pub body: Vec<u8>,
}

impl Envelope {
    /// Straight to a queue, which must exist.
    pub fn to(queue: &str, body: Vec<u8>) -> Self {
        Self {
            exchange: String::new(),
            routing_key: queue.into(),
            headers: FieldTable::default(),
            mandatory: true,
            body,
        }
    }
}
