//! Bounds the origins to which connections are kept: a campaign to 100,000 hosts must not keep a socket open to each.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use http::uri::Authority;

const MAX_ORIGINS: usize = 1024;
const SWEEP_EVERY: Duration = Duration::from_secs(5);

pub(super) struct PooledOrigins {
    last_used: HashMap<Authority, Instant>,
    idle_limit: Duration,
    next_sweep: Instant,
}

impl PooledOrigins {
    pub fn new(idle_limit: Duration) -> Self {
        Self { last_used: HashMap::new(), idle_limit, next_sweep: Instant::now() }
    }

    /// Whether a connection to `origin` may be kept. One that is in use keeps its place, and a new one gets none while
    /// all places are taken.
    pub fn admit(&mut self, origin: &Authority, now: Instant) -> bool {
        if self.next_sweep <= now {
            self.next_sweep = now + SWEEP_EVERY;
            self.last_used.retain(|_, used| now - *used < self.idle_limit);
        }
        let has_place = self.last_used.len() < MAX_ORIGINS || self.last_used.contains_key(origin);
        if has_place {
            self.last_used.insert(origin.clone(), now);
        }
        has_place
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_in_use_keeps_its_place_and_a_new_one_waits_for_an_idle_one_to_go() {
        let (mut origins, start) = (PooledOrigins::new(Duration::from_secs(50)), Instant::now());
        let mut admits = |host: usize, seconds| {
            origins.admit(&format!("h{host}").parse().unwrap(), start + Duration::from_secs(seconds))
        };
        assert!((0..MAX_ORIGINS).all(|host| admits(host, 0)));
        assert!(!admits(MAX_ORIGINS, 45) && admits(0, 45));
        assert!(admits(MAX_ORIGINS, 51));
        assert_eq!(origins.last_used.len(), 2);
    }
}
