//! Tells an operator that notifications fail or run late: at once, and then one summary per interval for the whole pool.

use std::time::Duration;

use punctual_channels::recipient_host;
use punctual_service::insight::Backlog;
use punctual_shared::{
    domain::{Moment, Notification, WaitingFor},
    store::{AlertSummary, FailureCount},
};

use crate::{Alerts, Consumer};

/// An annex of the default app. Its own rows are never counted, so no alert is about an alert.
const APP: &str = "default/alerts";
/// A result is stamped when its send ends and written later, so a span closes this far in the past, and not before
/// the results that waited out a database's outage have had as long.
const RECORD_LAG: Duration = Duration::from_secs(10);
const CHECKS_PER_INTERVAL: u32 = 10;
/// With `MAX_BACKLOGS`, keeps a summary within the size limit of every channel.
const MAX_CAUSES: usize = 8;
const MAX_BACKLOGS: usize = 8;

pub(crate) async fn pass(consumer: &Consumer) -> anyhow::Result<usize> {
    let (store, Some(alerts)) = (&consumer.service.store, &consumer.settings.alerts) else { return Ok(0) };
    let (mark, now) = (store.reader().alerted_until().await?, store.clock().now());
    let lag = RECORD_LAG.min(alerts.every);
    let until = now - lag;
    let is_checked = until < mark + alerts.every / CHECKS_PER_INTERVAL;
    if is_checked
        || store.steady_for() < lag
        || store.reader().last_alert().await?.is_some_and(|last| until < last + alerts.every)
    {
        return Ok(0);
    }
    let from = if mark == Moment(0) { until - alerts.every } else { mark };
    let found = store.reader().alert_summary(from, until, alerts.late, APP).await?;
    let mut causes = Vec::new();
    for failures @ FailureCount { app, channel, code, count, .. } in found.failed.iter().take(MAX_CAUSES) {
        let host = store.reader().sample_recipient(failures, from).await?.as_deref().and_then(recipient_host);
        causes.push(format!("{count} failed on {channel}: {code}, {}", place(app, host.as_deref())));
    }
    let backlogs = if found.overdue > 0 { backlog_lines(consumer, until - alerts.late).await? } else { Vec::new() };
    let text = (found != AlertSummary::default()).then(|| describe(&found, causes, backlogs, from, alerts.late));
    let alert = text.map(|text| notification(consumer, alerts, text, now)).transpose()?;
    let count = usize::from(alert.is_some());
    Ok(if consumer.service.close_alert_span(mark, until, alert).await? { count } else { 0 })
}

pub(crate) async fn wait(consumer: &Consumer) {
    match &consumer.settings.alerts {
        Some(alerts) => tokio::time::sleep(alerts.every / CHECKS_PER_INTERVAL).await,
        None => std::future::pending().await,
    }
}

fn notification(
    consumer: &Consumer,
    alerts: &Alerts,
    (title, content): (String, String),
    now: Moment,
) -> anyhow::Result<Notification> {
    let route = alerts.route(&consumer.service.channels)?;
    Ok(Notification {
        app: APP.into(),
        channel: route.channel,
        to: alerts.to.clone(),
        title: Some(title),
        content,
        destination: route.destination,
        ..Notification::new(now)
    })
}

/// Says whose rows were due by `due` and still wait, and for what.
async fn backlog_lines(consumer: &Consumer, due: Moment) -> anyhow::Result<Vec<String>> {
    let (backlogs, more) = consumer.service.overdue_backlogs(due, APP, MAX_BACKLOGS).await?;
    let lines = backlogs.iter().map(|Backlog { app, channel, host, count, waiting_for, cause, .. }| {
        let hold = match waiting_for {
            Some(WaitingFor::Outage) => "outage",
            Some(WaitingFor::Throttled) => "throttled",
            Some(WaitingFor::Rate) => "rate",
            Some(WaitingFor::Paused) => "paused",
            // An overdue row has already waited out its window and its retry delay.
            Some(WaitingFor::Window | WaitingFor::Retry | WaitingFor::Completion) | None => "no free slot",
        };
        let cause = cause.as_ref().map(|code| format!(", after {code}")).unwrap_or_default();
        format!("{count} wait on {channel}: {hold}, {}{cause}", place(app, host.as_deref()))
    });
    Ok(lines.chain((more > 0).then(|| format!("and {more} more"))).collect())
}

fn place(app: &str, host: Option<&str>) -> String {
    let at_host = host.map(|host| format!(", at {host}")).unwrap_or_default();
    format!("in the app {app}{at_host}")
}

/// A title and a text.
fn describe(
    summary: &AlertSummary,
    causes: Vec<String>,
    backlogs: Vec<String>,
    from: Moment,
    late: Duration,
) -> (String, String) {
    let failed: i64 = summary.failed.iter().map(|failed| failed.count).sum();
    let mut lines = vec![format!("Since {from}:")];
    lines.extend(causes);
    if let Some(more @ 1..) = summary.failed.len().checked_sub(MAX_CAUSES) {
        lines.push(format!("and {more} rarer causes"));
    }
    for (count, what) in [(summary.late, "went out"), (summary.overdue, "still wait, already")] {
        lines.extend((count > 0).then(|| format!("{count} {what} more than {late:?} late")));
    }
    lines.extend(backlogs);
    (format!("punctual: {failed} failed, {} late", summary.late + summary.overdue), lines.join("\n"))
}
