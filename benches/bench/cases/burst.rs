//! Many notifications that are due in the same millisecond.

use anyhow::{Context, Result, ensure};
use serde_json::json;
use testbed::{Launch, Punctual};
use tokio::process::Command;

use crate::{
    clock::{self, Millis},
    line::Line,
    load::{BATCHES, Load, Plan},
    receiver::{SLOW_MAIL, Stream},
    rig::Rig,
    usage,
};

pub async fn webhooks(rig: &Rig<'_>, count: usize) -> Result<()> {
    run(rig, rig.launch(), rig.receiver.webhooks("/hook"), rig.count(count)).await
}

/// The CPU of a send is its share of a core over its rate.
pub async fn paths(rig: &Rig<'_>) -> Result<()> {
    webhooks(rig, 50_000).await?;
    run(rig, rig.launch(), rig.receiver.stream("webhook", &rig.receiver.url("/users/"), ""), rig.count(50_000)).await
}

/// Without FCM's quota of 10,000 a second, which is the channel's default rate and would be the result.
pub async fn pushes(rig: &Rig<'_>) -> Result<()> {
    let key = Command::new("openssl").args(["genpkey", "-algorithm", "RSA"]).output().await;
    let key = key.context("making a service account's key needs the openssl command")?;
    ensure!(key.status.success(), "openssl made no key: {}", String::from_utf8_lossy(&key.stderr));
    let account = json!({
        "project_id": "news", "client_email": "sender@example.com", "token_uri": rig.receiver.url("/token"),
        "private_key": String::from_utf8(key.stdout)?,
    });
    let endpoint = rig.receiver.url("");
    let config =
        format!("[channels.push]\nkind = 'fcm'\ncredentials = '{account}'\nendpoint = '{endpoint}'\nrate = 'none'");
    // As long as a real registration token.
    let devices = rig.receiver.stream("push", "device-", &format!(":{}", "x".repeat(140)));
    run(rig, rig.launch().config(config), devices, rig.count(100_000)).await
}

/// With the default of ten connections, the slow server can take 200 a second.
pub async fn mails(rig: &Rig<'_>) -> Result<()> {
    let (quick, slow) = (rig.receiver.smtp_url(), rig.receiver.slow_smtp_url()?);
    for (url, server_ms, count) in [(quick, 0, 10_000), (slow, SLOW_MAIL.as_millis(), 3000)] {
        let config = format!("[channels.mail]\nkind = 'email'\nurl = '{url}'\nfrom = 'reminders@example.com'");
        let mails = rig.receiver.stream("mail", "user", "@example.com");
        let line = measure(rig, rig.launch().config(config), mails, rig.count(count)).await?;
        rig.report(Line::new("server_ms", server_ms).and(line));
    }
    Ok(())
}

async fn run(rig: &Rig<'_>, launch: Launch, stream: Stream, count: usize) -> Result<()> {
    measure(rig, launch, stream, count).await.map(|line| rig.report(line))
}

async fn measure(rig: &Rig<'_>, launch: Launch, stream: Stream, count: usize) -> Result<Line> {
    let mut punctual = launch.try_start().await?;
    let load = Load::on(&punctual);
    let due = rig.time_to_schedule(load, &stream, BATCHES, count).await?;
    let scheduling = load.ahead(&stream, BATCHES, Plan::together(count, due)).await?;
    let line = Line::new("n", count).measured("scheduled_per_s", scheduling.per_second);
    Ok(line.and(watch(rig, &mut punctual, &stream, due).await?))
}

/// Waits for a burst that has been scheduled. The CPU figures cover only the sending.
pub async fn watch(rig: &Rig<'_>, punctual: &mut Punctual, stream: &Stream, due: Millis) -> Result<Line> {
    clock::sleep_until(due - 20).await;
    let meter = rig.meter(punctual)?;
    stream.ended().await;
    let cpu = meter.read()?;
    Ok(Line::default()
        .measured("sent_per_s", stream.sent_per_second())
        .measured("first_ms", stream.lateness(..).percentile_ms(0))
        .measured("peak_rss_mb", usage::peak_rss_mb(punctual.process().id())?)
        .and(cpu)
        .and(stream.faults().await))
}
