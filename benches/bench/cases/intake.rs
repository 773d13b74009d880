//! How fast notifications are taken in. Each case ends with `kill -9`, and counts what the database holds.

use std::{fmt::Write, time::Instant};

use anyhow::{Result, ensure};
use punctual_shared::domain::short_hash;
use testbed::Punctual;

use crate::{
    clock::{self, DAY, SECOND},
    line::Line,
    load::{BATCHES, Load, Plan, Way},
    receiver::Stream,
    rig::Rig,
    usage,
    wire::Wire,
};

pub async fn api(rig: &Rig<'_>, way: Way, count: usize) -> Result<()> {
    schedule(rig, rig.receiver.webhooks("/hook"), way, count).await
}

/// The keys come in no order, as the ids of orders or people do.
pub async fn keyed(rig: &Rig<'_>) -> Result<()> {
    let url = rig.receiver.url("/hook");
    let stream = rig.receiver.stream_of(move |mark| {
        let key = short_hash(&mark.number.to_le_bytes());
        let content = "Your appointment starts in one hour.";
        format!(r#""key":"order-{key:x}","to":"{url}?n={}","content":"{content} {mark}""#, mark.number)
    });
    schedule(rig, stream, BATCHES, 100_000).await
}

async fn schedule(rig: &Rig<'_>, stream: Stream, way: Way, count: usize) -> Result<()> {
    let mut punctual = rig.launch().try_start().await?;
    let (count, meter) = (rig.count(count), rig.meter(&mut punctual)?);
    let plan = Plan::spaced(count, clock::much_later(), 1);
    let timing = Load::on(&punctual).ahead(&stream, way, plan).await?;
    let line = Line::new("n", count).measured("scheduled_per_s", timing.per_second).spread(&timing.answers);
    rig.report(line.and(meter.read()?).and(stored(rig, punctual, count).await?));
    Ok(())
}

pub async fn import(rig: &Rig<'_>) -> Result<()> {
    let punctual = rig.launch().try_start().await?;
    let (count, url, tomorrow) = (rig.count(1_000_000), rig.receiver.url("/hook"), clock::now() + DAY);
    let mut csv = String::from("Content,To,Trigger Time\r\n");
    for number in 0..count {
        let due = tomorrow + number as i64 % 3600 * SECOND;
        write!(csv, "Your appointment starts in one hour.,{url}?n={number},{due}\r\n")?;
    }

    let (mut wire, started) = (Wire::connect(Load::on(&punctual).address).await?, Instant::now());
    let (status, answer) = wire.call("POST /api/notifications/import", "text/csv", &csv).await?;
    ensure!(status == 201, "the import answered {status}: {}", String::from_utf8_lossy(answer));
    let seconds = started.elapsed().as_secs_f64();
    let line = Line::new("n", count).measured("file_mb", csv.len() as f64 / f64::from(1 << 20));
    let line = line.measured("seconds", seconds).measured("rows_per_s", count as f64 / seconds);
    rig.report(line.and(stored(rig, punctual, count).await?));
    Ok(())
}

async fn stored(rig: &Rig<'_>, mut punctual: Punctual, acknowledged: usize) -> Result<Line> {
    let line = Line::default().measured("peak_rss_mb", usage::peak_rss_mb(punctual.process().id())?);
    punctual.kill();
    let rows = rig.database().number("SELECT count(*) FROM delivery WHERE status = 'PENDING'").await as usize;
    Ok(line.faults("missing", acknowledged.saturating_sub(rows)).faults("twice", rows.saturating_sub(acknowledged)))
}
