//! Keeps a claim within the pauses and rates of its lanes' groups. It waits for no lock: a group that is being steered, or
//! whose rate another claim is using, lets nothing through for the moment.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use sea_orm::{
    ActiveModelTrait,
    ActiveValue::Set,
    ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QuerySelect,
    sea_query::{LockBehavior, LockType},
};

use super::states::{STILL_HELD, lock_of};
use crate::{
    domain::{ClaimedNotification, DestinationPolicy, DestinationState, GroupLanes, Lane, Moment, NameHash, Priority},
    store::{
        backend::ClaimRequest,
        entities::group_state::{Column, Entity, Model},
        error::Result,
        session::{Transaction, is_any_of},
    },
};

/// A group that holds rows back is asked again at least this often, which is how a resume or a new rate is noticed.
const MAX_HOLD: Duration = Duration::from_millis(100);

/// The groups that do not let everything through.
#[derive(Default)]
pub(in crate::store) struct Gates(HashMap<GroupLanes, Gate>);

#[derive(Default)]
struct Gate {
    /// How many more rows this claim may ask for.
    room: usize,
    has_held_back: bool,
    is_paused: bool,
    pace: Option<Pace>,
}

/// A group's rate, whose row this transaction has locked.
struct Pace {
    row: Model,
    state: DestinationState,
    policy: DestinationPolicy,
}

impl Gates {
    /// How many rows `request` may claim.
    pub fn admit(&mut self, request: &ClaimRequest) -> usize {
        let Some(gate) = request.lane.group_lanes().and_then(|lanes| self.0.get_mut(&lanes)) else {
            return request.count;
        };
        let count = request.count.min(gate.room);
        gate.room -= count;
        gate.has_held_back |= count < request.count;
        count
    }
}

fn lanes_of(row: &Model) -> GroupLanes {
    GroupLanes { app: NameHash(row.lane_app), group: NameHash(row.lane_group) }
}

impl Transaction {
    /// Keeps the groups of `lanes` from being steered until this transaction ends, and finds out what they allow.
    pub(in crate::store) async fn enter_groups(&self, lanes: impl Iterator<Item = Lane>) -> Result<Gates> {
        let (groups, mut gates): (BTreeSet<GroupLanes>, _) =
            (lanes.filter_map(Lane::group_lanes).collect(), Gates::default());
        if groups.is_empty() {
            return Ok(gates);
        }
        let locks: BTreeSet<i64> = groups.iter().map(|lanes| lock_of(lanes.app)).collect();
        let refused = self.backend.share_names(&self.db, locks.into_iter().collect()).await?;
        let being_steered = groups.iter().filter(|lanes| refused.contains(&lock_of(lanes.app)));
        gates.0.extend(being_steered.map(|lanes| (*lanes, Gate::default())));

        let hashes = is_any_of(Column::LaneGroup, groups.iter().map(|lanes| lanes.group.0));
        let mut held = Entity::find().filter(hashes).filter(Column::HeldUntil.eq(STILL_HELD)).all(&self.db).await?;
        held.retain(|row| groups.contains(&lanes_of(row)) && !gates.0.contains_key(&lanes_of(row)));
        for row in held {
            let lanes = lanes_of(&row);
            let gate =
                if row.paused { Gate { is_paused: true, ..Gate::default() } } else { self.paced_gate(row).await? };
            gates.0.insert(lanes, gate);
        }
        Ok(gates)
    }

    async fn paced_gate(&self, Model { group_name, app, owner, .. }: Model) -> Result<Gate> {
        let row =
            Entity::find_by_id((group_name, app, owner)).lock_with_behavior(LockType::Update, LockBehavior::SkipLocked);
        let Some((rate, row)) = row.one(&self.db).await?.and_then(|row| Some((row.rate()?, row))) else {
            return Ok(Gate::default());
        };
        let (policy, now) = (DestinationPolicy::of_rate(rate), self.now());
        let mut state = DestinationState { next_send_us: row.next_send_us, ..DestinationState::default() };
        state.forget_slower_rate(now, policy);
        let room = state.room(now, policy, 0, Priority::Bulk);
        Ok(Gate { room, pace: Some(Pace { row, state, policy }), ..Gate::default() })
    }

    /// Counts the `claimed` rows against their groups' rates. Returns the groups that held rows back, each with the time at
    /// which to ask again.
    pub(in crate::store) async fn leave_groups(
        &self,
        gates: Gates,
        claimed: &[ClaimedNotification],
    ) -> Result<HashMap<GroupLanes, Moment>> {
        let (now, mut held) = (self.now(), HashMap::new());
        for (lanes, gate) in gates.0 {
            let mut opens = if gate.is_paused { Moment::MAX } else { now };
            if let Some(Pace { row, mut state, policy }) = gate.pace {
                let count =
                    claimed.iter().filter(|it| it.lane.group_lanes() == Some(lanes) && it.uses_limits(now)).count();
                if count > 0 {
                    state.take(count, now, policy);
                    let mut row = row.into_active_model();
                    row.next_send_us = Set(state.next_send_us);
                    row.update(&self.db).await?;
                }
                opens = state.opens(policy);
            }
            held.extend(gate.has_held_back.then(|| (lanes, opens.min(now + MAX_HOLD))));
        }
        Ok(held)
    }
}
