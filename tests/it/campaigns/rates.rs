//! A group's rate holds for the whole pool, and can be changed while it runs.

use super::*;

testbed::on_both_databases!(
    a_rate_holds_across_consumers_hosts_and_priorities,
    a_new_rate_reaches_what_waits_and_moves_the_expected_finish,
);

async fn a_rate_holds_across_consumers_hosts_and_priorities(stack: Stack) {
    let (limited, free) = (Receiver::start().await, Receiver::start().await);
    let config = format!("[destinations.'{}']\nrate = '1000/s'", limited.url("/"));
    let pool = Pool::start(&stack, launch(&stack).config(config), 3).await;
    let api = pool.producer();
    api.patch(GROUP, json!({"rate": "20/s"})).await.expect(200);
    let started = jiff::Timestamp::now().as_millisecond();
    for (receiver, priority) in [(&limited, "low"), (&limited, "high"), (&free, "low"), (&free, "high")] {
        create_many(api, 15, json!({"group": "news", "to": receiver.url("/"), "priority": priority})).await;
    }
    let mut times: Vec<i64> =
        [limited.wait_for(30).await, free.wait_for(30).await].concat().iter().map(|it| it.millis()).collect();
    times.sort_unstable();
    // A slow machine can bunch arrivals, but cannot bring one forward.
    for (index, time) in times.into_iter().enumerate() {
        assert!(time - started >= index as i64 * 50 - 50, "number {index} came after {} ms", time - started);
    }
    until_count(&stack, "SENT", 60).await;
    assert_eq!(stack.database().number("SELECT count(*) FROM delivery WHERE attempts <> 1").await, 0);
}

async fn a_new_rate_reaches_what_waits_and_moves_the_expected_finish(stack: Stack) {
    let api = launch(&stack).start().await;
    refused(api.patch(GROUP, json!({"rate": "fast"})).await, "rate", "20/m");
    assert_eq!(api.patch(GROUP, json!({"rate": "1/h"})).await.expect(200), json!({"affected": 0}));
    let ids = create_many(&api, 12, json!({"group": "news"})).await;
    api.wait_for_status(&ids[0], "SENT").await;
    let_one_pass(&api).await;
    let paced = group(&api).await;
    assert_eq!((&paced["rate"], &paced["counts"]["SENT"]), (&json!("1/h"), &json!(1)));
    assert_eq!((millis(&paced["expectedFinishTime"]) - millis(&paced["firstTriggerTime"])) / 3_600_000, 11);
    assert_eq!(read(&api, &ids[1]).await["waitingFor"], "rate");

    let printed = api.run(&["groups", "pace", "news", "none"]).await.expect_success();
    assert!(printed.contains("total         12") && !printed.contains("1/h"), "{printed}");
    until_count(&stack, "SENT", 13).await;
    api.run(&["groups", "pause", "news"]).await.expect_success();
    let listed = api.run(&["groups", "list"]).await.expect_success();
    assert_eq!(
        listed.lines().nth(1).unwrap().split_whitespace().take(3).collect::<Vec<_>>(),
        ["news", "default", "true"]
    );
    act(&api, "resume").await;
    assert_eq!(group(&api).await["expectedFinishTime"], Value::Null);
}
