//! Reads notifications by id or by key.

use std::collections::HashMap;

use sea_orm::{ColumnTrait, EntityTrait, FromQueryResult, QueryFilter, QueryOrder, QueryResult, QuerySelect};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    entities::{attempt, delivery, notification},
    error::Result,
    session::{CHUNK_ROWS, Session, is_among},
};
use crate::domain::{Failure, Moment, NotificationId, Outcome, Progress, Status, StoredNotification, WaitingFor};

/// The key of a notification or an event. It means something only within its app and owner.
#[derive(Clone, Copy, Debug)]
pub struct ScopedKey<'a> {
    pub app: &'a str,
    pub owner: &'a str,
    pub key: &'a str,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Attempt {
    /// From 1. It goes on counting after a retry.
    pub number: i32,
    /// When it ended.
    pub time: Moment,
    #[serde(flatten)]
    pub failure: Failure,
}

#[derive(FromQueryResult)]
pub(super) struct KeyHolder {
    pub caller_key: String,
    pub id: Uuid,
    pub request_hash: Option<i64>,
}

/// The columns of `attempt` that say how it failed.
#[derive(FromQueryResult)]
struct FailureColumns {
    code: String,
    message: String,
    outcome: String,
}

impl From<FailureColumns> for Failure {
    fn from(FailureColumns { code, message, outcome }: FailureColumns) -> Self {
        let outcome = if outcome == Outcome::Refused.as_str() { Outcome::Refused } else { Outcome::Unknown };
        Self { code, message, outcome }
    }
}

impl From<attempt::Model> for Attempt {
    fn from(attempt::Model { number, time, code, message, outcome, .. }: attempt::Model) -> Self {
        Self { number, time: Moment(time), failure: FailureColumns { code, message, outcome }.into() }
    }
}

impl Session {
    pub async fn find(&self, id: NotificationId) -> Result<Option<StoredNotification>> {
        Ok(self.find_all(&[id]).await?.pop())
    }

    /// Those of `ids` that exist, in the order of their ids.
    pub async fn find_all(&self, ids: &[NotificationId]) -> Result<Vec<StoredNotification>> {
        let now = self.now();
        let rows = self.backend.find(&self.db, ids, now).await?;
        let mut found: Vec<StoredNotification> = rows.iter().map(|row| read_stored(row, now)).collect::<Result<_>>()?;
        found.sort_by_key(|stored| stored.notification.id);
        Ok(found)
    }

    /// Like [`Self::find_all`], for any number of `ids`. None takes no statement.
    pub async fn find_many(&self, ids: &[NotificationId]) -> Result<Vec<StoredNotification>> {
        let mut found = Vec::new();
        for chunk in ids.chunks(CHUNK_ROWS) {
            found.append(&mut self.find_all(chunk).await?);
        }
        Ok(found)
    }

    /// The id of the notification that has this key.
    pub async fn key_holder(&self, key: ScopedKey<'_>) -> Result<Option<NotificationId>> {
        use notification::Column::{App, CallerKey, Id, Owner};
        let holder = notification::Entity::find().select_only().column(Id).filter(CallerKey.eq(key.key));
        let id: Option<Uuid> =
            holder.filter(App.eq(key.app)).filter(Owner.eq(key.owner)).into_tuple().one(&self.db).await?;
        Ok(id.map(NotificationId))
    }

    /// The ids of the notifications that have any of at most [`CHUNK_ROWS`] `keys`, in order.
    pub async fn holders_of_keys(&self, keys: &[ScopedKey<'_>]) -> Result<Vec<NotificationId>> {
        let mut by_scope: HashMap<(&str, &str), Vec<&str>> = HashMap::new();
        keys.iter().for_each(|key| by_scope.entry((key.app, key.owner)).or_default().push(key.key));
        let mut ids = Vec::new();
        for ((app, owner), keys) in by_scope {
            ids.extend(self.look_up_keys(app, owner, keys).await?.into_iter().map(|holder| NotificationId(holder.id)));
        }
        ids.sort();
        ids.dedup();
        Ok(ids)
    }

    pub(super) async fn look_up_keys(&self, app: &str, owner: &str, keys: Vec<&str>) -> Result<Vec<KeyHolder>> {
        use notification::Column::{App, CallerKey, Id, Owner, RequestHash};
        let holders = notification::Entity::find().select_only().columns([CallerKey, Id, RequestHash]);
        self.look_up(holders.filter(App.eq(app)).filter(Owner.eq(owner)), CallerKey, keys.into_iter()).await
    }

    pub async fn find_by_key(&self, key: ScopedKey<'_>) -> Result<Option<StoredNotification>> {
        let Some(id) = self.key_holder(key).await? else { return Ok(None) };
        self.find(id).await
    }

    /// The app and status of each of `ids` that exists.
    pub async fn statuses(&self, ids: &[NotificationId]) -> Result<Vec<(NotificationId, String, Status)>> {
        let mut found = Vec::new();
        for chunk in ids.chunks(CHUNK_ROWS) {
            for row in delivery::Entity::find().filter(is_among(delivery::Column::Id, chunk)).all(&self.db).await? {
                let status = row.progress(None)?.status;
                found.push((NotificationId(row.id), row.app, status));
            }
        }
        Ok(found)
    }

    /// A notification's failed attempts, oldest first.
    pub async fn attempts(&self, id: NotificationId) -> Result<Vec<Attempt>> {
        let attempts = attempt::Entity::find().filter(attempt::Column::NotificationId.eq(id.0));
        Ok(attempts.order_by_asc(attempt::Column::Number).all(&self.db).await?.into_iter().map(Attempt::from).collect())
    }
}

fn read_stored(row: &QueryResult, now: Moment) -> Result<StoredNotification> {
    let has_failed = row.try_get::<Option<String>>("", "code")?.is_some();
    let last_error = has_failed.then(|| FailureColumns::from_query_result(row, "")).transpose()?;
    let progress = delivery::Model::from_query_result(row, "")?.progress(last_error.map(Failure::from))?;
    let hold = |column: &str| row.try_get::<Option<i32>>("", column);
    let held_by = hold("destination_hold")?.max(hold("lane_hold")?).map(|hold| match hold {
        1 => WaitingFor::Rate,
        2 => WaitingFor::Throttled,
        _ => WaitingFor::Outage,
    });
    let held_by = match row.try_get("", "group_hold")? {
        Some(true) => Some(WaitingFor::Paused),
        Some(false) if progress.due <= Some(now) => held_by.or(Some(WaitingFor::Rate)),
        _ => held_by,
    };
    Ok(StoredNotification { notification: notification::read(row)?, progress: Progress { held_by, ..progress } })
}
