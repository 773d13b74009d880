//! The use cases of punctual. Each validates its input, is admitted, writes in one transaction, and has its alarms set
//! after the commit. Nothing here knows HTTP.
//!
//! Every notification comes in through `UnitOfWork::create`, and every ending goes out through `endings.rs`.

mod admission;
mod alerts;
pub mod api_keys;
pub mod apps;
mod byte_budget;
mod caller;
mod chains;
pub mod channels;
pub mod check_answer;
mod cipher;
pub mod contacts;
pub mod dry_run;
mod endings;
mod error;
pub mod events;
mod group_commit;
pub mod groups;
pub mod idempotency;
pub mod inbox;
pub mod input;
pub mod insight;
mod journal;
mod lane_choice;
pub mod limits;
pub mod links;
pub mod next_attempt;
pub mod notifications;
pub mod outbox;
mod results;
pub mod sandbox;
pub mod schedules;
mod scope;
mod service;
pub mod spreadsheet;
pub mod templates;
pub mod tokens;
mod unit_of_work;

pub use byte_budget::{ByteBudget, HeldBytes};
pub use caller::{Caller, OwnerChoice, TokenLimits};
pub use cipher::Cipher;
pub use endings::{Locks, Recorded};
pub use error::{Error, ErrorDetails, ErrorKind, ItemError, Result};
pub use results::result_of;
pub use scope::Scope;
pub use service::{Service, Settings};
