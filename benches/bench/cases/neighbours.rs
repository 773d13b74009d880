//! The lateness of single reminders, 100 a second, while other notifications to the same origin make trouble.

use anyhow::{Result, ensure};

use crate::{
    clock::{self, Millis, SECOND},
    line::Line,
    load::{BATCHES, Load, Plan, Way},
    rig::Rig,
};

const GAP: Millis = 10;
const REMINDERS: Way = Way::Posts(16);

pub async fn run(rig: &Rig<'_>) -> Result<()> {
    let punctual = rig.launch().try_start().await?;
    beside_a_campaign(rig, Load::on(&punctual)).await?;
    beside_a_hang(rig, Load::on(&punctual)).await
}

/// One stream of reminders shares the campaign's URL, and one only its origin. Only those that were due while the
/// campaign was being sent count for lateness.
async fn beside_a_campaign(rig: &Rig<'_>, load: Load) -> Result<()> {
    let (campaign, count) = (rig.receiver.webhooks("/campaign"), rig.count(100_000));
    let due = rig.time_to_schedule(load, &campaign, BATCHES, count).await?;
    load.ahead(&campaign, BATCHES, Plan::together(count, due)).await?;

    let (same_origin, same_url) = (rig.receiver.webhooks("/reminder"), campaign.sibling());
    let remind = |stream| {
        let (campaign, endless) = (campaign.clone(), Plan::spaced(usize::MAX, due, GAP));
        load.just_in_time(stream, REMINDERS, endless, move || campaign.has_ended())
    };
    tokio::try_join!(remind(&same_origin), remind(&same_url))?;

    let line = Line::new("campaign", count).measured("sent_per_s", campaign.sent_per_second());
    rig.report(line.and(campaign.faults().await));
    for (sharing, stream) in [("origin", same_origin), ("url", same_url)] {
        let faults = stream.faults().await;
        let lateness = stream.lateness(..=campaign.last_arrival());
        let line = Line::new("beside", "campaign").with("sharing", sharing).with("n", lateness.count());
        rig.report(line.spread(&lateness).and(faults));
    }
    Ok(())
}

/// Lasts until after the first sends have run into their time limit of 10 s.
async fn beside_a_hang(rig: &Rig<'_>, load: Load) -> Result<()> {
    let (hanging, count) = (rig.receiver.webhooks("/hang"), rig.count(10_000));
    let due = rig.time_to_schedule(load, &hanging, BATCHES, count).await?;
    load.ahead(&hanging, BATCHES, Plan::together(count, due)).await?;

    let reminders = rig.receiver.webhooks("/reminder");
    let first = due.max(clock::now() + SECOND);
    let plan = Plan::spaced((rig.length(12 * SECOND) / GAP) as usize, first, GAP);
    load.just_in_time(&reminders, REMINDERS, plan, || false).await?;
    let faults = reminders.faults().await;
    ensure!(hanging.arrived() > 0, "nothing was sent to the receiver that hangs");
    let line = Line::new("beside", "hang").with("sharing", "origin").with("hung", hanging.arrived());
    rig.report(line.with("n", plan.count).spread(&reminders.lateness(..)).and(faults));
    Ok(())
}
