//! Wakes the dispatcher at a moment.
//!
//! tokio's timer counts whole milliseconds and rounds up twice, which would be half of a send's lateness. This one is a
//! thread that sleeps for as long as it is told.

use std::time::{Duration, Instant};

use futures_timer::Delay;
use punctual_shared::{domain::Moment, store::Clock};

/// Two readings of one deadline differ by less, unless the database's clock has been corrected between them.
const SAME_DEADLINE: Duration = Duration::from_micros(200);

/// Keeps its timer from one wait to the next, since setting one wakes that thread.
#[derive(Default)]
pub(super) struct PreciseSleep(Option<(Instant, Delay)>);

impl PreciseSleep {
    /// Never resolves without a `moment`, nor before it on a clock that is stopped.
    pub async fn at(&mut self, moment: Option<Moment>, clock: &Clock) {
        let Some(moment) = moment else { return std::future::pending().await };
        let wait = clock.until(moment);
        if !wait.is_zero() {
            if clock.is_stopped() {
                return std::future::pending().await;
            }
            let deadline = Instant::now() + wait;
            self.0.take_if(|(set, _)| (*set - deadline).max(deadline - *set) > SAME_DEADLINE);
            (&mut self.0.get_or_insert_with(|| (deadline, Delay::new(wait))).1).await;
        }
        self.0 = None;
    }
}
