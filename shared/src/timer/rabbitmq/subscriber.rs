//! Consumes the due queues, and a queue of this consumer's own for its probes.

use futures_util::{StreamExt, TryStreamExt, stream::BoxStream};
use lapin::{
    Connection,
    options::{BasicAckOptions, BasicConsumeOptions, BasicQosOptions, QueueDeclareOptions},
    types::FieldTable,
};
use uuid::Uuid;

use super::{names::Names, topology};
use crate::{
    domain::Priority,
    timer::broker::{Delivery, ProbeQueue, Subscription},
};

/// A message is held for up to about two seconds before its rows are due, and the prefetch must cover that.
const SINGLES_PREFETCH: u16 = 2000;
const BULK_PREFETCH: u16 = 250;

pub(super) async fn subscribe(connection: Connection, names: &Names) -> anyhow::Result<Subscription> {
    let channel = connection.create_channel().await?;
    topology::declare(&channel, names).await?;
    channel.close(200, "declared".into()).await?;
    let probe = Some(declare_probe_queue(&connection, names).await?);
    let singles = consume(&connection, &names.due_queue(Priority::Single), SINGLES_PREFETCH).await?;
    let bulk = consume(&connection, &names.due_queue(Priority::Bulk), BULK_PREFETCH).await?;
    Ok(Subscription { singles, bulk, probe, connection: Box::new(connection) })
}

async fn consume(
    connection: &Connection,
    queue: &str,
    prefetch: u16,
) -> lapin::Result<BoxStream<'static, anyhow::Result<Delivery>>> {
    let channel = connection.create_channel().await?;
    channel.basic_qos(prefetch, BasicQosOptions::default()).await?;
    let messages =
        channel.basic_consume(queue.into(), "".into(), BasicConsumeOptions::default(), FieldTable::default()).await?;
    let deliveries = messages.map_ok(|lapin::message::Delivery { data, acker, .. }| {
        // If the acknowledgement is lost the message comes again, which is harmless.
        Delivery { body: data, ack: Box::pin(async move { _ = acker.ack(BasicAckOptions::default()).await }) }
    });
    Ok(deliveries.err_into().boxed())
}

async fn declare_probe_queue(connection: &Connection, names: &Names) -> lapin::Result<ProbeQueue> {
    let (channel, address) = (connection.create_channel().await?, names.of(&format!("probe.{}", Uuid::now_v7())));
    let exclusive = QueueDeclareOptions { exclusive: true, auto_delete: true, ..Default::default() };
    channel.queue_declare(address.as_str().into(), exclusive, FieldTable::default()).await?;
    topology::bind_queue(&channel, &address, &names.direct_exchange(), &address).await?;
    let no_ack = BasicConsumeOptions { no_ack: true, ..Default::default() };
    let echoes = channel.basic_consume(address.as_str().into(), "".into(), no_ack, FieldTable::default()).await?;
    Ok(ProbeQueue { address, echoes: echoes.map_ok(drop).err_into().boxed() })
}
