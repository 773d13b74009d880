//! The lateness of 500 notifications a second, while rows past their retention are deleted.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use anyhow::Result;

use crate::{
    clock::{self, SECOND},
    line::Line,
    load::{Load, NOTICE, POSTS, Plan},
    rig::Rig,
    rows::{self, Rows},
};

pub async fn run(rig: &Rig<'_>) -> Result<()> {
    let (stream, finished) = (rig.receiver.webhooks("/hook"), rig.count(1_000_000));
    // Every finished row that is added is over a day old.
    let launch = rig.launch().set("retention", "12h");
    let punctual = rows::start_with(rig, launch, &stream, Rows { finished, waiting: 0 }).await?;

    let (begun, is_pruned) = (clock::now(), Arc::new(AtomicBool::new(false)));
    let watch = async {
        // The newest go last, and a search from their end of the index passes no deleted row.
        let newest = format!("SELECT coalesce(max(finish_time), 0) FROM delivery WHERE finish_time < {begun}");
        while rig.database().number(&newest).await > 0 {
            clock::sleep(SECOND / 2).await;
        }
        is_pruned.store(true, Ordering::Relaxed);
        anyhow::Ok(clock::now())
    };
    let (endless, enough) = (Plan::spaced(usize::MAX, begun + NOTICE, 2), is_pruned.clone());
    let remind = Load::on(&punctual).just_in_time(&stream, POSTS, endless, move || enough.load(Ordering::Relaxed));
    let (ended, _) = tokio::try_join!(watch, remind)?;
    let (faults, lateness) = (stream.faults().await, stream.lateness(..ended));
    let line = Line::new("pruned", finished).with("seconds", (ended - begun) / SECOND).with("n", lateness.count());
    rig.report(line.spread(&lateness).and(faults));
    Ok(())
}
