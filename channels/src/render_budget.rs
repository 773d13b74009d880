//! Bounds the work that the templates of one request may do while its notifications are checked.

use std::sync::atomic::{AtomicI64, Ordering};

/// In a template's steps. It covers a few renderings that run to their own limit.
const PER_REQUEST: i64 = 3_000_000;
/// Added for each notification, so that a large request of ordinary ones never runs out.
const PER_NOTIFICATION: i64 = 5000;

#[derive(Debug)]
pub struct RenderBudget(AtomicI64);

impl Default for RenderBudget {
    fn default() -> Self {
        Self(AtomicI64::new(PER_REQUEST))
    }
}

impl RenderBudget {
    /// Once it is spent it stays so, and the rest of the request is refused without work.
    pub(crate) fn allow_for_notification(&self) {
        if !self.is_spent() {
            self.0.fetch_add(PER_NOTIFICATION, Ordering::Relaxed);
        }
    }

    pub(crate) fn spend(&self, steps: u64) {
        self.0.fetch_sub(steps.cast_signed(), Ordering::Relaxed);
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.0.load(Ordering::Relaxed) <= 0
    }
}
