use testbed::Launch;

use super::{BINARY, assert_has};

/// Which database `migrate` used says which source of the setting won.
async fn database_used(launch: &Launch, arguments: &[&str]) -> String {
    let said = launch.run(arguments).await.expect_success();
    said.lines().last().unwrap().trim_start_matches("SQLite file ").trim_end_matches(" is up to date").into()
}

#[tokio::test]
async fn a_flag_wins_over_a_variable_and_that_over_the_file() {
    let launch = Launch::new(BINARY);
    assert_eq!(database_used(&launch, &["migrate"]).await, "punctual.db");
    let launch = launch.config("database_url = 'sqlite://file.db'").file("b.toml", "database_url = 'sqlite://b.db'");
    assert_eq!(database_used(&launch, &["migrate"]).await, "file.db");
    assert_eq!(database_used(&launch, &["migrate", "--config", "b.toml"]).await, "b.db");
    assert_eq!(database_used(&launch.clone().set("database_url", ""), &["migrate"]).await, "file.db");
    let launch = launch.set("database_url", "sqlite://variable.db");
    assert_eq!(database_used(&launch, &["migrate"]).await, "variable.db");
    assert_eq!(database_used(&launch, &["migrate", "--database-url", "sqlite://flag.db"]).await, "flag.db");
    assert_eq!(database_used(&launch, &["--database-url", "sqlite://flag.db", "migrate"]).await, "flag.db");
}

#[tokio::test]
async fn a_wrong_or_unknown_setting_stops_the_start_by_name() {
    let plain = || Launch::new(BINARY);
    let on_rocketmq = || plain().set("rocketmq_url", "rocketmq://127.0.0.1:1");
    let cases: [(Launch, &[&str], &[&str]); 16] = [
        (plain(), &["serve", "--lease", "30"], &["--lease", "has no unit"]),
        (plain(), &["serve", "--leese", "30s"], &["--leese", "--lease"]),
        (plain(), &["--config", "missing.toml"], &["missing.toml"]),
        (plain().set("horizon", "3d"), &[], &["PUNCTUAL_HORIZON", "out of range"]),
        (plain().set("databse_url", "x"), &[], &["PUNCTUAL_DATABSE_URL", "did you mean PUNCTUAL_DATABASE_URL"]),
        (plain().set("lease", "30s").set("send_timeout", "25s"), &[], &["send_timeout", "lease"]),
        (plain().set("timer", "ttl"), &[], &["timer", "PUNCTUAL_AMQP_URL"]),
        (plain().set("timer", "rocketmq"), &[], &["timer", "PUNCTUAL_ROCKETMQ_URL"]),
        (on_rocketmq().set("amqp_url", "amqp://127.0.0.1:1"), &[], &["rocketmq_url", "one broker"]),
        (on_rocketmq().set("broker_prefix", "shop.staging"), &[], &["broker_prefix", "no dot"]),
        (plain().config("time_zone = 'Europe/Pariss'"), &[], &["time_zone in punctual.toml", "Europe/Paris"]),
        (plain().config("retry-delays = '1s'"), &[], &["retry-delays", "did you mean retry_delays"]),
        (plain().config("\n\nlease = 30s"), &[], &["punctual.toml", "line 3"]),
        (plain().config("lease =\u{a0}'30s'"), &[], &["line 1", "no-break"]),
        (plain().config("lease = “30s”"), &[], &["line 1", "curly quotes"]),
        (plain().config("[channels.mail]\nkind = 'emial'"), &[], &["[channels.mail]", "email"]),
    ];
    for (launch, arguments, parts) in cases {
        assert_has(&launch.run(arguments).await.expect_failure(), parts);
    }
}

#[tokio::test]
async fn an_error_holds_no_secret() {
    let plain = || Launch::new(BINARY);
    for (launch, name) in [
        (plain().set("database_url", "postgres://app:hunter2@127.0.0.1:port/x"), "PUNCTUAL_DATABASE_URL"),
        (plain().set("amqp_url", "amqp://app:hunter2@127.0.0.1:port"), "PUNCTUAL_AMQP_URL"),
        (plain().set("rocketmq_url", "rocketmq://app:hunter2@127.0.0.1:port"), "PUNCTUAL_ROCKETMQ_URL"),
        (plain().set("webhook_secret", "hunter2"), "PUNCTUAL_WEBHOOK_SECRET"),
        (plain().set("url", "http://app:hunter2@127.0.0.1"), "PUNCTUAL_URL"),
        (plain().set("admin_kye", "hunter2"), "PUNCTUAL_ADMIN_KYE"),
        (plain().config("admin_key = hunter2"), "line 1"),
        (plain().config("admin_key = \"hunter2"), "line 1"),
        (plain().config("admin_key = { is = 'hunter2' }"), "admin_key"),
        (plain().config("[destinations.'http://127.0.0.1/hunter2?t=hunter2']\nrate = 5"), "destination"),
    ] {
        let error = launch.run(&[]).await.expect_failure();
        assert!(error.contains(name) && !error.contains("hunter2"), "{error}");
    }
}

#[tokio::test]
async fn the_file_reads_the_same_however_it_was_saved() {
    const TEXT: &str = "# Einstellungen für März\nlease = '5s'\ndatabase_url = 'sqlite://märz.db'\n";
    let marked = format!("\u{feff}{}", TEXT.replace('\n', "\r\n"));
    let utf_16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let forms =
        [marked.clone().into(), TEXT.replace('\n', "\r").into(), utf_16(u16::to_le_bytes), utf_16(u16::to_be_bytes)];
    for bytes in forms {
        assert_eq!(database_used(&Launch::new(BINARY).config(bytes), &["migrate"]).await, "märz.db");
    }
    let legacy = Launch::new(BINARY).config(encoding_rs::WINDOWS_1252.encode(TEXT).0);
    assert_has(&legacy.run(&[]).await.expect_failure(), &["punctual.toml", "save it as UTF-8"]);
}

#[tokio::test]
async fn the_example_file_starts_the_service() {
    let punctual = Launch::new(BINARY).config(include_str!("../../../punctual.example.toml")).start().await;
    punctual.get("/api/notifications").await.expect(200);
}
