//! A fast stream that comes due among millions of rows that wait.

use anyhow::Result;

use crate::{
    clock::{MINUTE, SECOND},
    line::Line,
    load::{BATCHES, Load, Plan},
    rig::Rig,
    rows::{self, Rows},
    usage,
};

const PER_SECOND: usize = 6000;

pub async fn run(rig: &Rig<'_>) -> Result<()> {
    let (stream, waiting) = (rig.receiver.webhooks("/hook"), rig.count(10_000_000));
    let mut punctual = rows::start_with(rig, rig.launch(), &stream, Rows { finished: 0, waiting }).await?;

    let (load, length) = (Load::on(&punctual), rig.length(MINUTE));
    let first = rig.time_to_schedule(load, &stream, BATCHES, PER_SECOND * (length / SECOND) as usize).await?;
    let plan = Plan::at_rate(PER_SECOND, first, length);
    let scheduling = load.ahead(&stream, BATCHES, plan).await?;
    let faults = stream.faults().await;
    let line = Line::new("waiting", waiting).with("n", plan.count).measured("scheduled_per_s", scheduling.per_second);
    let line = line.spread(&stream.lateness(..)).measured("peak_rss_mb", usage::peak_rss_mb(punctual.process().id())?);
    rig.report(line.and(faults));
    Ok(())
}
