//! The kept counts of a group agree with its rows, whatever is done to those.

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use testbed::Answer;

use super::*;

testbed::on_both_databases!(kept_counts_agree_with_the_rows_after_any_changes);

async fn expect_agreement(stack: &Stack, api: &Api) {
    eventually("nothing is due", async || {
        let due =
            format!("SELECT count(*) FROM delivery WHERE due < {}", jiff::Timestamp::now().as_millisecond() + 60_000);
        stack.database().number(&due).await == 0
    })
    .await;
    let (rows, counted) = (list(api, "group=news").await, group(api).await);
    for (status, count) in counted["counts"].as_object().unwrap() {
        assert_eq!(*count, rows.iter().filter(|row| row["status"] == *status).count(), "{status} in {counted}");
    }
}

async fn kept_counts_agree_with_the_rows_after_any_changes(stack: Stack) {
    let receiver = Receiver::answering(|it| Answer::status([200, 400, 200, 500][it.index % 4])).await;
    let launch = launch(&stack).set("retry_delays", "1ms");
    let (pool, mut random) = (Pool::start(&stack, launch.clone(), 2).await, StdRng::seed_from_u64(17));
    let (api, mut ids) = (pool.producer(), Vec::new());
    for round in 0..8 {
        let fields =
            json!({"group": "news", "to": receiver.url("/"), "delay": "1d", "contact": format!("person-{round}")});
        ids.append(&mut create_many(api, [25, 3][round % 2], fields).await);
        for _ in 0..15 {
            let row = path(ids.choose(&mut random).unwrap());
            let request = match random.random_range(0..7) {
                0 => api.delete(&row),
                1 => api.request("POST", &format!("{row}/retry")),
                2 => api.patch(&row, json!({"group": "other"})),
                3 => api.patch(&row, json!({"group": "news", "title": "Own"})),
                4 => api.patch(&row, json!({"triggerTime": "2020-01-01T00:00Z", "expiresAfter": "1s"})),
                _ => api.patch(&row, json!({"triggerTime": "now"})),
            };
            assert!([200, 409].contains(&request.await.status));
        }
        match round {
            2 => _ = api.delete("/api/contacts/person-0").await.expect(200),
            4 => {
                // One that is due and not yet sent would be moved over a day into the past, which is refused.
                expect_agreement(&stack, api).await;
                api.post(&format!("{GROUP}/shift"), json!({"by": "-1d"})).await.expect(200);
            }
            5 => _ = act(api, "retry").await,
            7 => _ = act(api, "cancel").await,
            _ => {}
        }
        expect_agreement(&stack, api).await;
    }
    assert!(stack.database().number("SELECT count(count_key) FROM delivery").await > 50);
    eventually("the changes are folded", async || rows_in(&stack, "group_count_change").await == 0).await;
    expect_agreement(&stack, api).await;

    drop(pool);
    let api = launch.set("retention", "1s").set("reconcile_every", "1s").start().await;
    eventually("it is pruned", async || group(&api).await["total"] == 0).await;
    eventually("no count is left", async || rows_in(&stack, "group_count").await == 0).await;
}
