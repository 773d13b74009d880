//! Names the hosts and channels that are down or paused.
//!
//! The store knows them only by their hashes. So they are named through the rows that wait for them, and one for which
//! nothing waits is not listed.

use punctual_shared::{
    domain::{DestinationState, Moment},
    store::{Session, StoreError, insight::WaitingRow},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    backlogs::{Backlog, Listing, MAX_LISTED},
    waiting::Waiting,
};

const MAX_SCOPES: usize = 10_000;

/// The hosts and channels that are down or paused, and for which notifications are overdue or wait for a retry.
#[derive(Default, Serialize, ToSchema)]
pub(super) struct Pauses {
    /// Those that are down come first. Of each kind, it has the five with the most notifications, and one for each other app.
    items: Vec<Pause>,
    /// How many are left out.
    more: usize,
}

/// Exactly one of `downSince` and `pausedUntil` is set.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Pause {
    app: String,
    channel: String,
    /// Of a recipient that is a URL or a push subscription.
    host: Option<String>,
    /// The notifications that it holds back.
    count: usize,
    /// When its outage began.
    down_since: Option<Moment>,
    /// When the pause that it has asked for ends.
    paused_until: Option<Moment>,
    /// The code of the last failed attempt of the first of them, if it has had one.
    cause: Option<String>,
}

impl Pause {
    fn new(Backlog { app, channel, host, count, cause, .. }: Backlog, state: &DestinationState) -> Self {
        let paused_until = state.down_since.is_none().then_some(state.paused_until);
        Self { app, channel, host, count, down_since: state.down_since, paused_until, cause }
    }
}

impl Pauses {
    pub async fn of(session: &Session, waiting: &Waiting) -> Result<Self, StoreError> {
        let mut pauses = Self::default();
        if waiting.overdue.is_empty() && waiting.retrying.is_empty() {
            return Ok(pauses);
        }
        let scopes = session.paused_scopes(MAX_SCOPES).await?;
        // An outage outranks a pause, as it does in `waitingFor`.
        let state_of = |row: &WaitingRow| {
            let states = row.scopes().filter_map(|scope| scopes.get(&scope));
            states.max_by_key(|state| (state.down_since.is_some(), state.paused_until))
        };
        for is_down in [true, false] {
            let is_held = |row: &&WaitingRow| state_of(row).is_some_and(|state| state.down_since.is_some() == is_down);
            let held = waiting.overdue.iter().chain(&waiting.retrying).filter(is_held).collect();
            let Listing { listed, more } = Listing::of(session, held, MAX_LISTED).await?;
            let items = listed.into_iter().filter_map(|(backlog, first)| Some(Pause::new(backlog, state_of(first)?)));
            pauses.items.extend(items);
            pauses.more += more;
        }
        Ok(pauses)
    }
}
