//! Stores once the texts that many notifications of a write have in common.

use std::collections::HashMap;

use sea_orm::{
    ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect,
    sea_query::{Expr, LockBehavior, LockType},
};

use super::{
    entities::{
        notification::{self, Texts},
        shared_text::{Column, Entity, Model},
        to_json,
    },
    error::Result,
    handle::Store,
    session::{CHUNK_ROWS, Session, Transaction, is_among, is_any_of},
};
use crate::domain::{Notification, NotificationId, short_hash};

/// A text is shared if this many rows of a write have it, and it is longer than a reference with its index entry.
const MIN_ROWS: usize = 10;
const MIN_BYTES: usize = 64;
const IS_UNUSED: &str = "NOT EXISTS (SELECT 1 FROM notification n WHERE n.text_id = shared_text.id)";

/// For each notification that shares any, its texts and the id under which they are stored.
pub(super) type SharedTexts<'a> = HashMap<NotificationId, (i64, Texts<&'a str>)>;

fn long_texts(row: &Notification) -> [Option<&str>; 3] {
    [row.title.as_deref(), Some(&row.content), row.data.as_deref()]
        .map(|text| text.filter(|text| text.len() >= MIN_BYTES))
}

impl Transaction {
    /// Saves what `rows` have in common, unless an earlier write of their app and owner has. It cannot be deleted until this
    /// transaction ends.
    pub(super) async fn share_texts<'a>(&self, rows: &'a [Notification]) -> Result<SharedTexts<'a>> {
        let (mut uses, mut shared): (HashMap<&str, usize>, _) = (HashMap::new(), SharedTexts::new());
        if rows.len() >= MIN_ROWS {
            rows.iter().flat_map(long_texts).flatten().for_each(|text| *uses.entry(text).or_default() += 1);
        }
        uses.retain(|_, count| *count >= MIN_ROWS);
        if uses.is_empty() {
            return Ok(shared);
        }
        let mut sharers: HashMap<(&str, &str, Texts<&str>), Vec<NotificationId>> = HashMap::new();
        for row in rows {
            let [title, content, data] = long_texts(row).map(|text| text.filter(|text| uses.contains_key(text)));
            sharers.entry((&row.app, &row.owner, Texts { title, content, data })).or_default().push(row.id);
        }
        sharers.retain(|(.., texts), ids| *texts != Texts::default() && ids.len() >= MIN_ROWS);
        for ((app, owner, texts), ids) in sharers {
            let text_id = self.save_texts(app, owner, to_json(&texts)).await?;
            shared.extend(ids.into_iter().map(|id| (id, (text_id, texts))));
        }
        Ok(shared)
    }

    /// Two writes at once may each save the same texts, which spares them from waiting for each other.
    async fn save_texts(&self, app: &str, owner: &str, texts: String) -> Result<i64> {
        let hash = short_hash(format!("{app}\0{owner}\0{texts}").as_bytes());
        let same = Entity::find()
            .select_only()
            .column(Column::Id)
            .filter(Column::Hash.eq(hash))
            .filter(Column::Texts.eq(&texts));
        let same = same.lock_with_behavior(LockType::KeyShare, LockBehavior::SkipLocked);
        if let Some(id) = same.into_tuple().one(&self.db).await? {
            return Ok(id);
        }
        let id = rand::random();
        self.insert_models(vec![Model { id, hash, texts }], |_| {}).await.map(|_| id)
    }

    /// Deletes those of a chunk of `ids` that no notification has, and that no write is about to give to one.
    pub(super) async fn delete_unused_texts(&self, ids: &[i64]) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        // The lock is a statement of its own, so that the search sees every write that held the text before.
        let lock = Entity::find().select_only().column(Column::Id).filter(is_any_of(Column::Id, ids.iter().copied()));
        let lock = lock.filter(Expr::cust(IS_UNUSED)).lock_with_behavior(LockType::Update, LockBehavior::SkipLocked);
        let locked: Vec<i64> = lock.into_tuple().all(&self.db).await?;
        Entity::delete_many()
            .filter(is_any_of(Column::Id, locked.into_iter()))
            .filter(Expr::cust(IS_UNUSED))
            .exec(&self.db)
            .await?;
        Ok(())
    }
}

impl Session {
    /// The shared texts of a chunk of notifications.
    pub(super) async fn text_ids(&self, ids: &[NotificationId]) -> Result<Vec<i64>> {
        use notification::Column::{Id, TextId};
        let rows = notification::Entity::find().select_only().column(TextId).distinct().filter(is_among(Id, ids));
        Ok(rows.into_tuple::<Option<i64>>().all(&self.db).await?.into_iter().flatten().collect())
    }
}

impl Store {
    /// Two transactions that take the last notifications of a text at once both leave it. This deletes the unused ones
    /// among a chunk of texts around a random id, so all get their turn.
    pub async fn prune_texts(&self) -> Result<()> {
        let (middle, mut ids): (i64, Vec<i64>) = (rand::random(), Vec::new());
        let texts =
            || Entity::find().select_only().column(Column::Id).expr(Expr::cust(IS_UNUSED)).limit(CHUNK_ROWS as u64 / 2);
        for half in [
            texts().filter(Column::Id.gte(middle)).order_by_asc(Column::Id),
            texts().filter(Column::Id.lt(middle)).order_by_desc(Column::Id),
        ] {
            let rows: Vec<(i64, bool)> = half.into_tuple().all(&self.reader().db).await?;
            ids.extend(rows.into_iter().filter_map(|(id, is_unused)| is_unused.then_some(id)));
        }
        if !ids.is_empty() {
            let transaction = self.begin().await?;
            transaction.delete_unused_texts(&ids).await?;
            transaction.commit().await?;
        }
        Ok(())
    }
}
