//! A campaign's text is stored once, and for no longer than a notification has it.

use super::*;

testbed::on_both_databases!(
    a_shared_text_is_stored_once_and_sent_with_each_rows_own,
    erasure_takes_shared_texts_and_corrections_along,
);

async fn copies_of(stack: &Stack, text: &str) -> usize {
    stack.database().dump().await.iter().filter(|row| row.contains(text)).count()
}

async fn a_shared_text_is_stored_once_and_sent_with_each_rows_own(stack: Stack) {
    let (receiver, long) = (Receiver::start().await, "Breaking \"news\" \\ 新闻 ".repeat(100));
    let mut api = launch(&stack).start().await;
    let defaults = json!({"group": "news", "to": receiver.url("/"), "content": long});
    for _ in 0..2 {
        let items = (0..20).map(|n| if n == 7 { json!({"content": "Own"}) } else { json!({"data": {"n": n}}) });
        create_all(&api, defaults.clone(), items).await;
    }
    api.post(&format!("{GROUP}/shift"), json!({"by": "-1d"})).await.expect(200);
    assert_eq!(copies_of(&stack, "Breaking").await, 1);
    for arrival in receiver.wait_for(40).await.iter().map(|it| it.json()) {
        assert_eq!(arrival["content"], if arrival["data"].is_null() { "Own" } else { &long });
    }
    api.patch(GROUP, json!({"title": "Breaking"})).await.expect(200);
    api.set("retention", "1s");
    api.set("reconcile_every", "1s");
    api.restart().await;
    eventually("the text is pruned", async || copies_of(&stack, "Breaking").await == 0).await;
}

async fn erasure_takes_shared_texts_and_corrections_along(stack: Stack) {
    let api = launch(&stack).start().await;
    let fields =
        json!({"group": "news", "contact": "ann-k", "channel": "log", "content": "Secret ".repeat(20), "delay": "1d"});
    create_many(&api, 12, fields.clone()).await;
    api.patch(GROUP, json!({"title": "Secret"})).await.expect(200);
    api.post("/api/notifications?owner=ann-k", json!({"content": "Hi", "delay": "1d", "group": "own"}))
        .await
        .expect(201);
    api.patch("/api/groups/own?owner=ann-k", json!({"content": "Secret", "rate": "1/s"})).await.expect(200);
    assert_eq!(copies_of(&stack, "Secret").await, 3);

    api.delete("/api/contacts/ann-k").await.expect(200);
    assert_eq!((copies_of(&stack, "Secret").await, copies_of(&stack, "ann-k").await), (0, 0));
    assert_eq!(group(&api).await["counts"]["CANCELLED"], 12);
}
