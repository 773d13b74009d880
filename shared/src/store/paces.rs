//! How much of its rate and of its cap on concurrency a destination has used, in the whole pool.

use sea_orm::{ActiveModelTrait, ColumnTrait, EntityTrait, FromQueryResult, IntoActiveModel, QueryFilter};

use super::{
    entities::{
        destination_pace::{Column, Entity, Model},
        to_json,
    },
    error::Result,
    session::{Session, Transaction},
};
use crate::domain::{DestinationId, DestinationState, Moment, NotificationId, Scope, TurnOrder};

/// All that holds a destination back for every app.
#[derive(Clone, Debug)]
pub(super) struct Pace {
    pub state: DestinationState,
    /// The ids that may be in flight under a concurrency cap.
    pub holders: Vec<NotificationId>,
    pub turn_order: TurnOrder,
    /// A part of its row's key, which the migration explains.
    save_second: i64,
}

impl Transaction {
    pub(super) async fn read_pace(&self, destination: DestinationId) -> Result<Pace> {
        #[derive(FromQueryResult)]
        struct Row {
            paused_until: Option<i64>,
            down_since: Option<i64>,
            save_second: Option<i64>,
            next_send_us: Option<i64>,
            holders: Option<String>,
            turn_order: Option<String>,
        }
        const SQL: &str = "SELECT paused_until, down_since, save_second, next_send_us, holders, turn_order
            FROM (SELECT 1) one LEFT JOIN destination_state s ON s.destination = $1 AND s.app = 0
            LEFT JOIN (SELECT * FROM destination_pace WHERE destination = $1 ORDER BY save_second DESC LIMIT 1) p ON TRUE";
        let row = self.query::<Row>(SQL, vec![destination.0.into()]).await?.remove(0);
        Ok(Pace {
            state: DestinationState {
                next_send_us: row.next_send_us.unwrap_or(0),
                paused_until: Moment(row.paused_until.unwrap_or(0)),
                down_since: row.down_since.map(Moment),
            },
            holders: row.holders.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default(),
            turn_order: row.turn_order.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default(),
            save_second: row.save_second.unwrap_or(0),
        })
    }

    /// Writes what differs between `old` and `new`. The host must have been locked since `old` was read.
    pub(super) async fn save_pace(&self, destination: DestinationId, old: &Pace, new: &Pace) -> Result<()> {
        if new.state.paused_until != old.state.paused_until {
            self.save_scope(Scope::of_every_app(destination), new.state).await?;
        }
        if new.state.next_send_us == old.state.next_send_us
            && new.holders == old.holders
            && new.turn_order == old.turn_order
        {
            return Ok(());
        }
        let row = Model {
            destination: destination.0,
            save_second: old.save_second.max(self.now().0 / 1000),
            next_send_us: new.state.next_send_us,
            holders: to_json(&new.holders),
            turn_order: to_json(&new.turn_order),
        };
        let row = row.into_active_model().reset_all();
        let update = Entity::update_many().set(row.clone()).filter(Column::Destination.eq(destination.0));
        if update.filter(Column::SaveSecond.eq(old.save_second)).exec(&self.db).await?.rows_affected == 0 {
            Entity::insert(row).exec_without_returning(&self.db).await?;
        }
        Ok(())
    }
}

impl Session {
    pub(super) async fn prune_paces(&self, before: Moment) -> Result<()> {
        let unused = Entity::delete_many().filter(Column::NextSendUs.lt(before.0 * 1000));
        unused.filter(Column::Holders.eq("[]")).exec(&self.db.with_long_time_limit()).await?;
        Ok(())
    }
}
