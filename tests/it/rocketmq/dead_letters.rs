//! An operator reads and replays dead letters with `mqadmin`.

use testbed::{Answer, StoredMessage, eventually_some};

use super::*;

async fn only_letter(stack: &Stack) -> StoredMessage {
    let read = async || Some(stack.topics().read(&stack.topics().name("dead")).await).filter(|all| !all.is_empty());
    let mut letters = eventually_some("a letter is in the topic", read).await;
    assert_eq!(letters.len(), 1, "{letters:?}");
    letters.remove(0)
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_failure_leaves_one_readable_letter_and_sending_it_to_the_due_topic_replays() {
    let stack = Stack::rocketmq().await;
    let receiver = Receiver::answering(|arrival| Answer::status(if arrival.index == 0 { 400 } else { 200 })).await;
    let (punctual, topics) = (launch(&stack).set("reconcile_every", "200ms").start().await, stack.topics());
    let id = create(&punctual, json!({"to": receiver.url("/hook")})).await;

    let letter = only_letter(&stack).await;
    assert_eq!(
        (text(&letter.json()["id"]), text(&letter.json()["lastError"]["code"])),
        (id.clone(), "http_400".into())
    );
    for property in ["cause=http_400", "app=default", "channel=webhook"] {
        assert!(letter.head.contains(property), "{property} is not in {}", letter.head);
    }
    let find = async || topics.admin().run(&["queryMsgByKey", "-t", &topics.name("dead"), "-k", &id]).await.unwrap();
    eventually("the letter is found by its notification's id", async || find().await.contains(&letter.id)).await;

    topics.publish(&topics.name("due"), &letter.body).await;
    assert_eq!(punctual.wait_for_status(&id, "SENT").await["attempts"], 2);
    let status = punctual.get("/api/status").await.expect(200);
    assert_eq!(status["broker"]["deadLetters"], json!(null), "a topic's letters cannot be counted");
    assert!(!punctual.log().contains("cannot sweep"));
    assert!(punctual.run(&["dead", "purge", "--yes"]).await.expect_failure().contains("RocketMQ cannot purge"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn garbage_goes_to_the_dead_topic_and_the_consumer_goes_on() {
    let stack = Stack::rocketmq().await;
    let (punctual, topics) = (launch(&stack).start().await, stack.topics());

    topics.publish(&topics.name("due-bulk"), "not JSON").await;

    let letter = only_letter(&stack).await;
    assert!(letter.body == "not JSON" && letter.head.contains("cause=unreadable_message"), "{letter:?}");
    sends_go_on(&stack, &punctual, &Receiver::start().await, &mut Vec::new()).await;
}
