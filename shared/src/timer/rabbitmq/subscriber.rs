//! Consumes the due queues, and a queue of this consumer's own for its probes.

use std::sync::Arc;

use futures_util::{FutureExt, StreamExt, TryStreamExt, stream::BoxStream};
use lapin::{
    Connection,
    options::{BasicAckOptions, BasicConsumeOptions, BasicQosOptions, QueueDeclareOptions},
    types::FieldTable,
};
use uuid::Uuid;

use super::{names::Names, plugin, timeout::CONNECT_LIMIT, topology, ttl};
use crate::{
    domain::Priority,
    timer::{
        broker::{Delivery, PREFETCH, Probe, ProbeQueue, Subscription},
        kind::TimerKind,
        timeout::with_timeout,
    },
};

pub(super) async fn subscribe(connection: Connection, names: &Names) -> anyhow::Result<Subscription> {
    let connection = Arc::new(connection);
    let channel = connection.create_channel().await?;
    topology::declare(&channel, names).await?;
    channel.close(200, "declared".into()).await?;
    let probe = Probe::Queue(declare_probe_queue(&connection, names).await?);
    let singles = consume(&connection, &names.due_queue(Priority::Single)).await?;
    let bulk = consume(&connection, &names.due_queue(Priority::Bulk)).await?;
    Ok(Subscription { singles, bulk, probe, connection: Box::new(connection) })
}

async fn consume(connection: &Connection, queue: &str) -> lapin::Result<BoxStream<'static, anyhow::Result<Delivery>>> {
    let channel = connection.create_channel().await?;
    channel.basic_qos(PREFETCH, BasicQosOptions::default()).await?;
    let messages =
        channel.basic_consume(queue.into(), "".into(), BasicConsumeOptions::default(), FieldTable::default()).await?;
    let deliveries = messages.map_ok(|lapin::message::Delivery { data, acker, .. }| {
        // If the acknowledgement is lost the message comes again, which is harmless.
        Delivery { body: data, ack: Box::pin(async move { _ = acker.ack(BasicAckOptions::default()).await }) }
    });
    Ok(deliveries.err_into().boxed())
}

async fn declare_probe_queue(connection: &Arc<Connection>, names: &Names) -> lapin::Result<ProbeQueue> {
    let (channel, address) = (connection.create_channel().await?, names.of(&format!("probe.{}", Uuid::now_v7())));
    let exclusive = QueueDeclareOptions { exclusive: true, auto_delete: true, ..Default::default() };
    channel.queue_declare(address.as_str().into(), exclusive, FieldTable::default()).await?;
    topology::bind_queue(&channel, &address, &names.direct_exchange(), &address).await?;
    let no_ack = BasicConsumeOptions { no_ack: true, ..Default::default() };
    let echoes = channel.basic_consume(address.as_str().into(), "".into(), no_ack, FieldTable::default()).await?;
    let (connection, names, queue) = (connection.clone(), names.clone(), address.clone());
    let connect_to_timer = move |kind| {
        with_timeout(CONNECT_LIMIT, bind_to_timer(connection.clone(), names.clone(), queue.clone(), kind)).boxed()
    };
    let echoes = echoes.map_ok(|delivery| delivery.data).err_into().boxed();
    Ok(ProbeQueue { address, echoes, connect_to_timer: Box::new(connect_to_timer) })
}

/// Only the connection that has an exclusive queue may bind it.
async fn bind_to_timer(
    connection: Arc<Connection>,
    names: Names,
    queue: String,
    kind: TimerKind,
) -> anyhow::Result<()> {
    let channel = connection.create_channel().await?;
    match kind {
        TimerKind::Plugin => plugin::bind(&channel, &names, &queue).await?,
        TimerKind::Ttl => ttl::bind(&channel, &names, &queue).await?,
        TimerKind::RocketMq | TimerKind::Table => {}
    }
    Ok(channel.close(200, "bound".into()).await?)
}
