//! What the parts of a consumer share.

use std::sync::{Arc, atomic::AtomicU32};

use parking_lot::Mutex;
use punctual_service::Service;
use tokio::sync::{Notify, RwLock};
use tokio_util::sync::CancellationToken;

use crate::{
    app_cache::AppCache,
    pipeline::{CheckCircuits, Unrecorded},
    settings::Settings,
};

/// One member of the pool. Any number may share a database.
pub struct Consumer {
    pub(crate) service: Service,
    pub(crate) settings: Settings,
    pub(crate) apps: AppCache,
    /// Notified when a row has become FAILED.
    pub(crate) letters_waiting: Notify,
    /// Notified when a receiver has less time to report than a lease lasts, which the rescuer would sleep through.
    pub(crate) short_lease_taken: Notify,
    /// A job reads this while it holds claims, and a stop waits for it. Stopping in between would post dead letters
    /// twice, or leave expired rows to look like lost sends.
    pub(crate) holding_claims: RwLock<()>,
    /// How many passes in a row found lapsed leases, and left them because the database had just been away.
    pub(crate) rescues_put_off: AtomicU32,
    pub(crate) unrecorded: Arc<Unrecorded>,
    /// Notified when a sandbox's clock has jumped, after which the last heartbeat looks old.
    pub(crate) clock_moved: Notify,
    pub(crate) check_circuits: Mutex<CheckCircuits>,
    /// Cancelled when a stop has waited for the usual time limit of a send.
    pub(crate) cut_off: CancellationToken,
}

impl Consumer {
    pub fn new(service: Service, settings: Settings) -> anyhow::Result<Self> {
        if let Some(alerts) = &settings.alerts {
            alerts.route(&service.channels)?;
        }
        let (apps, letters_waiting, short_lease_taken, holding_claims, rescues_put_off, check_circuits, cut_off) =
            Default::default();
        Ok(Self {
            service,
            settings,
            apps,
            letters_waiting,
            short_lease_taken,
            holding_claims,
            rescues_put_off,
            unrecorded: Arc::default(),
            clock_moved: Notify::new(),
            check_circuits,
            cut_off,
        })
    }
}
