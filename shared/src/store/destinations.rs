//! What the whole pool knows of a destination that is limited, throttled or down, and the claims that heed it.

use std::time::Duration;

use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, sea_query::OnConflict};

use super::{
    backend::ClaimRequest,
    claim::read_claimed,
    entities::{delivery::AlarmColumns, destination_state, to_json},
    error::Result,
    handle::Store,
    session::{Session, Transaction},
};
use crate::domain::{
    Alarm, ClaimedNotification, DestinationId, DestinationPolicy, DestinationState, Lane, Moment, NotificationId,
    Position, Priority, Status,
};

#[derive(Debug, Default)]
pub struct LimitedClaim {
    /// May include single notifications that were not asked for: they go before bulk, whoever heard of them.
    pub claimed: Vec<ClaimedNotification>,
    /// If fewer were let through than were asked for: the time before which no more will be.
    pub held_until: Option<Moment>,
    pub is_down: bool,
    /// Whether the destination is paused or down, so that a plain claim would leave it alone.
    pub is_paused: bool,
}

impl Store {
    /// Claims as much of `request` as its destination's limits and state allow. A claim that gets nothing writes nothing.
    pub async fn claim_within_limits(
        &self,
        request: ClaimRequest,
        policy: DestinationPolicy,
        lease: Duration,
    ) -> Result<LimitedClaim> {
        let (destination, transaction) = (request.lane.destination, self.begin().await?);
        let (mut state, mut in_flight) = transaction.lock_destination(destination).await?;
        let now = transaction.now();
        state.forget_slower_rate(now, policy);

        let singles =
            ClaimRequest { lane: Lane { destination, priority: Priority::Single }, from: Position::START, ..request };
        let (mut claimed, mut is_held_back) = (Vec::new(), false);
        for wanted in request.lane.priority.is_bulk().then_some(singles).into_iter().chain([request]) {
            let count = wanted.count.min(state.room(now, policy, in_flight.len(), wanted.lane.priority));
            let mut rows = Vec::new();
            if count > 0 {
                let from =
                    if state.is_probing(now, policy) { transaction.probe_position(wanted).await? } else { wanted.from };
                let allowed = [ClaimRequest { count, from, ..wanted }];
                rows = read_claimed(&transaction.backend.claim(&transaction.db, &allowed, lease, false).await?)?;
            }
            is_held_back = count < wanted.count && rows.len() == count;
            // A row that has expired is only ended, and one outside its window only put off. Neither uses the destination.
            let sends = rows.iter().filter(|row| row.instead_of_sending(now).is_none());
            let sends: Vec<NotificationId> = sends.map(|row| row.notification.id).collect();
            if !sends.is_empty() {
                state.take(sends.len(), now, policy);
                in_flight.extend(sends.into_iter().filter(|_| policy.limits.concurrency.is_some()));
            }
            claimed.append(&mut rows);
        }
        if !claimed.is_empty() {
            transaction.save_destination(destination, state, &in_flight).await?;
        }
        transaction.commit().await?;
        let (held_until, is_down) = (is_held_back.then(|| state.opens(policy)), state.down_since.is_some());
        Ok(LimitedClaim { claimed, held_until, is_down, is_paused: is_down || state.paused_until > now })
    }

    /// Keeps the whole pool from `destination` until `until`. If it `is_down`, only probes follow until it is resumed.
    pub async fn pause_destination(&self, destination: DestinationId, until: Moment, is_down: bool) -> Result<()> {
        let transaction = self.begin().await?;
        let (mut state, in_flight) = transaction.lock_destination(destination).await?;
        state.paused_until = state.paused_until.max(until);
        state.down_since = is_down.then(|| state.down_since.unwrap_or(transaction.now()));
        transaction.save_destination(destination, state, &in_flight).await?;
        transaction.commit().await
    }

    /// Ends an outage, since the destination has answered.
    pub async fn resume_destination(&self, destination: DestinationId) -> Result<()> {
        let transaction = self.begin().await?;
        let (state, in_flight) = transaction.lock_destination(destination).await?;
        if state.down_since.is_some() {
            let resumed = DestinationState { paused_until: Moment(0), down_since: None, ..state };
            transaction.save_destination(destination, resumed, &in_flight).await?;
        }
        transaction.commit().await
    }
}

impl Session {
    /// Forgets the destinations that have held nothing back since `before`.
    pub async fn prune_destinations(&self, before: Moment) -> Result<()> {
        use destination_state::Column::{Holders, NextSendUs, PausedUntil};
        let unused = [PausedUntil.lt(before.0), NextSendUs.lt(before.0 * 1000), Holders.eq("[]")];
        unused.into_iter().fold(destination_state::Entity::delete_many(), QueryFilter::filter).exec(&self.db).await?;
        Ok(())
    }
}

impl Transaction {
    /// Where to take a probe from: at random, a row near either end of the backlog that has not failed yet. The outage may
    /// be no more than a run of messages that the receiver chokes on, and then the next in line would prolong it.
    async fn probe_position(&self, ClaimRequest { lane, from, .. }: ClaimRequest) -> Result<Position> {
        const SQL: &str = "SELECT id, due, destination, bulk FROM (
                SELECT * FROM (SELECT * FROM delivery WHERE destination = $1 AND bulk = $2 AND due <= $3 ORDER BY due, id LIMIT 32) oldest
                UNION ALL
                SELECT * FROM (SELECT * FROM delivery WHERE destination = $1 AND bulk = $2 AND due <= $3
                               ORDER BY due DESC, id DESC LIMIT 32) newest) ends
            WHERE status = 'PENDING' ORDER BY attempts - attempt_base, random() LIMIT 1";
        let values = vec![lane.destination.0.into(), lane.priority.is_bulk().into(), self.now().0.into()];
        Ok(self.query::<AlarmColumns>(SQL, values).await?.pop().map_or(from, |row| Alarm::from(row).at))
    }

    /// A destination's state, and the ids that are in flight under its concurrency cap.
    async fn lock_destination(&self, destination: DestinationId) -> Result<(DestinationState, Vec<NotificationId>)> {
        self.lock_name(destination.0).await?;
        let Some(row) = destination_state::Entity::find_by_id(destination.0).one(&self.db).await? else {
            return Ok(Default::default());
        };
        let holders: Vec<NotificationId> = serde_json::from_str(&row.holders).unwrap_or_default();
        let holders = self.statuses(&holders).await?.into_iter();
        let in_flight = holders.filter(|(_, _, status)| *status == Status::Sending).map(|(id, ..)| id).collect();
        let (paused_until, down_since) = (Moment(row.paused_until), row.down_since.map(Moment));
        Ok((DestinationState { next_send_us: row.next_send_us, paused_until, down_since }, in_flight))
    }

    async fn save_destination(
        &self,
        destination: DestinationId,
        state: DestinationState,
        in_flight: &[NotificationId],
    ) -> Result<()> {
        use destination_state::Column::{Destination, DownSince, Holders, NextSendUs, PausedUntil};
        let row = destination_state::Model {
            destination: destination.0,
            next_send_us: state.next_send_us,
            paused_until: state.paused_until.0,
            down_since: state.down_since.map(|since| since.0),
            holders: to_json(&in_flight),
        };
        let replace =
            OnConflict::column(Destination).update_columns([NextSendUs, PausedUntil, DownSince, Holders]).to_owned();
        destination_state::Entity::insert(row.into_active_model())
            .on_conflict(replace)
            .exec_without_returning(&self.db)
            .await?;
        Ok(())
    }
}
