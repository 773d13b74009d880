//! Any group can be reached, however many there are.

use super::*;

testbed::on_both_databases!(groups_are_paged_and_searched_by_name_within_an_app);

async fn names(api: &Api, query: &str) -> Vec<String> {
    let (mut names, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = api.get(&format!("/api/groups?{query}{cursor}")).await.expect(200);
        names.extend(page["items"].as_array().unwrap().iter().map(|item| text(&item["group"])));
        let Some(next) = page["next"].as_str() else { return names };
        cursor = format!("&cursor={next}");
    }
}

async fn groups_are_paged_and_searched_by_name_within_an_app(stack: Stack) {
    let (api, all) = (launch(&stack).start().await, (0..2100).map(|n| format!("g{n:04}")).collect::<Vec<_>>());
    create_all(&api, json!({}), all.iter().map(|name| json!({"group": name}))).await;
    for group in ["g0001", "z%"] {
        api.post("/api/notifications?app=shop", json!({"content": "Hi", "delay": "1d", "group": group}))
            .await
            .expect(201);
    }
    assert_eq!(names(&api, "app=default&order=name&limit=700").await, all);
    assert_eq!(names(&api, "app=shop&order=name&limit=1").await, ["g0001", "z%"]);
    assert_eq!(names(&api, "search=g100&limit=3").await, all[1000..1010]);
    assert_eq!(names(&api, "search=g0001&limit=1").await, ["g0001", "g0001"]);
    assert_eq!(names(&api, "search=%25").await, [""; 0]);
    refused(api.get("/api/groups?cursor=abc").await, "cursor", "earlier page");
}
