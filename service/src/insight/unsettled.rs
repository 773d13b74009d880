//! Counts the notifications that have met with trouble, and may yet be sent or fail.

use punctual_shared::{
    domain::{Moment, Status},
    store::{IndexPrefix, Session, StoreError},
};
use serde::Serialize;
use utoipa::ToSchema;

const MAX_ROWS: usize = 20_000;
/// However many apps and channels share that bound, each has this many rows read.
const MIN_ROWS_PER_PREFIX: usize = 100;

/// These are counted for the whole app, whatever `owner` says.
#[derive(Default, Serialize, ToSchema)]
pub(super) struct Unsettled {
    /// They have failed an attempt, and wait for the next.
    retrying: usize,
    /// They were FAILED and have been retried, and that attempt has not ended yet.
    replaying: usize,
    /// There may be more: only about 20,000 whose time has passed are read.
    capped: bool,
}

impl Unsettled {
    pub async fn count(session: &Session, prefixes: &[IndexPrefix], now: Moment) -> Result<Self, StoreError> {
        let open: Vec<_> = prefixes.iter().filter(|prefix| prefix.stage == Status::Pending.stage()).collect();
        let (share, mut counts) = ((MAX_ROWS / open.len().max(1)).max(MIN_ROWS_PER_PREFIX), Self::default());
        for prefix in open {
            let rows = session.triggered_rows(prefix, now, share + 1).await?;
            counts.capped |= rows.len() > share;
            for row in rows.iter().take(share) {
                if row.is_pending && row.was_tried {
                    counts.retrying += 1;
                } else if row.is_replayed {
                    counts.replaying += 1;
                }
            }
        }
        Ok(counts)
    }
}
