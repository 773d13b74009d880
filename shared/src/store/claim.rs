//! PENDING to SENDING: the one step that decides who sends a row, and that it is not early.

use std::time::Duration;

use sea_orm::{ConnectionTrait, DbErr};

use super::{
    QUICK, SLOW, Store, StoreError,
    find::{NOTIFICATION_COLUMNS, read_notification},
    sql::{Cells, Column, Sql},
};
use crate::{
    notification::{Alarm, Lane, Moment, Notification, Position},
    rules::ZonedWindow,
};

/// Asks for the first `count` due rows of a lane, from `from` on.
#[derive(Clone, Copy, Debug)]
pub struct Ask {
    pub lane: Lane,
    pub from: Position,
    pub count: usize,
}

/// A row that is SENDING. `attempt` and `lease_until` together are the fencing token of whoever claimed it.
#[derive(Clone, Debug)]
pub struct Claimed {
    /// Boxed, since a row moves through half a dozen queues.
    pub notification: Box<Notification>,
    pub lane: Lane,
    pub due: Moment,
    pub window: Option<ZonedWindow>,
    pub max_attempts: Option<i32>,
    /// The attempt count at the last replay.
    pub attempt_base: i32,
    pub attempt: i32,
    pub lease_until: Moment,
    pub misfire_time: Option<Moment>,
    /// Changes whenever an app does, so a consumer's copy of the apps is never staler than its claim.
    pub apps_version: i64,
}

impl Claimed {
    pub fn position(&self) -> Position {
        Position { due: self.due, id: self.notification.id }
    }

    /// Whether it is too late to start an attempt.
    pub fn has_expired(&self, now: Moment) -> bool {
        self.notification.expire_time.into_iter().chain(self.misfire_time).any(|end| now > end)
    }
}

/// A row that a claim left behind, though it had room: it was locked, a moment early, or behind a shut gate.
#[derive(Clone, Copy, Debug)]
pub struct Remainder {
    pub first: Alarm,
    pub gated: bool,
}

/// What [`read_claimed`] reads, given expressions for the fencing token.
fn claimed_columns(attempt: &str, lease_until: &str) -> String {
    format!(
        "{NOTIFICATION_COLUMNS}, d.destination, d.bulk, d.due, n.send_window, n.max_attempts, d.attempt_base,
         {attempt}, {lease_until}, d.misfire_time, (SELECT value FROM mark WHERE name = 'apps')"
    )
}

fn read_claimed(row: &mut Cells<'_>) -> Result<Claimed, DbErr> {
    Ok(Claimed {
        notification: read_notification(row)?.into(),
        lane: row.lane()?,
        due: row.time()?,
        window: row.optional_json()?,
        max_attempts: row.next()?,
        attempt_base: row.next()?,
        attempt: row.next()?,
        lease_until: row.time()?,
        misfire_time: row.optional_time()?,
        apps_version: row.next()?,
    })
}

/// The claim's guard, on `delivery d`.
fn pending_and_due(now: &str) -> String {
    format!("d.status = 'PENDING' AND d.due <= {now}")
}

fn gate_is_shut(destination: &str, now: &str) -> String {
    format!(
        "EXISTS (SELECT 1 FROM gate g WHERE g.destination = {destination}
                 AND (g.paused_until > {now} OR g.down_since IS NOT NULL))"
    )
}

fn select_asks(sql: &mut Sql, asks: &[Ask]) -> String {
    sql.select(vec![
        ("destination", Column::int(asks, |ask| ask.lane.destination.0)),
        ("bulk", Column::bool(asks, |ask| ask.lane.bulk)),
        ("due", Column::time(asks, |ask| ask.from.due)),
        ("id", Column::id(asks, |ask| ask.from.id.0)),
        ("count", Column::int(asks, |ask| ask.count as i64)),
    ])
}

/// The rows of `delivery d` that the ask `l` is about.
const IN_ASKED_LANE: &str = "d.destination = l.destination AND d.bulk = l.bulk AND (d.due, d.id) >= (l.due, l.id)";

impl Store {
    /// Claims due rows for many lanes at once. It takes none from a destination whose gate is shut.
    pub async fn claim(&self, asks: &[Ask], lease: Duration) -> Result<Vec<Claimed>, StoreError> {
        self.within(QUICK, async {
            if self.is_postgres() {
                let mut sql = self.sql();
                let (lanes, now) = (select_asks(&mut sql, asks), sql.now());
                let (guard, shut) = (pending_and_due(&now), gate_is_shut("l.destination", &now));
                let pick = format!(
                    "SELECT picked.ctid FROM ({lanes}) l CROSS JOIN LATERAL (
                         SELECT d.ctid FROM delivery d WHERE {IN_ASKED_LANE} AND {guard} ORDER BY d.due, d.id
                         LIMIT CASE WHEN {shut} THEN 0 ELSE l.count END FOR UPDATE SKIP LOCKED) picked"
                );
                return self.claim_picked(&self.writer(), sql, pick, lease).await;
            }
            let tx = self.begin().await?;
            let mut claimed = Vec::new();
            for ask in asks {
                claimed.append(&mut self.claim_lane(&tx, *ask, true, lease).await?);
            }
            tx.commit().await?;
            Ok(claimed)
        })
        .await
    }

    pub(super) async fn claim_lane(
        &self,
        db: &impl ConnectionTrait,
        ask: Ask,
        heed_gate: bool,
        lease: Duration,
    ) -> Result<Vec<Claimed>, DbErr> {
        let mut sql = self.sql();
        let (destination, bulk, now) = (sql.bind(ask.lane.destination.0), sql.bind(ask.lane.bulk), sql.now());
        let (from, count) = (sql.at_or_after("d", ask.from), sql.bind(ask.count as i64));
        let row = self.row_address();
        let shut = if heed_gate { gate_is_shut(&destination, &now) } else { "FALSE".into() };
        let pick = format!(
            "SELECT {row} FROM delivery d WHERE d.destination = {destination} AND d.bulk = {bulk} AND {from} AND {}
             ORDER BY d.due, d.id LIMIT CASE WHEN {shut} THEN 0 ELSE {count} END {}",
            pending_and_due(&now),
            sql.locking("FOR UPDATE SKIP LOCKED")
        );
        self.claim_picked(db, sql, pick, lease).await
    }

    /// Claims rows that expired while they waited, whatever they wait behind, so that they can be ended.
    pub async fn claim_expired(&self, count: usize, lease: Duration) -> Result<Vec<Claimed>, StoreError> {
        self.within(QUICK, async {
            let mut sql = self.sql();
            let (row, now, count) = (self.row_address(), sql.now(), sql.bind(count as i64));
            let pick = format!(
                "SELECT {row} FROM delivery d WHERE d.stage = 'OPEN' AND d.expire_time < {now} AND d.status = 'PENDING'
                 ORDER BY d.expire_time LIMIT {count} {}",
                sql.locking("FOR UPDATE SKIP LOCKED")
            );
            let tx = self.begin().await?;
            let claimed = self.claim_picked(&tx, sql, pick, lease).await?;
            tx.commit().await?;
            Ok(claimed)
        })
        .await
    }

    /// The quickest way back to a row of `delivery d` that is locked, and so cannot move.
    fn row_address(&self) -> &'static str {
        if self.is_postgres() { "d.ctid" } else { "d.id" }
    }

    /// Claims the rows whose addresses `pick` selects and locks. On SQLite, `db` must be a transaction.
    async fn claim_picked(
        &self,
        db: &impl ConnectionTrait,
        mut sql: Sql,
        pick: String,
        lease: Duration,
    ) -> Result<Vec<Claimed>, DbErr> {
        let start_attempt = |lease_until: &str| {
            format!("UPDATE delivery SET status = 'SENDING', attempts = attempts + 1, lease_until = {lease_until}")
        };
        if self.is_postgres() {
            let update = start_attempt(&format!("{} + {}", sql.now(), sql.bind(lease.as_millis() as i64)));
            // A row that was edited since this statement began has an address that the statement cannot see. So it is
            // left for the next claim, and is never sent with its old content.
            let text = format!(
                "WITH d AS ({update} WHERE ctid = ANY(ARRAY({pick}))
                            RETURNING id, destination, bulk, due, expire_time, misfire_time,
                                      attempt_base, attempts, lease_until)
                 SELECT {} FROM d {}",
                claimed_columns("d.attempts", "d.lease_until"),
                sql.lookup("notification", "n", "n.id = d.id")
            );
            return sql.read(db, text, read_claimed).await;
        }
        // SQLite's RETURNING cannot join, so the rows are read first, under the write lock.
        let lease_until = (Moment::system_now() + lease).0;
        let text = format!(
            "SELECT {} FROM ({pick}) picked CROSS JOIN delivery d ON d.id = picked.id
             CROSS JOIN notification n ON n.id = d.id",
            claimed_columns("d.attempts + 1", &sql.bind(lease_until))
        );
        let claimed = sql.read(db, text, read_claimed).await?;
        if !claimed.is_empty() {
            let mut sql = self.sql();
            let update = start_attempt(&sql.bind(lease_until));
            let picked = sql.among("id", claimed.iter().map(|row| row.notification.id));
            sql.execute(db, format!("{update} WHERE {picked}")).await?;
        }
        Ok(claimed)
    }

    /// For each asked lane that has one, its first PENDING row that is due by `until`. Takes no lock.
    pub async fn remainders(&self, asks: &[Ask], until: Moment) -> Result<Vec<Remainder>, StoreError> {
        let mut sql = self.sql();
        let (lanes, until, now) = (select_asks(&mut sql, asks), sql.bind(until.0), sql.now());
        let first = format!(
            "FROM delivery d WHERE {IN_ASKED_LANE} AND {} ORDER BY d.due, d.id LIMIT 1",
            pending_and_due(&until)
        );
        let joined = match self.is_postgres() {
            true => format!("LATERAL (SELECT d.due, d.id {first}) f"),
            false => format!("delivery f ON f.id = (SELECT d.id {first})"),
        };
        let shut = gate_is_shut("l.destination", &now);
        let text = format!("SELECT f.due, f.id, l.destination, l.bulk, {shut} FROM ({lanes}) l CROSS JOIN {joined}");
        let read = |row: &mut Cells<'_>| Ok(Remainder { first: row.alarm()?, gated: row.next()? });
        self.within(QUICK, sql.read(&self.reader(), text, read)).await
    }

    /// Rows from `from` on whose lease has run out, in order. They stay SENDING until a verdict is recorded.
    pub async fn lapsed_claims(&self, from: Position, count: usize) -> Result<Vec<Claimed>, StoreError> {
        let mut sql = self.sql();
        let (now, from, count) = (sql.now(), sql.at_or_after("d", from), sql.bind(count as i64));
        let text = format!(
            "SELECT {} FROM (SELECT * FROM delivery d
                             WHERE d.stage = 'OPEN' AND {from} AND d.due <= {now} AND d.lease_until <= {now}
                             ORDER BY d.due, d.id LIMIT {count}) d
             {} ORDER BY d.due, d.id",
            claimed_columns("d.attempts", "d.lease_until"),
            sql.lookup("notification", "n", "n.id = d.id")
        );
        self.within(SLOW, sql.read(&self.reader(), text, read_claimed)).await
    }

    /// When the first lease that is held now runs out.
    pub async fn first_lease_end(&self) -> Result<Option<Moment>, StoreError> {
        let mut sql = self.sql();
        let text = format!("SELECT min(lease_until) FROM delivery WHERE stage = 'OPEN' AND due <= {}", sql.now());
        Ok(self.within(SLOW, sql.read(&self.reader(), text, |row| row.optional_time())).await?.pop().flatten())
    }
}
