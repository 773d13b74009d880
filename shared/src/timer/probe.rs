//! Finds out whether messages get through the broker, by sending one to this process again and again.

use std::time::Duration;

use anyhow::{Context, bail};
use futures_util::StreamExt;
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use super::{Timer, broker::ProbeQueue};

const PROBE_EVERY: Duration = Duration::from_millis(400);
const ROUND_TRIP_LIMIT: Duration = Duration::from_millis(500);
/// After this many probes that the broker took and never delivered, the consuming connection has gone silent.
const MAX_LOST: u32 = 10;

/// Keeps `works` up to date. It ends only when the consuming connection must be replaced. A broker that has no probe
/// queue is taken to work for as long as it can be published to.
pub(super) async fn run(
    timer: &Timer,
    mut queue: Option<ProbeQueue>,
    works: &watch::Sender<bool>,
) -> anyhow::Result<()> {
    let report = |value: bool| works.send_if_modified(|known| std::mem::replace(known, value) != value);
    let mut lost = 0;
    loop {
        match (timer.connection(), &mut queue) {
            (Some(connection), Some(ProbeQueue { address, echoes })) => {
                let echo = async {
                    let echo = timeout(ROUND_TRIP_LIMIT, echoes.next()).await.ok();
                    report(echo.is_some());
                    echo
                };
                match tokio::join!(connection.publish_probe(address), echo) {
                    (_, Some(echo)) => {
                        echo.context("the probe's queue was deleted")??;
                        lost = 0;
                    }
                    (Ok(()), None) if lost == MAX_LOST => bail!("the broker takes messages but delivers none"),
                    (published, None) => lost += u32::from(published.is_ok()),
                }
            }
            (connection, _) => _ = report(connection.is_some()),
        }
        sleep(PROBE_EVERY).await;
    }
}
