//! What the whole pool knows of a destination or a host that is limited, throttled or down.

use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, sea_query::OnConflict};

use super::{
    entities::{
        destination_state::{Column, Entity, Model},
        to_json,
    },
    error::Result,
    handle::Store,
    session::{Session, Transaction},
};
use crate::domain::{DestinationId, DestinationState, Moment, NameHash, NotificationId, Scope, TurnOrder};

/// The row of one scope. Limits apply to every app, so only that scope has `holders` and a `turn_order`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct ScopeRow {
    pub state: DestinationState,
    /// The ids that may be in flight under a concurrency cap.
    pub holders: Vec<NotificationId>,
    pub turn_order: TurnOrder,
}

impl Model {
    pub(super) fn state(&self) -> DestinationState {
        let (paused_until, down_since) = (Moment(self.paused_until), self.down_since.map(Moment));
        DestinationState { next_send_us: self.next_send_us, paused_until, down_since }
    }
}

impl Store {
    /// Keeps the whole pool from `scope` until `until`. If it `is_down`, only probes follow until it is resumed.
    pub async fn pause_scope(&self, scope: Scope, until: Moment, is_down: bool) -> Result<()> {
        let transaction = self.begin().await?;
        transaction.lock_host(scope.destination).await?;
        let mut row = transaction.read_scopes(&[scope]).await?.remove(0);
        row.state.paused_until = row.state.paused_until.max(until);
        row.state.down_since = is_down.then(|| row.state.down_since.unwrap_or(transaction.now()));
        transaction.save_scope(scope, &row).await?;
        transaction.commit().await
    }

    /// Ends the outages of `scopes`, which are of one host, since it has answered.
    pub async fn resume_scopes(&self, scopes: &[Scope]) -> Result<()> {
        let transaction = self.begin().await?;
        transaction.lock_host(scopes[0].destination).await?;
        for (scope, mut row) in scopes.iter().zip(transaction.read_scopes(scopes).await?) {
            if row.state.down_since.take().is_some() {
                row.state.paused_until = Moment(0);
                transaction.save_scope(*scope, &row).await?;
            }
        }
        transaction.commit().await
    }
}

impl Session {
    /// Forgets the scopes that have held nothing back since `before`.
    pub async fn prune_destinations(&self, before: Moment) -> Result<()> {
        let unused =
            [Column::PausedUntil.lt(before.0), Column::NextSendUs.lt(before.0 * 1000), Column::Holders.eq("[]")];
        unused.into_iter().fold(Entity::delete_many(), QueryFilter::filter).exec(&self.db).await?;
        Ok(())
    }
}

impl Transaction {
    /// One lock guards all scopes of a host, so that no order has to be kept among them.
    pub(super) async fn lock_host(&self, destination: DestinationId) -> Result<()> {
        self.lock_name(destination.host().0).await
    }

    /// The row of each of `scopes`, or an empty one.
    pub(super) async fn read_scopes(&self, scopes: &[Scope]) -> Result<Vec<ScopeRow>> {
        let rows = Entity::find()
            .filter(Column::Destination.is_in(scopes.iter().map(|scope| scope.destination.0)))
            .filter(Column::App.is_in(scopes.iter().map(|scope| scope.app.0)))
            .all(&self.db)
            .await?;
        let row_of = |scope: &Scope| {
            let row =
                rows.iter().find(|row| (row.destination, NameHash(row.app)) == (scope.destination.0, scope.app))?;
            Some(ScopeRow {
                state: row.state(),
                holders: serde_json::from_str(&row.holders).unwrap_or_default(),
                turn_order: serde_json::from_str(&row.turn_order).unwrap_or_default(),
            })
        };
        Ok(scopes.iter().map(|scope| row_of(scope).unwrap_or_default()).collect())
    }

    pub(super) async fn save_scope(&self, scope: Scope, row: &ScopeRow) -> Result<()> {
        use Column::{App, Destination, DownSince, Holders, NextSendUs, PausedUntil, TurnOrder};
        let model = Model {
            destination: scope.destination.0,
            app: scope.app.0,
            next_send_us: row.state.next_send_us,
            paused_until: row.state.paused_until.0,
            down_since: row.state.down_since.map(|since| since.0),
            holders: to_json(&row.holders),
            turn_order: to_json(&row.turn_order),
        };
        let changed = [NextSendUs, PausedUntil, DownSince, Holders, TurnOrder];
        let replace = OnConflict::columns([Destination, App]).update_columns(changed).to_owned();
        Entity::insert(model.into_active_model()).on_conflict(replace).exec_without_returning(&self.db).await?;
        Ok(())
    }
}
