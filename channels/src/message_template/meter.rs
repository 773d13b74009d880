//! Counts the work of a rendering in steps. A step stands for one simple operation, or for 16 bytes of text.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use minijinja::Error;

use super::error::too_costly;

const BYTES_PER_STEP: usize = 16;

/// How much a rendering may do, for all of its parts together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Fits ordinary templates, and ends soon enough to run on an async thread.
    Quick,
    /// Fits a digest of 1,000 items, and belongs on a blocking thread.
    Full,
}

impl Effort {
    pub(super) fn steps(self) -> usize {
        match self {
            Self::Quick => 3000,
            Self::Full => 400_000,
        }
    }

    /// How much JSON may be parsed for the variables that the texts use.
    pub(super) fn json_bytes(self) -> usize {
        match self {
            Self::Quick => 8 * 1024,
            Self::Full => 1024 * 1024,
        }
    }
}

pub(super) fn steps_for_bytes(bytes: usize) -> usize {
    bytes / BYTES_PER_STEP
}

/// The count is atomic only because the engine requires `Sync`. A rendering stays on one thread.
#[derive(Debug)]
pub(super) struct Meter {
    limit: usize,
    spent: AtomicUsize,
}

impl Meter {
    pub fn new(effort: Effort) -> Self {
        Self { limit: effort.steps(), spent: AtomicUsize::new(0) }
    }

    /// Pays for work that is about to be done.
    pub fn spend(&self, steps: usize) -> Result<(), Error> {
        let spent = self.spent().saturating_add(steps);
        self.spent.store(spent.min(self.limit), Relaxed);
        if spent > self.limit {
            return Err(too_costly("the template does too much work; use fewer loops or less data"));
        }
        Ok(())
    }

    pub fn spent(&self) -> usize {
        self.spent.load(Relaxed)
    }
}
