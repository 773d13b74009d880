//! What the manual allows is taken, and one more is refused with that same figure.

use testbed::Request;

use super::*;

async fn is_the_limit(limit: usize, field: &str, with: impl Fn(usize) -> Request) {
    let at_limit = with(limit).await;
    assert!(at_limit.status < 300, "{field}: {}", at_limit.text);
    refused(with(limit + 1).await, field, &limit.to_string());
}

fn nested(depth: usize) -> String {
    let data = format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
    format!(r#"{{"content": "x", "delay": "1d", "data": {data}}}"#)
}

#[tokio::test]
async fn each_size_allows_its_figure_and_refuses_one_more() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    for (field, most) in [("content", 65_536), ("title", 1024), ("key", 255), ("group", 255), ("to", 4096)] {
        let of_length = |length| request(json!({field: "x".repeat(length), "channel": "log"}));
        punctual.post(NOTIFICATIONS, of_length(most)).await.expect(201);
        refused(punctual.post(NOTIFICATIONS, of_length(most + 1)).await, field, &format!("the limit is {most}"));
    }
    let post = |body: String| punctual.request("POST", NOTIFICATIONS).body(body);
    post(nested(32)).await.expect(201);
    for depth in [33, 10_000] {
        refused(post(nested(depth)).await, "data", "32 levels");
    }
    let padded = |length: usize| nested(1) + &" ".repeat(length - nested(1).len());
    post(padded(1 << 20)).await.expect(201);
    assert!(problem(post(padded((1 << 20) + 1)).await, 413, "too_large").contains("1 MiB"));

    punctual.get("/api/notifications?limit=1000").await.expect(200);
    for limit in ["1001", "0", "many"] {
        refused(punctual.get(NOTIFICATIONS).query("limit", limit).await, "limit", "from 1 to 1000");
    }
}

#[tokio::test]
async fn each_collection_takes_as_many_as_the_manual_says() {
    let api = launch(&Stack::sqlite().await).start().await;
    let names = |count: usize| (0..count).map(|number| format!("c{number}"));
    let map_of = |count: usize, value: Value| names(count).map(|name| (name, value.clone())).collect::<Value>();
    let post = |fields: Value| api.post(NOTIFICATIONS, request(fields));

    is_the_limit(100, "retryDelays", |count| post(json!({"retryDelays": vec!["1s"; count]}))).await;
    is_the_limit(5, "then", |count| post(json!({"then": vec![json!({"after": "1m"}); count]}))).await;
    is_the_limit(64, "caps", |count| api.patch("/api/app", json!({"caps": map_of(count, json!("1/1d"))}))).await;
    is_the_limit(64, "muted", |count| api.put("/api/contacts/ann", json!({"muted": Value::from_iter(names(count))})))
        .await;
    is_the_limit(100, "locales", |count| {
        let locales: Value = (0..count).map(|region| (format!("es-{region:03}"), json!({"content": "Hola"}))).collect();
        api.put("/api/templates/hello", json!({"content": "Hello", "locales": locales}))
    })
    .await;
    is_the_limit(100, "reminders", |count| {
        let reminders: Value =
            (1..=count).map(|minutes| json!({"before": format!("{minutes}m"), "content": "Soon"})).collect();
        api.put("/api/events/visit", json!({"time": "2099-01-01T09:00Z", "reminders": reminders}))
    })
    .await;
}

#[tokio::test]
async fn a_query_with_too_many_parameters_is_refused_and_not_cut_short() {
    let api = launch(&Stack::sqlite().await).start().await;
    let query = format!("{}group=other", "status=SENT&".repeat(128));
    refused(api.get(&format!("{NOTIFICATIONS}?{query}")).await, "group", "128 parameters");
}
