//! The lateness of one app's reminders, and the memory of the process, while other apps make trouble.

mod clients;
mod neighbour;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use anyhow::Result;
use clap::ValueEnum;
use futures_util::future::try_join_all;
pub use neighbour::Neighbour;

use crate::{
    clock::{self, Millis, SECOND},
    line::Line,
    load::{Load, NOTICE, Plan, Way},
    name,
    rig::Rig,
    rows, usage,
};

/// Past the first time limits of 10 s.
const LENGTH: Millis = 15 * SECOND;

pub async fn run(rig: &Rig<'_>) -> Result<()> {
    let chosen = if rig.options.beside.is_empty() { Neighbour::value_variants() } else { &rig.options.beside };
    for &neighbour in chosen {
        beside(rig, neighbour).await?;
    }
    Ok(())
}

async fn beside(rig: &Rig<'_>, chosen: Neighbour) -> Result<()> {
    let neighbours = chosen.each();
    let mut punctual = rig.launch().config(neighbour::config(rig)).try_start().await?;
    let load = Load::on(&punctual);
    for neighbour in &neighbours {
        neighbour.prepare(rig, load).await?;
    }
    rows::settle(rig.database()).await;
    punctual.stop().await;
    punctual.restart().await;

    let begin = clock::now() + neighbours.iter().map(|it| it.time_to_schedule(rig)).sum::<Millis>() + 2 * NOTICE;
    let has_ended = Arc::new(AtomicBool::new(false));
    let trouble = async {
        let lines =
            try_join_all(neighbours.iter().map(|it| it.make_trouble(rig, load, begin, begin + rig.length(LENGTH))))
                .await?;
        clock::sleep_until(begin + rig.length(LENGTH)).await;
        has_ended.store(true, Ordering::Relaxed);
        anyhow::Ok(lines)
    };
    // Single reminders, batches of two, and a few on the channel that a neighbour has filled.
    let streams = [
        ("singles", rig.receiver.webhooks("/reminder"), Way::Posts(16), 10),
        ("batches", rig.receiver.webhooks("/reminder"), Way::Batches(2), 50),
        ("limited", rig.receiver.stream("limited", &rig.receiver.url("/reminder?n="), ""), Way::Posts(1), 503),
    ];
    let remind = streams.iter().map(|(_, stream, way, gap)| {
        let (has_ended, endless) = (has_ended.clone(), Plan::spaced(usize::MAX, begin, *gap));
        load.just_in_time(stream, *way, endless, move || has_ended.load(Ordering::Relaxed))
    });
    let (lines, _) = tokio::try_join!(trouble, try_join_all(remind))?;

    let label = || Line::new("beside", name(&chosen));
    for (kind, stream, ..) in &streams {
        let (faults, lateness) = (stream.faults().await, stream.lateness(..));
        rig.report(label().with("reminders", kind).with("n", lateness.count()).spread(&lateness).and(faults));
    }
    let memory = label().measured("peak_rss_mb", usage::peak_rss_mb(punctual.process().id())?);
    rig.report(lines.into_iter().fold(memory, Line::and));
    punctual.kill();
    let empty = if rig.database().is_sqlite() { "DELETE FROM" } else { "TRUNCATE" };
    for table in ["delivery", "notification", "attempt", "destination_state", "destination_pace"] {
        rig.database().execute(&format!("{empty} {table}")).await;
    }
    Ok(())
}
