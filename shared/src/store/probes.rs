//! Chooses the row with which a destination or a host that is down is tried.
//!
//! A probe is a real attempt, and most probes fail. So a row on its last attempt is one only if no other row can be.

use std::time::Duration;

use sea_orm::FromQueryResult;

use super::{
    backend::ClaimRequest,
    entities::delivery::AlarmColumns,
    error::Result,
    session::{Session, Transaction},
};
use crate::domain::{Alarm, DestinationId, Lane, NameHash, Position, RetryDelays, Scope};

/// How many targets and groups of an outage are searched for lanes with due rows.
const MAX_SEARCHED_GROUPS: usize = 250;
/// How many of those lanes are read. Both bounds keep the time under the host's lock short.
const MAX_READ_LANES: usize = 32;
/// A lane that a pause or a rate keeps shut for longer than this would notice too late that the outage is over.
const MAX_WAIT_FOR_LANE: Duration = Duration::from_secs(10);

/// Says how many attempts a row of the named channel has, if it has neither `maxAttempts` nor `retryDelays`.
pub type DefaultAttempts<'a> = &'a (dyn Fn(&str) -> usize + Sync);

pub(super) enum Probe {
    /// The lane's own row at this position is the probe.
    Own(Position),
    /// This row of another lane has attempts to spare. It needs a claim of its own, since its limits may differ.
    Elsewhere(Alarm),
}

#[derive(FromQueryResult)]
struct CandidateRow {
    #[sea_orm(nested)]
    alarm: AlarmColumns,
    channel: String,
    used_attempts: i32,
    max_attempts: Option<i32>,
    retry_delays: Option<String>,
}

impl CandidateRow {
    fn is_on_last_attempt(&self, default_attempts: DefaultAttempts<'_>) -> bool {
        let by_delays = || Some(self.retry_delays.as_ref()?.parse::<RetryDelays>().ok()?.durations().len() + 1);
        let own = self.max_attempts.map(|most| most.unsigned_abs() as usize).or_else(by_delays);
        self.used_attempts.unsigned_abs() as usize + 1 >= own.unwrap_or_else(|| default_attempts(&self.channel))
    }
}

struct Candidate {
    alarm: Alarm,
    is_on_last_attempt: bool,
}

impl Session {
    /// The first due row of each lane that `outage` holds back.
    pub async fn first_due_behind(&self, outage: Scope) -> Result<Vec<Alarm>> {
        let first = outage.destination;
        // The lower half of a destination is its path.
        let last = if first.is_host() { DestinationId(first.0 | i64::from(u32::MAX)) } else { first };
        let before = Lane { target: first, app: NameHash(i32::MIN), ..Lane::default() };
        let lanes = self.open_lanes(Some(before), last, MAX_SEARCHED_GROUPS).await?.into_iter();
        let requests: Vec<ClaimRequest> =
            lanes.filter(|lane| lane.scopes().any(|scope| scope == outage)).map(first_row_of).collect();
        if requests.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.next_pending(&requests, self.now()).await?.into_iter().map(|next| next.first).collect())
    }
}

impl Transaction {
    /// Chooses the probe for a turn of a lane that `outage` holds back.
    pub(super) async fn choose_probe(
        &self,
        turn: ClaimRequest,
        outage: Scope,
        default_attempts: DefaultAttempts<'_>,
    ) -> Result<Probe> {
        let Some(own) = self.best_candidate(turn.lane, default_attempts).await? else {
            return Ok(Probe::Own(turn.from));
        };
        if own.is_on_last_attempt {
            for lane in self.other_due_lanes(turn.lane, outage).await? {
                if let Some(other) = self.best_candidate(lane, default_attempts).await?
                    && !other.is_on_last_attempt
                    && self.opens_soon(lane).await?
                {
                    return Ok(Probe::Elsewhere(other.alarm));
                }
            }
        }
        Ok(Probe::Own(own.alarm.at))
    }

    /// A row near either end of the lane's backlog: one with attempts to spare if there is one, and at random among those
    /// that have failed least. The outage may be no more than a run of messages that the receiver chokes on, and then
    /// the next in line would prolong it.
    async fn best_candidate(&self, lane: Lane, default_attempts: DefaultAttempts<'_>) -> Result<Option<Candidate>> {
        const SQL: &str = "WITH backlog AS NOT MATERIALIZED (
                SELECT * FROM delivery WHERE lane_target = $1 AND lane_app = $2 AND lane_group = $3 AND bulk = $4 AND due <= $5)
            SELECT id, due, lane_target, lane_app, lane_group, bulk, channel, attempts - attempt_base AS used_attempts,
                   (SELECT max_attempts FROM notification WHERE id = ends.id) AS max_attempts,
                   (SELECT retry_delays FROM notification WHERE id = ends.id) AS retry_delays
            FROM (SELECT * FROM (SELECT * FROM backlog ORDER BY due, id LIMIT 32) oldest
                  UNION ALL
                  SELECT * FROM (SELECT * FROM backlog ORDER BY due DESC, id DESC LIMIT 32) newest) ends
            WHERE status = 'PENDING' ORDER BY attempts - attempt_base, random()";
        let values = first_row_of(lane).values().into_iter().take(4).chain([self.now().0.into()]).collect();
        let candidates = self.query::<CandidateRow>(SQL, values).await?.into_iter().map(|row| {
            let is_on_last_attempt = row.is_on_last_attempt(default_attempts);
            Candidate { alarm: row.alarm.into(), is_on_last_attempt }
        });
        Ok(candidates.min_by_key(|candidate| candidate.is_on_last_attempt))
    }

    /// The lanes beside `own` that have due rows behind `outage`, those of low priority first.
    async fn other_due_lanes(&self, own: Lane, outage: Scope) -> Result<Vec<Lane>> {
        let firsts = self.first_due_behind(outage).await?.into_iter();
        let mut due: Vec<Lane> = firsts.map(|first| first.lane).filter(|lane| *lane != own).collect();
        due.sort_by_key(|lane| !lane.priority.is_bulk());
        due.truncate(MAX_READ_LANES);
        Ok(due)
    }

    async fn opens_soon(&self, lane: Lane) -> Result<bool> {
        if self.is_group_held(lane).await? {
            return Ok(false);
        }
        let soon = self.now() + MAX_WAIT_FOR_LANE;
        let states = self.read_scopes(&lane.scopes().collect::<Vec<_>>()).await?;
        Ok(states.iter().all(|state| state.paused_until <= soon)
            && self.read_pace(lane.target).await?.state.next_send_us <= soon.0 * 1000)
    }
}

fn first_row_of(lane: Lane) -> ClaimRequest {
    ClaimRequest { lane, from: Position::START, count: 1 }
}
