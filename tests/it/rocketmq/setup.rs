//! A RocketMQ that lacks its topics, and the commands with which `doctor` mends that.

use serde_json::Value;
use testbed::{Database, Port, ProxyMode, Punctual, RocketMq, Topics, eventually_some};

use super::*;

/// Waits until `doctor` finds just these problems, and returns their fixes.
async fn fixes_of(punctual: &Punctual, problems: &[String]) -> Vec<String> {
    eventually_some(&format!("doctor finds {problems:?}"), async || {
        let report = punctual.run(&["doctor", "--json"]).await.json();
        let found: Vec<&Value> = report["checks"].as_array()?.iter().filter(|it| it["verdict"] == "problem").collect();
        let are_those = found.iter().map(|finding| text(&finding["detail"])).eq(problems.iter().cloned());
        are_those.then(|| found.iter().map(|finding| text(&finding["fix"])).collect())
    })
    .await
}

async fn until_consumer_is(punctual: &Punctual, state: &str) {
    let is_so = async || punctual.get("/api/status").await.expect(200)["consumers"][0]["broker"] == state;
    eventually(&format!("the consumer's broker is {state}"), is_so).await;
}

async fn apply(fixes: Vec<String>) {
    let rocketmq = RocketMq::shared().await;
    for fix in fixes {
        let command = fix.strip_prefix("mqadmin ").unwrap().replace("NAME_SERVER:9876", &rocketmq.name_server());
        let printed = rocketmq.admin().run(&command.split(' ').collect::<Vec<_>>()).await.unwrap();
        assert!(printed.contains("success"), "{fix}: {printed}");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_table_stands_in_until_doctors_commands_have_made_the_topics_and_the_group() {
    let topics = Topics::missing().await;
    let stack = Stack::on_rocketmq(Database::postgres().await, topics.clone());
    let [due, bulk, dead] = ["due", "due-bulk", "dead"].map(|suffix| topics.name(suffix));
    topics.admin().update(&["updateTopic", "-t", &due, "-a", "+message.type=NORMAL"]).await.unwrap();
    let (punctual, receiver, mut ids) = (launch(&stack).start().await, Receiver::start().await, Vec::new());

    let problems = [
        format!("RocketMQ's topic {due} has the type NORMAL, and needs DELAY"),
        format!("RocketMQ's topic {bulk} does not exist"),
        format!("RocketMQ's topic {dead} does not exist"),
    ];
    punctual.wait_for_log(&format!("{}; run `mqadmin updateTopic", problems[0])).await;
    sends_go_on(&stack, &punctual, &receiver, &mut ids).await;
    apply(fixes_of(&punctual, &problems).await).await;

    let no_group = format!("RocketMQ's consumer group {} does not exist", topics.prefix());
    punctual.wait_for_log(&format!("{no_group}; run `mqadmin updateSubGroup")).await;
    sends_go_on(&stack, &punctual, &receiver, &mut ids).await;
    until_consumer_is(&punctual, "away").await;
    apply(fixes_of(&punctual, &[no_group]).await).await;

    fixes_of(&punctual, &[]).await;
    until_timer(&punctual, "rocketmq").await;
    until_consumer_is(&punctual, "connected").await;
    sends_go_on(&stack, &punctual, &receiver, &mut ids).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_timer_that_cannot_wait_for_the_horizon_and_a_proxy_that_is_down_are_named() {
    let rocketmq = RocketMq::start(ProxyMode::Local).await.unwrap();
    rocketmq.admin().update(&["updateBrokerConfig", "-k", "timerMaxDelaySec", "-v", "600"]).await.unwrap();
    let (stack, nowhere) =
        (Stack::on_rocketmq(Database::postgres().await, rocketmq.topics()), Port::reserve().unwrap());
    let punctual =
        launch(&stack).set("rocketmq_url", format!("{},{}", rocketmq.url(), nowhere.address())).start().await;
    punctual.wait_for_log("delayed by the horizon of 3600s, was not stored").await;
    sends_go_on(&stack, &punctual, &Receiver::start().await, &mut Vec::new()).await;
    assert!(!punctual.log().contains("connected to RocketMQ"));

    let report = punctual.run(&["doctor"]).await.stdout;
    assert!(report.contains("timerMaxDelaySec"), "{report}");
    assert!(report.contains(&format!("cannot connect to {}", nowhere.address())), "{report}");
}
