//! Bounds the bodies and answers that are on their way, with which slow clients could otherwise fill memory or disk.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;

use crate::error::{Error, Result};

/// An app may have half of what the other apps leave of the total.
#[derive(Clone)]
pub struct ByteBudget {
    total: usize,
    by_app: Arc<Mutex<HashMap<String, usize>>>,
}

/// The bytes count against their app until this is dropped.
pub struct HeldBytes {
    budget: ByteBudget,
    app: String,
    bytes: usize,
}

impl ByteBudget {
    pub(crate) fn new(total: usize) -> Self {
        Self { total, by_app: Arc::default() }
    }

    /// It never waits, since a slow client may hold its bytes for any time. An app that holds none is never refused.
    pub fn hold(&self, app: &str, bytes: usize) -> Result<HeldBytes> {
        let mut by_app = self.by_app.lock();
        let (taken, own) = (by_app.values().sum::<usize>(), by_app.get(app).copied().unwrap_or(0));
        if own > 0 && own + bytes > self.total.saturating_sub(taken - own) / 2 {
            return Err(Error::overloaded("this app has too many large requests and answers on their way"));
        }
        by_app.insert(app.into(), own + bytes);
        Ok(HeldBytes { budget: self.clone(), app: app.into(), bytes })
    }
}

impl Drop for HeldBytes {
    fn drop(&mut self) {
        self.budget.by_app.lock().retain(|app, own| {
            *own -= if *app == self.app { self.bytes } else { 0 };
            *own > 0
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_app_gets_half_of_what_the_others_leave_and_gives_it_back() {
        let budget = ByteBudget::new(96 << 20);
        let fill = |app: &str| std::iter::from_fn(|| budget.hold(app, 1 << 20).ok()).collect::<Vec<_>>();
        let held = ["a", "b", "c"].map(fill);
        assert_eq!(held.each_ref().map(Vec::len), [48, 24, 12]);
        drop(held);
        assert!(budget.by_app.lock().is_empty());
    }
}
