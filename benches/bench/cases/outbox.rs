//! How fast the rows of one outbox are relayed, and how soon after its commit a row takes effect.
//!
//! The source has a server of its own, as an application's database would.

use std::time::{Duration, Instant};

use anyhow::Result;
use testbed::{Connection, Database, MySql, Postgres};

use crate::{
    clock::{self, Millis, SECOND},
    line::Line,
    receiver::Stream,
    rig::Rig,
};

const BACKLOG: usize = 100_000;
const ROWS_PER_SECOND: usize = 5000;
const LENGTH: Millis = 10 * SECOND;
const COMMIT_EVERY: Millis = 10;
/// Rows that are left by then are counted as missing.
const GIVE_UP_AFTER: Duration = Duration::from_secs(600);
const WAITING: &str = "SELECT count(*) FROM (SELECT 1 FROM punctual_outbox WHERE error IS NULL LIMIT 1) first_row";

pub async fn run(rig: &Rig<'_>) -> Result<()> {
    let postgres = Postgres::start().await?;
    from_source(rig, "postgres", &postgres.database()).await?;
    drop(postgres);
    let mysql = MySql::start().await?;
    from_source(rig, "mysql", &Database::on_server(&mysql.url()).await).await
}

async fn from_source(rig: &Rig<'_>, kind: &str, source: &Database) -> Result<()> {
    let launch = rig.launch().config(format!("[sources.{kind}]\nurl = '{}'\napp = '{kind}'", source.url()));
    let mut application = source.connect().await;
    application.execute(&launch.run(&["outbox", "schema", kind]).await.expect_success()).await;
    let mut punctual = launch.try_start().await?;
    let line = |load| Line::new("source", kind).with("load", load);

    let (count, url) = (rig.count(BACKLOG), rig.receiver.url("/timeout"));
    let meter = rig.meter(&mut punctual)?;
    let puts = backlog(&mut application, (0..count).map(|order| put(order, &url)).collect()).await;
    rig.report(line("puts").and(puts).and(meter.read()?).and(stored(rig, kind, "PENDING", count).await));
    let cancels = backlog(&mut application, (0..count).map(cancel).collect()).await;
    rig.report(line("cancels").and(cancels).and(stored(rig, kind, "CANCELLED", count).await));

    let stream = rig.receiver.webhooks("/hook");
    let steady = steady(rig, &mut application, &stream, count).await;
    let refused = source.number("SELECT count(*) FROM punctual_outbox WHERE error IS NOT NULL").await;
    rig.report(line("steady").and(steady).faults("refused", refused as usize));
    Ok(())
}

/// Commits `rows` at once, and times how long the outbox takes to empty.
async fn backlog(application: &mut Connection, rows: Vec<String>) -> Line {
    application.execute("BEGIN").await;
    for chunk in rows.chunks(1000) {
        application.execute(&insert(chunk)).await;
    }
    application.execute("COMMIT").await;
    let started = Instant::now();
    while application.number(WAITING).await > 0 && started.elapsed() < GIVE_UP_AFTER {
        clock::sleep(50).await;
    }
    Line::new("n", rows.len()).measured("rows_per_s", rows.len() as f64 / started.elapsed().as_secs_f64())
}

/// One row of each commit is a webhook that is due at once. Its arrival shows that the commit has taken effect, so the
/// times also include the insert and one send.
async fn steady(rig: &Rig<'_>, application: &mut Connection, stream: &Stream, first_order: usize) -> Line {
    let (commits, url) = (rig.length(LENGTH) / COMMIT_EVERY, rig.receiver.url("/timeout"));
    let per_commit = rig.count(ROWS_PER_SECOND).min(ROWS_PER_SECOND).div_ceil((SECOND / COMMIT_EVERY) as usize);
    let (start, mut orders) = (clock::now(), first_order..);
    for commit in 0..commits {
        clock::sleep_until(start + commit * COMMIT_EVERY).await;
        let mut rows: Vec<String> = orders.by_ref().take(per_commit - 1).map(|order| put(order, &url)).collect();
        rows.push(format!(r#"('put', 'probe-{commit}', '{{"triggerTime":"now",{}}}')"#, stream.expect(clock::now())));
        application.execute(&insert(&rows)).await;
    }
    let (count, seconds) = (commits as usize * per_commit, (clock::now() - start) as f64 / SECOND as f64);
    let faults = stream.faults().await;
    Line::new("n", count).measured("rows_per_s", count as f64 / seconds).spread(&stream.lateness(..)).and(faults)
}

async fn stored(rig: &Rig<'_>, app: &str, status: &str, expected: usize) -> Line {
    let count = format!("SELECT count(*) FROM delivery WHERE app = '{app}' AND status = '{status}'");
    let rows = rig.database().number(&count).await as usize;
    Line::default().faults("missing", expected.saturating_sub(rows)).faults("twice", rows.saturating_sub(expected))
}

fn insert(rows: &[String]) -> String {
    format!("INSERT INTO punctual_outbox (operation, name, body) VALUES {}", rows.join(", "))
}

fn put(order: usize, url: &str) -> String {
    format!(r#"('put', 'order-{order}', '{{"delay":"30m","to":"{url}","data":{{"order":{order}}}}}')"#)
}

fn cancel(order: usize) -> String {
    format!("('cancel', 'order-{order}', NULL)")
}
