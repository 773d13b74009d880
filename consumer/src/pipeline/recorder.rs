//! Writes results in batches, again and again until the database has them.

use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use punctual_channels::recipient_host;
use punctual_service::Locks;
use punctual_shared::{
    domain::{AttemptOutcome, AttemptResult, NotificationId},
    metrics::OutcomeLabels,
    store::StoreError,
    timer::AckGuard,
};
use tokio::{
    sync::{
        Notify,
        mpsc::{self, error::SendError},
    },
    time::sleep,
};
use tracing::{debug, error, info, warn};

use super::places::Places;
use crate::Consumer;

/// When this many wait, sends stop finishing, and so claims stop too.
const MAX_WAITING: usize = 8192;
const BATCH: usize = 2000;
/// No send waits for a record, so a small batch gathers for this long.
const GATHER: Duration = Duration::from_millis(10);
const TRY_AGAIN_AFTER: Duration = Duration::from_millis(250);
/// For a row that was locked. Shorter than the wait between rescues, so that the result usually gets in first.
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(50);

/// The messages that stay unacknowledged until a row is recorded.
pub(crate) type AckGuards = Arc<[AckGuard]>;

#[derive(Clone)]
pub(crate) struct Recorder {
    waiting: mpsc::Sender<(AttemptResult, AckGuards)>,
    /// Every result passes the recorder, so this is where a place is first known to be free.
    pub places: Arc<Mutex<Places>>,
    unrecorded: Arc<Unrecorded>,
}

/// How many results have been handed to the recorder and are not written yet.
#[derive(Default)]
pub(crate) struct Unrecorded {
    count: AtomicUsize,
    fallen: Notify,
}

impl Unrecorded {
    /// For one waiter at a time.
    pub async fn none(&self) {
        while self.count.load(Ordering::Acquire) > 0 {
            self.fallen.notified().await;
        }
    }
}

impl Recorder {
    pub async fn send(&self, entry: (AttemptResult, AckGuards)) -> Result<(), SendError<()>> {
        self.places.lock().note_end(&entry.0);
        self.unrecorded.count.fetch_add(1, Ordering::AcqRel);
        self.waiting.send(entry).await.map_err(|_| SendError(()))
    }
}

/// The future ends once every [`Recorder`] is dropped and all is written.
pub(crate) fn start(consumer: Arc<Consumer>) -> (Recorder, impl Future<Output = ()>) {
    let ((recorder, waiting), (put_aside, locked)) = (mpsc::channel(MAX_WAITING), mpsc::channel(MAX_WAITING));
    let unrecorded = consumer.unrecorded.clone();
    let recording = async move {
        tokio::join!(consumer.record_waiting(waiting, put_aside), consumer.record_locked(locked));
    };
    (Recorder { waiting: recorder, places: Arc::default(), unrecorded }, recording)
}

impl Consumer {
    async fn record_waiting(
        &self,
        mut waiting: mpsc::Receiver<(AttemptResult, AckGuards)>,
        put_aside: mpsc::Sender<AttemptResult>,
    ) {
        let mut batch = Vec::new();
        while waiting.recv_many(&mut batch, BATCH).await > 0 {
            let is_awaited = || batch.iter().any(|(result, _)| self.blocks_next_send(result));
            // A stopped clock moves on only once all is recorded.
            if batch.len() < BATCH / 4 && !is_awaited() && !self.service.store.clock().is_stopped() {
                sleep(GATHER).await;
                batch.extend(std::iter::from_fn(|| waiting.try_recv().ok()).take(BATCH));
            }
            let (results, _acks): (Vec<AttemptResult>, Vec<AckGuards>) = batch.drain(..).unzip();
            for result in self.record_unlocked(results, Locks::Unlikely).await {
                let _ = put_aside.send(result).await;
            }
        }
    }

    /// Under a cap for the whole pool, the place of a row that was not sent is free only once that is recorded.
    fn blocks_next_send(&self, result: &AttemptResult) -> bool {
        result.outcome != AttemptOutcome::Sent
            && self
                .service
                .channels
                .limits(result.claimed.lane.target)
                .is_some_and(|limits| limits.concurrency.is_some())
    }

    async fn record_locked(&self, mut locked: mpsc::Receiver<AttemptResult>) {
        let mut results = Vec::new();
        while !results.is_empty() || locked.recv_many(&mut results, BATCH).await > 0 {
            sleep(LOOK_AGAIN_AFTER).await;
            let room = MAX_WAITING.saturating_sub(results.len());
            results.extend(std::iter::from_fn(|| locked.try_recv().ok()).take(room));
            results = self.record_unlocked(results, Locks::Likely).await;
        }
    }

    /// Returns the results whose rows are locked. One that the database refuses takes no other with it.
    async fn record_unlocked(&self, mut results: Vec<AttemptResult>, locks: Locks) -> Vec<AttemptResult> {
        let mut locked = HashSet::new();
        match self.record_with_retries(&results, locks).await {
            Ok(ids) => locked = ids,
            Err(_) => {
                for result in &results {
                    match self.record_with_retries(std::slice::from_ref(result), locks).await {
                        Ok(ids) => locked.extend(ids),
                        Err(error) => {
                            error!(id = %result.id(), %error, "a result was not recorded; its lease will run out")
                        }
                    }
                }
            }
        }
        let before = results.len();
        results.retain(|result| locked.contains(&result.id()));
        self.unrecorded.count.fetch_sub(before - results.len(), Ordering::AcqRel);
        self.unrecorded.fallen.notify_one();
        results
    }

    /// Fails only if the database is there, and refuses.
    async fn record_with_retries(
        &self,
        results: &[AttemptResult],
        locks: Locks,
    ) -> Result<HashSet<NotificationId>, StoreError> {
        loop {
            match self.record(results, locks).await {
                Err(
                    error @ (StoreError::Unavailable(_) | StoreError::Busy | StoreError::Full | StoreError::Collided),
                ) => {
                    debug!(%error, results = results.len(), "holding results until they can be recorded");
                    sleep(TRY_AGAIN_AFTER).await;
                }
                recorded => return recorded,
            }
        }
    }

    /// Every attempt ends here, whoever decided its outcome. Returns the rows that are locked, and so still unrecorded.
    pub(crate) async fn record(
        &self,
        results: &[AttemptResult],
        locks: Locks,
    ) -> Result<HashSet<NotificationId>, StoreError> {
        let recorded = self.service.record(results, locks).await?;
        if results.iter().any(|result| matches!(result.outcome, AttemptOutcome::Failed { .. })) {
            self.letters_waiting.notify_one();
        }
        let soon = self.service.now() + self.settings.lease;
        if results.iter().any(|result| matches!(result.outcome, AttemptOutcome::Accepted { until } if until < soon)) {
            self.short_lease_taken.notify_one();
        }
        recorded.upheld.iter().copied().for_each(log);
        self.count(&recorded.upheld);
        Ok(recorded.locked)
    }

    fn count(&self, results: &[&AttemptResult]) {
        let alike = |a: &&AttemptResult, b: &&AttemptResult| {
            label(&a.outcome) == label(&b.outcome) && a.claimed.notification.channel == b.claimed.notification.channel
        };
        for run in results.chunk_by(alike) {
            if let Some(outcome) = label(&run[0].outcome) {
                let labels = OutcomeLabels { channel: run[0].claimed.notification.channel.clone(), outcome };
                self.service.metrics.outcomes.get_or_create(&labels).inc_by(run.len() as u64);
            }
        }
        for sent in results.iter().filter(|result| result.outcome == AttemptOutcome::Sent) {
            self.service.metrics.lateness.observe(sent.started.since(sent.claimed.due).as_secs_f64());
        }
    }
}

pub(crate) const OUTCOMES: [&str; 5] = ["sent", "retried", "failed", "expired", "cancelled"];

fn label(outcome: &AttemptOutcome) -> Option<&'static str> {
    let [sent, retried, failed, expired, cancelled] = OUTCOMES;
    match outcome {
        AttemptOutcome::Sent => Some(sent),
        AttemptOutcome::Retry { .. } | AttemptOutcome::Deferred { .. } => Some(retried),
        AttemptOutcome::Failed { .. } => Some(failed),
        AttemptOutcome::Expired => Some(expired),
        AttemptOutcome::Cancelled { .. } => Some(cancelled),
        AttemptOutcome::Accepted { .. } | AttemptOutcome::Released { .. } | AttemptOutcome::Postponed { .. } => None,
    }
}

/// A failure's message quotes the receiver, who may quote the user's text, so only its code is logged.
fn log(AttemptResult { claimed, outcome, .. }: &AttemptResult) {
    let (about, attempt) = (&claimed.notification, claimed.attempt);
    let (id, app, channel) = (about.id, about.app.as_str(), about.channel.as_str());
    let host = || about.to.as_deref().and_then(recipient_host);
    match outcome {
        AttemptOutcome::Sent => debug!(%id, app, channel, attempt, "sent"),
        AttemptOutcome::Accepted { until } => debug!(%id, app, channel, attempt, %until, "accepted"),
        AttemptOutcome::Retry { failure, due } => {
            info!(%id, app, channel, host = host(), attempt, code = failure.code, next = %due, "will be retried");
        }
        AttemptOutcome::Deferred { failure, .. } => {
            warn!(%id, app, channel, attempt, code = failure.code, "the provider refuses the sender; the channel waits")
        }
        AttemptOutcome::Failed { failure } => {
            warn!(%id, app, channel, host = host(), attempt, code = failure.code, "failed")
        }
        AttemptOutcome::Expired => info!(%id, app, channel, "expired"),
        AttemptOutcome::Cancelled { reason } => debug!(%id, app, channel, reason = reason.as_str(), "not sent"),
        AttemptOutcome::Postponed { due } => debug!(%id, app, channel, next = %due, "put off by its check"),
        AttemptOutcome::Released { due } => debug!(%id, app, channel, next = %due, "given back unsent"),
    }
}
