//! Writes verdicts in batches, again and again until the database has them.

use std::{collections::HashSet, sync::Arc, time::Duration};

use punctual_channels::recipient_host;
use punctual_shared::{
    metrics::OutcomeLabels,
    notification::NotificationId,
    store::{Ending, Locks, StoreError, Verdict},
    timer::Receipt,
};
use tokio::{sync::mpsc, time::sleep};
use tracing::{debug, error, info, warn};

use crate::Consumer;

/// When this many wait, sends stop finishing, and so claims stop too.
const MOST_WAITING: usize = 8192;
const BATCH: usize = 2000;
/// No send waits for a record, so a small batch gathers for this long.
const GATHER: Duration = Duration::from_millis(10);
const TRY_AGAIN_AFTER: Duration = Duration::from_millis(250);
/// For a row that was locked. Shorter than the wait between rescues, so that the result usually gets in first.
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(50);

/// The messages that stay unacknowledged until a row is recorded.
pub(crate) type Receipts = Arc<[Receipt]>;
pub(crate) type Recorder = mpsc::Sender<(Verdict, Receipts)>;

/// The future ends once every [`Recorder`] is dropped and all is written.
pub(crate) fn start(consumer: Arc<Consumer>) -> (Recorder, impl Future<Output = ()>) {
    let ((recorder, waiting), (put_aside, locked)) = (mpsc::channel(MOST_WAITING), mpsc::channel(MOST_WAITING));
    let recording = async move {
        tokio::join!(consumer.record_waiting(waiting, put_aside), consumer.record_locked(locked));
    };
    (recorder, recording)
}

impl Consumer {
    async fn record_waiting(&self, mut waiting: mpsc::Receiver<(Verdict, Receipts)>, put_aside: mpsc::Sender<Verdict>) {
        let mut batch = Vec::new();
        while waiting.recv_many(&mut batch, BATCH).await > 0 {
            if batch.len() < BATCH / 4 && !batch.iter().any(|(verdict, _)| self.holds_a_place(verdict)) {
                sleep(GATHER).await;
                batch.extend(std::iter::from_fn(|| waiting.try_recv().ok()).take(BATCH));
            }
            let (verdicts, _receipts): (Vec<Verdict>, Vec<Receipts>) = batch.drain(..).unzip();
            for verdict in self.record_unlocked(verdicts, Locks::Unlikely).await {
                let _ = put_aside.send(verdict).await;
            }
        }
    }

    /// Under a cap for the whole pool, the next send waits for this one's record.
    fn holds_a_place(&self, verdict: &Verdict) -> bool {
        self.settings.limits.get(&verdict.claimed.lane.destination).is_some_and(|limits| limits.concurrency.is_some())
    }

    async fn record_locked(&self, mut locked: mpsc::Receiver<Verdict>) {
        let mut verdicts = Vec::new();
        while !verdicts.is_empty() || locked.recv_many(&mut verdicts, BATCH).await > 0 {
            sleep(LOOK_AGAIN_AFTER).await;
            let room = MOST_WAITING.saturating_sub(verdicts.len());
            verdicts.extend(std::iter::from_fn(|| locked.try_recv().ok()).take(room));
            verdicts = self.record_unlocked(verdicts, Locks::Likely).await;
        }
    }

    /// Returns the verdicts whose rows are locked. One that the database refuses takes no other with it.
    async fn record_unlocked(&self, mut verdicts: Vec<Verdict>, locks: Locks) -> Vec<Verdict> {
        let mut locked = HashSet::new();
        match self.record_patiently(&verdicts, locks).await {
            Ok(ids) => locked = ids,
            Err(_) => {
                for verdict in &verdicts {
                    match self.record_patiently(std::slice::from_ref(verdict), locks).await {
                        Ok(ids) => locked.extend(ids),
                        Err(error) => {
                            error!(id = %verdict.id(), %error, "a result was not recorded; its lease will run out")
                        }
                    }
                }
            }
        }
        verdicts.retain(|verdict| locked.contains(&verdict.id()));
        verdicts
    }

    /// Fails only if the database is there, and refuses.
    async fn record_patiently(
        &self,
        verdicts: &[Verdict],
        locks: Locks,
    ) -> Result<HashSet<NotificationId>, StoreError> {
        loop {
            match self.record(verdicts, locks).await {
                Err(error @ (StoreError::Unavailable(_) | StoreError::Full | StoreError::Collided)) => {
                    debug!(%error, results = verdicts.len(), "holding results until they can be recorded");
                    sleep(TRY_AGAIN_AFTER).await;
                }
                recorded => return recorded,
            }
        }
    }

    /// Every attempt ends here, whoever judged it. Returns the rows that are locked, and so still unrecorded.
    pub(crate) async fn record(
        &self,
        verdicts: &[Verdict],
        locks: Locks,
    ) -> Result<HashSet<NotificationId>, StoreError> {
        let recorded = self.store.record(verdicts, locks, self.timer.broker().is_some()).await?;
        self.timer.arm(recorded.alarms);
        if verdicts.iter().any(|verdict| matches!(verdict.ending, Ending::Failed { .. })) {
            self.letters_waiting.notify_one();
        }
        recorded.upheld.iter().copied().for_each(log);
        self.count(&recorded.upheld);
        Ok(recorded.locked)
    }

    fn count(&self, verdicts: &[&Verdict]) {
        let alike = |a: &&Verdict, b: &&Verdict| {
            outcome(&a.ending) == outcome(&b.ending) && a.claimed.notification.channel == b.claimed.notification.channel
        };
        for run in verdicts.chunk_by(alike) {
            if let Some(outcome) = outcome(&run[0].ending) {
                let labels = OutcomeLabels { channel: run[0].claimed.notification.channel.clone(), outcome };
                self.metrics.outcomes.get_or_create(&labels).inc_by(run.len() as u64);
            }
        }
        for sent in verdicts.iter().filter(|verdict| verdict.ending == Ending::Sent) {
            self.metrics.lateness.observe(sent.started.since(sent.claimed.due).as_secs_f64());
        }
    }
}

pub(crate) const OUTCOMES: [&str; 4] = ["sent", "retried", "failed", "expired"];

fn outcome(ending: &Ending) -> Option<&'static str> {
    let [sent, retried, failed, expired] = OUTCOMES;
    match ending {
        Ending::Sent => Some(sent),
        Ending::Retry { .. } => Some(retried),
        Ending::Failed { .. } => Some(failed),
        Ending::Expired => Some(expired),
        Ending::Released { .. } => None,
    }
}

/// A failure's message quotes the receiver, who may quote the user's text, so only its code is logged.
fn log(Verdict { claimed, ending, .. }: &Verdict) {
    let (about, attempt) = (&claimed.notification, claimed.attempt);
    let (id, app, channel) = (about.id, about.app.as_str(), about.channel.as_str());
    let host = || about.to.as_deref().and_then(recipient_host);
    match ending {
        Ending::Sent => debug!(%id, app, channel, attempt, "sent"),
        Ending::Retry { failure, due } => {
            info!(%id, app, channel, host = host(), attempt, code = failure.code, next = %due, "will be retried");
        }
        Ending::Failed { failure } => warn!(%id, app, channel, host = host(), attempt, code = failure.code, "failed"),
        Ending::Expired => info!(%id, app, channel, "expired"),
        Ending::Released { due } => debug!(%id, app, channel, next = %due, "given back unsent"),
    }
}
