//! A large batch is stored by other statements than a small one.

use serde_json::{Value, json};
use testbed::{Receiver, Stack, eventually};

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
async fn a_batch_that_stops_between_its_two_commits_is_never_seen_and_is_cleared_away() {
    let stack = Stack::table().await;
    let (database, punctual) = (stack.database(), launch(&stack).set("reconcile_every", "200ms").start().await);
    let kept = create_many(&punctual, 500, json!({"delay": "1h", "group": "news"})).await;
    let rows = async |table: &str| database.number(&format!("SELECT count(*) FROM {table}")).await;
    assert_eq!(rows("unfinished_batch").await, 0);

    let refuse_the_second_commit = "
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'refused'; END $$;
        CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON delivery INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION refuse()";
    database.execute(refuse_the_second_commit).await;
    let defaults = json!({"content": "Stand up", "delay": "2h", "group": "news"});
    let batch = json!({"defaults": defaults, "notifications": vec![json!({}); 700]});
    punctual.post("/api/notifications/batch", batch).await.expect(500);
    assert_eq!(rows("notification").await, 1200);

    let listed = punctual.get("/api/notifications?group=news&order=desc&limit=500").await.expect(200);
    assert_eq!(listed["items"].as_array().unwrap().len(), kept.len());
    assert_eq!(punctual.get("/api/groups/news").await.expect(200)["total"], 500);
    let groups = punctual.get("/api/groups").await.expect(200);
    assert_eq!(groups["items"][0]["lastTriggerTime"], listed["items"][0]["triggerTime"]);

    database.execute("UPDATE unfinished_batch SET create_time = create_time - 300000").await;
    eventually("it is cleared away", async || rows("unfinished_batch").await == 0).await;
    assert_eq!([rows("notification").await, rows("delivery").await], [500, 500]);
}
