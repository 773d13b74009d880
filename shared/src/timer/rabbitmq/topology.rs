//! The queues that every timer ends in.

use lapin::{
    Channel, ExchangeKind,
    options::{ExchangeDeclareOptions, QueueBindOptions, QueueDeclareOptions},
    types::{AMQPValue, FieldTable},
};

use crate::domain::Priority;

pub(super) const DUE_QUEUE: &str = "punctual.due";
pub(super) const BULK_QUEUE: &str = "punctual.due.bulk";
pub const DEAD_QUEUE: &str = "punctual.dead";

/// The dead-letter queue drops its oldest beyond either bound. The rows remain the record.
const MAX_LETTERS: i64 = 100_000;
const MAX_LETTER_BYTES: i64 = 256 << 20;

pub(super) fn due_queue(priority: Priority) -> &'static str {
    if priority.is_bulk() { BULK_QUEUE } else { DUE_QUEUE }
}

pub(super) fn text(value: &str) -> AMQPValue {
    AMQPValue::LongString(value.into())
}

pub(super) fn table<const N: usize>(entries: [(&str, AMQPValue); N]) -> FieldTable {
    let mut table = FieldTable::default();
    for (name, value) in entries {
        table.insert(name.into(), value);
    }
    table
}

pub(super) async fn declare(channel: &Channel) -> lapin::Result<()> {
    for queue in [DUE_QUEUE, BULK_QUEUE] {
        declare_queue(channel, queue, FieldTable::default()).await?;
    }
    let bounds = [("x-max-length", MAX_LETTERS.into()), ("x-max-length-bytes", MAX_LETTER_BYTES.into())];
    declare_queue(channel, DEAD_QUEUE, table(bounds)).await
}

/// Declares a quorum queue that never gives up on a message.
///
/// RabbitMQ 4 drops one after 20 deliveries, and a look in its UI is a delivery. The limit is raised instead of
/// lifted because RabbitMQ 3 does not know -1.
pub(super) async fn declare_queue(channel: &Channel, name: &str, mut arguments: FieldTable) -> lapin::Result<()> {
    arguments.insert("x-queue-type".into(), text("quorum"));
    arguments.insert("x-delivery-limit".into(), i32::MAX.into());
    let durable = QueueDeclareOptions { durable: true, ..Default::default() };
    channel.queue_declare(name.into(), durable, arguments).await.map(drop)
}

pub(super) async fn declare_exchange(
    channel: &Channel,
    name: &str,
    kind: ExchangeKind,
    arguments: FieldTable,
) -> lapin::Result<()> {
    let durable = ExchangeDeclareOptions { durable: true, ..Default::default() };
    channel.exchange_declare(name.into(), kind, durable, arguments).await
}

pub(super) async fn bind_queue(channel: &Channel, queue: &str, exchange: &str, key: &str) -> lapin::Result<()> {
    channel
        .queue_bind(queue.into(), exchange.into(), key.into(), QueueBindOptions::default(), FieldTable::default())
        .await
}
