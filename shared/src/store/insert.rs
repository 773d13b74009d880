//! Saves new notifications as PENDING.

use std::collections::{HashMap, HashSet};

use futures_util::future::try_join;
use sea_orm::{
    FromQueryResult, QueryResult,
    sea_query::{InsertStatement, OnConflict, Query},
};
use uuid::Uuid;

use super::{
    entities::{delivery, notification},
    error::{Result, StoreError},
    groups::count_keys,
    session::{CHUNK_ROWS, Session, Transaction},
    shared_texts::SharedTexts,
};
use crate::domain::{DestinationId, Notification, NotificationId, Progress};

/// About the most text in one statement. It is copied several times on its way, and a connection keeps its buffer.
const CHUNK_BYTES: usize = 1 << 20;

type TargetChoice<'a> = dyn Fn(&Notification) -> DestinationId + Sync + 'a;

/// What is chosen for the rows of one write together.
struct Choices<'a> {
    lane_target: &'a TargetChoice<'a>,
    count_key: &'a (dyn Fn(&Notification) -> Option<i64> + Sync),
    texts: SharedTexts<'a>,
}

/// What became of a notification that was to be inserted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saved {
    Created,
    /// Nothing was written, because this notification has the key.
    KeyTaken {
        id: NotificationId,
        request_hash: Option<i64>,
    },
    /// Nothing was written, because the schedule has this firing already.
    AlreadyFired,
}

impl Transaction {
    /// Inserts those of `notifications` that no unique index keeps out, and says what became of each. `lane_target` says
    /// in whose lane one waits.
    pub async fn insert(&self, notifications: &[Notification], lane_target: &TargetChoice<'_>) -> Result<Vec<Saved>> {
        // Two requests with the same keys lock them in the same order. The sort is stable: the first of equals wins.
        let mut ordered: Vec<&Notification> = notifications.iter().collect();
        ordered.sort_by_key(|row| row.key.as_ref().map(|key| (key, &row.app, &row.owner)));
        let (count_key, texts) = (&count_keys(notifications), self.share_texts(notifications).await?);
        let (choices, mut kept_out) = (&Choices { lane_target, count_key, texts }, HashMap::new());
        for chunk in chunks(&ordered) {
            if chunk.iter().all(|row| row.key.is_none() && row.schedule_id.is_none()) {
                // None can be kept out, so the longer statement is made while the database runs the shorter.
                try_join(self.insert_deliveries(chunk, choices), self.insert_notifications(chunk, choices, |_| {}))
                    .await?;
                continue;
            }
            let (skip, ids) =
                (OnConflict::new().do_nothing().to_owned(), Query::returning().column(notification::Column::Id));
            let inserted =
                self.insert_notifications(chunk, choices, |insert| _ = insert.on_conflict(skip).returning(ids)).await?;
            let inserted: HashSet<Uuid> = inserted.iter().map(|row| row.try_get("", "id")).collect::<Result<_, _>>()?;
            let (created, duplicates): (Vec<&Notification>, Vec<&Notification>) =
                chunk.iter().partition(|row| inserted.contains(&row.id.0));
            self.insert_deliveries(&created, choices).await?;

            let mut holders = self.key_holders(&duplicates).await?;
            for duplicate in duplicates {
                let why = holders.remove(&duplicate.id).or(duplicate.schedule_id.map(|_| Saved::AlreadyFired));
                // If the key's holder was pruned a moment ago, the caller must try again.
                kept_out.insert(duplicate.id, why.ok_or(StoreError::Collided)?);
            }
        }
        let unneeded: HashSet<i64> = kept_out.keys().filter_map(|id| Some(choices.texts.get(id)?.0)).collect();
        self.delete_unused_texts(&Vec::from_iter(unneeded)).await?;
        let created = notifications.iter().filter(|row| !row.extras.then.is_empty() && !kept_out.contains_key(&row.id));
        self.add_mentions(created.flat_map(|row| row.mentions_in_steps().map(|it| (it, row.id.0))).collect()).await?;
        Ok(notifications.iter().map(|row| kept_out.remove(&row.id).unwrap_or(Saved::Created)).collect())
    }

    async fn insert_notifications(
        &self,
        rows: &[&Notification],
        choices: &Choices<'_>,
        finish: impl FnOnce(&mut InsertStatement),
    ) -> Result<Vec<QueryResult>> {
        let model_of = |row: &&Notification| {
            let mut model = notification::Model::from(Notification::clone(row));
            model.counted = (choices.count_key)(row).is_some();
            if let Some(&(id, texts)) = choices.texts.get(&row.id) {
                model.share(id, texts);
            }
            model
        };
        self.insert_models(rows.iter().map(model_of).collect(), finish).await
    }

    /// The defaults of the other columns are those of a row that is PENDING and has had no attempt.
    async fn insert_deliveries(&self, rows: &[&Notification], choices: &Choices<'_>) -> Result<()> {
        use delivery::Column::{
            App, Bulk, Channel, CountKey, Destination, Due, ExpireTime, Id, LaneApp, LaneGroup, LaneTarget,
            MisfireTime, TriggerTime,
        };
        let columns = [
            Id,
            Destination,
            Bulk,
            TriggerTime,
            Due,
            ExpireTime,
            MisfireTime,
            App,
            Channel,
            LaneTarget,
            LaneApp,
            LaneGroup,
            CountKey,
        ];
        let waiting = |row: &&Notification| {
            let progress =
                Progress { due: Some(row.first_due()), lane_target: (choices.lane_target)(row), ..Progress::default() };
            delivery::Model { count_key: (choices.count_key)(row), ..delivery::Model::new(row, &progress) }
        };
        self.insert_columns(rows.iter().map(waiting).collect(), &columns, |_| {}).await.map(drop)
    }
}

/// Parts `rows` into statements.
fn chunks<'a, 'row>(rows: &'a [&'row Notification]) -> impl Iterator<Item = &'a [&'row Notification]> {
    rows.chunks(CHUNK_ROWS).flat_map(|chunk| {
        let bytes: usize = chunk.iter().map(|row| row.text_bytes()).sum();
        chunk.chunks(chunk.len().div_ceil(bytes.div_ceil(CHUNK_BYTES).max(1)))
    })
}

impl Session {
    /// A [`Saved::KeyTaken`] for each of at most [`CHUNK_ROWS`] `rows` whose key is in use, by the row's id.
    pub async fn key_holders(&self, rows: &[&Notification]) -> Result<HashMap<NotificationId, Saved>> {
        let mut by_scope: HashMap<(&str, &str), Vec<(&str, NotificationId)>> = HashMap::new();
        for row in rows {
            if let Some(key) = &row.key {
                by_scope.entry((&row.app, &row.owner)).or_default().push((key, row.id));
            }
        }
        let mut taken = HashMap::new();
        for ((app, owner), wanted) in by_scope {
            let holders =
                self.look_up_keys(app, owner, wanted.iter().map(|(key, _)| *key).collect()).await?.into_iter();
            let holders: HashMap<String, Saved> = holders
                .map(|it| (it.caller_key, Saved::KeyTaken { id: NotificationId(it.id), request_hash: it.request_hash }))
                .collect();
            taken.extend(wanted.into_iter().filter_map(|(key, id)| Some((id, *holders.get(key)?))));
        }
        Ok(taken)
    }

    /// How many of the notifications that an owner's browser tokens made are PENDING or SENDING.
    pub async fn count_waiting_of_tokens(&self, app: &str, owner: &str) -> Result<i64> {
        #[derive(FromQueryResult)]
        struct Row {
            count: i64,
        }
        const SQL: &str = "SELECT count(*) AS count FROM notification n
            WHERE owner <> '' AND owner = $1 AND app = $2 AND token_access = 'own'
                AND (SELECT stage FROM delivery d WHERE d.id = n.id) = 'OPEN'";
        Ok(self.query::<Row>(SQL, vec![owner.into(), app.into()]).await?.pop().map_or(0, |row| row.count))
    }
}
