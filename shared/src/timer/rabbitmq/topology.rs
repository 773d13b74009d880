//! The queues that every timer ends in.

use anyhow::bail;
use lapin::{
    Channel, ExchangeKind,
    options::{ExchangeDeclareOptions, QueueBindOptions, QueueDeclareOptions},
    types::{AMQPValue, FieldTable},
};

use super::names::Names;
use crate::domain::Priority;

/// The dead-letter queue drops its oldest beyond either bound. The rows remain the record.
const MAX_LETTERS: i64 = 100_000;
const MAX_LETTER_BYTES: i64 = 256 << 20;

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

pub(super) async fn declare(channel: &Channel, names: &Names) -> lapin::Result<()> {
    let bounds = table([("x-max-length", MAX_LETTERS.into()), ("x-max-length-bytes", MAX_LETTER_BYTES.into())]);
    let due_queues = Priority::ALL.map(|priority| (names.due_queue(priority), FieldTable::default()));
    declare_exchange(channel, &names.direct_exchange(), ExchangeKind::Direct, FieldTable::default()).await?;
    for (queue, arguments) in due_queues.into_iter().chain([(names.dead_queue(), bounds)]) {
        declare_queue(channel, &queue, arguments).await?;
        bind_queue(channel, &queue, &names.direct_exchange(), &queue).await?;
    }
    Ok(())
}

/// Keeps a second installation from taking the first one's messages, which would make both late.
///
/// AMQP cannot read anything back, but it refuses to declare an exchange again with another alternate exchange. So the
/// installation's id is written there. No message passes through either.
pub(super) async fn take_ownership(channel: &Channel, names: &Names, installation: &str) -> anyhow::Result<()> {
    let (marker, owner) = (names.of("owner"), names.of(&format!("installation.{installation}")));
    match declare_exchange(channel, &marker, ExchangeKind::Fanout, table([("alternate-exchange", text(&owner))])).await
    {
        Err(error) if error.to_string().contains("inequivalent") => bail!(
            "the queues {} belong to an installation with another database; give this one its own broker_prefix or \
             virtual host, or delete the exchange {marker} if the other is gone",
            names.of("*")
        ),
        declared => Ok(declared?),
    }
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
