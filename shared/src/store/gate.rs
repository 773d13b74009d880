//! Claims from a destination that the whole pool must go easy on.

use std::time::Duration;

use sea_orm::{
    ActiveValue::{NotSet, Set},
    ColumnTrait, DatabaseTransaction, DbErr, EntityTrait, QueryFilter,
    sea_query::{Expr, OnConflict},
};

use super::{Ask, Claimed, QUICK, Store, StoreError, entity::gate, sql::json};
use crate::notification::{DestinationId, Gate, Lane, Moment, NotificationId, Position, Terms, due_from};

#[derive(Debug, Default)]
pub struct Admitted {
    /// May include single notifications that were not asked for: they go before bulk, whoever heard of them.
    pub claimed: Vec<Claimed>,
    /// If the gate let fewer through than were asked for: the time before which it will let no more.
    pub shut_until: Option<Moment>,
    pub down: bool,
    /// Whether the plain claim would leave this destination alone.
    pub gated: bool,
}

impl Store {
    /// Claims as much of `ask` as the destination's gate allows. A gate that is shut costs no write.
    pub async fn claim_at_gate(&self, ask: Ask, terms: Terms, lease: Duration) -> Result<Admitted, StoreError> {
        self.within(QUICK, async {
            let destination = ask.lane.destination;
            let tx = self.begin().await?;
            let (mut gate, mut holders) = self.lock_gate(&tx, destination).await?;
            let now = self.clock().now();
            gate.forget_slower_rate(now, terms);

            let singles = Ask { lane: Lane { destination, bulk: false }, from: Position::START, ..ask };
            let mut claimed: Vec<Claimed> = Vec::new();
            let mut held_back = false;
            for lane_ask in ask.lane.bulk.then_some(singles).into_iter().chain([ask]) {
                let room = gate.room(now, terms, holders.len(), lane_ask.lane.bulk);
                let count = lane_ask.count.min(room);
                let rows = if count == 0 {
                    Vec::new()
                } else {
                    self.claim_lane(&tx, Ask { count, ..lane_ask }, false, lease).await?
                };
                held_back = count < lane_ask.count && rows.len() == count;
                let live: Vec<NotificationId> =
                    rows.iter().filter(|row| will_be_sent(row, now)).map(|row| row.notification.id).collect();
                if !live.is_empty() {
                    gate.take(live.len(), now, terms);
                    holders.extend(live.into_iter().filter(|_| terms.limits.concurrency.is_some()));
                }
                claimed.extend(rows);
            }
            if !claimed.is_empty() {
                save_gate(&tx, destination, gate, &holders).await?;
            }
            tx.commit().await?;
            let down = gate.down_since.is_some();
            Ok(Admitted {
                claimed,
                shut_until: held_back.then(|| gate.opens(terms)),
                down,
                gated: down || gate.paused_until > now,
            })
        })
        .await
    }

    /// The gate, and the ids in flight under its concurrency cap.
    async fn lock_gate(
        &self,
        tx: &DatabaseTransaction,
        destination: DestinationId,
    ) -> Result<(Gate, Vec<NotificationId>), DbErr> {
        if self.is_postgres() {
            // Unlike a row lock, this writes nothing, and needs no row yet.
            let mut sql = self.sql();
            let text = format!("SELECT pg_advisory_xact_lock({})", sql.bind(destination.0));
            sql.execute(tx, text).await?;
        }
        let Some(row) = gate::Entity::find_by_id(destination.0).one(tx).await? else { return Ok(Default::default()) };
        let mut holders: Vec<NotificationId> = serde_json::from_str(&row.holders).unwrap_or_default();
        if !holders.is_empty() {
            let mut sql = self.sql();
            let text = format!("SELECT id FROM delivery WHERE {} AND status = 'SENDING'", sql.among("id", holders));
            holders = sql.read(tx, text, |row| row.id()).await?;
        }
        let gate = Gate {
            next_send_us: row.next_send_us,
            paused_until: Moment(row.paused_until),
            down_since: row.down_since.map(Moment),
        };
        Ok((gate, holders))
    }

    /// Keeps the whole pool from `destination` until `until`. With `down`, only probes follow until it is reopened.
    pub async fn shut_gate(&self, destination: DestinationId, until: Moment, down: bool) -> Result<(), StoreError> {
        self.within(QUICK, async {
            let tx = self.begin().await?;
            let (mut gate, holders) = self.lock_gate(&tx, destination).await?;
            gate.paused_until = gate.paused_until.max(until);
            gate.down_since = down.then(|| gate.down_since.unwrap_or(self.clock().now()));
            save_gate(&tx, destination, gate, &holders).await?;
            tx.commit().await
        })
        .await
    }

    /// Ends an outage: the destination has answered.
    pub async fn reopen_gate(&self, destination: DestinationId) -> Result<(), StoreError> {
        self.within(QUICK, async {
            let tx = self.begin().await?;
            self.lock_gate(&tx, destination).await?;
            let open = gate::ActiveModel {
                destination: NotSet,
                paused_until: Set(0),
                down_since: Set(None),
                ..Default::default()
            };
            let down = gate::Column::DownSince.is_not_null();
            gate::Entity::update_many()
                .set(open)
                .filter(gate::Column::Destination.eq(destination.0))
                .filter(down)
                .exec(&tx)
                .await?;
            tx.commit().await
        })
        .await
    }

    /// Forgets gates that have held nothing back since `before`.
    pub async fn prune_gates(&self, before: Moment) -> Result<(), StoreError> {
        let unused: [Expr; 3] = [
            gate::Column::PausedUntil.lt(before.0),
            gate::Column::NextSendUs.lt(before.0 * 1000),
            gate::Column::Holders.eq("[]"),
        ];
        let delete = unused.into_iter().fold(gate::Entity::delete_many(), QueryFilter::filter);
        self.within(QUICK, delete.exec(&self.writer())).await.map(drop)
    }
}

/// A row that has expired is only ended, and one outside its window only put off. Neither uses the destination.
fn will_be_sent(row: &Claimed, now: Moment) -> bool {
    !row.has_expired(now) && due_from(now, row.window.as_ref(), row.notification.expire_time, now) <= now
}

async fn save_gate(
    tx: &DatabaseTransaction,
    destination: DestinationId,
    gate: Gate,
    holders: &[NotificationId],
) -> Result<(), DbErr> {
    use gate::Column::{Destination, DownSince, Holders, NextSendUs, PausedUntil};
    let row = gate::ActiveModel {
        destination: Set(destination.0),
        next_send_us: Set(gate.next_send_us),
        paused_until: Set(gate.paused_until.0),
        down_since: Set(gate.down_since.map(|since| since.0)),
        holders: Set(json(&holders)),
    };
    let replace =
        OnConflict::column(Destination).update_columns([NextSendUs, PausedUntil, DownSince, Holders]).to_owned();
    gate::Entity::insert(row).on_conflict(replace).exec_without_returning(tx).await.map(drop)
}
