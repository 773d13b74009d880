//! Filters, order and cursors.

use serde_json::{Value, json};
use testbed::{Answer, Receiver, Stack, eventually};

use super::*;

testbed::on_both_databases!(
    every_pair_of_filters_gives_exactly_the_rows_that_match,
    a_cursor_skips_and_repeats_nothing_while_rows_come_and_go,
    the_rows_of_many_apps_and_channels_are_merged_and_follow_a_change_of_channel,
    a_row_stays_in_the_list_while_its_channel_changes,
);

/// Each pair makes the store choose between two indexes, and check the other filter row by row.
async fn every_pair_of_filters_gives_exactly_the_rows_that_match(stack: Stack) {
    let receiver = Receiver::answering(|arrival| Answer::status(arrival.path[1..].parse().unwrap())).await;
    let punctual = launch(&stack).start().await;
    let mut ids = Vec::new();
    for scope in ["", "?owner=ann", "?app=shop"] {
        let items = (0..24).map(|n| {
            let to = [None, Some(200), Some(410), Some(400)][n % 4].map(|status| receiver.url(&format!("/{status}")));
            let time = ["2020-01-01T00:00Z", "2021-01-01T00:00Z", "2037-01-01T00:00Z"][n % 3];
            let (channel, group) = (to.is_none().then_some("log"), if n < 12 { "a" } else { "b" });
            request(
                json!({"to": to, "channel": channel, "triggerTime": time, "group": group, "expiresAfter": "50 years"}),
            )
        });
        let batch = json!({"notifications": items.collect::<Vec<_>>()});
        let created = punctual.post(&format!("{BATCH}{scope}"), batch).await.expect(201);
        ids.extend(created["ids"].as_array().unwrap().iter().map(|id| id.as_str().unwrap().to_owned()));
    }
    punctual.delete(&path(&ids[2])).await.expect(200);
    let open = "status=PENDING,SENDING&before=now";
    eventually("the due rows have ended", async || list(&punctual, open).await.is_empty()).await;
    let mut rows = Vec::new();
    for id in &ids {
        rows.push(punctual.get(&path(id)).await.expect(200));
    }
    rows.sort_by_key(|row| (millis(&row["triggerTime"]), id(row).to_owned()));

    let gone = receiver.url("/410");
    let (to, year) = (format!("to={gone}"), |row: &Value| row["triggerTime"].as_str().unwrap()[..4].to_owned());
    type Keeps<'a> = &'a dyn Fn(&Value) -> bool;
    let filters: [(&str, Keeps<'_>); 10] = [
        ("status=PENDING", &|row| row["status"] == "PENDING"),
        ("status=failed,CANCELLED", &|row| row["status"] == "FAILED" || row["status"] == "CANCELLED"),
        ("channel=log", &|row| row["channel"] == "log"),
        ("group=a", &|row| row["group"] == "a"),
        (&to, &|row| row["to"] == gone),
        ("cause=http_410", &|row| row["lastError"]["code"] == "http_410"),
        ("after=2021-01-01T01:00:00+01:00", &|row| year(row) != "2020"),
        ("before=2037-01-01", &|row| year(row) != "2037"),
        ("owner=ann", &|row| row["owner"] == "ann"),
        ("app=shop", &|row| row["app"] == "shop"),
    ];
    assert_eq!(list(&punctual, "limit=7").await, rows);
    for (index, (first, matches_first)) in filters.iter().enumerate() {
        assert!(rows.iter().any(matches_first), "no row has {first}");
        let others = filters[index + 1..].iter().filter(|(other, _)| !other.starts_with("status"));
        for (turn, (second, matches_second)) in others.chain([&("", &(|_: &Value| true) as _)]).enumerate() {
            let descending = turn % 2 == 1;
            let query = format!("{first}&{second}&limit=10&order={}", if descending { "desc" } else { "asc" });
            // A group's name is the app's own unless an owner is named.
            let in_scope = |row: &Value| !query.contains("group") || query.contains("owner") || row["owner"].is_null();
            let matching = rows.iter().filter(|row| matches_first(row) && matches_second(row) && in_scope(row));
            let mut expected: Vec<&str> = matching.map(id).collect();
            if descending {
                expected.reverse();
            }
            assert_eq!(list_ids(&punctual, &query).await, expected, "{query}");
        }
    }
}

async fn a_cursor_skips_and_repeats_nothing_while_rows_come_and_go(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let mut ids = create_all(&punctual, json!({"triggerTime": "2037-01-01T00:00"}), vec![json!({}); 30]).await;
    ids.sort();
    let first = punctual.get("/api/notifications?status=PENDING&limit=10").await.expect(200);
    assert_eq!(first["items"].as_array().unwrap().iter().map(id).collect::<Vec<_>>(), ids[..10]);

    create(&punctual, json!({"triggerTime": "2036-01-01T00:00"})).await;
    let later = create(&punctual, json!({"triggerTime": "2038-01-01T00:00"})).await;
    for id in [&ids[0], &ids[9], &ids[10]] {
        punctual.delete(&path(id)).await.expect(200);
    }
    ids.push(id(&later).into());
    let second = punctual.get("/api/notifications?status=PENDING&limit=20");
    let second = second.query("cursor", first["next"].as_str().unwrap()).await.expect(200);
    assert_eq!(second["items"].as_array().unwrap().iter().map(id).collect::<Vec<_>>(), ids[11..]);
    assert_eq!(second["next"], Value::Null);
}

/// More stretches of the index than one statement walks.
async fn the_rows_of_many_apps_and_channels_are_merged_and_follow_a_change_of_channel(stack: Stack) {
    let receiver = Receiver::start().await;
    let punctual = launch(&stack).start().await;
    let mut ids = Vec::new();
    for n in 0..60 {
        let to = (n % 2 == 1).then(|| receiver.url("/hook"));
        let fields = request(json!({"to": to, "triggerTime": format!("{}-01-01T09:00", 2037 - n % 2)}));
        let row = punctual.post(&format!("{NOTIFICATIONS}?app=app-{}", 29 - n / 2), fields).await.expect(201);
        ids.push(id(&row).to_owned());
    }
    let [logs, mut hooks] = [0, 1].map(|first| ids.iter().skip(first).step_by(2).cloned().collect::<Vec<_>>());
    assert_eq!(list_ids(&punctual, "limit=25").await, [&hooks[..], &logs].concat());
    assert_eq!(list_ids(&punctual, "channel=log&limit=25").await, logs);

    punctual.patch(&path(&logs[0]), json!({"channel": "webhook", "to": receiver.url("/hook")})).await.expect(200);
    hooks.push(logs[0].clone());
    assert_eq!(list_ids(&punctual, "channel=webhook&status=PENDING").await, hooks);
    assert_eq!(list_ids(&punctual, "channel=log").await, logs[1..]);
    for nothing in ["app=app-29&channel=log", "app=other", "channel=other"] {
        assert!(list(&punctual, nothing).await.is_empty(), "{nothing}");
    }
}

async fn a_row_stays_in_the_list_while_its_channel_changes(stack: Stack) {
    let channels = "[channels.a]\nkind = 'log'\n[channels.b]\nkind = 'log'";
    let punctual = launch(&stack).config(channels).start().await;
    let url = path(id(&create(&punctual, json!({})).await));
    let changing = async {
        for channel in ["a", "b"].iter().cycle() {
            punctual.patch(&url, json!({"channel": channel})).await.expect(200);
        }
    };
    let listing = async {
        for _ in 0..100 {
            assert_eq!(list(&punctual, "").await.len(), 1);
            assert!(list(&punctual, "channel=a").await.iter().all(|row| row["channel"] == "a"));
        }
    };
    tokio::select! { () = changing => {}, () = listing => {} }
}

#[tokio::test]
async fn a_subscription_is_found_however_its_json_is_spelled() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    let row = create(&punctual, json!({"channel": "log", "to": {"endpoint": "e", "keys": {"auth": "a"}}})).await;
    let found = punctual.get(NOTIFICATIONS).query("to", r#"{ "keys": {"auth": "a"}, "endpoint": "e" }"#).await;
    assert_eq!(found.expect(200)["items"], json!([row]));
}

testbed::on_both_databases!(pages_of_long_texts_are_short_and_still_hold_each_row_once);
async fn pages_of_long_texts_are_short_and_still_hold_each_row_once(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let mut ids = create_all(&punctual, json!({}), vec![json!({"content": "x".repeat(60_000)}); 120]).await;
    let first = punctual.get("/api/notifications?limit=1000").await;
    assert!(first.text.len() < 3 << 20 && first.json["next"].is_string(), "{} bytes", first.text.len());
    assert_eq!(list_ids(&punctual, "limit=1000").await, ids);
    ids.reverse();
    assert_eq!(list_ids(&punctual, "limit=1000&order=desc").await, ids);
}

testbed::on_both_databases!(a_mail_address_is_found_whatever_its_case_or_name);
async fn a_mail_address_is_found_whatever_its_case_or_name(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let recipients = ["Ann.M@Collab.test", "Ann <ann.m@collab.test>", "ann.m@collab.test", "Bob@collab.test", "Token"];
    let ids = create_all(&punctual, json!({"channel": "log"}), recipients.map(|to| json!({"to": to}))).await;
    for (to, found) in
        [("ann.m@collab.test", &ids[..3]), ("A <ANN.M@collab.test>", &ids[..3]), ("Token", &ids[4..]), ("token", &[])]
    {
        assert_eq!(list_ids(&punctual, &format!("to={to}")).await, found, "{to}");
    }
    punctual.patch(&path(&ids[0]), json!({"to": "bob@collab.test"})).await.expect(200);
    assert_eq!(list_ids(&punctual, "to=BOB@collab.test").await, [ids[0].as_str(), &ids[3]]);
}
