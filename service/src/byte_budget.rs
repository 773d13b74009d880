//! Bounds the memory of the bodies and answers that are on their way, which slow clients could otherwise fill.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;

use crate::error::{Error, Result};

/// An app may have half of what the other apps leave of this.
const TOTAL_BYTES: usize = 96 << 20;

#[derive(Clone, Default)]
pub(crate) struct ByteBudget(Arc<Mutex<HashMap<String, usize>>>);

/// The bytes count against their app until this is dropped.
pub struct HeldBytes {
    budget: ByteBudget,
    app: String,
    bytes: usize,
}

impl ByteBudget {
    /// It never waits, since a slow client may hold its bytes for any time. An app that holds none is never refused.
    pub fn hold(&self, app: &str, bytes: usize) -> Result<HeldBytes> {
        let mut by_app = self.0.lock();
        let (total, own) = (by_app.values().sum::<usize>(), by_app.get(app).copied().unwrap_or(0));
        if own > 0 && own + bytes > TOTAL_BYTES.saturating_sub(total - own) / 2 {
            return Err(Error::overloaded("this app has too many large requests and answers on their way"));
        }
        by_app.insert(app.into(), own + bytes);
        Ok(HeldBytes { budget: self.clone(), app: app.into(), bytes })
    }
}

impl Drop for HeldBytes {
    fn drop(&mut self) {
        self.budget.0.lock().retain(|app, own| {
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
        let budget = ByteBudget::default();
        let fill = |app: &str| std::iter::from_fn(|| budget.hold(app, 1 << 20).ok()).collect::<Vec<_>>();
        let held = ["a", "b", "c"].map(fill);
        assert_eq!(held.each_ref().map(Vec::len), [48, 24, 12]);
        drop(held);
        assert!(budget.0.lock().is_empty());
    }
}
