//! Lateness at 500 notifications a second.

use anyhow::Result;
use testbed::Punctual;

use crate::{
    clock::{self, MINUTE, Millis, SECOND},
    line::Line,
    load::{BATCHES, Load, NOTICE, POSTS, Plan, Way},
    rig::Rig,
    usage,
};

const GAP: Millis = 2;
const LENGTH: Millis = 10 * SECOND;

pub async fn each_way(rig: &Rig<'_>) -> Result<()> {
    let punctual = rig.launch().try_start().await?;
    let load = Load::on(&punctual);
    let line = |by, notice| Line::new("by", by).with("scheduled", notice);
    rig.report(line("batch", "ahead").and(ahead(rig, load, BATCHES).await?));
    rig.report(line("posts", "ahead").and(ahead(rig, load, POSTS).await?));
    rig.report(line("batch", "just-in-time").and(just_in_time(rig, load, Way::Batches(100)).await?));
    rig.report(line("posts", "just-in-time").and(just_in_time(rig, load, POSTS).await?));
    Ok(())
}

fn count_in(length: Millis) -> usize {
    (length / GAP) as usize
}

/// All are scheduled before the first is due.
async fn ahead(rig: &Rig<'_>, load: Load, way: Way) -> Result<Line> {
    let (stream, count) = (rig.receiver.webhooks("/hook"), count_in(rig.length(LENGTH)));
    let first = rig.time_to_schedule(load, &stream, way, count).await?;
    load.ahead(&stream, way, Plan::spaced(count, first, GAP)).await?;
    let faults = stream.faults().await;
    Ok(Line::new("n", count).spread(&stream.lateness(..)).and(faults))
}

/// Scheduling goes on while earlier ones are sent.
pub async fn just_in_time(rig: &Rig<'_>, load: Load, way: Way) -> Result<Line> {
    let (stream, count) = (rig.receiver.webhooks("/hook"), count_in(rig.length(LENGTH)));
    load.just_in_time(&stream, way, Plan::spaced(count, clock::now() + NOTICE, GAP), || false).await?;
    let faults = stream.faults().await;
    Ok(Line::new("n", count).spread(&stream.lateness(..)).and(faults))
}

pub async fn soak(rig: &Rig<'_>) -> Result<()> {
    for_ten_minutes(rig, &mut rig.launch().try_start().await?, POSTS, (SECOND / GAP) as usize).await
}

/// Schedules just in time, and reports each minute.
pub async fn for_ten_minutes(rig: &Rig<'_>, punctual: &mut Punctual, way: Way, per_second: usize) -> Result<()> {
    const MINUTES: Millis = 10;
    let (load, process) = (Load::on(punctual), punctual.process().id());
    let (stream, minute) = (rig.receiver.webhooks("/hook"), rig.length(MINUTE));
    let plan = Plan::at_rate(per_second, clock::now() + NOTICE, MINUTES * minute);
    let watch = async {
        for number in 1..=MINUTES {
            let end = plan.first + number * minute;
            clock::sleep_until(end + SECOND).await;
            let lateness = stream.lateness(end - minute..end);
            let line = Line::new("minute", number).with("arrived", lateness.count()).spread(&lateness);
            rig.report(line.measured("rss_mb", usage::rss_mb(process)?));
        }
        Ok(())
    };
    tokio::try_join!(load.just_in_time(&stream, way, plan, || false), watch)?;
    let faults = stream.faults().await;
    let line = Line::new("minute", "all").with("n", plan.count).spread(&stream.lateness(..));
    rig.report(line.measured("peak_rss_mb", usage::peak_rss_mb(process)?).and(faults));
    Ok(())
}
