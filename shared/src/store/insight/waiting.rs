//! Reads the rows that still wait although their time has come, and the pauses and outages that may hold them back.

use std::collections::HashMap;

use sea_orm::{ColumnTrait, Condition, EntityTrait, FromQueryResult, QueryFilter, QueryOrder, QuerySelect};
use uuid::Uuid;

use crate::{
    domain::{Alarm, DestinationId, DestinationState, Lane, Moment, NameHash, Position, Scope},
    store::{
        backend::ClaimRequest, claim::NextPending, entities::destination_state, error::Result, groups::NOT_HELD,
        index_prefixes::IndexPrefix, session::Session,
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
    /// Whether it was given a new round of attempts, as a FAILED one is by a retry.
    pub is_replayed: bool,
    /// False if its group's pause or rate holds it back on purpose.
    pub is_free: bool,
}

impl WaitingRow {
    /// The scopes whose pauses and outages apply to it. Some may come twice.
    pub fn scopes(&self) -> impl Iterator<Item = Scope> + use<> {
        let app = NameHash(self.lane_app);
        let lane = move |target| Lane { app, target: DestinationId(target), ..Lane::default() };
        [self.destination, self.lane_target].map(lane).into_iter().flat_map(Lane::scopes)
    }
}

/// How many rows that their groups hold back are passed over in search of others.
const MAX_PASSED_OVER: usize = 2000;
/// How many targets and groups are searched behind those.
const MAX_SEARCHED_GROUPS: usize = 500;
const COLUMNS: &str = "id, app, channel, destination, lane_target, lane_app, due,
    status = 'PENDING' AS is_pending, attempts > attempt_base AS was_tried, attempt_base > 0 AS is_replayed";

impl Session {
    /// The first `count` PENDING rows that were due by `due`.
    ///
    /// A paused campaign may stand in front of them with a million rows. Past a few thousand of those, it searches a bounded
    /// number of other lanes one by one.
    pub async fn overdue_rows(&self, due: Moment, count: usize) -> Result<Vec<WaitingRow>> {
        const OVERDUE: &str = "FROM delivery WHERE due <= $1 AND status = 'PENDING'";
        let first =
            format!("SELECT {COLUMNS}, {NOT_HELD} AS is_free {OVERDUE} AND stage = 'OPEN' ORDER BY due LIMIT $2");
        for searched in [count, count + MAX_PASSED_OVER] {
            let mut rows: Vec<WaitingRow> = self.query(&first, vec![due.0.into(), (searched as i64).into()]).await?;
            let is_all = rows.len() < searched;
            rows.retain(|row| row.is_free);
            if is_all || rows.len() >= count {
                rows.truncate(count);
                return Ok(rows);
            }
        }
        let lanes = self.open_lanes(None, DestinationId(i64::MAX), MAX_SEARCHED_GROUPS).await?.into_iter();
        let lanes: Vec<ClaimRequest> = lanes.map(|lane| ClaimRequest { lane, from: Position::START, count }).collect();
        let mut firsts = if lanes.is_empty() { Vec::new() } else { self.next_pending(&lanes, due).await? };
        firsts.sort_by_key(|next| next.first.at);
        let of_lane = format!(
            "SELECT {COLUMNS}, {NOT_HELD} AS is_free {OVERDUE}
                 AND lane_target = $2 AND lane_app = $3 AND lane_group = $4 AND bulk = $5 ORDER BY due LIMIT $6"
        );
        let mut rows: Vec<WaitingRow> = Vec::new();
        for NextPending { first: Alarm { lane, at }, .. } in firsts {
            let read = async |count: usize| {
                let place = ClaimRequest { lane, from: at, count }.values().into_iter().take(4);
                self.query::<WaitingRow>(
                    &of_lane,
                    [due.0.into()].into_iter().chain(place).chain([(count as i64).into()]).collect(),
                )
                .await
            };
            if rows.len() < count && read(1).await?.iter().any(|row| row.is_free) {
                rows.append(&mut read(count - rows.len()).await?);
            }
        }
        Ok(rows)
    }

    /// The first `count` rows of an open `prefix` whose trigger time had come by `time`, free or not.
    pub async fn triggered_rows(&self, prefix: &IndexPrefix, time: Moment, count: usize) -> Result<Vec<WaitingRow>> {
        let sql = format!(
            "SELECT {COLUMNS}, {NOT_HELD} AS is_free FROM delivery
             WHERE app = $2 AND channel = $3 AND stage = $4 AND trigger_time <= $1 ORDER BY trigger_time LIMIT $5"
        );
        let IndexPrefix { app, channel, stage } = prefix.clone();
        self.query(&sql, vec![time.0.into(), app.into(), channel.into(), stage.into(), (count as i64).into()]).await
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
