//! Consumes the due queues, and a queue of this consumer's own for its probes.

use futures_util::{StreamExt, TryStreamExt, stream::BoxStream};
use lapin::{
    Connection,
    options::{BasicAckOptions, BasicConsumeOptions, BasicQosOptions, QueueDeclareOptions},
    types::FieldTable,
};
use uuid::Uuid;

use super::topology::{self, BULK_QUEUE, DUE_QUEUE};
use crate::timer::broker::{Delivery, ProbeQueue, Subscription};

/// A message is held for up to about two seconds before its rows are due, and the prefetch must cover that.
const SINGLES_PREFETCH: u16 = 2000;
const BULK_PREFETCH: u16 = 250;

pub(super) async fn subscribe(connection: Connection) -> anyhow::Result<Subscription> {
    let probe = Some(declare_probe_queue(&connection).await?);
    let singles = consume(&connection, DUE_QUEUE, SINGLES_PREFETCH).await?;
    let bulk = consume(&connection, BULK_QUEUE, BULK_PREFETCH).await?;
    Ok(Subscription { singles, bulk, probe, connection: Box::new(connection) })
}

async fn consume(
    connection: &Connection,
    queue: &str,
    prefetch: u16,
) -> lapin::Result<BoxStream<'static, anyhow::Result<Delivery>>> {
    let channel = connection.create_channel().await?;
    topology::declare(&channel).await?;
    channel.basic_qos(prefetch, BasicQosOptions::default()).await?;
    let messages =
        channel.basic_consume(queue.into(), "".into(), BasicConsumeOptions::default(), FieldTable::default()).await?;
    let deliveries = messages.map_ok(|lapin::message::Delivery { data, acker, .. }| {
        // If the acknowledgement is lost the message comes again, which is harmless.
        Delivery { body: data, ack: Box::pin(async move { _ = acker.ack(BasicAckOptions::default()).await }) }
    });
    Ok(deliveries.err_into().boxed())
}

async fn declare_probe_queue(connection: &Connection) -> lapin::Result<ProbeQueue> {
    let (channel, address) = (connection.create_channel().await?, format!("punctual.probe.{}", Uuid::now_v7()));
    let exclusive = QueueDeclareOptions { exclusive: true, auto_delete: true, ..Default::default() };
    channel.queue_declare(address.as_str().into(), exclusive, FieldTable::default()).await?;
    let no_ack = BasicConsumeOptions { no_ack: true, ..Default::default() };
    let echoes = channel.basic_consume(address.as_str().into(), "".into(), no_ack, FieldTable::default()).await?;
    Ok(ProbeQueue { address, echoes: echoes.map_ok(drop).err_into().boxed() })
}
