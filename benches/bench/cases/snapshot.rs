//! Sends while another connection holds a snapshot, as a backup does. The database must then keep every old version of
//! every row, and whatever reads past them gets slower with time.

use anyhow::Result;
use testbed::Connection;

use super::steady;
use crate::{
    clock::{self, Millis, SECOND},
    line::Line,
    load::{BATCHES, Load, Plan, Way},
    receiver::Stream,
    rig::Rig,
};

/// The time over which a pace is measured.
const WINDOW: Millis = 10 * SECOND;
/// For how long the snapshot is held before the pace is measured again.
const HELD: Millis = 90 * SECOND;

pub async fn steady(rig: &Rig<'_>) -> Result<()> {
    let mut punctual = rig.launch().try_start().await?;
    let _snapshot = hold_snapshot(rig).await;
    steady::for_ten_minutes(rig, &mut punctual, Way::Batches(100), 2000).await
}

/// A campaign behind a cap. The pace after the snapshot is let go tells a slow machine from a slow claim.
pub async fn capped(rig: &Rig<'_>) -> Result<()> {
    let config = format!("[destinations.'{}']\nconcurrency = 10", rig.receiver.url("/capped"));
    let punctual = rig.launch().config(config).try_start().await?;
    let (load, campaign, count) = (Load::on(&punctual), rig.receiver.webhooks("/capped"), rig.count(1_000_000));
    let due = rig.time_to_schedule(load, &campaign, BATCHES, count).await?;
    load.ahead(&campaign, BATCHES, Plan::together(count, due)).await?;

    clock::sleep_until(due).await;
    let before = pace(rig, &campaign).await?;
    let snapshot = hold_snapshot(rig).await;
    clock::sleep(rig.length(HELD)).await;
    let held = pace(rig, &campaign).await?;
    snapshot.close().await;
    let after = pace(rig, &campaign).await?;
    let line = Line::default().measured("before_per_s", before).measured("held_per_s", held);
    let line = line.measured("after_per_s", after).measured("percent_kept", held / before * 100.0);
    rig.report(line.and(campaign.faults_so_far()));
    Ok(())
}

async fn pace(rig: &Rig<'_>, campaign: &Stream) -> Result<f64> {
    let (before, window) = (campaign.arrived(), rig.length(WINDOW));
    clock::sleep(window).await;
    anyhow::ensure!(!campaign.has_ended(), "the campaign ended before its pace was measured");
    Ok((campaign.arrived() - before) as f64 * SECOND as f64 / window as f64)
}

async fn hold_snapshot(rig: &Rig<'_>) -> Connection {
    let mut connection = rig.database().connect().await;
    let isolation = if rig.database().is_sqlite() { "" } else { "ISOLATION LEVEL REPEATABLE READ" };
    connection.execute(&format!("BEGIN {isolation}")).await;
    connection.number("SELECT count(*) FROM mark").await;
    connection
}
