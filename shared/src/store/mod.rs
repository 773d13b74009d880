//! The database: PostgreSQL or SQLite.
//!
//! A [`Store`] hands out a [`Session`] for single statements and a [`Transaction`] for several. Their methods are spread
//! over this folder by subject. Most go through the SeaORM `entities`. The hot statements, and what else the two
//! databases do differently, are behind the trait in `backend.rs`, with a folder for each database.

mod alerts;
mod announce;
mod api_keys;
mod apps;
mod backend;
mod cancel;
mod claim;
mod clock;
mod connection;
mod consumers;
mod database;
mod dead_letters;
mod destinations;
mod edit;
mod entities;
mod error;
mod events;
mod find;
mod firings;
mod groups;
mod handle;
mod index_prefixes;
mod insert;
pub mod insight;
mod journal;
mod limited_claim;
mod list;
mod pending;
mod postgres;
mod probes;
mod prune;
mod record;
mod retry;
mod saved_answers;
mod schedules;
mod session;
mod shared_secrets;
mod sqlite;
mod watermarks;

pub use alerts::{AlertSummary, FailureCount};
pub use announce::Announcement;
pub use api_keys::ApiKey;
pub use apps::App;
pub use backend::ClaimRequest;
pub use claim::NextPending;
pub use clock::Clock;
pub use consumers::ConsumerReport;
pub use database::Database;
pub use dead_letters::UnpostedLetter;
pub use error::StoreError;
pub use find::{Attempt, ScopedKey};
pub use firings::{FiringSearch, FiringWork};
pub use groups::{Group, GroupCounts};
pub use handle::Store;
pub use index_prefixes::IndexPrefix;
pub use insert::Saved;
pub use journal::LiveWrite;
pub use limited_claim::LimitedClaim;
pub use list::{Cursor, Filter, Page};
pub use pending::PendingScan;
pub use probes::DefaultAttempts;
pub use prune::PruneCursor;
pub use record::RecordedRow;
pub use saved_answers::SavedAnswer;
pub use schedules::{ScheduleFilter, StoredSchedule, UnreadableSchedule};
pub use session::{CHUNK_ROWS, Session, Transaction};
