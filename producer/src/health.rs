//! What every role tells its supervisor and Prometheus.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use actix_web::{HttpResponse, web};
use punctual_service::{Error, ErrorKind};
use punctual_shared::{metrics::Metrics, store::Store};
use serde_json::json;

use crate::problem::{Result, wrong_method};

pub struct Health {
    store: Store,
    metrics: Arc<Metrics>,
    /// A schema never goes back, so it is checked only until it is found complete.
    migrated: AtomicBool,
}

impl Health {
    pub fn new(store: Store, metrics: Arc<Metrics>) -> Self {
        Self { store, metrics, migrated: AtomicBool::new(false) }
    }

    /// The broker has no say: without it, nothing is lost and sends go on.
    async fn check(&self) -> Result<(), Error> {
        let away = |_| {
            Error::new(ErrorKind::Unavailable, "database_unavailable", "the database does not answer; the log says why")
        };
        self.store.ping().await.map_err(away)?;
        if !self.migrated.load(Ordering::Relaxed) {
            if !self.store.pending_migrations().await.map_err(away)?.is_empty() {
                return Err(Error::new(
                    ErrorKind::Unavailable,
                    "not_migrated",
                    "the database's schema is not up to date yet",
                ));
            }
            self.migrated.store(true, Ordering::Relaxed);
        }
        Ok(())
    }
}

pub fn register(config: &mut web::ServiceConfig) {
    let resource = |path| web::resource(path).default_service(web::to(async || wrong_method("GET, HEAD")));
    config.service(resource("/healthz").get(alive).head(alive));
    config.service(resource("/readyz").get(ready).head(ready));
    config.service(resource("/metrics").get(metrics).head(metrics));
}

pub fn register_while_starting(config: &mut web::ServiceConfig) {
    let starting = async || -> Result<HttpResponse> {
        let detail = "the process is starting, and waits for its database or a migration; the log says which";
        Err(Error::new(ErrorKind::Unavailable, "database_unavailable", detail).into())
    };
    config.service(web::resource("/healthz").get(alive).head(alive)).default_service(web::to(starting));
}

async fn alive() -> HttpResponse {
    HttpResponse::Ok().json(json!({"status": "alive"}))
}

async fn ready(health: web::Data<Health>) -> Result<HttpResponse> {
    health.check().await?;
    Ok(HttpResponse::Ok().json(json!({"status": "ready"})))
}

async fn metrics(health: web::Data<Health>) -> HttpResponse {
    HttpResponse::Ok().content_type(Metrics::CONTENT_TYPE).body(health.metrics.render())
}
