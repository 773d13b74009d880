//! What open inbox streams cost the producer that holds them, and how soon an item is on its stream.

use anyhow::Result;
use serde_json::json;
use testbed::EventStream;
use tokio::task::JoinSet;

use crate::{
    clock::{Millis, SECOND},
    line::Line,
    load::{BATCHES, Load, Plan},
    rig::Rig,
    usage,
};

const STREAMS: usize = 5000;
const GAP: Millis = 3;
const LENGTH: Millis = 30 * SECOND;

pub async fn run(rig: &Rig<'_>) -> Result<()> {
    let launch = rig.launch().config("[channels.inbox]\nkind = 'inbox'");
    // SQLite serves one process, which so has both roles.
    let (mut producer, _consumer) = if rig.database().is_sqlite() {
        (launch.try_start().await?, None)
    } else {
        (launch.clone().role("producer").try_start().await?, Some(launch.role("consumer").try_start().await?))
    };
    let (load, process, streams) = (Load::on(&producer), producer.process().id(), rig.count(STREAMS));
    load.put_contacts(streams, |_| json!({})).await?;
    let items = rig.receiver.stream_of(move |mark| {
        let contact = mark.number % streams;
        format!(r#""channel":"inbox","contact":"{contact}","title":"{contact}","content":"You have a reply. {mark}""#)
    });

    let (without_streams, mut readers) = (usage::rss_mb(process)?, JoinSet::new());
    for contact in (0..streams).map(|number| number.to_string()) {
        let mut events = EventStream::open(producer.get("/api/inbox/stream").query("contact", &contact)).await;
        let items = items.clone();
        readers.spawn(async move {
            while let Some((_, item)) = events.next().await {
                // An item on someone else's stream has not arrived, and is counted as missing.
                if item["title"] == contact {
                    items.note(item["content"].as_str().unwrap_or_default());
                }
            }
        });
    }
    let with_streams = usage::rss_mb(process)?;

    // All are scheduled before the first is due, so that making load never delays the reading of a stream.
    let count = (rig.length(LENGTH) / GAP) as usize;
    let first = rig.time_to_schedule(load, &items, BATCHES, count).await?;
    load.ahead(&items, BATCHES, Plan::spaced(count, first, GAP)).await?;
    let faults = items.faults().await;
    let line = Line::new("streams", streams).with("n", count).with("per_s", SECOND / GAP).spread(&items.lateness(..));
    let line = line.measured("rss_before_mb", without_streams).measured("rss_open_mb", with_streams);
    let closed = std::iter::from_fn(|| readers.try_join_next()).count();
    rig.report(line.measured("peak_rss_mb", usage::peak_rss_mb(process)?).and(faults).faults("closed", closed));
    readers.shutdown().await;
    Ok(())
}
