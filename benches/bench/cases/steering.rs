//! What a row of a campaign with a long text costs, and how soon a campaign of 1,000,000 answers while it runs.

use std::time::Instant;

use anyhow::Result;
use serde_json::json;
use testbed::{Api, Request};

use crate::{clock, line::Line, rig::Rig};

const GROUP: &str = "/api/groups/news";
const BATCH_ITEMS: usize = 5000;
const TEXT_BYTES: usize = 2048;
const ROUNDS: usize = 11;

pub async fn run(rig: &Rig<'_>) -> Result<()> {
    let (punctual, count) = (rig.launch().try_start().await?, rig.count(1_000_000));
    // Random, so that no compression hides its size.
    let text: String = std::iter::repeat_with(|| rand::random_range('a'..='z')).take(TEXT_BYTES).collect();
    let defaults = json!({"content": text, "triggerTime": "now", "group": "news"});
    punctual.request("POST", &format!("{GROUP}/pause")).await.expect(200);
    for first in (0..count).step_by(BATCH_ITEMS) {
        let item = |number: usize| json!({"to": rig.receiver.url(&format!("/unheard?n={number}"))});
        let items: Vec<_> = (first..count.min(first + BATCH_ITEMS)).map(item).collect();
        punctual
            .post("/api/notifications/batch", json!({"defaults": defaults, "notifications": items}))
            .await
            .expect(201);
    }
    let (rows, with_indexes) = stored_bytes(rig).await;
    let sizes = Line::new("n", count).with("text_bytes", TEXT_BYTES).with("bytes_per_row", rows / count);
    rig.report(sizes.with("with_indexes", with_indexes / count));
    rig.report(time("status", || punctual.get("/api/status")).await);

    punctual.request("POST", &format!("{GROUP}/resume")).await.expect(200);
    rig.report(time("progress", || punctual.get(GROUP)).await);
    rig.report(time("correct", || punctual.patch(GROUP, json!({"title": "Corrected"}))).await);
    rig.report(time("rate", || punctual.patch(GROUP, json!({"rate": "5000/s"}))).await);
    rig.report(Line::new("rate", "5000/s").measured("sent_per_s", sent_per_second(&punctual).await));
    punctual.patch(GROUP, json!({"rate": null})).await.expect(200);
    rig.report(Line::new("rate", "none").measured("sent_per_s", sent_per_second(&punctual).await));
    let mut pauses = Vec::new();
    for _ in 0..ROUNDS {
        punctual.request("POST", &format!("{GROUP}/resume")).await.expect(200);
        pauses.push(milliseconds(punctual.request("POST", &format!("{GROUP}/pause"))).await);
    }
    rig.report(summary("pause", pauses));
    Ok(())
}

async fn time(name: &str, request: impl Fn() -> Request) -> Line {
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        times.push(milliseconds(request()).await);
    }
    summary(name, times)
}

/// It first leaves the campaign time to run.
async fn milliseconds(request: Request) -> f64 {
    clock::sleep(300).await;
    let started = Instant::now();
    request.await.expect(200);
    started.elapsed().as_secs_f64() * 1000.0
}

fn summary(name: &str, mut times: Vec<f64>) -> Line {
    times.sort_by(f64::total_cmp);
    Line::new("request", name).measured("median_ms", times[ROUNDS / 2]).measured("max_ms", times[ROUNDS - 1])
}

async fn sent_per_second(api: &Api) -> f64 {
    let sent = async || api.get(GROUP).await.expect(200)["counts"]["SENT"].as_f64().unwrap_or_default();
    let (before, started) = (sent().await, Instant::now());
    clock::sleep(5000).await;
    (sent().await - before) / started.elapsed().as_secs_f64()
}

/// The size of the tables that grow with a campaign, without and with their indexes.
async fn stored_bytes(rig: &Rig<'_>) -> (usize, usize) {
    const TABLES: &str = "('notification', 'delivery', 'shared_text')";
    let queries = match rig.database().is_sqlite() {
        true => ["name", "(SELECT tbl_name FROM sqlite_schema s WHERE s.name = dbstat.name)"]
            .map(|table| format!("SELECT sum(pgsize) FROM dbstat('main', 1) dbstat WHERE {table} IN {TABLES}")),
        false => ["pg_table_size", "pg_total_relation_size"]
            .map(|size| format!("SELECT sum({size}(oid))::bigint FROM pg_class WHERE relname IN {TABLES}")),
    };
    (rig.database().number(&queries[0]).await as usize, rig.database().number(&queries[1]).await as usize)
}
