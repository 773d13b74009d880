//! A week of one application's work, in a sandbox.

use std::time::Instant;

use anyhow::Result;
use serde_json::json;
use testbed::{Answer, Receiver};

use crate::{line::Line, rig::Rig};

const NOTIFICATIONS: &str = "/api/notifications";

pub async fn run(rig: &Rig<'_>) -> Result<()> {
    let sandbox = rig.launch().flag("--sandbox").set("time_zone", "UTC").try_start().await?;
    let flaky = Receiver::answering(|it| Answer::status(if it.json()["attempt"] == 3 { 200 } else { 500 })).await;
    for cron in ["0 * * * *", "0 9 * * *"] {
        sandbox.post("/api/schedules", json!({"content": "Report", "cron": cron})).await.expect(201);
    }
    sandbox.put("/api/templates/news", json!({"content": "{{ items | length }} comments"})).await.expect(201);
    sandbox.put("/api/contacts/ann", json!({})).await.expect(201);
    let days = 0..7;
    for day in days.clone() {
        let delay = format!("{}h", day * 20 + 1);
        for request in [
            json!({"content": "Window", "delay": delay, "window": {"from": "08:00", "to": "09:00"}}),
            json!({"content": "Retried", "delay": delay, "to": flaky.url("/")}),
            json!({"content": "Page", "delay": delay, "then": [{"after": "30m"}]}),
            json!({"contact": "ann", "channel": "log", "template": "news", "digest": day, "delay": delay, "data": {}}),
        ] {
            sandbox.post(NOTIFICATIONS, request).await.expect(201);
        }
    }

    let started = Instant::now();
    sandbox.post("/api/sandbox/advance", json!({"by": "7d"})).await.expect(200);
    let took = started.elapsed();
    let sent = sandbox.get("/api/sandbox/sent").await.expect(200)["items"].as_array().map_or(0, Vec::len);
    // Each day has 25 firings, and five sends from its four requests.
    let expected = days.len() * (25 + 5);
    rig.report(
        Line::new("sent", sent)
            .measured("week_ms", took.as_secs_f64() * 1000.0)
            .faults("lost", expected.abs_diff(sent)),
    );
    Ok(())
}
