//! Bad input gets a refusal that names its cause, and odd but good input is kept as it was.

use serde_json::json;
use testbed::Stack;

use super::*;

#[tokio::test]
async fn a_body_that_is_no_json_object_is_refused_by_cause() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    let post = |body: Vec<u8>| punctual.request("POST", NOTIFICATIONS).body(body);
    for (body, cause) in [
        ("", "is empty"),
        (r#"{"content": "x", "delay": "5s""#, "line 1 column 30"),
        (r#"{"content": "x", "delay": "5s",}"#, "line 1 column 32: a trailing comma"),
        ("// mine\n{\"content\": \"x\", \"delay\": \"5s\"}", "line 1 column 1: a comment"),
        ("'{content: x}'", "double quotes"),
        (r#"{"content": "x", "delay": "5s"} x"#, "trailing characters"),
        ("content=x&delay=5s", "not a form"),
        (r#"[{"content": "x", "delay": "5s"}]"#, "one JSON object"),
        (r#"{"content": "x", "delay": "5s", "delay": "5d"}"#, "\"delay\" twice"),
        (&"[".repeat(500_000), "not valid JSON"),
    ] {
        let detail = problem(post(body.into()).await, 400, "malformed_json");
        assert!(detail.contains(cause), "{cause:?} is not in: {detail}");
    }
    assert!(problem(post(b"{\"content\": \"\xff\"}".into()).await, 400, "malformed_body").contains("UTF-8"));
    problem(post(b"\x1f\x8b".into()).header("content-encoding", "gzip").await, 415, "compressed_body");
    assert!(list(&punctual, "").await.is_empty());

    let saved_by_notepad = "\u{feff}{\"content\": \"开会\",\r\n\"delay\": \"1d\"}\r\n";
    let reply = post(saved_by_notepad.into()).header("content-type", "application/x-www-form-urlencoded").await;
    assert_eq!(reply.expect(201)["content"], "开会");
}

testbed::on_both_databases!(a_bad_field_is_refused_by_name, text_comes_back_as_it_was_given);
async fn a_bad_field_is_refused_by_name(stack: Stack) {
    let punctual = launch(&stack).start().await;
    for (field, value, cause) in [
        ("content", json!(5), "not a number"),
        ("content", json!(""), "must not be empty"),
        ("content", json!(null), "is required"),
        ("content", json!("a\0b"), "NUL"),
        ("title", json!("a\0b"), "NUL"),
        ("title", json!(["x"]), "not a list"),
        ("key", json!("a\0b"), "NUL"),
        ("group", json!("a\nb"), "line break"),
        ("to", json!("a\0b"), "NUL"),
        ("to", json!(true), "not a boolean"),
        ("data", json!([1]), "JSON object"),
        ("maxAttempts", json!(1.5), "whole number"),
        ("maxAttempts", json!(0), "from 1 to 1000"),
        ("expiresAfter", json!("0s"), "zero"),
        ("window", json!({"from": "08:00"}), "to: is required"),
        ("channel", json!("webhok"), "webhook"),
        ("contnet", json!("x"), "did you mean \"content\""),
        ("app", json!("shop"), "?app="),
        ("owner", json!("ann"), "?owner="),
    ] {
        refused(punctual.post(NOTIFICATIONS, request(json!({field: value}))).await, field, cause);
    }
    let cut_emoji = r#"{"content": "\ud83d", "delay": "1d"}"#;
    refused(punctual.request("POST", NOTIFICATIONS).body(cut_emoji).await, "content", "surrogate");
    refused(punctual.get("/api/notifications?group=a%00b").await, "group", "NUL");
    refused(punctual.get("/api/groups/a%00b").await, "group", "NUL");
    refused(punctual.put("/api/notifications/by-key/a%0Ab", request(json!({}))).await, "key", "line break");
    assert!(list(&punctual, "").await.is_empty());
}

async fn text_comes_back_as_it_was_given(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let text = r#"'); DROP TABLE delivery; -- $1 \ "站" 🎉 <b>%_"#;
    let data = r#"{"z": 12345678901234567890123, "a": "\u0000"}"#;
    let fields = request(json!({"content": format!("{text}\r\n"), "title": text, "key": text, "group": text}));
    let body = fields.to_string().replacen('{', &format!(r#"{{"data": {data},"#), 1);
    let created = punctual.request("POST", NOTIFICATIONS).body(body).await;

    let read = punctual.get(created.header("location").unwrap()).await;
    assert!(read.text.contains(data), "{}", read.text);
    for field in ["content", "title", "key", "group"] {
        assert_eq!(read.json[field], fields[field]);
    }
    assert_eq!(punctual.get(NOTIFICATIONS).query("group", text).await.expect(200)["items"], json!([read.json]));
}

#[tokio::test]
async fn a_wrong_path_method_or_parameter_says_what_is_right() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    assert!(problem(punctual.get("/api/notification").await, 404, "not_found").contains("/docs"));
    problem(punctual.get(&path("42")).await, 404, "not_found");
    let reply = punctual.delete(NOTIFICATIONS).await;
    assert_eq!(reply.header("allow"), Some("POST, GET"));
    problem(reply, 405, "method_not_allowed");
    for (query, field, cause) in [
        ("stauts=SENT", "stauts", "did you mean \"status\""),
        ("status=DONE", "status", "PENDING"),
        ("group=a&group=b", "group", "twice"),
        ("order=up", "order", "asc or desc"),
        ("cursor=abc", "cursor", "earlier page"),
        ("after=yesterday", "after", "2027-03-01T09:00"),
    ] {
        refused(punctual.get(&format!("{NOTIFICATIONS}?{query}")).await, field, cause);
    }
}

#[tokio::test]
async fn a_missing_field_is_named_with_an_example() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    for (route, field) in
        [(BATCH, "notifications"), ("/api/groups/g/shift", "by"), ("/api/keys", "app"), ("/api/tokens", "owner")]
    {
        refused(punctual.post(route, json!({})).await, field, &format!("is required, as in {{\"{field}\": "));
    }
    let window = json!({"from": "08:00", "to": "21:00", "days": "mon"});
    refused(punctual.post(NOTIFICATIONS, request(json!({"window": window}))).await, "window", "days: must be a list");
}
