//! E-mail, against Mailpit.

mod connections;
mod oauth;
mod options;
#[cfg(feature = "all-tests")]
mod postfix;
mod stand_in;

use punctual_channels::Advice::{Permanent, Retry, SenderRefused, Throttled, Unreachable};
use punctual_shared::domain::Outcome;
use serde_json::{Value, json};
use testbed::{Mailpit, Punctual, Signal, eventually_some};

use super::{direct::Direct, documented, failed, launch, openssl::Certificate, refused, sent, submit};

fn keys(url: &str) -> String {
    format!("kind = 'email'\nurl = '{url}'\nfrom = 'Reminders <reminders@example.com>'\n")
}

fn config(mailpit: &Mailpit) -> String {
    format!("[channels.mail]\n{}", keys(&mailpit.smtp_url()))
}

fn mail(content: &str) -> Value {
    json!({"channel": "mail", "to": "ann@example.com", "content": content})
}

fn part(mail: &Value, name: &str) -> String {
    mail[name].as_str().unwrap().trim_end().replace("\r\n", "\n")
}

/// Submits a notification, and returns its `lastError` as soon as it has one.
async fn first_error(punctual: &Punctual, request: Value) -> Value {
    let path = format!("/api/notifications/{}", submit(punctual, request).await);
    let error = async || Some(punctual.get(&path).await.json["lastError"].clone()).filter(Value::is_object);
    eventually_some("an attempt has failed", error).await
}

/// Makes Mailpit answer one `step` of every mail with `code`, or lifts that.
async fn refuse(mailpit: &Mailpit, step: &str, code: Option<u16>) {
    let trigger = json!({"ErrorCode": code.unwrap_or(451), "Probability": if code.is_some() { 100 } else { 0 }});
    mailpit.api().put("/api/v1/chaos", json!({step: trigger})).await.expect(200);
}

#[tokio::test]
async fn a_mail_arrives_as_written_with_an_id_that_is_the_notifications() {
    let mailpit = Mailpit::start().await.unwrap();
    let punctual = launch(&(config(&mailpit) + "reply_to = 'help@example.com'")).await.start().await;
    let content = "Größe 🙂\n.\n..\r.\r\nQUIT";
    let row = sent(&punctual, json!({"channel": "mail", "to": "Änn <ann@example.com>", "content": content})).await;

    let mail = &mailpit.wait_for(1).await[0];
    assert_eq!(part(mail, "Text"), "Größe 🙂\n.\n..\n.\nQUIT");
    assert_eq!((&mail["Subject"], &mail["HTML"]), (&json!("Größe 🙂"), &json!("")));
    assert_eq!(mail["To"], json!([{"Name": "Änn", "Address": "ann@example.com"}]));
    assert_eq!(mail["From"], json!({"Name": "Reminders", "Address": "reminders@example.com"}));
    assert_eq!(mail["ReplyTo"][0]["Address"], "help@example.com");
    assert_eq!(mail["MessageID"], format!("{}@example.com", row["id"].as_str().unwrap()));
}

#[tokio::test]
async fn any_title_is_one_correctly_encoded_subject_and_no_new_header() {
    let mailpit = Mailpit::start().await.unwrap();
    let punctual = launch(&config(&mailpit)).await.start().await;
    let (long_word, long_chinese) = ("x".repeat(200), "会议提醒".repeat(30));
    let titles = [
        ("Hello\r\nBcc: bob@example.com\r\n\r\nbody", "Hello Bcc: bob@example.com body"),
        ("Réunion à 9h — 会议 🙂", "Réunion à 9h — 会议 🙂"),
        ("=?utf-8?b?SGk=?=", "=?utf-8?b?SGk=?="),
        (&long_word, &long_word),
        (&long_chinese, &long_chinese),
    ];
    for (title, subject) in titles {
        let row = sent(&punctual, json!({"channel": "mail", "to": "ann@example.com", "title": title, "content": "x"}));
        let id = format!("{}@example.com", row.await["id"].as_str().unwrap());
        let mail = mailpit.wait_for(1).await.into_iter().find(|mail| mail["MessageID"] == id).unwrap();
        assert_eq!(mail["Subject"], subject);
        let raw = mailpit.raw(&mail).await;
        let count = |header| raw.lines().filter(|line| line.starts_with(header)).count();
        assert_eq!((count("Subject:"), count("Bcc:"), part(&mail, "Text")), (1, 0, "x".into()), "{raw}");
        assert!(raw.is_ascii() && raw.lines().all(|line| line.len() < 200), "{raw}");
    }
}

#[tokio::test]
async fn html_comes_from_the_caller_or_from_a_template_that_escapes() {
    let mailpit = Mailpit::start().await.unwrap();
    let launch = launch(&(config(&mailpit) + "html = { file = 'mail.html' }")).await;
    let punctual = launch.file("mail.html", "<p>{{ content }}</p>").start().await;
    sent(&punctual, mail("1 < 2")).await;
    let own = json!({"channel": "mail", "to": "ann@example.com", "content": "Hi", "data": {"html": "<b>Hi</b>"}});
    sent(&punctual, own).await;

    let mut parts: Vec<_> = mailpit.wait_for(2).await.iter().map(|it| [part(it, "Text"), part(it, "HTML")]).collect();
    parts.sort();
    assert_eq!(parts, [["1 < 2", "<p>1 &lt; 2</p>"], ["Hi", "<b>Hi</b>"]]);
}

#[tokio::test]
async fn a_login_works_over_starttls_and_over_tls_and_a_wrong_one_is_named() {
    let certificate = Certificate::new();
    let logins = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&logins, "reminders@example.com:p@ss/word\n").unwrap();
    for (scheme, demand) in [("smtp", "--smtp-require-starttls"), ("smtps", "--smtp-require-tls")] {
        let tls = ["--smtp-tls-cert", &certificate.file, "--smtp-tls-key", &certificate.key_file, demand];
        let flags = [&tls[..], &["--smtp-auth-file", logins.path().to_str().unwrap()]].concat();
        let mailpit = Mailpit::start_with(&flags).await.unwrap();
        let url = |login| format!("{scheme}://{login}127.0.0.1:{}", mailpit.smtp_port());
        let config = documented("mail").replace("smtp://mail.example.com:587", &url(""))
            + &format!("[channels.in-url]\n{}", keys(&url("reminders%40example.com:p%40ss%2Fword@")))
            + &format!("[channels.wrong]\n{}", keys(&url("ann:S3CRET@")));
        let launch = launch(&config).await.env("SMTP_PASSWORD", "p@ss/word");
        let punctual = launch.env("SSL_CERT_FILE", &certificate.file).start().await;

        let by = |channel| json!({"channel": channel, "to": "ann@example.com", "content": "x"});
        sent(&punctual, by("mail")).await;
        sent(&punctual, by("in-url")).await;
        let error = first_error(&punctual, by("wrong")).await;
        assert!(error["code"] == "login_refused" && error["message"].as_str().unwrap().contains("535"), "{error}");
        punctual.wait_for_log("the provider refuses the sender").await;
        assert_eq!(mailpit.wait_for(2).await.len(), 2);
        assert!(!punctual.log().contains("S3CRET"));

        let untrusting = Direct::new(&keys(&url("")), Some("ann@example.com"));
        assert!(untrusting.fails("connect_failed", Unreachable).await.failure.message.contains("certificate"));
    }
}

#[tokio::test]
async fn a_certificate_from_a_plain_openssl_command_is_trusted_only_where_it_is_listed_and_for_its_names() {
    let certificates = ["", "-addext subjectAltName=DNS:other.example", ""].map(Certificate::plain);
    let (mut config, mut servers) = (String::new(), Vec::new());
    for (name, scheme, certificate) in
        [("mail", "smtp", 0), ("implicit", "smtps", 0), ("misnamed", "smtp", 1), ("unlisted", "smtp", 2)]
    {
        let Certificate { file, key_file, .. } = &certificates[certificate];
        let demand = if scheme == "smtp" { "--smtp-require-starttls" } else { "--smtp-require-tls" };
        let mailpit =
            Mailpit::start_with(&["--smtp-tls-cert", file, "--smtp-tls-key", key_file, demand]).await.unwrap();
        config += &format!("[channels.{name}]\n{}", keys(&format!("{scheme}://127.0.0.1:{}", mailpit.smtp_port())));
        servers.push(mailpit);
    }
    let listed: String = certificates[..2].iter().map(|it| std::fs::read_to_string(&it.file).unwrap()).collect();
    let punctual = launch(&config).await.file("roots.pem", listed).env("SSL_CERT_FILE", "roots.pem").start().await;

    let by = |channel| json!({"channel": channel, "to": "ann@example.com", "content": "x", "maxAttempts": 1});
    sent(&punctual, by("mail")).await;
    sent(&punctual, by("implicit")).await;
    assert!(failed(&punctual, by("misnamed"), "connect_failed").await.contains("not valid for name"));
    assert!(failed(&punctual, by("unlisted"), "connect_failed").await.contains("SSL_CERT_FILE"));
}

#[tokio::test]
async fn required_tls_sends_nothing_to_a_server_without_it() {
    let mailpit = Mailpit::start().await.unwrap();
    let direct = Direct::new(&keys(&format!("{}?tls=required", mailpit.smtp_url())), Some("ann@example.com"));
    assert!(direct.fails("connect_failed", Unreachable).await.failure.message.contains("STARTTLS"));
    assert_eq!(direct.channels.of_operator().check("test").await.unwrap_err().failure.code, "connect_failed");
}

#[tokio::test]
async fn a_4xx_is_retried_and_a_5xx_is_permanent() {
    let mailpit = Mailpit::start_with(&["--enable-chaos"]).await.unwrap();
    let punctual = launch(&config(&mailpit)).await.set("retry_delays", ["1s"; 60].join(",")).start().await;
    refuse(&mailpit, "Recipient", Some(550)).await;
    failed(&punctual, mail("x"), "smtp_550").await;

    refuse(&mailpit, "Recipient", Some(451)).await;
    let id = submit(&punctual, mail("later")).await;
    let error = async || punctual.get(&format!("/api/notifications/{id}")).await.json["lastError"].as_object().cloned();
    assert_eq!(eventually_some("an attempt has failed", error).await["code"], "smtp_451");
    refuse(&mailpit, "Recipient", None).await;
    punctual.wait_for_status(&id, "SENT").await;
    assert_eq!(part(&mailpit.wait_for(1).await[0], "Text"), "later");
}

#[tokio::test]
async fn each_smtp_reply_has_its_advice() {
    let mailpit = Mailpit::start_with(&["--enable-chaos"]).await.unwrap();
    let direct = Direct::new(&keys(&mailpit.smtp_url()), Some("ann@example.com"));
    direct.channels.of_operator().check("test").await.unwrap();
    for (code, advice) in [(421, Unreachable), (432, Throttled), (452, Retry), (553, SenderRefused)] {
        refuse(&mailpit, "Sender", Some(code)).await;
        assert_eq!(direct.fails(&format!("smtp_{code}"), advice).await.failure.outcome, Outcome::Refused);
    }
}

#[tokio::test]
async fn neither_a_restart_nor_a_dropped_send_spoils_the_next_one() {
    let mut mailpit = Mailpit::start_with(&["--enable-chaos"]).await.unwrap();
    let direct = Direct::new(&keys(&mailpit.smtp_url()), Some("ann@example.com"));
    direct.send().await.unwrap();
    mailpit.restart().await.unwrap();
    direct.send().await.unwrap();

    mailpit.signal(Signal::SIGSTOP);
    tokio::time::timeout(std::time::Duration::from_millis(50), direct.send()).await.unwrap_err();
    mailpit.signal(Signal::SIGCONT);
    // A connection that was out of step would take the previous command's 250 for this answer.
    refuse(&mailpit, "Recipient", Some(550)).await;
    direct.fails("smtp_550", Permanent).await;
}

#[tokio::test]
async fn a_bad_address_is_a_400() {
    let mailpit = Mailpit::start().await.unwrap();
    let punctual = launch(&config(&mailpit)).await.start().await;
    for to in ["ann", "ann@", "ann@example.com, bob@example.com", "ann@example.com\r\nRCPT TO:<bob@example.com>"] {
        refused(&punctual, json!({"channel": "mail", "to": to, "content": "x"}), "to").await;
    }
    refused(&punctual, json!({"channel": "mail", "content": "x"}), "one e-mail address").await;
}
