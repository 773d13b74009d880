//! Wires up a role, runs it, and stops its parts in order.

use std::{io, net::TcpListener, sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use punctual_channels::Channels;
use punctual_consumer::Consumer;
use punctual_producer::Producer;
use punctual_service::{
    Service,
    sandbox::{Advance, SandboxClock},
};
use punctual_shared::{
    domain::DEFAULT_APP,
    metrics::Metrics,
    store::{Store, StoreError},
    timer::Timer,
};
use tokio::{
    runtime::{self, Runtime},
    signal::unix::{SignalKind, signal},
    sync::mpsc,
    task::JoinHandle,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use crate::{banner, logging, role::Role, sandbox::Sandbox, settings::Settings};

/// A start waits this long for the broker, and then goes on with the table timer.
const BROKER_WAIT: Duration = Duration::from_millis(1500);
const QUICK_START: Duration = Duration::from_secs(1);
const PING_EVERY: Duration = Duration::from_secs(1);
const LOAD_CHANNELS_EVERY: Duration = Duration::from_secs(1);
/// Its number on Linux, macOS and the BSDs.
const SIGXFSZ: i32 = 25;

pub async fn run(role: Role, mut settings: Settings, sandbox: Option<&Sandbox>) -> anyhow::Result<()> {
    logging::start(settings.log_level, settings.log_format);
    if let Some(sandbox) = sandbox {
        settings.confine_to(sandbox);
    }
    ensure!(
        role == Role::Serve || settings.database_url.has_server(),
        "a separate {} needs PostgreSQL: set PUNCTUAL_DATABASE_URL, or run `punctual serve` on SQLite",
        role.name()
    );
    // Each send in flight is a socket, and the usual soft limit is 1,024.
    let _ = rlimit::increase_nofile_limit(65_536);
    let shutdown = on_signal()?;
    let for_channels = punctual_channels::Settings { is_sandbox: sandbox.is_some(), ..settings.for_channels() };
    let (metrics, channels) = (Arc::new(Metrics::default()), Arc::new(Channels::new(for_channels)?));
    let store = Store::with_pool_size(settings.database_url.clone(), settings.pool_size(role));
    let (clock, advances) = sandbox.map(|_| SandboxClock::stop(&store)).unzip();
    let (timer, publisher) = Timer::new(store.clone(), metrics.clone(), settings.for_timer(role));
    let new_service = || {
        Service::new(store.with_own_pool(), timer.clone(), channels.clone(), metrics.clone(), settings.for_service())
    };
    let consumer =
        (role != Role::Producer).then(|| Consumer::new(new_service(), settings.for_consumer())).transpose()?;

    // A consumer reads no times, and so needs no zone.
    let for_producer = (role != Role::Consumer).then(|| settings.for_producer()).transpose()?;
    let zone = for_producer.as_ref().map(|settings| settings.time_zone.clone());

    let _reserved = settings.database_url.reserve()?;
    let address = settings.listen_for(role);
    let listener = TcpListener::bind(address)
        .with_context(|| format!("cannot listen on {address}; choose another address with --listen"))?;
    let address = listener.local_addr()?;
    let service = Service::new(store.clone(), timer.clone(), channels.clone(), metrics.clone(), settings.for_service());
    let preparing = shutdown.run_until_cancelled(async {
        prepare(&service, &settings).await?;
        if let Err(error) = service.finish_shifts().await {
            warn!(%error, "a shift that was cut short is not finished yet");
        }
        Ok::<(), StoreError>(())
    });
    let Some(prepared) = answer_probes_during(preparing, listener.try_clone()?).await else { return Ok(()) };
    prepared.with_context(|| format!("cannot prepare {}", store.database()))?;

    let stop_publishing = CancellationToken::new();
    let publishing = tokio::spawn(publisher.run(stop_publishing.clone()));
    let _ = timeout(BROKER_WAIT, timer.settled()).await;

    let consuming = consumer.map(|consumer| start_sending(consumer, advances, &shutdown)).transpose()?;
    let consume = async {
        let Some(consuming) = consuming else { return Ok(()) };
        let _stop_the_rest = shutdown.clone().drop_guard();
        consuming.await.context("the consumer stopped")
    };
    let serve = async {
        let _stop_the_rest = shutdown.clone().drop_guard();
        let producer = for_producer.map(|settings| Producer { service: new_service(), settings, clock });
        punctual_producer::serve(listener, store.clone(), metrics.clone(), producer, shutdown.clone()).await
    };
    banner::show(role, address, &settings, &timer, zone.as_ref());
    if sandbox.is_some() {
        warn!(
            "this is a sandbox: nothing is kept, sends are captured, and the clock stands still until it is advanced"
        );
    }
    let upkeep = async { tokio::join!(keep_time(&store, &metrics), follow_channels(&service)) };
    let (consumed, served, _) = tokio::join!(consume, serve, shutdown.run_until_cancelled(upkeep));

    stop_publishing.cancel();
    let published = publishing.await.context("the publisher stopped");
    store.close().await;
    info!("stopped");
    consumed.and(served).and(published)
}

/// Sending has threads of its own, so that a flood of requests cannot delay it. A second one carries on while the first
/// waits for a core; more would only hand each small send back and forth.
fn start_sending(
    consumer: Consumer,
    advances: Option<mpsc::Receiver<Advance>>,
    shutdown: &CancellationToken,
) -> io::Result<JoinHandle<()>> {
    let runtime = lasting(runtime::Builder::new_multi_thread().worker_threads(2).thread_name("consumer"))?;
    Ok(runtime.spawn(consumer.run(advances, shutdown.clone())))
}

/// A runtime that ends with the process. lapin's own threads use its timers, and panic if it is shut down before them.
pub fn lasting(builder: &mut runtime::Builder) -> io::Result<&'static Runtime> {
    Ok(Box::leak(Box::new(builder.enable_all().build()?)))
}

/// The first SIGINT or SIGTERM stops the process in good order, and a second one at once.
fn on_signal() -> anyhow::Result<CancellationToken> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    // Once it has a handler, a file that reaches its size limit fails a write instead of ending the process.
    let _ = signal(SignalKind::from_raw(SIGXFSZ))?;
    let shutdown = CancellationToken::new();
    let token = shutdown.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            if token.is_cancelled() {
                std::process::exit(130);
            }
            info!("stopping once the requests and sends under way are finished");
            token.cancel();
        }
    });
    Ok(shutdown)
}

/// A supervisor would take a long start for a hang, and kill the process. In a quick one, requests just wait.
async fn answer_probes_during<T>(start: impl Future<Output = T>, listener: TcpListener) -> T {
    let done = CancellationToken::new();
    let answer = async {
        if done.run_until_cancelled(sleep(QUICK_START)).await.is_some()
            && let Err(error) = punctual_producer::serve_while_starting(listener, done.clone()).await
        {
            warn!(%error, "health checks are not answered until the start is over");
        }
    };
    let start = async {
        let _done = done.clone().drop_guard();
        start.await
    };
    tokio::join!(start, answer).0
}

/// Waits for the database if it is away, since it may be starting too.
async fn prepare(service: &Service, settings: &Settings) -> Result<(), StoreError> {
    let store = &service.store;
    let once = async || {
        for name in store.migrate(&|progress| info!("{progress}")).await? {
            tracing::debug!(name, "applied a migration");
        }
        match &settings.webhook_secret {
            Some(secret) => {
                let transaction = store.begin().await?;
                transaction.set_webhook_secret(DEFAULT_APP, secret).await?;
                transaction.commit().await?;
            }
            None => drop(store.app(DEFAULT_APP).await?),
        }
        service.load_channels().await
    };
    loop {
        match once().await {
            Err(error @ StoreError::Unavailable(_)) => warn!("waiting for {}: {error}", store.database()),
            prepared => return prepared,
        }
        sleep(PING_EVERY).await;
    }
}

/// Keeps the clock set, and is the one place that logs the database's coming and going.
async fn keep_time(store: &Store, metrics: &Metrics) {
    loop {
        let result = store.ping().await;
        match (metrics.database_away.set(i64::from(result.is_err())), result) {
            (0, Err(error)) => warn!("{error}; requests are refused and sends wait until it is back"),
            (1, Ok(())) => info!("the database is back"),
            _ => {}
        }
        sleep(PING_EVERY).await;
    }
}

/// Takes over the changes that apps make to their own channels through other processes.
async fn follow_channels(service: &Service) {
    loop {
        sleep(LOAD_CHANNELS_EVERY).await;
        if let Err(error) = service.load_channels().await {
            tracing::debug!(%error, "apps' own channels were not brought up to date");
        }
    }
}
