//! Finds the PENDING rows that need an alarm.

use std::collections::HashSet;

use sea_orm::FromQueryResult;

use super::{backend::ClaimRequest, entities::delivery::AlarmColumns, error::Result, session::Session};
use crate::domain::{Alarm, DestinationId, Lane, Moment, Position, Priority};

const PAGE: usize = 2000;
/// A page of due rows in no more lanes than this is taken for a part of a backlog.
const BACKLOG_LANES: usize = PAGE / 10;

/// Yields alarms that cover the PENDING rows of a span of time.
///
/// It walks the rows in the order of their due times. But an alarm for a lane's first due row stands for all that are due
/// behind it, since a consumer drains the lane from there. So when it meets a backlog, it hops from lane to lane instead,
/// and its work no longer grows with the rows that wait.
pub struct PendingScan {
    until: Moment,
    step: Option<Step>,
}

#[derive(Clone, Copy)]
enum Step {
    Walk(Position),
    /// Over the destinations from `next` on, for their first rows from `from` on that are due by `now`.
    Hop {
        next: i64,
        from: Position,
        now: Moment,
    },
}

impl PendingScan {
    pub fn new(from: Position, until: Moment) -> Self {
        Self { until, step: Some(Step::Walk(from)) }
    }

    /// `None` at the end. A page may be empty before that.
    pub async fn next_page(&mut self, session: &Session) -> Result<Option<Vec<Alarm>>> {
        let (alarms, step) = match self.step {
            None => return Ok(None),
            Some(Step::Walk(from)) => {
                let (alarms, now) = (session.pending(from, self.until, PAGE).await?, session.now().min(self.until));
                let step = alarms.get(PAGE - 1).map(|last| match last.at.due <= now && has_few_lanes(&alarms) {
                    true => Step::Hop { next: i64::MIN, from: last.at.next(), now },
                    false => Step::Walk(last.at.next()),
                });
                (alarms, step)
            }
            Some(Step::Hop { next, from, now }) => {
                let destinations = session.open_destinations(next).await?;
                let lanes = destinations
                    .iter()
                    .flat_map(|&destination| Priority::ALL.map(|priority| Lane { destination, priority }));
                let requests: Vec<ClaimRequest> = lanes.map(|lane| ClaimRequest { lane, from, count: 1 }).collect();
                let firsts =
                    if requests.is_empty() { Vec::new() } else { session.next_pending(&requests, now).await? };
                let next = destinations.get(PAGE - 1).and_then(|last| last.0.checked_add(1));
                let step = next.map_or(Step::Walk(Position::after(now).next()), |next| Step::Hop { next, from, now });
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
        const SQL: &str = "SELECT id, due, destination, bulk FROM delivery
            WHERE stage = 'OPEN' AND (due, id) >= ($1, $2) AND due <= $3 AND status = 'PENDING' ORDER BY due, id LIMIT $4";
        let values = vec![from.due.0.into(), from.id.0.into(), until.0.into(), (count as i64).into()];
        Ok(self.query::<AlarmColumns>(SQL, values).await?.into_iter().map(Alarm::from).collect())
    }

    /// A page of the destinations from `from` on that have open rows, in order. It reads one index entry for each.
    async fn open_destinations(&self, from: i64) -> Result<Vec<DestinationId>> {
        #[derive(FromQueryResult)]
        struct Row {
            destination: i64,
        }
        const SQL: &str = "WITH RECURSIVE hop (destination, place) AS (
                SELECT (SELECT min(destination) FROM delivery WHERE destination >= $1 AND due IS NOT NULL), 1
                UNION ALL
                SELECT (SELECT min(d.destination) FROM delivery d WHERE d.destination > hop.destination AND d.due IS NOT NULL), place + 1
                FROM hop WHERE hop.destination IS NOT NULL AND place < $2)
            SELECT destination FROM hop WHERE destination IS NOT NULL ORDER BY destination";
        let rows = self.query::<Row>(SQL, vec![from.into(), (PAGE as i64).into()]).await?;
        Ok(rows.into_iter().map(|row| DestinationId(row.destination)).collect())
    }
}
