//! Finds the PENDING rows that need an alarm.

use std::collections::HashSet;

use super::{
    backend::ClaimRequest,
    entities::delivery::{AlarmColumns, LaneColumns},
    error::Result,
    session::Session,
};
use crate::domain::{Alarm, DestinationId, Lane, Moment, Position};

const PAGE: usize = 2000;
/// A page of due rows in no more lanes than this is taken for a part of a backlog.
const BACKLOG_LANES: usize = PAGE / 10;
/// So are this many pages of due rows, in however many lanes.
const MAX_PAGES: usize = 5;

/// Yields alarms that cover the PENDING rows of a span of time.
///
/// It walks the rows in the order of their due times. But an alarm for a lane's first due row stands for all that are due
/// behind it, since a consumer drains the lane from there. So when it meets a backlog, it hops from lane to lane instead,
/// and its work no longer grows with the rows that wait.
pub struct PendingScan {
    until: Moment,
    step: Option<Step>,
    /// How many pages have been walked.
    pages: usize,
}

#[derive(Clone, Copy)]
enum Step {
    Walk(Position),
    /// Over the lanes after `last`, or over all, for their first rows from `from` on that are due by `now`.
    Hop {
        last: Option<Lane>,
        from: Position,
        now: Moment,
    },
}

impl PendingScan {
    pub fn new(from: Position, until: Moment) -> Self {
        Self { until, step: Some(Step::Walk(from)), pages: 0 }
    }

    /// `None` at the end. A page may be empty before that.
    pub async fn next_page(&mut self, session: &Session) -> Result<Option<Vec<Alarm>>> {
        let (alarms, step) = match self.step {
            None => return Ok(None),
            Some(Step::Walk(from)) => {
                let (alarms, now) = (session.pending(from, self.until, PAGE).await?, session.now().min(self.until));
                self.pages += 1;
                let step = alarms.get(PAGE - 1).map(|last| {
                    match last.at.due <= now && (self.pages >= MAX_PAGES || has_few_lanes(&alarms)) {
                        true => Step::Hop { last: None, from: last.at.next(), now },
                        false => Step::Walk(last.at.next()),
                    }
                });
                (alarms, step)
            }
            Some(Step::Hop { last, from, now }) => {
                let lanes = session.open_lanes(last, DestinationId(i64::MAX), PAGE / 2).await?;
                let requests: Vec<ClaimRequest> =
                    lanes.iter().map(|&lane| ClaimRequest { lane, from, count: 1 }).collect();
                let firsts =
                    if requests.is_empty() { Vec::new() } else { session.next_pending(&requests, now).await? };
                let step = match lanes.get(PAGE - 1).copied() {
                    None => Step::Walk(Position::after(now).next()),
                    last => Step::Hop { last, from, now },
                };
                (firsts.into_iter().map(|next| next.first).collect(), Some(step))
            }
        };
        self.step = step;
        Ok(Some(alarms))
    }
}

fn has_few_lanes(alarms: &[Alarm]) -> bool {
    alarms.iter().map(|alarm| alarm.lane).collect::<HashSet<Lane>>().len() <= BACKLOG_LANES
}

impl Session {
    /// The first `count` PENDING rows from `from` on that are due by `until`, in every lane.
    pub async fn pending(&self, from: Position, until: Moment, count: usize) -> Result<Vec<Alarm>> {
        const SQL: &str = "SELECT id, due, lane_target, lane_app, lane_group, bulk FROM delivery
            WHERE stage = 'OPEN' AND (due, id) >= ($1, $2) AND due <= $3 AND status = 'PENDING' ORDER BY due, id LIMIT $4";
        let values = vec![from.due.0.into(), from.id.0.into(), until.0.into(), (count as i64).into()];
        Ok(self.query::<AlarmColumns>(SQL, values).await?.into_iter().map(Alarm::from).collect())
    }

    /// The lanes after `last` that have open rows, in the order of their index: two for each of up to `groups` groups.
    /// It reads one entry for each group, and stops at the first whose target is past `until`.
    pub(super) async fn open_lanes(
        &self,
        last: Option<Lane>,
        until: DestinationId,
        groups: usize,
    ) -> Result<Vec<Lane>> {
        // SQLite does not seek by a row value here, and would read the index from its start for each hop. So a hop asks for
        // the next group, else the next app, else the next target. The two priorities of a group are both taken to be open.
        const SQL: &str = "WITH RECURSIVE hop (lane_target, lane_app, lane_group, place) AS (
                SELECT CAST($1 AS BIGINT), CAST($2 AS INTEGER), CAST($3 AS INTEGER), 0
                UNION ALL
                SELECT next.lane_target, next.lane_app, next.lane_group, place + 1 FROM hop CROSS JOIN delivery next
                WHERE place < $4 AND hop.lane_target <= $5 AND next.id = coalesce(
                    (SELECT d.id FROM delivery d WHERE d.due IS NOT NULL AND d.lane_target = hop.lane_target
                         AND d.lane_app = hop.lane_app AND d.lane_group > hop.lane_group
                     ORDER BY d.lane_target, d.lane_app, d.lane_group LIMIT 1),
                    (SELECT d.id FROM delivery d WHERE d.due IS NOT NULL AND d.lane_target = hop.lane_target
                         AND d.lane_app > hop.lane_app
                     ORDER BY d.lane_target, d.lane_app, d.lane_group LIMIT 1),
                    (SELECT d.id FROM delivery d WHERE d.due IS NOT NULL AND d.lane_target > hop.lane_target
                     ORDER BY d.lane_target, d.lane_app, d.lane_group LIMIT 1)))
            SELECT lane_target, lane_app, lane_group, bulk
            FROM hop CROSS JOIN (SELECT FALSE AS bulk UNION ALL SELECT TRUE) priorities WHERE place > 0 ORDER BY place";
        let (target, app, group) =
            last.map_or((i64::MIN, i32::MIN, 0), |lane| (lane.target.0, lane.app.0, lane.group.0));
        let values = vec![target.into(), app.into(), group.into(), (groups as i32).into(), until.0.into()];
        Ok(self.query::<LaneColumns>(SQL, values).await?.into_iter().map(Lane::from).collect())
    }
}
