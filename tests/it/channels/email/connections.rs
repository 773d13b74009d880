//! How connections are opened, shared and waited on, against a stand-in.

use futures_util::future::join_all;
use punctual_channels::Advice::Permanent;
use serde_json::json;
use testbed::{Answer, Receiver, Stack, eventually};

use super::{Direct, failed, keys, launch, mail, stand_in::StandIn, submit};
use crate::delivery::steps::{self, Pool, count, create, create_many, until_count};

testbed::on_both_databases!(
    a_quick_campaign_fills_the_cap_of_the_pool_and_never_exceeds_it,
    a_used_up_quota_fails_nothing,
);

fn config(server: &StandIn, more: &str) -> String {
    format!("[channels.mail]\n{}{more}", keys(&server.url))
}

#[tokio::test]
async fn waves_of_mail_share_no_more_connections_than_the_concurrency() {
    let server = StandIn::start().await;
    let direct = Direct::new(&(keys(&server.url) + "concurrency = 120"), Some("ann@example.com"));
    for wave in 0..3 {
        server.answers.send_replace(false);
        let answer_once_all_are_busy = async {
            eventually("each connection has a mail", async || server.state.lock().mails >= wave * 150 + 120).await;
            server.answers.send_replace(true);
        };
        let (sent, ()) = tokio::join!(join_all((0..150).map(|_| direct.send())), answer_once_all_are_busy);
        assert_eq!(sent, vec![Ok(()); 150]);
    }
    assert_eq!(server.state.lock().connections, 120);
}

async fn a_quick_campaign_fills_the_cap_of_the_pool_and_never_exceeds_it(stack: Stack) {
    let server = StandIn::start().await;
    let launch = steps::launch(&stack).config(config(&server, "concurrency = 4")).set("reconcile_every", "200ms");
    let pool = Pool::start(&stack, launch, 2).await;
    create_many(pool.producer(), 2000, mail("x")).await;

    // A campaign has the last place only while its sends are quick, so a busy machine may need several tries.
    eventually("the campaign has every place", async || {
        let before = server.state.lock().mails;
        server.answers.send_replace(true);
        eventually("mail flows", async || server.state.lock().mails >= before + 20).await;
        server.answers.send_replace(false);
        pool.look_again_at_the_backlog().await;
        let waiting = server.state.lock().waiting;
        assert!(waiting <= 4, "{waiting} mails are in flight");
        waiting == 4
    })
    .await;
    assert_eq!(server.state.lock().most_waiting, 4);
}

async fn a_used_up_quota_fails_nothing(stack: Stack) {
    let server = StandIn::start().await;
    server.state.lock().refusal = Some("554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException");
    let launch = steps::launch(&stack).config(config(&server, ""));
    let punctual = launch.set("reconcile_every", "200ms").start().await;
    let mut request = mail("x");
    request["maxAttempts"] = 1.into();
    create_many(&punctual, 50, request.clone()).await;
    punctual.wait_for_log("the provider refuses the sender").await;
    let later = steps::path(&create(&punctual, request).await);
    eventually("it waits", async || punctual.get(&later).await.json["waitingFor"] == "outage").await;
    until_count(&stack, "PENDING", 51).await;
    assert_eq!(count(&stack, "FAILED").await, 0);
}

#[tokio::test]
async fn a_server_has_longer_than_other_receivers_after_the_final_dot_and_gets_one_copy() {
    let (server, hanging) = (StandIn::start().await, Receiver::answering(|_| Answer::hang()).await);
    server.answers.send_replace(false);
    let punctual = launch(&config(&server, "")).await.set("send_timeout", "100ms").start().await;
    let id = submit(&punctual, mail("x")).await;
    eventually("the mail is written", async || server.state.lock().mails == 1).await;
    failed(&punctual, json!({"to": hanging.url("/"), "content": "x", "maxAttempts": 1}), "timeout").await;

    server.answers.send_replace(true);
    let row = punctual.wait_for_status(&id, "SENT").await;
    assert_eq!((&row["attempts"], server.state.lock().mails), (&json!(1), 1));
    assert_eq!(row["providerId"], format!("{id}@example.com"));
}

#[tokio::test]
async fn a_server_without_smtputf8_gets_an_international_domain_in_ascii() {
    let server = StandIn::start().await;
    let keys = keys(&server.url) + "ehlo_name = 'app.example.com'";
    Direct::new(&keys, Some("ann@bücher.example")).send().await.unwrap();
    let commands = ["EHLO app.example.com", "MAIL FROM:<reminders@example.com>", "RCPT TO:<ann@xn--bcher-kva.example>"];
    assert_eq!(server.state.lock().commands[..3], commands);
    Direct::new(&keys, Some("änn@example.com")).fails("smtputf8_needed", Permanent).await;
}
