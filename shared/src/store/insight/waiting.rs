//! Reads the rows that still wait although their time has come, and the pauses and outages that may hold them back.
//! What a group's pause or rate holds back on purpose is left out.

use std::collections::HashMap;

use sea_orm::{ColumnTrait, Condition, EntityTrait, FromQueryResult, QueryFilter, QueryOrder, QuerySelect};
use uuid::Uuid;

use crate::{
    domain::{DestinationId, DestinationState, Lane, Moment, NameHash, Scope},
    store::{
        entities::destination_state, error::Result, groups::NOT_HELD, index_prefixes::IndexPrefix, session::Session,
    },
};

/// An open row whose trigger time has passed.
#[derive(Clone, Debug, Default, FromQueryResult)]
pub struct WaitingRow {
    pub id: Uuid,
    pub app: String,
    pub channel: String,
    pub destination: i64,
    pub lane_target: i64,
    pub lane_app: i32,
    pub due: i64,
    pub is_pending: bool,
    /// Whether an attempt of its present round has failed.
    pub was_tried: bool,
}

impl WaitingRow {
    /// The scopes whose pauses and outages apply to it. Some may come twice.
    pub fn scopes(&self) -> impl Iterator<Item = Scope> + use<> {
        let app = NameHash(self.lane_app);
        let lane = move |target| Lane { app, target: DestinationId(target), ..Lane::default() };
        [self.destination, self.lane_target].map(lane).into_iter().flat_map(Lane::scopes)
    }
}

const COLUMNS: &str = "id, app, channel, destination, lane_target, lane_app, due,
    status = 'PENDING' AS is_pending, attempts > attempt_base AS was_tried";

impl Session {
    /// The first `count` PENDING rows that were due by `due`.
    pub async fn overdue_rows(&self, due: Moment, count: usize) -> Result<Vec<WaitingRow>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM delivery WHERE stage = 'OPEN' AND due <= $1 AND status = 'PENDING' AND {NOT_HELD}
             ORDER BY due LIMIT $2"
        );
        self.slow_query(&sql, vec![due.0.into(), (count as i64).into()]).await
    }

    /// The first `count` rows of an open `prefix` whose trigger time had come by `time`.
    pub async fn triggered_rows(&self, prefix: &IndexPrefix, time: Moment, count: usize) -> Result<Vec<WaitingRow>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM delivery WHERE app = $2 AND channel = $3 AND stage = $4 AND trigger_time <= $1 AND {NOT_HELD}
             ORDER BY trigger_time LIMIT $5"
        );
        let IndexPrefix { app, channel, stage } = prefix.clone();
        self.slow_query(&sql, vec![time.0.into(), app.into(), channel.into(), stage.into(), (count as i64).into()])
            .await
    }

    /// Up to `count` scopes that are down or paused, those with the latest pauses first.
    pub async fn paused_scopes(&self, count: usize) -> Result<HashMap<Scope, DestinationState>> {
        use destination_state::Column::{DownSince, PausedUntil};
        let is_paused = Condition::any().add(DownSince.is_not_null()).add(PausedUntil.gt(self.now().0));
        let paused = destination_state::Entity::find().filter(is_paused).order_by_desc(PausedUntil);
        let rows = paused.limit(count as u64).all(&self.db).await?;
        let scope = |row: &destination_state::Model| Scope {
            destination: DestinationId(row.destination),
            app: NameHash(row.app),
        };
        Ok(rows.iter().map(|row| (scope(row), row.state())).collect())
    }
}
