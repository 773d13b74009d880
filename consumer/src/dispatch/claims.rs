//! Claims from the lanes that are in line, and decides what is left of each backlog.
//!
//! A claim that comes back full is followed by another. One that comes short is followed by a survey, because a
//! row may have been locked, a moment early or held back by a limit or a pause. Only a survey that finds nothing ends a backlog.
//! Under a cap for the whole pool, the end of a send starts the next claim, and one that only fills the cap needs no survey.

use std::{collections::HashMap, time::Duration};

use punctual_shared::{
    domain::{ClaimedNotification, DestinationPolicy, Lane, Moment, Notification, Priority, Scope},
    store::{ClaimRequest, LimitedClaim, NextPending, StoreError},
    timer::AlarmBatch,
};
use tracing::{debug, error};

use super::{
    Dispatcher, Event,
    backlog::Backlog,
    lanes::{Holder, NextStep},
    turns::Level,
};
use crate::Consumer;

/// For single and for bulk lanes each, so that a reminder never waits for a campaign's claim.
const CLAIMS_AT_ONCE: usize = 3;
const ROWS_PER_CLAIM: usize = 1000;
const TRY_AGAIN_AFTER: Duration = Duration::from_millis(250);

/// A lane that is being claimed from.
struct Part {
    request: ClaimRequest,
    backlog: Backlog,
    was_fruitful: bool,
    /// Set if a limit, a pause or an outage held rows back.
    held: Option<(Holder, Moment)>,
}

pub(super) struct Claim {
    priority: Priority,
    parts: Vec<Part>,
    /// Every alarm in the parts' backlogs is due by this time.
    started: Moment,
    /// Whether its rows take places under a cap for the whole pool.
    is_capped: bool,
    result: Result<LimitedClaim, StoreError>,
}

pub(super) struct Survey {
    parts: Vec<Part>,
    result: Result<Vec<NextPending>, StoreError>,
}

impl Dispatcher {
    /// Lanes that are neither limited nor paused share a statement.
    pub(super) fn start_claims(&mut self, priority: Priority, now: Moment) {
        self.offer_free_places(now);
        let (mut plain, mut rows) = (Vec::new(), 0);
        while self.claims[priority] < CLAIMS_AT_ONCE
            && let Some((lane, backlog)) = self.next_lane(priority, now)
        {
            let Some(part) = self.plan(lane, backlog, now) else { continue };
            if let Some(policy) = self.policy(&part.backlog, lane) {
                self.spawn_claim(vec![part], Some(policy), now);
                continue;
            }
            rows += part.request.count;
            plain.push(part);
            if rows >= ROWS_PER_CLAIM {
                rows = 0;
                self.spawn_claim(std::mem::take(&mut plain), None, now);
            }
        }
        self.spawn_claim(plain, None, now);
    }

    /// Wakes a lane that waits for each cap under which a send has ended.
    fn offer_free_places(&mut self, now: Moment) {
        let targets = self.recorder.places.lock().take_untold();
        if !targets.is_empty() {
            targets.into_iter().for_each(|target| self.lanes.lift_hold(Scope::of_every_app(target)));
            self.lanes.advance(now);
        }
    }

    /// Holds `lane` back `until` then, unless a place has come free that its claim did not know of.
    fn held_back(&self, lane: Lane, backlog: Backlog, holder: Holder, until: Moment, now: Moment) -> NextStep {
        NextStep::Held(backlog, holder, if self.recorder.places.lock().has_left_any(lane.target) { now } else { until })
    }

    fn next_lane(&mut self, priority: Priority, now: Moment) -> Option<(Lane, Backlog)> {
        let (slots, channels) = (&self.load.slots, &self.consumer.service.channels);
        let has_room = |level: Level, branch: Lane| {
            slots.has_room(level, branch, level == Level::Target && channels.limits(branch.target).is_some(), now)
        };
        self.lanes.take(priority, &has_room)
    }

    /// Sizes a lane's claim, or puts the lane aside if it is paused.
    fn plan(&mut self, lane: Lane, backlog: Backlog, now: Moment) -> Option<Part> {
        if let Some((scope, until)) = self.breaker.pause_of(lane.scopes(), now) {
            self.lanes.settle(lane, NextStep::Held(backlog, Holder::Destination(scope), until));
            return None;
        }
        let is_paced = self.consumer.service.channels.limits(lane.target).is_some();
        // One more than is expected, so that a claim which gets them all comes short.
        let count = (backlog.count.min(ROWS_PER_CLAIM - 1) + 1).min(self.load.slots.room(lane, is_paced, now));
        self.load.slots.hold(lane, count);
        Some(Part {
            request: ClaimRequest { lane, from: backlog.from, count },
            backlog,
            was_fruitful: false,
            held: None,
        })
    }

    /// Present if the lane is limited or paused, so that a claim must heed what the pool knows of it.
    fn policy(&self, backlog: &Backlog, lane: Lane) -> Option<DestinationPolicy> {
        let limits = self.consumer.service.channels.limits(lane.target).or(backlog.is_paused.then(Default::default))?;
        Some(DestinationPolicy { limits, max_outage: self.consumer.settings.outage_patience })
    }

    /// With a `policy`, there is one part.
    fn spawn_claim(&mut self, parts: Vec<Part>, policy: Option<DestinationPolicy>, started: Moment) {
        let Some(Lane { priority, target, .. }) = parts.first().map(|part| part.request.lane) else { return };
        self.claims[priority] += 1;
        let is_capped = policy.is_some_and(|policy| policy.limits.concurrency.is_some());
        let (sent, is_quick) =
            policy.map(|_| self.recorder.places.lock().take_left(target, started)).unwrap_or_default();
        let consumer = self.consumer.clone();
        self.tasks.spawn(async move {
            let (store, lease) = (&consumer.service.store, consumer.settings.lease);
            let requests: Vec<ClaimRequest> = parts.iter().map(|part| part.request).collect();
            let default_attempts = |channel: &str| default_attempts(&consumer, channel);
            let result = match policy {
                Some(policy) => {
                    store.claim_within_limits(requests[0], policy, &default_attempts, lease, &sent, is_quick).await
                }
                None => store.claim(&requests, lease).await,
            };
            Event::Claimed(Box::new(Claim { priority, parts, started, is_capped, result }))
        });
    }

    pub(super) fn on_claimed(&mut self, Claim { priority, parts, started, is_capped, result }: Claim, now: Moment) {
        self.claims[priority] -= 1;
        parts.iter().for_each(|part| self.load.slots.let_go(part.request.lane, part.request.count));
        let LimitedClaim { claimed, held, held_groups, probed, better_probes, is_paused } = match result {
            Ok(claim) => claim,
            Err(error) => return self.hold_back(parts, &error, now),
        };
        self.rows_claimed += claimed.len();
        if is_capped {
            self.recorder.places.lock().hold(&claimed, now);
        }
        self.lanes.add_alarms(AlarmBatch { alarms: better_probes, ack: None });
        let mut by_lane: HashMap<Lane, Vec<ClaimedNotification>> = HashMap::new();
        claimed.into_iter().for_each(|row| by_lane.entry(row.lane).or_default().push(row));

        let mut short = Vec::new();
        for mut part in parts {
            let (lane, backlog) = (part.request.lane, &mut part.backlog);
            let rows = by_lane.remove(&lane).unwrap_or_default();
            let count = rows.len();
            backlog.is_paused = is_paused;
            backlog.from = rows.iter().map(|row| row.position().next()).fold(backlog.from, Ord::max);
            backlog.count = backlog.count.saturating_sub(count).max(count * 2);
            self.accept(rows, std::mem::take(&mut backlog.acks), probed.contains(&lane), now);
            if count == part.request.count {
                self.lanes.settle(lane, NextStep::Now(part.backlog));
            } else {
                let by_group =
                    lane.group_lanes().and_then(|lanes| Some((Holder::Group(lanes), *held_groups.get(&lanes)?)));
                let held = by_group.or(held.map(|(scope, until)| (Holder::Destination(scope), until)));
                let was_fruitful = count > 0 || !by_lane.is_empty();
                match held {
                    Some((holder @ Holder::Destination(_), until)) if is_capped && was_fruitful && !is_paused => {
                        let until = until.max(part.backlog.next_look(now, was_fruitful));
                        self.lanes.settle(lane, self.held_back(lane, part.backlog, holder, until, now));
                    }
                    _ => short.push(Part { was_fruitful, held, ..part }),
                }
            }
        }
        // Under a limit, a claim also serves the other lanes whose turn it is. What one of those has no room for goes back,
        // since it would start later than its rate has allowed for.
        for (lane, mut rows) in by_lane {
            let room = self.load.slots.room(lane, true, now).min(rows.len());
            self.turn_away(rows.split_off(room), now);
            self.accept(rows, Vec::new(), probed.contains(&lane), now);
        }
        self.spawn_survey(short, started);
    }

    fn spawn_survey(&mut self, parts: Vec<Part>, until: Moment) {
        if parts.is_empty() {
            return;
        }
        let consumer = self.consumer.clone();
        self.tasks.spawn(async move {
            // The sends that were just started go first.
            tokio::task::yield_now().await;
            let requests: Vec<ClaimRequest> =
                parts.iter().map(|part| ClaimRequest { from: part.backlog.floor, ..part.request }).collect();
            let result = consumer.service.store.reader().next_pending(&requests, until).await;
            Event::Surveyed(Box::new(Survey { parts, result }))
        });
    }

    pub(super) fn on_surveyed(&mut self, Survey { parts, result }: Survey, now: Moment) {
        let mut next_pending: HashMap<Lane, NextPending> = match result {
            Ok(next_pending) => next_pending.into_iter().map(|next| (next.first.lane, next)).collect(),
            Err(error) => return self.hold_back(parts, &error, now),
        };
        for Part { request, mut backlog, was_fruitful, held } in parts {
            let next =
                next_pending.remove(&request.lane).map_or(NextStep::Nothing, |NextPending { first, is_paused }| {
                    (backlog.floor, backlog.from, backlog.is_paused) = (first.at, first.at, is_paused);
                    let next_look = backlog.next_look(now, was_fruitful);
                    match held {
                        // A group says itself how soon to ask again.
                        Some((holder @ Holder::Group(_), until)) if until > now => {
                            NextStep::Held(backlog, holder, until)
                        }
                        Some((holder, until)) => {
                            self.held_back(request.lane, backlog, holder, until.max(next_look), now)
                        }
                        None => NextStep::At(backlog, next_look),
                    }
                });
            self.lanes.settle(request.lane, next);
        }
    }

    /// The backlogs keep their messages, so nothing is acknowledged while the database is away.
    fn hold_back(&mut self, parts: Vec<Part>, error: &StoreError, now: Moment) {
        match error {
            StoreError::Refused(_) => error!(%error, "cannot claim"),
            _ => debug!(%error, "holding due rows until they can be claimed"),
        }
        for Part { request, backlog, .. } in parts {
            self.lanes.settle(request.lane, NextStep::At(backlog, now + TRY_AGAIN_AFTER));
        }
    }
}

/// How many attempts a row of `channel` has if it sets no rules of its own.
fn default_attempts(consumer: &Consumer, channel: &str) -> usize {
    let plain = Notification { channel: channel.into(), ..Notification::new(consumer.service.now()) };
    let of_channel = consumer.service.channels.retry_delays(&plain);
    of_channel.map_or(consumer.service.settings.retry_delays.len(), |delays| delays.durations().len()) + 1
}
