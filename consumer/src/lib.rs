//! Dispatch, retries, dead letters and the reconciler of punctual.

mod apps;
mod attempt;
mod dispatch;
mod heartbeat;
mod reconciler;
mod recorder;
mod retry;
mod settings;

use std::{
    sync::{Arc, atomic::AtomicU32},
    time::Duration,
};

use apps::Apps;
use punctual_channels::Channels;
use punctual_shared::{metrics::Metrics, store::Store, timer::Timer};
pub use settings::{Alerts, Settings};
use tokio::{
    sync::{Notify, RwLock, mpsc},
    task::JoinError,
};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
use tracing::warn;

/// How long a consumer that is stopping waits for its results to be recorded, beyond the time limit of a send.
const RECORD_GRACE: Duration = Duration::from_secs(10);

/// One member of the pool. Any number may share a database.
pub struct Consumer {
    store: Store,
    timer: Timer,
    channels: Arc<Channels>,
    metrics: Arc<Metrics>,
    settings: Settings,
    apps: Apps,
    /// Rung when a row has become FAILED.
    letters_waiting: Notify,
    /// A duty reads this while it holds claims, and a stop waits for it. Stopping in between would post dead letters
    /// twice, or leave expired rows to look like lost sends.
    holding_claims: RwLock<()>,
    /// How many passes in a row found lapsed leases, and left them because the database had just been away.
    rescues_put_off: AtomicU32,
}

impl Consumer {
    pub fn new(
        store: Store,
        timer: Timer,
        channels: Arc<Channels>,
        metrics: Arc<Metrics>,
        mut settings: Settings,
    ) -> anyhow::Result<Self> {
        if let Some(alerts) = &settings.alerts {
            alerts.route(&channels)?;
        }
        settings.limits.extend(channels.limits());
        settings.limits.retain(|_, limits| !limits.is_unlimited());
        let (apps, letters_waiting, holding_claims, rescues_put_off) = Default::default();
        Ok(Self { store, timer, channels, metrics, settings, apps, letters_waiting, holding_claims, rescues_put_off })
    }

    /// Sends until `shutdown`. It then finishes the sends under way, records them, and hands back the rest.
    pub async fn run(self, shutdown: CancellationToken) {
        let consumer = Arc::new(self);
        let (ring, rings) = mpsc::channel(16);
        let (recorder, recording) = recorder::start(consumer.clone());
        // Both futures are boxed, since a debug build would copy them until the stack ends.
        // It is the end of listening, which drops `ring`, that tells the dispatcher to stop: see `Timer::listen`.
        let listen = shutdown.run_until_cancelled(Box::pin(consumer.timer.listen(ring)));
        let reconciling = Box::pin(reconciler::run(&consumer, recorder.clone()));
        let reconcile = async {
            tokio::select! {
                biased;
                _ = async { shutdown.cancelled().await; consumer.holding_claims.write().await } => {}
                () = reconciling => {}
            }
        };
        let work = async {
            tokio::join!(
                listen,
                reconcile,
                apart(dispatch::run(consumer.clone(), rings, recorder)),
                apart(recording),
                heartbeat::run(&consumer, &shutdown)
            );
            reconciler::post_last_letters(&consumer).await;
        };
        let patience = async {
            shutdown.cancelled().await;
            tokio::time::sleep(consumer.settings.send_timeout + RECORD_GRACE).await;
        };
        tokio::select! {
            () = work => {}
            () = patience => warn!("stopping with results unrecorded; those rows are tried again when their leases end"),
        }
    }
}

/// Runs `work` as a task, so that its many wake-ups poll nothing else.
async fn apart(work: impl Future<Output = ()> + Send + 'static) {
    if let Err(Ok(panic)) = AbortOnDropHandle::new(tokio::spawn(work)).await.map_err(JoinError::try_into_panic) {
        std::panic::resume_unwind(panic);
    }
}
