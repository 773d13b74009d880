//! No secret appears where it was not asked for.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;
use testbed::{Answer, Receiver, Stack};

use super::*;

testbed::on_both_databases!(no_secret_is_in_the_log_an_error_or_the_metrics);
async fn no_secret_is_in_the_log_an_error_or_the_metrics(stack: Stack) {
    let receiver = Receiver::answering(|arrival| Answer::status(403).body(format!("bad {}", arrival.query))).await;
    let mut admin = guarded(&stack).set("log_level", "debug").start().await;
    let (shop, made) = key(&admin, "shop").await;
    let (app_key, token) = (made["secret"].as_str().unwrap(), token(&shop, json!({"owner": "ann"})).await);
    let app = shop.request("POST", "/api/app/rotate-secret").await.expect(200);
    let (password, ticket) = ("correct-horse-battery", "staple-0123456789");
    let url = format!("://ann:{password}@{}/hook?ticket={ticket}", receiver.address());

    let row = create(&shop, json!({"delay": "0s", "to": format!("http{url}")})).await;
    let mut seen = vec![admin.wait_for_status(id(&row), "FAILED").await["lastError"].to_string()];
    let mut mistakes = vec![
        shop.post(NOTIFICATIONS, request(json!({"to": format!("ftp{url}"), "channel": "webhook"}))),
        shop.post(NOTIFICATIONS, request(json!({"to": format!("htp{url}")}))),
        shop.patch("/api/app", json!({"callbackUrl": format!("ftp{url}")})),
        shop.request("POST", NOTIFICATIONS).body(format!(r#"{{"to": "http{url}" "content": "x"}}"#)),
    ];
    for secret in [ADMIN_KEY, app_key, &token] {
        mistakes.extend([
            admin.with_key(&format!("{secret}x")).get(NOTIFICATIONS),
            admin.without_key().get(NOTIFICATIONS).header("authorization", secret),
            admin.without_key().get(NOTIFICATIONS).query("token", secret),
            admin.get(NOTIFICATIONS).query("token", secret),
            admin.delete(&format!("/api/keys/{secret}")),
        ]);
    }
    for mistake in mistakes {
        let reply = mistake.await;
        assert!((400..500).contains(&reply.status), "{}", reply.text);
        seen.push(reply.text);
    }
    for url in ["/metrics", "/api/keys", &format!("{}/attempts", path(id(&row)))] {
        seen.push(admin.get(url).await.text);
    }
    seen.extend(stack.database().texts("SELECT secret_hash FROM api_key").await);
    admin.stop().await;
    assert!(admin.log().contains(id(&row)), "the failure was not logged");
    seen.push(admin.log());

    for secret in [ADMIN_KEY, app_key, &token, app["webhookSecret"].as_str().unwrap(), password, ticket] {
        let end = &secret[secret.len() - 16..];
        assert_eq!(seen.iter().find(|text| text.contains(end)), None, "{secret} is shown");
    }
}

testbed::on_both_databases!(an_answer_that_echoes_the_request_stays_out_of_the_log);
async fn an_answer_that_echoes_the_request_stays_out_of_the_log(stack: Stack) {
    let receiver = Receiver::answering(|arrival| Answer::status([503, 422][arrival.index]).body(arrival.text())).await;
    let mut punctual = launch(&stack).set("log_level", "debug").set("retry_delays", "10ms").start().await;
    let row = create(&punctual, json!({"content": "Your diagnosis", "delay": "0s", "to": receiver.url("/ann")})).await;
    let failed = punctual.wait_for_status(id(&row), "FAILED").await;
    assert!(failed["lastError"]["message"].as_str().unwrap().contains("Your diagnosis"));
    punctual.stop().await;

    let log = punctual.log();
    assert!(!log.contains("diagnosis") && !log.contains("/ann"), "{log}");
    for code in ["http_503", "http_422"] {
        let line = log.lines().find(|line| line.contains(code)).unwrap();
        assert!(
            [id(&row), "default", "webhook", &receiver.address().to_string()].iter().all(|it| line.contains(it)),
            "{line}"
        );
    }
}

#[tokio::test]
async fn only_its_user_can_read_a_sqlite_database() {
    let stack = Stack::sqlite().await;
    let file = stack.database().file().unwrap();
    let files = ["", "-wal", "-shm", "-lock"].map(|suffix| format!("{}{suffix}", file.display()));
    let modes = || files.each_ref().map(|file| fs::metadata(file).unwrap().permissions().mode() & 0o777);
    let mut punctual = launch(&stack).start().await;
    assert_eq!(modes(), [0o600; 4]);

    punctual.kill();
    for file in &files {
        fs::set_permissions(file, fs::Permissions::from_mode(0o644)).unwrap();
    }
    punctual.restart().await;
    assert_eq!(modes(), [0o600; 4]);
}
