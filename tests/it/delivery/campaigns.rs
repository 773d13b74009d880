//! A large batch is stored row for row, and all or not at all.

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

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_whose_commit_is_refused_leaves_nothing() {
    let stack = Stack::table().await;
    let (database, punctual) = (stack.database(), launch(&stack).start().await);
    create_many(&punctual, 500, json!({"delay": "1h", "group": "news"})).await;

    let refuse_the_commit = "
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'refused'; END $$;
        CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON delivery INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION refuse()";
    database.execute(refuse_the_commit).await;
    let defaults = json!({"content": "Stand up", "delay": "2h", "group": "news"});
    let batch = json!({"defaults": defaults, "notifications": vec![json!({}); 700]});
    punctual.post("/api/notifications/batch", batch).await.expect(500);

    for table in ["notification", "delivery"] {
        assert_eq!(database.number(&format!("SELECT count(*) FROM {table}")).await, 500);
    }
}
