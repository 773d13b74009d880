//! A change that would miss its target, because the request names no owner or no app, is refused.

use super::*;

testbed::on_both_databases!(
    a_group_change_that_would_miss_owners_rows_names_the_way_to_reach_them,
    a_users_own_group_does_not_block_the_apps,
    a_cancel_names_the_schedules_that_feed_the_group,
    the_cancel_of_an_event_that_would_miss_its_owner_is_refused,
);

async fn create_for(api: &Api, scope: &str) -> Value {
    api.post(&format!("{NOTIFICATIONS}?{scope}"), request(json!({"group": "sale"}))).await.expect(201)
}

async fn a_group_change_that_would_miss_owners_rows_names_the_way_to_reach_them(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let change = |verb: &str, scope: &str| {
        let body = if verb == "shift" { json!({"by": "1h"}) } else { json!({}) };
        punctual.post(&format!("/api/groups/sale/{verb}?{scope}"), body)
    };
    create_for(&punctual, "app=shop").await;
    assert!(problem(change("cancel", "").await, 409, "app_required").contains("?app=shop"));
    // First the group has only owners' rows, and then also one of the app's own.
    for scope in ["owner=u1", "owner=u2", ""] {
        create_for(&punctual, scope).await;
        for verb in ["cancel", "shift", "retry"] {
            assert!(problem(change(verb, "").await, 409, "owner_required").contains("?owner=*"));
        }
    }
    assert_eq!(list(&punctual, "app=default&group=sale&owner=*&status=PENDING").await.len(), 3);
    assert_eq!(punctual.get("/api/groups/sale?owner=*").await.json["total"], 3);

    assert_eq!(change("shift", "owner=*").await.expect(200), json!({"affected": 3}));
    assert_eq!(change("cancel", "owner=").await.expect(200), json!({"affected": 1}));
    assert_eq!(change("cancel", "owner=*").await.expect(200), json!({"affected": 2}));
    assert_eq!(change("cancel", "").await.expect(200), json!({"affected": 0}));
    assert_eq!(list(&punctual, "status=PENDING").await[0]["app"], "shop");
    refused(punctual.post(&format!("{NOTIFICATIONS}?owner=*"), request(json!({}))).await, "owner", "every owner");
}

async fn a_users_own_group_does_not_block_the_apps(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let token = punctual.post("/api/tokens", json!({"owner": "u1"})).await.expect(201);
    let browser = punctual.with_key(token["token"].as_str().unwrap());
    let own = create_for(&browser, "").await;
    problem(punctual.post("/api/groups/sale/cancel", json!({})).await, 409, "owner_required");
    create_for(&punctual, "").await;
    assert_eq!(punctual.post("/api/groups/sale/cancel", json!({})).await.expect(200), json!({"affected": 1}));
    assert_eq!(list_ids(&punctual, "status=PENDING").await, [id(&own)]);
    problem(browser.get("/api/groups/sale?owner=*").await, 403, "forbidden");
}

async fn a_cancel_names_the_schedules_that_feed_the_group(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let schedule = punctual.post("/api/schedules", json!({"content": "Digest", "every": "1d"})).await.expect(201);
    let place = format!("/api/schedules/{}", id(&schedule));
    let cancel = async || punctual.post("/api/groups/sale/cancel", json!({})).await.expect(200);
    assert_eq!(cancel().await, json!({"affected": 0}));
    punctual.patch(&place, json!({"group": "sale"})).await.expect(200);
    assert_eq!(cancel().await, json!({"affected": 0, "schedules": [schedule["id"]]}));
    assert!(punctual.run(&["cancel", "--group", "sale"]).await.expect_success().contains(id(&schedule)));
    punctual.post(&format!("{place}/pause"), json!({})).await.expect(200);
    assert_eq!(cancel().await, json!({"affected": 0}));
}

async fn the_cancel_of_an_event_that_would_miss_its_owner_is_refused(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let event = json!({"time": "2037-06-01T10:30", "version": 4, "reminders": [{"before": "1d", "content": "Due"}]});
    for owner in ["u1", "u2"] {
        punctual.put("/api/events/task-1", event.clone()).query("owner", owner).await.expect(201);
    }
    punctual.put("/api/events/task-2?app=shop", event).await.expect(201);
    for query in ["?version=5", ""] {
        let detail = problem(punctual.delete(&format!("/api/events/task-1{query}")).await, 409, "owner_required");
        assert!(detail.contains("?owner=*"));
        problem(punctual.delete(&format!("/api/events/task-2{query}")).await, 409, "app_required");
    }
    problem(punctual.get("/api/events/task-1").await, 404, "not_found");
    problem(punctual.delete("/api/events/task-1?owner=*&version=3").await, 409, "stale_version");
    assert_eq!(list(&punctual, "status=PENDING").await.len(), 3);

    let cancelled = punctual.delete("/api/events/task-1?owner=*&version=5").await.expect(200);
    assert_eq!((&cancelled["owner"], &cancelled["others"][0]["owner"]), (&json!("u1"), &json!("u2")));
    assert!(list(&punctual, "app=default&status=PENDING").await.is_empty());
}

#[tokio::test]
async fn every_list_takes_all_owners_one_or_none_and_an_owner_must_be_text() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    for query in ["", "?owner=ann"] {
        punctual.post(&format!("{NOTIFICATIONS}{query}"), request(json!({"group": "g"}))).await.expect(201);
        punctual.post(&format!("/api/schedules{query}"), json!({"content": "Digest", "every": "1d"})).await.expect(201);
    }
    for route in [NOTIFICATIONS, "/api/groups", "/api/schedules"] {
        for (owner, count) in [("*", 2), ("ann", 1), ("", 1)] {
            let page = punctual.get(route).query("owner", owner).await.expect(200);
            assert_eq!(page["items"].as_array().unwrap().len(), count, "{route} for {owner:?}");
        }
        refused(punctual.get(&format!("{route}?owner=%ff")).await, "query", "UTF-8");
    }
}
