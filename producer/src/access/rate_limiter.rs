//! Limits each caller's rate of requests, in this process.

use std::time::Duration;

use governor::{DefaultKeyedRateLimiter, Quota, clock::Clock};
use punctual_service::{Error, ErrorKind, Result};
use punctual_shared::domain::Rate;

/// Each time that this many more callers are known, those who have their whole allowance again are forgotten.
const SWEEP_EVERY: usize = 10_000;

pub struct RateLimiter {
    rate: Rate,
    callers: DefaultKeyedRateLimiter<String>,
}

impl RateLimiter {
    /// Allows a burst of the rate's count, and its pace from then on.
    pub fn new(rate: Rate) -> Self {
        let gap = (rate.period / rate.count.get()).max(Duration::from_nanos(1));
        let quota = Quota::with_period(gap).expect("the gap is not zero").allow_burst(rate.count);
        Self { rate, callers: DefaultKeyedRateLimiter::keyed(quota) }
    }

    pub fn check(&self, caller: String) -> Result<()> {
        if (self.callers.len() + 1).is_multiple_of(SWEEP_EVERY) {
            self.callers.retain_recent();
        }
        self.callers.check_key(&caller).map_err(|not_until| {
            let error = Error::new(
                ErrorKind::TooMany,
                "rate_limited",
                format!("the limit is {} requests; slow down", self.rate),
            );
            error.retry_after(not_until.wait_time_from(self.callers.clock().now()))
        })
    }
}
