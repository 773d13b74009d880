//! What the whole pool knows of a destination or a host that is throttled or down.

use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, sea_query::OnConflict};

use super::{
    entities::destination_state::{Column, Entity, Model},
    error::Result,
    handle::Store,
    session::{Session, Transaction},
};
use crate::domain::{DestinationId, DestinationState, Moment, NameHash, Scope};

impl Model {
    pub(super) fn state(&self) -> DestinationState {
        let (paused_until, down_since) = (Moment(self.paused_until), self.down_since.map(Moment));
        DestinationState { paused_until, down_since, ..DestinationState::default() }
    }
}

impl Store {
    /// Keeps the whole pool from `scope` until `until`. If it `is_down`, only probes follow until it is resumed.
    pub async fn pause_scope(&self, scope: Scope, until: Moment, is_down: bool) -> Result<()> {
        let transaction = self.begin().await?;
        transaction.lock_host(scope.destination).await?;
        let mut state = transaction.read_scopes(&[scope]).await?.remove(0);
        state.paused_until = state.paused_until.max(until);
        state.down_since = is_down.then(|| state.down_since.unwrap_or(transaction.now()));
        transaction.save_scope(scope, state).await?;
        transaction.commit().await
    }

    /// Ends the outages of `scopes`, which are of one host, since it has answered.
    pub async fn resume_scopes(&self, scopes: &[Scope]) -> Result<()> {
        let transaction = self.begin().await?;
        transaction.lock_host(scopes[0].destination).await?;
        for (scope, state) in scopes.iter().zip(transaction.read_scopes(scopes).await?) {
            if state.down_since.is_some() {
                transaction.save_scope(*scope, DestinationState::default()).await?;
            }
        }
        transaction.commit().await
    }
}

impl Session {
    /// Forgets the pauses and the limits that have held nothing back since `before`.
    pub async fn prune_destinations(&self, before: Moment) -> Result<()> {
        Entity::delete_many().filter(Column::PausedUntil.lt(before.0)).exec(&self.db).await?;
        self.prune_paces(before).await
    }
}

impl Transaction {
    /// One lock guards all scopes of a host, so that no order has to be kept among them.
    pub(super) async fn lock_host(&self, destination: DestinationId) -> Result<()> {
        self.lock_name(destination.host().0).await
    }

    /// The pause and the outage of each of `scopes`.
    pub(super) async fn read_scopes(&self, scopes: &[Scope]) -> Result<Vec<DestinationState>> {
        let rows = Entity::find()
            .filter(Column::Destination.is_in(scopes.iter().map(|scope| scope.destination.0)))
            .filter(Column::App.is_in(scopes.iter().map(|scope| scope.app.0)))
            .all(&self.db)
            .await?;
        let row_of = |scope: &Scope| {
            rows.iter().find(|row| (row.destination, NameHash(row.app)) == (scope.destination.0, scope.app))
        };
        Ok(scopes.iter().map(|scope| row_of(scope).map(Model::state).unwrap_or_default()).collect())
    }

    /// Saves the pause and the outage of `state`.
    pub(super) async fn save_scope(&self, scope: Scope, state: DestinationState) -> Result<()> {
        use Column::{App, Destination, DownSince, PausedUntil};
        let model = Model {
            destination: scope.destination.0,
            app: scope.app.0,
            paused_until: state.paused_until.0,
            down_since: state.down_since.map(|since| since.0),
        };
        let replace = OnConflict::columns([Destination, App]).update_columns([PausedUntil, DownSince]).to_owned();
        Entity::insert(model.into_active_model()).on_conflict(replace).exec_without_returning(&self.db).await?;
        Ok(())
    }
}
