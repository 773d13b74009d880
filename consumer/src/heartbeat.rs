//! Tells operators that this consumer is alive, and how far behind the pool is.

use std::time::Duration;

use punctual_shared::{
    metrics::OutcomeLabels,
    notification::NotificationId,
    store::{ConsumerReport, StoreError},
};
use tokio_util::sync::CancellationToken;
use tracing::debug;

use crate::{Consumer, recorder::OUTCOMES};

const EVERY: Duration = Duration::from_secs(5);

pub(crate) async fn run(consumer: &Consumer, shutdown: &CancellationToken) {
    let host = nix::unistd::gethostname().unwrap_or_default();
    let mut report = ConsumerReport {
        id: NotificationId::generate().0,
        name: format!("{}:{}", host.display(), std::process::id()),
        version: env!("CARGO_PKG_VERSION").into(),
        start_time: consumer.store.clock().now().0,
        seen_time: 0,
        timer: String::new(),
        broker: String::new(),
        in_flight: 0,
        sent: 0,
    };
    // A counter that first appears at 1 shows no increase.
    for channel in consumer.channels.describe() {
        for outcome in OUTCOMES {
            drop(consumer.metrics.outcomes.get_or_create(&OutcomeLabels { channel: channel.name.clone(), outcome }));
        }
    }
    while !shutdown.is_cancelled() {
        if let Err(error) = beat(consumer, &mut report).await {
            debug!(%error, "no heartbeat was written");
        }
        shutdown.run_until_cancelled(tokio::time::sleep(EVERY)).await;
    }
    let _ = consumer.store.forget_consumer(report.id).await;
}

async fn beat(consumer: &Consumer, report: &mut ConsumerReport) -> Result<(), StoreError> {
    let Consumer { store, timer, metrics, channels, .. } = consumer;
    let now = store.clock().now();
    let sent = |channel: String| metrics.outcomes.get_or_create(&OutcomeLabels { channel, outcome: "sent" }).get();
    report.seen_time = now.0;
    report.timer = timer.kind().as_str().into();
    report.broker = timer.broker_state().as_str().into();
    report.in_flight = metrics.in_flight.get();
    report.sent = channels.describe().into_iter().map(|channel| sent(channel.name)).sum::<u64>().cast_signed();
    store.report_consumer(report.clone()).await?;
    metrics.oldest_overdue.set(store.oldest_overdue().await?.map_or(0.0, |due| now.since(due).as_secs_f64()));
    Ok(())
}
