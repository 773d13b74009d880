//! What the API asks of the store beyond sending: lists, edits, groups and keys.

mod amend;
mod attempts;
mod by_key;
mod group;
mod keys;
mod list;
mod quota;
mod shift;

pub use amend::Amended;
pub use attempts::Attempt;
pub use by_key::{Put, PutOptions, PutRefusal};
pub use group::{Group, GroupCancelled, GroupCounts, Namesake};
pub use keys::ApiKey;
pub use list::{Cursor, Filter, Page};
pub use quota::OverQuota;
use sea_orm::DbErr;

use super::{SLOW, Store, StoreError};

/// The key of a notification or an event. It means something only within its app and owner.
#[derive(Clone, Copy, Debug)]
pub struct Scoped<'a> {
    pub app: &'a str,
    pub owner: &'a str,
    pub name: &'a str,
}

impl Store {
    /// For work that may rightly take long. A database that is away is still found out quickly.
    async fn patiently<T>(&self, work: impl Future<Output = Result<T, DbErr>>) -> Result<T, StoreError> {
        self.ping().await?;
        self.within(SLOW, work).await
    }
}
