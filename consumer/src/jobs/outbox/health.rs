//! Tells operators how one source is: in the log, in the metrics, and in the report that `status` shows.

use std::{
    fmt::Display,
    time::{Duration, Instant},
};

use punctual_service::{Service, outbox::Relayed};
use punctual_shared::{
    metrics::{OutboxRowLabels, SourceLabels},
    store::{
        SourceHealth, SourceReport,
        outbox::{OutboxCounts, SourceError},
    },
};
use tracing::{debug, info, warn};

const REPORT_EVERY: Duration = Duration::from_secs(5);

pub(super) struct Health<'a> {
    service: &'a Service,
    labels: SourceLabels,
    fault: Option<SourceError>,
    reported: Option<Instant>,
    /// Whether the last batch could not be saved.
    is_set_back: bool,
}

impl<'a> Health<'a> {
    pub fn new(service: &'a Service, source: String) -> Self {
        let mut health =
            Self { service, labels: SourceLabels { source }, fault: None, reported: None, is_set_back: false };
        // A counter that first appears at 1 shows no increase.
        health.count(&[]);
        health
    }

    /// A repeat was counted by the relay that saved its receipt.
    pub fn count(&mut self, relayed: &[Relayed]) {
        self.is_set_back = false;
        let source = &self.labels.source;
        let (refused, applied): (Vec<_>, Vec<_>) =
            relayed.iter().filter(|row| !row.is_repeat).partition(|row| row.refusal.is_some());
        for (outcome, rows) in [("applied", &applied), ("refused", &refused)] {
            let labels = OutboxRowLabels { source: source.clone(), outcome };
            self.service.metrics.outbox_rows.get_or_create(&labels).inc_by(rows.len() as u64);
        }
        if !refused.is_empty() {
            warn!(source, rows = refused.len(), "refused outbox rows; their column `error` says why");
        }
    }

    /// For a fault in punctual's own database.
    pub fn note_setback(&mut self, error: &impl Display) {
        if !std::mem::replace(&mut self.is_set_back, true) {
            warn!(source = self.labels.source, %error, "a batch of outbox rows was not saved, and is tried again until it is");
        }
    }

    pub fn wants_counts(&self) -> bool {
        self.fault.is_some() || self.is_report_due()
    }

    pub async fn note_counts(&mut self, counts: OutboxCounts) {
        if self.fault.take().is_some() {
            info!(source = self.labels.source, "an outbox is relayed again");
        }
        self.report(SourceHealth::Working, counts).await;
    }

    pub async fn note_fault(&mut self, fault: SourceError) {
        let health = match fault {
            SourceError::Unavailable(_) => SourceHealth::Unavailable,
            SourceError::Misconfigured(_) => SourceHealth::Misconfigured,
        };
        let is_news = self.fault.as_ref() != Some(&fault);
        if is_news {
            warn!(source = self.labels.source, "an outbox cannot be relayed, as {fault}");
        }
        self.fault = Some(fault);
        if is_news || self.is_report_due() {
            self.report(health, OutboxCounts::default()).await;
        }
    }

    fn is_report_due(&self) -> bool {
        self.reported.is_none_or(|time| time.elapsed() >= REPORT_EVERY)
    }

    async fn report(&mut self, health: SourceHealth, counts: OutboxCounts) {
        let Service { store, metrics, .. } = self.service;
        metrics.source_away.get_or_create(&self.labels).set((health != SourceHealth::Working).into());
        metrics.outbox_oldest.get_or_create(&self.labels).set(counts.oldest.as_secs_f64());
        let report = SourceReport { name: self.labels.source.clone(), seen_time: self.service.now(), health, counts };
        if let Err(error) = store.writer().report_source(&report).await {
            debug!(%error, "no report of a source was written");
        }
        self.reported = Some(Instant::now());
    }
}
