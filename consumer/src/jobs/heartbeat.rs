//! Tells operators that this consumer is alive, and how far behind the pool is.

use std::time::Duration;

use punctual_service::Service;
use punctual_shared::{
    domain::Moment,
    metrics::OutcomeLabels,
    store::{ConsumerReport, StoreError},
};
use tokio_util::sync::CancellationToken;
use tracing::debug;
use uuid::Uuid;

use crate::{Consumer, pipeline::recorder::OUTCOMES};

const EVERY: Duration = Duration::from_secs(5);

pub fn host_name() -> String {
    nix::unistd::gethostname().unwrap_or_default().display().to_string()
}

/// This process's host and id.
pub fn process_name() -> String {
    format!("{}:{}", host_name(), std::process::id())
}

pub(crate) async fn run(consumer: &Consumer, shutdown: &CancellationToken) {
    let mut report = ConsumerReport {
        id: Uuid::now_v7(),
        name: process_name(),
        version: env!("CARGO_PKG_VERSION").into(),
        start_time: consumer.service.now().0,
        seen_time: 0,
        timer: String::new(),
        broker: String::new(),
        in_flight: 0,
        sent: 0,
    };
    // A counter that first appears at 1 shows no increase.
    for channel in consumer.service.channels.names() {
        for outcome in OUTCOMES {
            drop(consumer.service.metrics.outcomes.get_or_create(&OutcomeLabels { channel: channel.clone(), outcome }));
        }
    }
    while !shutdown.is_cancelled() {
        if let Err(error) = beat(consumer, &mut report).await {
            debug!(%error, "no heartbeat was written");
        }
        shutdown.run_until_cancelled(tokio::time::timeout(EVERY, consumer.clock_moved.notified())).await;
    }
    let _ = consumer.service.store.writer().forget_consumer(report.id).await;
}

async fn beat(consumer: &Consumer, report: &mut ConsumerReport) -> Result<(), StoreError> {
    let Service { store, timer, metrics, channels, .. } = &consumer.service;
    let (now, is_first_beat) = (store.clock().now(), report.seen_time == 0);
    if is_first_beat && !store.database().has_server() {
        // Only one process can serve a SQLite file, so every consumer that has reported there before is dead.
        store.writer().prune_consumers(Moment::MAX).await?;
    }
    let sent = |channel: String| metrics.outcomes.get_or_create(&OutcomeLabels { channel, outcome: "sent" }).get();
    report.seen_time = now.0;
    report.timer = timer.kind().as_str().into();
    report.broker = timer.broker_state_for_consuming().as_str().into();
    report.in_flight = metrics.in_flight.get();
    report.sent = channels.names().into_iter().map(sent).sum::<u64>().cast_signed();
    store.writer().report_consumer(report.clone()).await?;
    let first_due = store.reader().overdue_rows(now, 1).await?.first().map(|row| row.due);
    metrics.oldest_overdue.set(first_due.map_or(0.0, |due| now.since(Moment(due)).as_secs_f64()));
    Ok(())
}
