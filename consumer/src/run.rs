//! Starts the parts of a consumer, and stops them in order.

use std::{sync::Arc, time::Duration};

use futures_util::FutureExt;
use punctual_service::sandbox::Advance;
use punctual_shared::timer::Listeners;
use tokio::{
    sync::mpsc,
    task::JoinError,
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
use tracing::warn;

use crate::{
    Consumer, background, dispatch,
    jobs::{dead_letters, heartbeat, outbox},
    pipeline::recorder,
    sandbox,
};

/// How long a consumer that is stopping waits for its results to be recorded, beyond the time limit of a send.
const RECORD_GRACE: Duration = Duration::from_secs(10);
/// How long it then tries to post their dead letters, since it may be the last of the pool.
const DEAD_LETTER_GRACE: Duration = Duration::from_secs(2);

impl Consumer {
    /// Sends until `shutdown`. It then finishes the sends under way, records them, and hands back the rest.
    ///
    /// Only a sandbox has `advances`.
    pub async fn run(self, advances: Option<mpsc::Receiver<Advance>>, shutdown: CancellationToken) {
        let consumer = Arc::new(self);
        let ((alarms, heard_alarms), (replays, mut heard_replays)) = (mpsc::channel(16), mpsc::channel(1));
        let (recorder, recording) = recorder::start(consumer.clone());
        // Both futures are boxed, since a debug build would copy them until the stack ends.
        // It is the end of listening, which drops `alarms`, that tells the dispatcher to stop: see `Timer::listen`.
        let listen =
            shutdown.run_until_cancelled(Box::pin(consumer.service.timer.listen(Listeners { alarms, replays })));
        let ((nudges, heard_nudges), for_jobs) = (mpsc::channel(1), recorder.clone());
        let jobs = match advances {
            Some(advances) => sandbox::run(&consumer, for_jobs, nudges, advances).boxed(),
            None => background::run(&consumer, for_jobs, &mut heard_replays).boxed(),
        };
        let listen_and_run_jobs = async {
            tokio::select! {
                biased;
                _ = async { listen.await; consumer.holding_claims.write().await } => {}
                () = jobs => {}
            }
        };
        let work = async {
            let (relays, caught_up) = outbox::start(&consumer);
            let dispatching = async {
                caught_up.await;
                in_own_task(dispatch::run(consumer.clone(), heard_alarms, heard_nudges, recorder)).await;
            };
            tokio::join!(
                listen_and_run_jobs,
                dispatching,
                in_own_task(recording),
                heartbeat::run(&consumer, &shutdown),
                shutdown.run_until_cancelled(relays.join_all())
            );
            let _ = timeout(DEAD_LETTER_GRACE, dead_letters::pass(&consumer)).await;
        };
        let deadline = async {
            shutdown.cancelled().await;
            sleep(consumer.settings.send_timeout).await;
            consumer.cut_off.cancel();
            sleep(RECORD_GRACE).await;
        };
        tokio::select! {
            () = work => {}
            () = deadline => warn!("stopping with results unrecorded; those rows are tried again when their leases end"),
        }
    }
}

/// Runs `work` as a task, so that its many wake-ups poll nothing else.
async fn in_own_task(work: impl Future<Output = ()> + Send + 'static) {
    if let Err(Ok(panic)) = AbortOnDropHandle::new(tokio::spawn(work)).await.map_err(JoinError::try_into_panic) {
        std::panic::resume_unwind(panic);
    }
}
