//! Finds what still waits although its time has come: the overdue rows, and those that wait for a retry.

use std::collections::HashSet;

use punctual_shared::{
    domain::Moment,
    store::{Session, StoreError, insight::WaitingRow},
};

/// How many overdue rows are counted. One more is read, which shows that the count is capped.
pub(super) const MAX_OVERDUE: usize = 10_000;
/// How many more rows are read, in equal shares for each app and channel that has any.
const SEARCHED_BY_APP: usize = 10_000;
/// How many pairs of an app and a channel get such a share.
const MAX_SHARES: usize = 200;

pub(super) struct Waiting {
    pub overdue: Vec<WaitingRow>,
    /// The rows whose next attempt is still to come.
    pub retrying: Vec<WaitingRow>,
    /// Whether rows were left unread that may wait for a retry.
    pub is_capped: bool,
}

impl Waiting {
    /// Takes the rows that were due by `due` as overdue.
    ///
    /// One app's backlog can fill the search by due time, and retries lie among all the rows of the future. So each app
    /// and channel is also searched by trigger time, where both kinds come before the rows whose time is still to come.
    pub async fn find(session: &Session, due: Moment) -> Result<Self, StoreError> {
        let overdue = session.overdue_rows(due, MAX_OVERDUE + 1).await?;
        let known: HashSet<_> = overdue.iter().map(|row| row.id).collect();
        let prefixes = session.prefixes_open_since(due, MAX_SHARES + 1).await?;
        let mut found = Self { overdue, retrying: Vec::new(), is_capped: prefixes.len() > MAX_SHARES };
        let share = SEARCHED_BY_APP / prefixes.len().clamp(1, MAX_SHARES);
        for prefix in prefixes.iter().take(MAX_SHARES) {
            let rows = session.triggered_rows(prefix, due, share + 1).await?;
            found.is_capped |= rows.len() > share;
            for row in
                rows.into_iter().take(share).filter(|row| row.is_pending && row.is_free && !known.contains(&row.id))
            {
                if row.due <= due.0 {
                    found.overdue.push(row);
                } else if row.was_tried {
                    found.retrying.push(row);
                }
            }
        }
        Ok(found)
    }
}
