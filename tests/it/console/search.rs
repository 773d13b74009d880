//! The route that finds notifications by any of their names.

use serde_json::{Value, json};
use testbed::{Api, Stack};

use super::{ADMIN_KEY, launch, schedule};

async fn found(api: &Api, text: &str, filters: &str) -> Vec<Value> {
    let page = api.get(&format!("/api/notifications/search?{filters}")).query("q", text).await.expect(200);
    page["items"].as_array().unwrap().iter().map(|item| item["content"].clone()).collect()
}

testbed::on_both_databases!(one_text_finds_ids_keys_groups_and_people_in_every_app_that_the_caller_sees);
async fn one_text_finds_ids_keys_groups_and_people_in_every_app_that_the_caller_sees(stack: Stack) {
    let punctual = launch(&stack).set("admin_key", ADMIN_KEY).start().await;
    let rows = [
        ("", json!({"content": "key", "key": "x"})),
        ("?app=shop&owner=ann", json!({"content": "owner's key", "key": "x"})),
        ("?app=shop", json!({"content": "group and key", "group": "x", "key": "x"})),
        ("?owner=bob", json!({"content": "owner's group", "group": "x"})),
        ("", json!({"content": "contact", "contact": "x", "channel": "log"})),
        ("?owner=x", json!({"content": "owner"})),
        ("", json!({"content": "other", "key": "xy", "group": "X"})),
    ];
    let mut ids = Vec::new();
    for (hours, (query, mut row)) in (1..).zip(rows) {
        row["delay"] = format!("{hours}h").into();
        ids.append(&mut schedule(&punctual, query, 1, row).await);
    }
    let all = ["key", "owner's key", "group and key", "owner's group", "contact", "owner"];
    assert_eq!(found(&punctual, "x", "").await, all);
    assert_eq!(found(&punctual, &ids[6], "").await, ["other"]);
    assert_eq!(found(&punctual, "x", "owner=ann").await, ["owner's key"]);
    assert_eq!(found(&punctual, "x", "status=SENT").await, [""; 0]);

    let first = punctual.get("/api/notifications/search?q=x&order=desc&limit=4").await.expect(200);
    let rest = format!("order=desc&cursor={}", first["next"].as_str().unwrap());
    assert_eq!(found(&punctual, "x", &rest).await, ["owner's key", "key"]);

    let key = punctual.post("/api/keys", json!({"app": "shop"})).await.expect(201);
    let shop = punctual.with_key(key["secret"].as_str().unwrap());
    assert_eq!(found(&shop, "x", "").await, ["owner's key", "group and key"]);
    assert_eq!(found(&shop, &ids[0], "").await, [""; 0]);
    assert_eq!(shop.get("/api/notifications/search").await.expect(400)["field"], "q");
    assert_eq!(punctual.get("/api/apps").await.expect(200)["items"], json!(["default", "shop"]));
}

testbed::on_both_databases!(a_url_is_found_by_its_host_and_as_lists_shorten_it);
async fn a_url_is_found_by_its_host_and_as_lists_shorten_it(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let long = format!("/{}", "long/".repeat(40));
    let urls = [
        ("bare", "https://example.com".to_owned()),
        ("hook", "http://example.com/hook".into()),
        ("query", "https://example.com/hook?token=s3cret".into()),
        ("longer", "https://example.com/hooks".into()),
        ("long", format!("https://example.com{long}a?b")),
        ("long too", format!("https://example.com{long}b?b")),
        ("elsewhere", "https://example.com.example.org/hook".into()),
    ];
    for (hours, (content, to)) in (1..).zip(urls) {
        schedule(&punctual, "", 1, json!({"content": content, "to": to, "delay": format!("{hours}h")})).await;
    }
    for (text, wanted) in [
        ("example.com", &["bare", "hook", "query", "longer", "long", "long too"][..]),
        ("example.com/", &["bare"]),
        ("example.com/hook", &["hook", "query"]),
        ("example.com/hook?…", &["query"]),
        ("https://example.com/hook", &["query"]),
        ("https://example.com/hook?token=s3cret", &["query"]),
        (&format!("example.com{long}a?…"), &["long"]),
        ("example", &[]),
        ("%", &[]),
    ] {
        assert_eq!(found(&punctual, text, "").await, wanted, "{text}");
    }
}
