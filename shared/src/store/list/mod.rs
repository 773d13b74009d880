//! Lists notifications in the order of their trigger times, a page at a time.

mod filter;
mod index_scan;

use std::slice;

pub use filter::{Cursor, Filter};
use index_scan::{Index, IndexScan, Parameters};
use sea_orm::FromQueryResult;
use uuid::Uuid;

use super::{error::Result, handle::Store, index_prefixes::IndexPrefix, session::Session};
use crate::domain::{Moment, NotificationId, StoredNotification};

/// A page ends once its texts take this much, so that a reader who is slow holds little memory.
const PAGE_BYTES: usize = 2 << 20;
const ROWS_PER_READ: usize = 100;
/// An index with this many entries for a filter counts as unselective, and is not counted further.
const PROBE_ROWS: i64 = 3000;
/// Well within SQLite's limit on the parts of a UNION.
const SCANS_PER_STATEMENT: usize = 50;

#[derive(Clone, Debug)]
pub struct Page {
    pub rows: Vec<StoredNotification>,
    pub next: Option<Cursor>,
}

impl Store {
    /// Up to `limit` rows, and fewer if their texts are long.
    pub async fn list(&self, filter: &Filter, limit: usize) -> Result<Page> {
        self.list_any(slice::from_ref(filter), limit).await
    }

    /// Like [`Self::list`], for the rows that match any of `filters`. They must agree in their app and their order.
    pub async fn list_any(&self, filters: &[Filter], limit: usize) -> Result<Page> {
        // One snapshot, or a row could move to a prefix that is not scanned, or has been.
        let snapshot = self.snapshot().await?;
        let prefixes = match filters.iter().find(|filter| Index::fitting(filter).any(Index::needs_prefixes)) {
            Some(filter) => snapshot.index_prefixes(filter.app.as_deref()).await?,
            None => Vec::new(),
        };
        let mut places = Vec::new();
        for filter in filters {
            let scans = snapshot.shortest_scans(filter, &prefixes).await?;
            places.append(&mut snapshot.first_matches(&scans, filter, limit + 1).await?);
            places.sort_unstable_by(|a, b| if filter.descending { b.cmp(a) } else { a.cmp(b) });
            places.dedup();
        }
        let (mut rows, mut bytes) = (Vec::new(), 0);
        'page: for chunk in places[..limit.min(places.len())].chunks(ROWS_PER_READ) {
            let mut found = snapshot.find_all(&chunk.iter().map(|place| place.id).collect::<Vec<_>>()).await?;
            found.sort_by_key(|row| chunk.iter().position(|place| place.id == row.notification.id));
            for row in found {
                bytes += row.notification.text_bytes();
                rows.push(row);
                if bytes >= PAGE_BYTES {
                    break 'page;
                }
            }
        }
        let next = rows.last().filter(|_| rows.len() < places.len());
        let next = next.map(|last| Cursor { trigger_time: last.notification.trigger_time, id: last.notification.id });
        Ok(Page { rows, next })
    }
}

impl Session {
    /// Of the indexes that fit the filter, takes the one with the fewest entries. Statistics cannot tell: they know
    /// nothing of a campaign that came in a minute ago.
    async fn shortest_scans<'a>(&self, filter: &Filter, prefixes: &'a [IndexPrefix]) -> Result<Vec<IndexScan<'a>>> {
        #[derive(FromQueryResult)]
        struct Row {
            count: i64,
        }
        let mut choices: Vec<Vec<IndexScan<'a>>> =
            Index::fitting(filter).map(|index| index.scans(filter, prefixes)).collect();
        if choices.len() == 1 {
            return Ok(choices.remove(0));
        }
        let mut best = (i64::MAX, Vec::new());
        for scans in choices {
            let mut entries = 0;
            for chunk in scans.chunks(SCANS_PER_STATEMENT) {
                let mut parameters = Parameters::new(self.now());
                let parts: Vec<String> = chunk.iter().map(|scan| scan.entries(&mut parameters, filter)).collect();
                let sql =
                    format!("SELECT count(*) AS count FROM ({} LIMIT {PROBE_ROWS}) entries", parts.join(" UNION ALL "));
                entries += self.query::<Row>(&sql, parameters.values).await?.iter().map(|row| row.count).sum::<i64>();
            }
            if entries.min(PROBE_ROWS) < best.0 {
                best = (entries.min(PROBE_ROWS), scans);
            }
        }
        Ok(best.1)
    }

    /// Places among which are the first `count` matches of `scans`.
    async fn first_matches(&self, scans: &[IndexScan<'_>], filter: &Filter, count: usize) -> Result<Vec<Cursor>> {
        #[derive(FromQueryResult)]
        struct Row {
            trigger_time: i64,
            id: Uuid,
        }
        let direction = if filter.descending { "DESC" } else { "ASC" };
        let first = format!("ORDER BY 1 {direction}, 2 {direction} LIMIT {count}");
        let mut places = Vec::new();
        for chunk in scans.chunks(SCANS_PER_STATEMENT) {
            let mut parameters = Parameters::new(self.now());
            let part = |scan: &IndexScan<'_>| {
                format!("SELECT * FROM ({} {first}) scan", scan.matches(&mut parameters, filter))
            };
            let sql = format!("{} {first}", chunk.iter().map(part).collect::<Vec<_>>().join(" UNION ALL "));
            let rows = self.query::<Row>(&sql, parameters.values).await?.into_iter();
            places
                .extend(rows.map(|row| Cursor { trigger_time: Moment(row.trigger_time), id: NotificationId(row.id) }));
        }
        Ok(places)
    }
}
