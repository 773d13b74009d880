//! Lists notifications in the order of their trigger times, a page at a time.

mod walk;

use std::collections::HashMap;

use sea_orm::{DatabaseTransaction, DbErr};
use uuid::Uuid;

use self::walk::{Index, Walk};
use crate::{
    notification::{Moment, NotificationId, Status, Stored},
    store::{Shelf, Store, StoreError},
};

/// An index with this many entries for a filter counts as unselective, and is not counted further.
const PROBE_ROWS: i64 = 3000;
/// Well within SQLite's limit on the parts of a UNION.
const WALKS_PER_STATEMENT: usize = 50;

/// A place in the list's order. It stays good whatever is added, moved or pruned around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cursor {
    pub trigger_time: Moment,
    pub id: NotificationId,
}

/// Whatever is left at its default matches every row.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub app: Option<String>,
    /// Empty keeps those that have no owner.
    pub owner: Option<String>,
    /// Leaves out what browser tokens may not see.
    pub for_token: bool,
    pub statuses: Vec<Status>,
    pub channel: Option<String>,
    pub group: Option<String>,
    pub to: Option<String>,
    /// The code of the last failed attempt.
    pub cause: Option<String>,
    pub schedule_id: Option<Uuid>,
    /// At this time or later.
    pub after: Option<Moment>,
    pub before: Option<Moment>,
    pub descending: bool,
    /// Where the page before this one ended.
    pub cursor: Option<Cursor>,
}

#[derive(Clone, Debug)]
pub struct Page {
    pub rows: Vec<Stored>,
    pub next: Option<Cursor>,
}

impl Store {
    pub async fn list(&self, filter: &Filter, limit: usize) -> Result<Page, StoreError> {
        self.patiently(async {
            // One snapshot, or a row could move to a shelf that is not walked, or has been.
            let db = self.snapshot().await?;
            let shelves = match Index::fitting(filter).any(Index::has_apps_apart) {
                true => self.shelves(&db, filter.app.as_deref()).await?,
                false => Vec::new(),
            };
            let walks = self.shortest_walks(&db, filter, &shelves).await?;
            let mut places = self.first_places(&db, &walks, filter, limit + 1).await?;
            let more = places.len() > limit;
            places.truncate(limit);

            let ids: Vec<NotificationId> = places.iter().map(|place| place.id).collect();
            let found = self.find_in(&db, &ids).await?.into_iter();
            let mut found: HashMap<_, _> = found.map(|row| (row.entry.notification.id, row)).collect();
            db.commit().await?;
            let rows = ids.iter().filter_map(|id| found.remove(id)).collect();
            Ok(Page { rows, next: places.last().copied().filter(|_| more) })
        })
        .await
    }

    /// Of the indexes that fit the filter, takes the one with the fewest entries. Statistics cannot tell: they know
    /// nothing of a campaign that came in a minute ago.
    async fn shortest_walks<'a>(
        &self,
        db: &DatabaseTransaction,
        filter: &'a Filter,
        shelves: &'a [Shelf],
    ) -> Result<Vec<Walk<'a>>, DbErr> {
        let mut choices: Vec<Vec<Walk<'a>>> =
            Index::fitting(filter).map(|index| index.walks(filter, shelves)).collect();
        if choices.len() == 1 {
            return Ok(choices.remove(0));
        }
        let mut best = (i64::MAX, Vec::new());
        for walks in choices {
            let mut entries = 0;
            for chunk in walks.chunks(WALKS_PER_STATEMENT) {
                let mut sql = self.sql();
                let parts: Vec<String> = chunk.iter().map(|walk| walk.entries(&mut sql, filter)).collect();
                let text = format!("SELECT count(*) FROM ({} LIMIT {PROBE_ROWS}) entries", parts.join(" UNION ALL "));
                entries += sql.read(db, text, |row| row.next::<i64>()).await?.iter().sum::<i64>();
            }
            if entries.min(PROBE_ROWS) < best.0 {
                best = (entries.min(PROBE_ROWS), walks);
            }
        }
        Ok(best.1)
    }

    /// Merges the first `count` matches of each walk.
    async fn first_places(
        &self,
        db: &DatabaseTransaction,
        walks: &[Walk<'_>],
        filter: &Filter,
        count: usize,
    ) -> Result<Vec<Cursor>, DbErr> {
        let direction = if filter.descending { "DESC" } else { "ASC" };
        let first = format!("ORDER BY 1 {direction}, 2 {direction} LIMIT {count}");
        let mut places = Vec::new();
        for chunk in walks.chunks(WALKS_PER_STATEMENT) {
            let mut sql = self.sql();
            let part = |walk: &Walk<'_>| format!("SELECT * FROM ({} {first}) walk", walk.matches(&mut sql, filter));
            let text = format!("{} {first}", chunk.iter().map(part).collect::<Vec<_>>().join(" UNION ALL "));
            places.extend(sql.read(db, text, |row| Ok(Cursor { trigger_time: row.time()?, id: row.id()? })).await?);
        }
        places.sort_unstable_by(|a, b| if filter.descending { b.cmp(a) } else { a.cmp(b) });
        places.truncate(count);
        Ok(places)
    }
}
