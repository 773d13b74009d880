//! A RabbitMQ that others use too, or that is set up more strictly than by default.

use reqwest::Method;
use serde_json::json;
use testbed::{Answer, Receiver, Stack, eventually};

use super::{launch, schedule, sends_go_on};

const CONSUMING: &str = "consuming from RabbitMQ\n";

testbed::on_broker_timers!(
    a_second_installation_is_kept_off_the_queues_until_it_has_a_prefix,
    rights_to_the_prefix_alone_are_enough_and_connections_are_named,
);

async fn a_second_installation_is_kept_off_the_queues_until_it_has_a_prefix(stack: Stack) {
    let (staging, receivers) = (Stack::table().await, [Receiver::start().await, Receiver::start().await]);
    let first = launch(&stack).start().await;
    first.wait_for_log(CONSUMING).await;
    let launch = launch(&stack).set("database_url", staging.database().url());

    let second = launch.start().await;
    second.wait_for_log("give this one its own broker_prefix").await;
    sends_go_on(&second, &receivers[1]).await;
    assert_eq!(stack.broker().consumers("punctual.due").await.unwrap(), 1);
    let report = second.run(&["doctor"]).await.stdout;
    assert!(report.contains("the service cannot use its broker"), "{report}");
    drop(second);

    let second = launch.set("broker_prefix", "staging").start().await;
    second.wait_for_log(CONSUMING).await;
    tokio::join!(sends_go_on(&first, &receivers[0]), sends_go_on(&second, &receivers[1]));
    for queue in ["punctual.due", "staging.due"] {
        assert_eq!(stack.broker().consumers(queue).await.unwrap(), 1);
    }
}

async fn rights_to_the_prefix_alone_are_enough_and_connections_are_named(stack: Stack) {
    let (broker, receiver) = (stack.broker(), Receiver::answering(|_| Answer::status(410)).await);
    let user = broker.vhost();
    broker.manage(Method::PUT, &format!("users/{user}"), Some(json!({"password": "secret", "tags": ""}))).await;
    let rights = json!({"configure": "^punctual\\.", "write": "^punctual\\.", "read": "^punctual\\."});
    broker.manage(Method::PUT, &format!("permissions/{{vhost}}/{user}"), Some(rights)).await;
    let mut url = url::Url::parse(broker.url()).unwrap();
    url.set_username(user).and(url.set_password(Some("secret"))).unwrap();

    let mut punctual = launch(&stack).set("amqp_url", url).start().await;
    punctual.wait_for_log(CONSUMING).await;
    schedule(&punctual, &receiver.url("/hook"), 1, "2s").await;
    eventually("its dead letter is posted", async || broker.depth("punctual.dead").await == 1).await;
    assert!(!punctual.log().contains("stands in"), "{}", punctual.log());

    let end = format!(":{}", punctual.process().id());
    let is_ours = |name: &str| name.starts_with("punctual producer and consumer ") && name.ends_with(&end);
    eventually("a connection has the role, the host and the process", async || {
        let connections = broker.manage(Method::GET, "vhosts/{vhost}/connections", None).await;
        connections.as_array().unwrap().iter().any(|it| it["user_provided_name"].as_str().is_some_and(is_ours))
    })
    .await;
    broker.manage(Method::DELETE, &format!("users/{user}"), None).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_consumer_that_cannot_subscribe_reads_the_table_and_arms_nothing_again() {
    let (stack, receiver) = (Stack::ttl().await, Receiver::start().await);
    let (broker, database) = (stack.broker(), stack.database());
    let user = broker.vhost();
    broker.manage(Method::PUT, &format!("users/{user}"), Some(json!({"password": "secret", "tags": ""}))).await;
    let allow = async |configure: &str| {
        let rights = json!({"configure": configure, "write": ".*", "read": ".*"});
        broker.manage(Method::PUT, &format!("permissions/{{vhost}}/{user}"), Some(rights)).await;
    };
    allow("^punctual\\.(?!probe)").await;
    let mut url = url::Url::parse(broker.url()).unwrap();
    url.set_username(user).and(url.set_password(Some("secret"))).unwrap();
    let punctual = launch(&stack).set("amqp_url", url).start().await;
    punctual.wait_for_log("consuming from RabbitMQ stopped").await;
    let armed = async || database.number("SELECT value FROM mark WHERE name = 'armed'").await;
    eventually("the start has armed", async || armed().await > 0).await;

    schedule(&punctual, &receiver.url("/hook"), 1, "4s").await;
    receiver.wait_for(1).await;
    eventually("its one alarm has come", async || {
        broker.depth("punctual.due").await + broker.depth("punctual.due.bulk").await > 0
    })
    .await;
    let alarms = broker.depth("punctual.due").await + broker.depth("punctual.due.bulk").await;
    assert!(alarms <= 2, "{alarms} alarms, though only the request and the start set any");
    schedule(&punctual, &receiver.url("/at-once"), 1, "0s").await;
    receiver.wait_for(2).await;

    allow(".*").await;
    punctual.wait_for_log(CONSUMING).await;
    broker.manage(Method::DELETE, &format!("users/{user}"), None).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dead_letter_queue_that_refuses_letters_leaves_the_timer_alone() {
    let (stack, refuser) = (Stack::ttl().await, Receiver::answering(|_| Answer::status(410)).await);
    let policy = json!({"pattern": "^punctual\\.dead$", "definition": {"max-length": 1, "overflow": "reject-publish"}});
    stack.broker().manage(Method::PUT, "policies/{vhost}/full", Some(policy)).await;
    let punctual = launch(&stack).start().await;
    punctual.wait_for_log(CONSUMING).await;
    eventually("a letter is refused", async || {
        schedule(&punctual, &refuser.url("/hook"), 5, "0s").await;
        punctual.log().contains("RabbitMQ refused a message")
    })
    .await;
    sends_go_on(&punctual, &Receiver::start().await).await;
    assert!(!punctual.log().contains("stands in"), "{}", punctual.log());
}

testbed::on_broker_timers!(a_restart_arms_nothing_again_unless_the_broker_has_lost_its_timer);
async fn a_restart_arms_nothing_again_unless_the_broker_has_lost_its_timer(stack: Stack) {
    let (broker, mut producer) = (stack.broker(), launch(&stack).role("producer").start().await);
    let armed = async || stack.database().number("SELECT value FROM mark WHERE name = 'armed'").await;
    eventually("the first start has armed", async || armed().await > 0).await;
    let first = armed().await;

    for is_killed in [false, true] {
        if is_killed {
            producer.kill()
        } else {
            _ = producer.stop().await
        }
        producer.restart().await;
        let before = broker.depth("punctual.due.bulk").await + broker.depth("punctual.due").await;
        schedule(&producer, "http://127.0.0.1/hook", 1, "2s").await;
        let alarms = async || broker.depth("punctual.due.bulk").await + broker.depth("punctual.due").await;
        eventually("its alarm has gone through the timer", async || alarms().await > before).await;
        assert_eq!((armed().await, alarms().await), (first, before + 1));
    }

    producer.stop().await;
    broker.delete_queue("punctual.due").await;
    producer.restart().await;
    eventually("the horizon is armed again", async || armed().await > first).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_policy_that_strands_alarms_is_found_out_and_the_table_stands_in() {
    let (stack, receiver) = (Stack::ttl().await, Receiver::start().await);
    let policy = json!({"pattern": "^punctual\\.", "definition": {"dead-letter-routing-key": "parked"}});
    stack.broker().manage(Method::PUT, "policies/{vhost}/parking", Some(policy)).await;
    let punctual = launch(&stack).set("reconcile_every", "30m").start().await;

    schedule(&punctual, &receiver.url("/hook"), 1, "3s").await;

    receiver.wait_for(1).await;
    assert!(punctual.log().contains("dead-letter-routing-key"), "{}", punctual.log());
}
