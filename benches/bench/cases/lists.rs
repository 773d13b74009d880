//! Reading from a full table, and changing a large group in it.

use std::{collections::BTreeSet, time::Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use testbed::{Api, Postgres};

use crate::{
    clock::{self, DAY},
    line::{Line, Samples},
    rig::Rig,
    rows,
};

const LIST: &str = "/api/notifications";
const REPEATS: usize = 11;

/// A name for the line, and the path to GET.
type Read = (&'static str, String);

pub async fn run(rig: &Rig<'_>) -> Result<()> {
    let mut punctual = rig.launch().try_start().await?;
    let mut reads = plant(rig, &punctual).await;
    punctual.stop().await;
    let count = rig.count(1_000_000);
    rows::add(rig.database(), rows::Rows::half_finished(count)).await;

    let punctual = rig.launch().try_start().await?;
    reads.extend(follow_ups(&punctual).await?);
    let mut lines = Vec::new();
    for (name, path) in &reads {
        lines.push(Line::new("rows", count).with("read", name).and(time(&punctual, path).await?));
    }
    // SQLite cannot tell another process how it ran a statement, so there the times stand alone.
    if let Some(postgres) = &rig.postgres {
        lines = lines.into_iter().zip(plans(rig, postgres, &reads).await?).map(|(line, plan)| line.and(plan)).collect();
    }
    lines.into_iter().for_each(|line| rig.report(line));
    change_the_group(rig, &punctual, count).await
}

/// Adds the few rows that the narrow filters must find among all the others, and returns the reads.
async fn plant(rig: &Rig<'_>, api: &Api) -> Vec<Read> {
    let (to, later) = (rig.receiver.url("/rare"), clock::now() + 150 * DAY);
    let defaults = json!({"content": "Stand up", "triggerTime": later, "to": to, "group": "small"});
    for owner in ["", "?owner=ann"] {
        let batch = json!({"defaults": defaults, "notifications": vec![json!({}); 100]});
        api.post(&format!("{LIST}/batch{owner}"), batch).await.expect(201);
    }
    let filters = [
        ("all", String::new()),
        ("newest", "order=desc".into()),
        ("limit-1000", "limit=1000".into()),
        ("app", "app=default".into()),
        ("pending", "status=PENDING".into()),
        ("sending", "status=SENDING".into()),
        ("sent", "status=SENT".into()),
        ("failed", "status=FAILED".into()),
        ("two-statuses", "status=CANCELLED,EXPIRED".into()),
        ("channel", "channel=log".into()),
        ("large-group", "group=campaign".into()),
        ("small-group", "group=small".into()),
        ("to", format!("to={to}")),
        ("owner", "owner=ann".into()),
        ("cause", "cause=http_410".into()),
        ("schedule", "scheduleId=00000000-0000-7000-8000-000000000000".into()),
        ("after", format!("after={later}")),
        ("before", format!("before={later}&order=desc")),
        ("channel-and-failed", "channel=webhook&status=FAILED".into()),
        ("channel-and-pending", "channel=log&status=PENDING".into()),
        ("group-and-failed", "group=campaign&status=FAILED".into()),
    ];
    let lookups = [
        ("by-key", format!("{LIST}/by-key/key-10")),
        ("small-group-counts", "/api/groups/small".into()),
        ("large-group-counts", "/api/groups/campaign".into()),
    ];
    filters.into_iter().map(|(name, query)| (name, format!("{LIST}?{query}"))).chain(lookups).collect()
}

/// The reads that need something from an earlier answer.
async fn follow_ups(api: &Api) -> Result<[Read; 3]> {
    let failed = api.get(&format!("{LIST}?status=FAILED")).await.expect(200);
    let id = failed["items"][0]["id"].as_str().context("no FAILED row is listed")?;
    let middle = api.get(&format!("{LIST}?limit=1&after={}", clock::now())).await.expect(200);
    let cursor = middle["next"].as_str().context("the list ends in its middle")?;
    Ok([
        ("middle-page", format!("{LIST}?cursor={cursor}")),
        ("by-id", format!("{LIST}/{id}")),
        ("attempts", format!("{LIST}/{id}/attempts")),
    ])
}

/// From the request to the parsed answer.
async fn time(api: &Api, path: &str) -> Result<Line> {
    let (mut micros, mut items) = (Vec::new(), 0);
    for _ in 0..REPEATS {
        let started = Instant::now();
        let reply = api.get(path).try_send().await?;
        micros.push(started.elapsed().as_micros() as i64);
        ensure!(reply.status == 200, "GET {path} answered {}: {}", reply.status, reply.text);
        items = reply.json["items"].as_array().map_or(1, Vec::len);
    }
    let times = Samples::from_iter(micros);
    Ok(Line::new("items", items)
        .measured("p50_ms", times.percentile_ms(50))
        .measured("max_ms", times.percentile_ms(100)))
}

/// What `auto_explain` logs while a second producer, which does nothing else, answers each read.
async fn plans(rig: &Rig<'_>, postgres: &Postgres, reads: &[Read]) -> Result<Vec<Line>> {
    let explaining = "ALTER DATABASE postgres SET session_preload_libraries = auto_explain;
        ALTER DATABASE postgres SET auto_explain.log_min_duration = 0;
        ALTER DATABASE postgres SET auto_explain.log_analyze = on";
    rig.database().execute(explaining).await;
    let producer = rig.launch().role("producer").try_start().await?;
    let mut lines = Vec::new();
    for (name, path) in reads {
        // PostgreSQL may change to a generic plan at a statement's sixth run.
        let _ = time(&producer, path).await?;
        let start = postgres.log().len();
        producer.get(path).await.expect(200);
        let plan = postgres.log().split_off(start);
        if rig.options.plans {
            println!("--- {name}: GET {path}\n{plan}");
        }
        let named_after = |words: &str| -> BTreeSet<&str> {
            plan.split(words).skip(1).filter_map(|rest| rest.split_whitespace().next()).collect()
        };
        let indexes = Vec::from_iter(&named_after("Scan using ") | &named_after("Backward using "));
        ensure!(plan.contains("Scan"), "PostgreSQL logged no plan for GET {path}");
        let line = Line::new("rows_visited", rows_visited(&plan)).with("indexes", indexes.join(","));
        lines.push(line.faults("table_scans", named_after("Seq Scan on ").len()));
    }
    rig.database().execute("ALTER DATABASE postgres RESET ALL").await;
    Ok(lines)
}

/// What the scans returned or filtered out. A walk through a whole index is no table scan, but shows here.
fn rows_visited(plan: &str) -> u64 {
    let number_after =
        |line: &str, words: &str| -> Option<f64> { line.rsplit_once(words)?.1.split([' ', ')']).next()?.parse().ok() };
    let (mut visited, mut scan_loops) = (0.0, 0.0);
    for line in plan.lines() {
        if line.contains("(cost=") {
            let is_scan = line.contains(" using ") || line.contains("Seq Scan");
            scan_loops = number_after(line, "loops=").filter(|_| is_scan).unwrap_or(0.0);
        }
        let rows = number_after(line, "Removed by Filter: ").or_else(|| number_after(line, " rows="));
        visited += rows.unwrap_or(0.0) * scan_loops;
    }
    visited as u64
}

async fn change_the_group(rig: &Rig<'_>, api: &Api, rows: usize) -> Result<()> {
    let members = rig.database().number("SELECT count(*) FROM notification WHERE group_name = 'campaign'").await;
    for (change, body) in [("shift", json!({"by": "-2h"})), ("cancel", Value::Null)] {
        let (request, started) = (api.request("POST", &format!("/api/groups/campaign/{change}")), Instant::now());
        let answer = if body.is_null() { request } else { request.json(&body) }.await.expect(200);
        let affected = answer["affected"].as_i64().context("the answer has no `affected`")?;
        let line = Line::new("rows", rows).with("change", change).with("n", affected);
        let line = line.measured("seconds", started.elapsed().as_secs_f64());
        rig.report(line.faults("missing", members.abs_diff(affected) as usize));
    }
    Ok(())
}
