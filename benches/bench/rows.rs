//! Fills the tables with millions of rows by SQL, which takes a fraction of the time that the API would.

use anyhow::Result;
use punctual_shared::domain::NameHash;
use testbed::{Database, Launch, Punctual};

use crate::{
    clock::{self, DAY},
    load::{BATCHES, Load, Plan},
    receiver::Stream,
    rig::Rig,
};

pub struct Rows {
    pub finished: usize,
    pub waiting: usize,
}

impl Rows {
    pub fn half_finished(count: usize) -> Self {
        Self { finished: count / 2, waiting: count - count / 2 }
    }
}

/// Adds rows numbered from 1, while punctual is stopped. They go to the destination of a row that is already there.
///
/// The finished ones come first, and ended from 21 days to one day ago: 1 in 1,000 each FAILED (with the cause
/// `http_410`), CANCELLED and EXPIRED, and the rest SENT. The others are due from 2 to 302 days ahead, and every fifth of
/// those is in the group `campaign`. Every tenth row has the key `key-NUMBER`, and every hundredth the channel `log`.
pub async fn add(database: &Database, Rows { finished, waiting }: Rows) {
    let is_sqlite = database.is_sqlite();
    let destination = database.number("SELECT min(destination) FROM delivery").await;
    let target = database.number("SELECT min(lane_target) FROM delivery").await;
    let (app, campaign) = (NameHash::of("default").0, NameHash::of("campaign").0);
    let (count, past, future) = (finished + waiting, clock::now() - 21 * DAY, clock::now() + 2 * DAY);
    let (past_step, future_step) = (20 * DAY / finished.max(1) as i64, 300 * DAY / waiting.max(1) as i64);

    let (numbers, id) = if is_sqlite {
        (
            format!("(WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s LIMIT {count}) SELECT n FROM s)"),
            format!("unhex(printf('%012x70008000%012x', {past} + n, n))"),
        )
    } else {
        (
            format!("(SELECT generate_series(1, {count}::BIGINT) AS n)"),
            format!("(lpad(to_hex({past} + n), 12, '0') || '70008000' || lpad(to_hex(n), 12, '0'))::UUID"),
        )
    };
    let rows = format!(
        "(SELECT n, {id} AS id, n > {finished} AS is_open,
             CASE WHEN n > {finished} THEN {future} + (n - {finished}) * {future_step} ELSE {past} + n * {past_step} END AS at,
             CASE WHEN n > {finished} THEN 'PENDING' WHEN n % 1000 = 1 THEN 'FAILED' WHEN n % 1000 = 2 THEN 'CANCELLED'
                  WHEN n % 1000 = 3 THEN 'EXPIRED' ELSE 'SENT' END AS status,
             CASE WHEN n % 100 = 0 THEN 'log' ELSE 'webhook' END AS channel
          FROM {numbers} numbers) numbered"
    );
    let inserts = format!(
        "INSERT INTO notification (id, trigger_time, create_time, app, owner, caller_key, group_name, channel,
             recipient, content, time_zone)
         SELECT id, at, {past} + n, 'default', '', CASE WHEN n % 10 = 0 THEN 'key-' || n END,
             CASE WHEN is_open AND n % 5 = 0 THEN 'campaign' END, channel,
             'https://example.com/hook?n=' || n, 'Your appointment starts in one hour.', 'UTC'
         FROM {rows};
         INSERT INTO delivery (id, destination, trigger_time, due, finish_time, lateness, attempts, bulk, status,
             stage, app, channel, last_code, lane_target, lane_app, lane_group)
         SELECT id, {destination}, at, CASE WHEN is_open THEN at END, CASE WHEN NOT is_open THEN at + 2 END,
             CASE WHEN status = 'SENT' THEN 1 END, CASE WHEN status IN ('SENT', 'FAILED') THEN 1 ELSE 0 END,
             n % 2 = 0, status, CASE WHEN is_open THEN 'OPEN' ELSE status END, 'default', channel,
             CASE WHEN status = 'FAILED' THEN 'http_410' END, {target}, {app},
             CASE WHEN is_open AND n % 10 = 0 THEN {campaign} ELSE 0 END
         FROM {rows};
         INSERT INTO attempt (notification_id, number, time, code, message, outcome)
         SELECT id, 1, finish_time, 'http_410', 'Gone', 'refused' FROM delivery WHERE status = 'FAILED';"
    );

    // Building an index once is far quicker than growing it. The definitions come from the database itself.
    let catalog = if is_sqlite {
        "SELECT name || ';' || sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL
         AND tbl_name IN ('notification', 'delivery')"
    } else {
        "SELECT indexname || ';' || indexdef FROM pg_indexes WHERE indexname NOT LIKE '%pkey'
         AND tablename IN ('notification', 'delivery')"
    };
    let indexes = database.texts(catalog).await;
    let (drops, creates): (String, String) = indexes
        .iter()
        .filter_map(|index| index.split_once(';'))
        .map(|(name, definition)| (format!("DROP INDEX {name};"), format!("{definition};")))
        .unzip();
    let haste = if is_sqlite {
        "PRAGMA journal_mode = OFF; PRAGMA cache_size = -500000;"
    } else {
        "SET maintenance_work_mem = '512MB';"
    };
    database.execute(&format!("{haste} {drops} {inserts} {creates}")).await;
    settle(database).await;
}

/// Does now what PostgreSQL would otherwise do after a large load, in the middle of a measurement.
pub async fn settle(database: &Database) {
    if !database.is_sqlite() {
        database.execute("VACUUM ANALYZE").await;
        database.execute("CHECKPOINT").await;
    }
}

/// Starts `launch` on a table that has `rows`, which go to the receiver of `stream`.
pub async fn start_with(rig: &Rig<'_>, launch: Launch, stream: &Stream, rows: Rows) -> Result<Punctual> {
    let mut punctual = launch.try_start().await?;
    Load::on(&punctual).ahead(&stream.sibling(), BATCHES, Plan::together(1000, clock::much_later())).await?;
    punctual.stop().await;
    add(rig.database(), rows).await;
    punctual.restart().await;
    Ok(punctual)
}
