//! The inbox and its stream.

use serde_json::json;
use testbed::{EventStream, Stack};

use super::*;

testbed::on_both_databases!(
    an_inbox_lists_what_was_sent_as_rendered_and_counts_the_unread,
    a_stream_has_each_item_once_and_resumes_with_no_gap,
    a_stream_ends_with_its_token_and_does_not_hold_up_a_stop,
);

const STREAM: &str = "/api/inbox/stream";

async fn an_inbox_lists_what_was_sent_as_rendered_and_counts_the_unread(stack: Stack) {
    let api = launch(&stack).start().await;
    api.put("/api/templates/note", json!({"title": "Note", "content": "No. {{ data.n }}"})).await.expect(201);
    for n in 1..=3 {
        ending(&api, json!({"channel": "inbox", "template": "note", "data": {"n": n}})).await;
    }
    ending(&api, json!({"channel": "inbox", "contact": "bob"})).await;
    notify(&api, json!({"channel": "inbox", "delay": "1d"})).await;
    api.put("/api/templates/note", json!({"content": "Changed"})).await.expect(200);

    let ann = token(&api, json!({"owner": "ann", "scope": "inbox"})).await;
    let page = ann.get("/api/inbox?limit=2").await.expect(200);
    assert_eq!(
        pick(&page["items"][0], &["title", "content", "data", "ackTime"]),
        json!(["Note", "No. 3", {"n": 3}, null])
    );
    assert_eq!(page["unread"], 3);
    act(&ann, &text(&page["items"][0]["id"]), "ack", json!({})).await.expect(200);
    let rest = api.get("/api/inbox?contact=ann").query("cursor", &text(&page["next"])).await.expect(200);
    assert_eq!(json!([rest["items"][0]["content"], rest["unread"], rest["next"]]), json!(["No. 1", 2, null]));
    refused(api.get("/api/inbox").await, "contact", "required");
    refused(
        api.post(NOTIFICATIONS, for_ann(json!({"channel": "inbox", "contact": null}))).await,
        "contact",
        "required",
    );
}

async fn a_stream_has_each_item_once_and_resumes_with_no_gap(stack: Stack) {
    let pool = Pool::start(&stack, launch(&stack), 3).await;
    let api = pool.producer();
    let ann = token(api, json!({"owner": "ann", "scope": "inbox"})).await;
    ending(api, json!({"channel": "inbox", "content": "Old"})).await;
    let listed = text(&ann.get("/api/inbox").await.json["lastEventId"]);
    let mut stream = EventStream::open(ann.get(STREAM)).await;

    let body = r#"{"contact": "ann", "channel": "inbox", "delay": "0s", "content": "a\n\ndata: b", "data": {
        "n": 1}}"#;
    ending(api, json!({"channel": "inbox", "contact": "bob"})).await;
    api.request("POST", NOTIFICATIONS).body(body).await.expect(201);
    let (first_id, first) = stream.next().await.unwrap();
    assert_eq!(pick(&first, &["content", "data"]), json!(["a\n\ndata: b", {"n": 1}]));

    let many = (0..300).map(|_| notify(api, json!({"channel": "inbox"})));
    let reading = async {
        let (mut got, mut last) = (Vec::new(), first_id);
        while got.len() < 300 {
            if got.len() % 40 == 20 {
                stream = EventStream::open(ann.get(STREAM).header("Last-Event-ID", &last)).await;
            }
            let (id, item) = stream.next().await.unwrap();
            got.push(text(&item["id"]));
            last = id;
        }
        got
    };
    let (mut made, mut got) = tokio::join!(futures_util::future::join_all(many), reading);
    made.sort();
    got.sort();
    assert_eq!(got, made);
    assert_eq!(
        EventStream::open(ann.get(STREAM).header("Last-Event-ID", &listed)).await.next().await.unwrap().1,
        first
    );
    refused(ann.get(STREAM).header("Last-Event-ID", "x").await, "Last-Event-ID", "not the id");
}

async fn a_stream_ends_with_its_token_and_does_not_hold_up_a_stop(stack: Stack) {
    let mut api = launch(&stack).start().await;
    let brief = token(&api, json!({"owner": "bob", "scope": "inbox", "ttl": "3s"})).await;
    assert!(EventStream::open(brief.get(STREAM)).await.next().await.is_none());

    let mut streams = Vec::new();
    for _ in 0..20 {
        streams.push(EventStream::open(api.get(STREAM).query("contact", "ann")).await);
    }
    problem(api.get(STREAM).query("contact", "ann").await, 429, "too_many_streams");
    let (status, last) = tokio::join!(api.stop(), streams[0].next());
    assert!(status.success() && last.is_none());
}
