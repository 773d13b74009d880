//! Runs the HTTP server.

use std::{io, net::TcpListener, num::NonZeroUsize, sync::Arc, thread, time::Duration};

use actix_web::{
    App, HttpResponse, HttpServer,
    http::header,
    middleware::{DefaultHeaders, from_fn},
    web::{self, Data},
};
use anyhow::{Context, ensure};
use punctual_service::{Error, Service, sandbox::SandboxClock};
use punctual_shared::{metrics::Metrics, store::Store};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    access::Access,
    health::{self, Health},
    middleware,
    openapi::Document,
    problem::Problem,
    routes,
    settings::Settings,
};

/// The database is the limit long before this many threads are.
const MAX_WORKERS: usize = 8;
/// Longer than load balancers keep an idle connection, so that they are the ones to close it. Google's keeps one for 600 s.
const KEEP_ALIVE: Duration = Duration::from_secs(620);
/// How long the rest of a refused body is read, so that a client which writes all of it first still gets the refusal.
const LINGER: Duration = Duration::from_secs(15);
/// How long requests under way may take after a stop. The deployment files allow a process 45 s.
const SHUTDOWN_SECONDS: u64 = 30;

pub struct Producer {
    pub service: Service,
    pub settings: Settings,
    /// Present in a sandbox.
    pub clock: Option<SandboxClock>,
}

/// Serves `/healthz`, `/readyz` and `/metrics` and, when `producer` is given, the API. On `shutdown` it finishes the
/// requests under way and returns. Refuses a non-loopback API without an admin key.
pub async fn serve(
    listener: TcpListener,
    store: Store,
    metrics: Arc<Metrics>,
    producer: Option<Producer>,
    shutdown: CancellationToken,
) -> anyhow::Result<()> {
    let address = listener.local_addr()?;
    ensure!(
        address.ip().to_canonical().is_loopback() || producer.as_ref().is_none_or(|it| it.settings.admin_key.is_some()),
        "listening on {address} would open the API to the network without a key; \
         set PUNCTUAL_ADMIN_KEY (make one with: openssl rand -hex 32), or listen on 127.0.0.1"
    );
    let api = producer.map(|producer| Api::new(producer, &shutdown)).transpose()?;
    let _feeding = api
        .clone()
        .map(|api| AbortOnDropHandle::new(tokio::spawn(async move { api.service.feed_inbox_streams().await })));
    let workers = if api.is_some() { thread::available_parallelism().map_or(1, NonZeroUsize::get) } else { 1 };
    let health = Data::new(Health::new(store, metrics));
    let server = HttpServer::new(move || {
        let app = App::new().app_data(health.clone()).configure(health::register);
        app.configure(|config| match &api {
            Some(api) => api.register(config),
            None => _ = config.default_service(web::to(no_api)),
        })
    })
    .workers(workers.min(MAX_WORKERS))
    .tcp_nodelay(true)
    .keep_alive(KEEP_ALIVE)
    .client_disconnect_timeout(LINGER)
    .disable_signals()
    .shutdown_signal(shutdown.cancelled_owned())
    .shutdown_timeout(SHUTDOWN_SECONDS)
    .listen(listener)
    .with_context(|| format!("cannot listen on {address}"))?
    .run();
    server.await.context("the HTTP server failed")
}

/// Answers on `listener` until `done`, for a process that still waits for its database: it is alive, and not ready.
pub async fn serve_while_starting(listener: TcpListener, done: CancellationToken) -> io::Result<()> {
    let server = HttpServer::new(|| App::new().configure(health::register_while_starting)).workers(1);
    server
        .keep_alive(None)
        .disable_signals()
        .shutdown_signal(done.cancelled_owned())
        .shutdown_timeout(1)
        .listen(listener)?
        .run()
        .await
}

/// What the workers share.
#[derive(Clone)]
struct Api {
    service: Data<Service>,
    access: Data<Access>,
    document: Data<Document>,
    settings: Data<Settings>,
    clock: Option<Data<SandboxClock>>,
    shutdown: Data<CancellationToken>,
}

impl Api {
    fn new(Producer { service, settings, clock }: Producer, shutdown: &CancellationToken) -> anyhow::Result<Self> {
        let access = Access::new(&settings, service.store.clone())?;
        let document = Document::new(|config| routes::register(config, clock.is_some()));
        Ok(Self {
            service: Data::new(service),
            access: Data::new(access),
            document: Data::new(document),
            settings: Data::new(settings),
            clock: clock.map(Data::new),
            shutdown: Data::new(shutdown.clone()),
        })
    }

    /// A request meets the middleware from the last to the first.
    fn register(&self, config: &mut web::ServiceConfig) {
        let Self { service, access, document, settings, clock, shutdown } = self.clone();
        let headers = [
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::CACHE_CONTROL, "no-store"),
            (header::VARY, "Origin"),
        ];
        let scope = web::scope("")
            .configure(|config| routes::register(&mut ServiceConfig::new(config), clock.is_some()))
            .wrap(from_fn(middleware::answer_once))
            .wrap(from_fn(middleware::run_to_end))
            .wrap(from_fn(middleware::pace_answer))
            .wrap(from_fn(middleware::authorize))
            .wrap(access.origins.cors())
            .wrap(from_fn(middleware::check_origin))
            .wrap(headers.into_iter().fold(DefaultHeaders::new(), DefaultHeaders::add));
        config.app_data(service).app_data(access).app_data(document).app_data(settings).app_data(shutdown);
        if let Some(clock) = clock {
            config.app_data(clock);
        }
        config.configure(routes::register_links).service(scope);
    }
}

async fn no_api() -> Result<HttpResponse, Problem> {
    Err(Error::not_found("a consumer serves only /healthz, /readyz and /metrics; the API is on a producer").into())
}
