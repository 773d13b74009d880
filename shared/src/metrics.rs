//! What a process tells Prometheus. Every label has a small, fixed set of values.

use std::sync::atomic::AtomicU64;

use prometheus_client::{
    encoding::{EncodeLabelSet, text::encode},
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram},
    registry::{Metric, Registry},
};

const LATENESS_BUCKETS: [f64; 14] =
    [0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0, 30.0, 300.0, 3600.0];

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
pub struct OutcomeLabels {
    /// A configured channel's name.
    pub channel: String,
    /// One of [`OUTCOMES`].
    pub outcome: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
pub struct DutyLabels {
    pub duty: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
pub struct TimerLabels {
    pub timer: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
pub struct SourceLabels {
    /// A configured source's name.
    pub source: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
pub struct OutboxRowLabels {
    pub source: String,
    /// `applied` or `refused`.
    pub outcome: &'static str,
}

pub struct Metrics {
    registry: Registry,
    pub created: Counter,
    pub lateness: Histogram,
    pub outcomes: Family<OutcomeLabels, Counter>,
    pub in_flight: Gauge,
    pub oldest_overdue: Gauge<f64, AtomicU64>,
    pub dead_letters: Counter,
    pub reconciled: Family<DutyLabels, Counter>,
    pub timer: Family<TimerLabels, Gauge>,
    pub broker_away: Gauge,
    pub database_away: Gauge,
    pub source_away: Family<SourceLabels, Gauge>,
    pub outbox_rows: Family<OutboxRowLabels, Counter>,
    pub outbox_oldest: Family<SourceLabels, Gauge<f64, AtomicU64>>,
}

impl Default for Metrics {
    fn default() -> Self {
        fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("punctual");
        let r = &mut registry;
        Self {
            created: add(
                r,
                "created",
                "Notifications that were made, apart from callbacks and alerts",
                Default::default(),
            ),
            lateness: add(
                r,
                "lateness_seconds",
                "From a row's due time to the start of its send",
                Histogram::new(LATENESS_BUCKETS),
            ),
            outcomes: add(
                r,
                "outcomes",
                "Recorded results, by channel: sent, retried, failed, expired or cancelled",
                Default::default(),
            ),
            in_flight: add(r, "sends_in_flight", "Sends under way", Default::default()),
            oldest_overdue: add(
                r,
                "oldest_overdue_seconds",
                "How long the longest-waiting due row has waited",
                Default::default(),
            ),
            dead_letters: add(r, "dead_letters", "Messages posted to the dead-letter queue", Default::default()),
            reconciled: add(r, "reconciled", "Rows that the reconciler dealt with, by duty", Default::default()),
            timer: add(r, "timer", "1 for the timer that this process publishes to", Default::default()),
            broker_away: add(
                r,
                "broker_away",
                "1 while a configured broker cannot be published to",
                Default::default(),
            ),
            database_away: add(r, "database_away", "1 while the database does not answer", Default::default()),
            source_away: add(r, "source_away", "1 while a source is down or misconfigured", Default::default()),
            outbox_rows: add(
                r,
                "outbox_rows",
                "Outbox rows that were applied or refused, by source",
                Default::default(),
            ),
            outbox_oldest: add(
                r,
                "outbox_oldest_seconds",
                "How long the first row of an outbox has waited",
                Default::default(),
            ),
            registry,
        }
    }
}

impl Metrics {
    pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

    pub fn render(&self) -> String {
        let mut text = String::new();
        encode(&mut text, &self.registry).expect("writing to a String cannot fail");
        text
    }
}
