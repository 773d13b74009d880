//! A large batch is stored by other statements than a small one.

use serde_json::{Value, json};
use testbed::{Receiver, Stack};

use super::steps::*;

testbed::on_both_databases!(each_row_keeps_its_own_fields_whatever_the_others_share);

async fn each_row_keeps_its_own_fields_whatever_the_others_share(stack: Stack) {
    let receiver = Receiver::start().await;
    let punctual = launch(&stack).start().await;
    // The recipients differ only past the part that is indexed.
    let to = |n: usize| receiver.url(&format!("/hook?pad={}&n={n}", "x".repeat(200)));
    let item = |n: usize| {
        let content = if n == 599 { "The last differs" } else { "Stand up" };
        json!({"to": to(n), "content": content, "group": "all", "title": (n > 0).then_some("The first has none")})
    };
    let batch = json!({"defaults": {"triggerTime": "now"}, "notifications": (0..600).map(item).collect::<Vec<_>>()});
    let created = punctual.post("/api/notifications/batch", batch).await.expect(201);
    let ids: Vec<String> = created["ids"].as_array().unwrap().iter().map(text).collect();

    expect_delivered(&stack, &receiver, &ids).await;
    let words = |row: &Value| ["content", "group", "title"].map(|field| row[field].clone());
    for arrival in receiver.arrivals() {
        let n = ids.iter().position(|id| *id == id_of(&arrival)).unwrap();
        assert_eq!(words(&arrival.json()), words(&item(n)), "{n}");
    }
    let found = punctual.get("/api/notifications").query("to", &to(7)).await.expect(200);
    assert_eq!(found["items"], json!([read(&punctual, &ids[7]).await]));
}
