//! An advance does all that production would have done meanwhile, each thing at its own time.

use serde_json::json;
use standardwebhooks::Webhook;
use testbed::{Answer, Gate, Receiver};

use super::*;

#[tokio::test]
async fn a_week_of_schedules_windows_retries_chains_and_digests_passes_in_order() {
    let flaky = Receiver::answering(|it| Answer::status(if it.index < 2 { 500 } else { 200 })).await;
    let api = start(launch().set("webhook_allow", "127.0.0.1")).await;
    api.put("/api/contacts/ann", json!({})).await.expect(201);
    api.post("/api/schedules", json!({"content": "Cron", "cron": "0 9 * * FRI-MON"})).await.expect(201);
    api.put("/api/templates/news", json!({"content": "{{ items | map(attribute='n') | join(',') }}"}))
        .await
        .expect(201);
    let window = json!({"from": "08:00", "to": "21:00", "days": ["tue"]});
    for fields in [
        json!({"content": "Window", "delay": "1h", "window": window}),
        json!({"content": "Retried", "delay": "2h", "to": flaky.url("/"), "retryDelays": ["1m", "1d"]}),
        json!({"content": "Page", "delay": "3d", "then": [{"after": "30m", "content": "Escalate"}]}),
        json!({"content": "Too late", "delay": "7d1ms"}),
    ] {
        create(&api, fields).await;
    }
    for n in [1, 2, 3] {
        let item = json!({"contact": "ann", "channel": "log", "template": "news", "digest": "news", "delay": "5h", "data": {"n": n}});
        assert!(api.post(NOTIFICATIONS, item).await.status < 300);
        advance(&api, "3h").await;
    }
    api.post(ADVANCE, json!({"to": "2037-03-08T00:00"})).await.expect(200);

    let expected = [
        "01T05:00:00.000 1,2",
        "01T09:00:00.000 Cron",
        "01T11:00:00.000 3",
        "Retried",
        "02T09:00:00.000 Cron",
        "03T08:00:00.000 Window",
        "04T00:00:00.000 Page",
        "04T00:30:00.000 Escalate",
        "06T09:00:00.000 Cron",
        "07T09:00:00.000 Cron",
    ];
    // The waits between attempts are spread a little.
    let mut timeline = timeline(&api).await;
    assert!(timeline[3].starts_with("02T0") && timeline[3].ends_with("Retried"), "{timeline:#?}");
    timeline[3] = "Retried".into();
    assert_eq!(timeline, expected);

    let verifier = Webhook::new(api.get("/api/app").await.json["webhookSecret"].as_str().unwrap()).unwrap();
    assert_eq!(flaky.count(), 3);
    flaky.arrivals().iter().for_each(|it| verifier.verify(&it.body, &it.headers).unwrap());
}

#[tokio::test]
async fn a_rate_spaces_sends_and_a_pause_holds_them_until_they_expire_or_it_ends() {
    let api = start(launch()).await;
    api.patch("/api/groups/paced", json!({"rate": "1/h"})).await.expect(200);
    api.request("POST", "/api/groups/paused/pause").await.expect(200);
    create_all(&api, json!({"content": "Paced", "group": "paced"}), vec![json!({}); 3]).await;
    let stale = create(&api, json!({"group": "paused", "expiresAfter": "1h"})).await;
    create(&api, json!({"content": "Resumed", "group": "paused"})).await;
    advance(&api, "7d").await;
    api.request("POST", "/api/groups/paused/resume").await.expect(200);
    advance(&api, "0s").await;

    let minutes: Vec<String> = timeline(&api).await.iter().map(|line| [&line[..8], &line[15..]].concat()).collect();
    assert_eq!(minutes, ["02T00:00 Paced", "02T01:00 Paced", "02T02:00 Paced", "08T00:00 Resumed"]);
    let stale = api.get(&path(id(&stale))).await.expect(200);
    assert_eq!([&stale["status"], &stale["finishTime"]], ["EXPIRED", "2037-03-02T01:00:00.001Z"]);
}

#[tokio::test]
async fn a_receiver_that_is_down_is_probed_and_its_backlog_follows() {
    let receiver = Receiver::answering(|_| Answer::status(503)).await;
    let api = start(launch().set("webhook_allow", "127.0.0.1")).await;
    create_all(&api, json!({"to": receiver.url("/"), "delay": "1s"}), vec![json!({}); 30]).await;
    advance(&api, "1m").await;
    assert!(sent(&api).await.is_empty());
    receiver.answer_with(|_| Answer::ok());
    advance(&api, "1d").await;
    assert_eq!(sent(&api).await.len(), 30);
}

#[tokio::test]
async fn a_job_that_never_reports_runs_out_of_time_and_one_that_does_is_followed_by_its_delay() {
    let app = Receiver::answering(|_| Answer::status(202)).await;
    let api = start(launch().set("webhook_allow", "127.0.0.1").set("retry_delays", "none")).await;
    let job = json!({"content": "Run", "to": app.url("/"), "fixedDelay": "1h", "completeWithin": "10m"});
    api.post("/api/schedules", job).await.expect(201);
    advance(&api, "5m").await;
    let first = app.arrivals()[0].json();
    api.post(&format!("{}/complete", path(id(&first))), json!({"attempt": 1})).await.expect(200);
    advance(&api, "2h10m").await;

    assert_eq!(timeline(&api).await, ["01T00:00:00.000 Run", "01T01:05:00.000 Run", "01T02:15:00.000 Run"]);
    let second = api.get(&path(id(&app.arrivals()[1].json()))).await.expect(200);
    assert_eq!([&second["status"], &second["lastError"]["code"]], ["FAILED", "not_completed"]);
}

#[tokio::test]
async fn the_clock_stands_still_and_only_goes_forward() {
    let api = start(launch()).await;
    let now = create(&api, json!({"triggerTime": "now"})).await;
    assert_eq!(api.wait_for_status(id(&now), "SENT").await["finishTime"], "2037-03-01T00:00:00.000Z");
    for (body, field, cause) in [
        (json!({}), "by", "required"),
        (json!({"by": "-1h"}), "by", "negative"),
        (json!({"by": "200 years"}), "by", "over 100 years"),
        (json!({"by": "1h", "to": "now"}), "by", "keep one"),
        (json!({"to": "2037-02-28T23:59"}), "to", "only goes forward"),
    ] {
        refused(api.post(ADVANCE, body).await, field, cause);
    }
    tokio::join!(advance(&api, "1h"), advance(&api, "1h"));
    assert_eq!(api.get(CLOCK).await.expect(200)["now"], "2037-03-01T02:00:00.000Z");
}

#[tokio::test]
async fn a_receiver_can_read_the_clock_while_an_advance_waits_for_it() {
    let (api, gate) = (start(launch().set("webhook_allow", "127.0.0.1")).await, Gate::default());
    let held = gate.clone();
    let receiver = Receiver::answering(move |_| Answer::ok().behind(&held)).await;
    create(&api, json!({"to": receiver.url("/"), "delay": "1h"})).await;
    let read = async {
        receiver.wait_for(1).await;
        assert_eq!(api.get(CLOCK).await.expect(200)["now"], "2037-03-01T01:00:00.000Z");
        gate.open();
    };
    tokio::join!(advance(&api, "1d"), read);
}

#[tokio::test]
async fn the_list_of_sends_counts_those_that_it_has_dropped() {
    let api = start(launch()).await;
    create(&api, json!({"content": "First", "delay": "1h"})).await;
    create_all(&api, json!({}), vec![json!({}); 10_000]).await;
    advance(&api, "1d").await;
    let list = api.get(SENT).await.expect(200);
    assert_eq!((&list["dropped"], &list["items"][0]["content"]), (&json!(1), &json!("Stand up")));
}
