//! A claim from a lane that is limited, paused or down. It takes the lock of the lane's host.

use std::time::Duration;

use super::{
    backend::ClaimRequest,
    claim::LimitedClaim,
    error::Result,
    handle::Store,
    paces::Pace,
    probes::{DefaultAttempts, Probe},
    session::Transaction,
};
use crate::domain::{
    Alarm, DestinationPolicy, DestinationState, Lane, Limits, Moment, NotificationId, Position, Priority, Scope,
    Status, WaitingLane,
};

/// Bounds the time for which one claim holds the lock.
const MAX_TURNS: usize = 8;
/// A lane that has left a probe to another asks again after this long, in case that one has not sent it.
const WAIT_FOR_OTHER_PROBE: Duration = Duration::from_secs(1);
/// A lane that has filled a cap asks again when one of its sends ends. This only finds the places that other consumers leave.
const WAIT_FOR_PLACE: Duration = Duration::from_millis(100);

/// A claim under way. What it learns of the requested lane goes into `result`.
struct Claiming<'a> {
    transaction: &'a Transaction,
    request: ClaimRequest,
    policy: DestinationPolicy,
    default_attempts: DefaultAttempts<'a>,
    lease: Duration,
    now: Moment,
    /// Whether bulk may fill the whole cap.
    is_quick: bool,
    /// What holds the target back for every app.
    shared: Pace,
    result: LimitedClaim,
}

impl Store {
    /// Claims up to the requested count, as limits, pauses and outages allow, from the lanes whose turn it is. A lane that
    /// is held back joins the turn order. Apart from that, a claim that gets nothing writes nothing.
    ///
    /// The caller has `sent` some rows that may be unrecorded, and each frees its place under the cap until the time beside
    /// it. If the cap's turnover `is_quick`, bulk may fill all of it, since a single notification gets the next free place.
    pub async fn claim_within_limits(
        &self,
        request: ClaimRequest,
        policy: DestinationPolicy,
        default_attempts: DefaultAttempts<'_>,
        lease: Duration,
        sent: &[(NotificationId, Moment)],
        is_quick: bool,
    ) -> Result<LimitedClaim> {
        let (target, transaction) = (request.lane.target, self.begin().await?);
        transaction.lock_host(target).await?;
        let (mut shared, now) = (transaction.read_pace(target).await?, transaction.now());
        shared.holders.retain(|holder| !sent.iter().any(|(id, until)| id == holder && now < *until));
        let holders = transaction.statuses(&shared.holders).await?.into_iter();
        shared.holders = holders.filter(|(_, _, status)| *status == Status::Sending).map(|(id, ..)| id).collect();
        shared.state.forget_slower_rate(now, policy);

        let before = shared.clone();
        let result = LimitedClaim::default();
        let mut claiming = Claiming {
            transaction: &transaction,
            request,
            policy,
            default_attempts,
            lease,
            now,
            is_quick,
            shared,
            result,
        };
        claiming.serve_in_turn().await?;
        let Claiming { shared, result, .. } = claiming;
        transaction.save_pace(target, &before, &shared).await?;
        transaction.commit().await.map(|()| result)
    }
}

impl Claiming<'_> {
    async fn serve_in_turn(&mut self) -> Result<()> {
        let (own, now) = (self.request.lane, self.now);
        self.shared.turn_order.join(WaitingLane::new(own, self.request.from));
        self.result.is_paused = self.shared.state.is_paused(now);
        let mut is_drained_or_paused = false;
        for _ in 0..MAX_TURNS {
            let Some(waiting) = self.shared.turn_order.first() else { break };
            let lane = waiting.lane(own.target);
            let share = if self.is_quick { Priority::Single } else { lane.priority };
            let room = self.shared.state.room(now, self.policy, self.shared.holders.len(), share);
            let count = room.min(self.request.count - self.result.claimed.len());
            if count == 0 {
                break;
            }
            let (count, from) = (count.div_ceil(self.shared.turn_order.lane_count()), waiting.from());
            self.shared.turn_order.leave(waiting);
            let from = if lane == own { from.min(self.request.from) } else { from };
            match self.serve(ClaimRequest { lane, from, count }).await? {
                Some(next) => self.shared.turn_order.join_again(WaitingLane::new(lane, next)),
                None => is_drained_or_paused |= lane == own,
            }
        }
        if !is_drained_or_paused && self.result.claimed.len() < self.request.count {
            let (opens, cap) = (self.shared.state.opens(self.policy), self.policy.limits.concurrency);
            let has_filled_cap = !self.result.claimed.is_empty()
                && cap.is_some_and(|cap| self.shared.holders.len() >= cap.get() as usize);
            let until = if has_filled_cap { opens.max(now + WAIT_FOR_PLACE) } else { opens };
            self.result.held = Some((Scope::of_every_app(own.target), until));
        }
        Ok(())
    }

    /// Claims as much of `turn` as the pauses and outages of its own app allow. If it got all of it, the lane may have
    /// more, and this returns where.
    async fn serve(&mut self, turn: ClaimRequest) -> Result<Option<Position>> {
        let (transaction, lane, now) = (self.transaction, turn.lane, self.now);
        let unlimited = DestinationPolicy { limits: Limits::default(), ..self.policy };
        let scopes: Vec<Scope> = lane.scopes().skip(1).collect();
        let mut of_app: Vec<(Scope, DestinationState)> =
            scopes.iter().copied().zip(transaction.read_scopes(&scopes).await?).collect();
        of_app.retain(|(_, state)| state.is_paused(now));

        let mut gates = transaction.enter_groups([lane].into_iter()).await?;
        let rooms = of_app.iter().map(|(_, state)| state.room(now, unlimited, 0, lane.priority));
        let count = rooms.fold(gates.admit(&turn), Ord::min);
        let mut states =
            [(Scope::of_every_app(lane.target), self.shared.state)].into_iter().chain(of_app.iter().copied());
        self.result.probed.extend(states.clone().any(|(_, state)| state.down_since.is_some()).then_some(lane));
        // A lane's host is the last of its scopes, so this is the widest outage.
        let outage = states.rfind(|(_, state)| state.is_probing(now, unlimited)).map(|(scope, _)| scope);
        let mut rows = Vec::new();
        if count > 0 {
            let from = match outage {
                None => turn.from,
                Some(outage) => match transaction.choose_probe(turn, outage, self.default_attempts).await? {
                    Probe::Own(position) => position,
                    Probe::Elsewhere(better) => {
                        self.leave_probe_to(better, lane, outage);
                        return Ok(None);
                    }
                },
            };
            let allowed = [ClaimRequest { lane, from, count }];
            rows = transaction.claim_rows(&allowed, self.lease, false).await?;
        }

        self.result.held_groups.extend(transaction.leave_groups(gates, &rows).await?);
        let sends: Vec<_> = rows.iter().filter(|row| row.uses_limits(now)).map(|row| row.notification.id).collect();
        if !sends.is_empty() {
            self.shared.state.take(sends.len(), now, self.policy);
            for (scope, state) in of_app.iter_mut().filter(|(_, state)| state.is_probing(now, unlimited)) {
                state.take(sends.len(), now, unlimited);
                transaction.save_scope(*scope, *state).await?;
            }
            self.shared.holders.extend(sends.into_iter().filter(|_| self.policy.limits.concurrency.is_some()));
        }
        let holds = of_app.iter().map(|(scope, state)| (*scope, state.paused_until));
        let held = holds.filter(|(_, until)| *until > now).max_by_key(|(_, until)| *until);
        if lane == self.request.lane {
            self.result.held = held;
            self.result.is_paused |= !of_app.is_empty();
        }
        let after_rows = rows.iter().map(|row| row.position().next()).max().filter(|_| outage.is_none());
        let next = (rows.len() == turn.count && held.is_none()).then(|| after_rows.unwrap_or(turn.from));
        self.result.claimed.append(&mut rows);
        Ok(next)
    }

    /// Holds `lane` back by its `outage`, so that the answer to the `better` probe lets it go at once.
    fn leave_probe_to(&mut self, better: Alarm, lane: Lane, outage: Scope) {
        self.result.better_probes.push(better);
        if lane == self.request.lane {
            self.result.held = Some((outage, self.now + WAIT_FOR_OTHER_PROBE));
            self.result.is_paused = true;
        }
    }
}
