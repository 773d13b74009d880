//! The same steady stream on an empty table and on a full one, half finished and half far ahead.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::steady;
use crate::{
    line::{Line, Samples},
    load::{Load, POSTS},
    rig::Rig,
    rows, usage,
};

/// The debug line that the reconciler logs after each pass of a duty.
#[derive(Deserialize)]
struct Pass {
    duty: String,
    micros: i64,
}

pub async fn run(rig: &Rig<'_>) -> Result<()> {
    measure(rig, 0).await?;
    let count = rig.count(5_000_000);
    rows::add(rig.database(), rows::Rows::half_finished(count)).await;
    measure(rig, count).await
}

async fn measure(rig: &Rig<'_>, rows: usize) -> Result<()> {
    // More passes than usual, to have a median.
    let launch = rig.launch().set("reconcile_every", "1s").set("log_level", "debug").set("log_format", "json");
    let mut punctual = launch.try_start().await?;
    let lateness = steady::just_in_time(rig, Load::on(&punctual), POSTS).await?;
    let line = Line::new("rows", rows).and(passes(&punctual.log())?);
    rig.report(line.measured("peak_rss_mb", usage::peak_rss_mb(punctual.process().id())?).and(lateness));
    punctual.stop().await;
    Ok(())
}

/// A whole pass is the sum of each duty's median.
fn passes(log: &str) -> Result<Line> {
    let mut duties = BTreeMap::<String, Vec<i64>>::new();
    for pass in log.lines().filter_map(|line| serde_json::from_str::<Pass>(line).ok()) {
        duties.entry(pass.duty).or_default().push(pass.micros);
    }
    ensure!(!duties.is_empty(), "the log names no reconciler pass");
    let medians = duties.into_iter().map(|(duty, micros)| (duty, Samples::from_iter(micros).percentile_ms(50)));
    let medians: Vec<(String, f64)> = medians.collect();
    let line = Line::default().measured("pass_ms", medians.iter().map(|(_, median)| median).sum());
    Ok(medians.iter().fold(line, |line, (duty, median)| line.measured(&format!("{duty}_ms"), *median)))
}
