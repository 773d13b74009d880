//! The `amqp` channel, against RabbitMQ.

use std::{collections::BTreeSet, io::ErrorKind, time::Duration};

use futures_util::future::join_all;
use punctual_channels::{
    Advice::{Permanent, Retry, SenderRefused, Throttled, Unreachable},
    Channels, Message, Outgoing, SendError, Settings,
};
use punctual_shared::domain::{Moment, Notification, NotificationId, Outcome};
use reqwest::{Method, Url};
use serde_json::{Value, json};
use testbed::{Broker, Port, Proxy, Rabbit, eventually};
use tokio::net::TcpListener;

use super::{direct::Direct, documented, failed, launch, openssl::Certificate, sent};
use crate::delivery::steps::{create, path};

const KEY: &str = "order.timeout";

/// Declares the topic exchange `orders`, and the queue `timeouts` for `KEY`.
async fn with_orders(broker: Broker) -> Broker {
    broker.manage(Method::PUT, "exchanges/{vhost}/orders", Some(json!({"type": "topic", "durable": true}))).await;
    bind(&broker, "timeouts", KEY, json!({})).await;
    broker
}

async fn bind(broker: &Broker, queue: &str, key: &str, arguments: Value) {
    let declaration = json!({"durable": true, "arguments": arguments});
    broker.manage(Method::PUT, &format!("queues/{{vhost}}/{queue}"), Some(declaration)).await;
    let binding = format!("bindings/{{vhost}}/e/orders/q/{queue}");
    broker.manage(Method::POST, &binding, Some(json!({"routing_key": key}))).await;
}

fn direct(url: &str) -> Direct {
    Direct::new(&format!("kind = 'amqp'\nurl = '{url}'\nexchange = 'orders'"), Some(KEY))
}

async fn send(direct: &Direct, notification: &Notification) -> Result<(), SendError> {
    direct.channels.send(&Outgoing::new(notification, 1, Moment::system_now(), &[])).await.map(drop)
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_delayed_message_can_be_listed_moved_and_cancelled() {
    let broker = with_orders(Broker::shared().await).await;
    let punctual = launch(&documented("queue")).await.env("ORDERS_AMQP_URL", broker.url()).start().await;
    let order = |number: u32| json!({"channel": "queue", "to": KEY, "delay": "1h", "data": {"order": number}});
    let (moved, cancelled) = (create(&punctual, order(1)).await, create(&punctual, order(2)).await);
    let waiting = punctual.get("/api/notifications?channel=queue&status=PENDING").await.expect(200);
    assert_eq!((waiting["items"].as_array().unwrap().len(), broker.depth("timeouts").await), (2, 0));

    // Had it not been cancelled, this one would come before the other.
    punctual.patch(&path(&cancelled), json!({"delay": "3s"})).await.expect(200);
    punctual.delete(&path(&cancelled)).await.expect(200);
    let due = punctual.patch(&path(&moved), json!({"delay": "3s"})).await.expect(200)["triggerTime"].clone();
    punctual.wait_for_status(&moved, "SENT").await;
    let [message] = &broker.take("timeouts", 10).await[..] else { panic!("the queue must have one message") };
    let (body, properties) = (message.json(), &message.properties);
    assert_eq!([&body["id"], &body["data"], &body["triggerTime"]], [&json!(moved), &json!({"order": 1}), &due]);
    assert_eq!(
        [&properties["message_id"], &properties["delivery_mode"], &properties["content_type"]],
        [&json!(moved), &json!(2), &json!("application/json")]
    );
    let due: jiff::Timestamp = due.as_str().unwrap().parse().unwrap();
    assert!(message.routing_key == KEY && properties["timestamp"].as_i64().unwrap() >= due.as_second());

    failed(&punctual, json!({"channel": "queue", "to": "nowhere", "content": "x"}), "amqp_unroutable").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_burst_shares_one_connection_and_each_bad_message_fails_alone() {
    let broker = with_orders(Broker::shared().await).await;
    bind(&broker, "full", "order.full", json!({"x-max-length": 0, "x-overflow": "reject-publish"})).await;
    let permission = format!("topic-permissions/{{vhost}}/{}", Url::parse(broker.url()).unwrap().username());
    broker.manage(Method::PUT, &permission, Some(json!({"exchange": "orders", "write": "^order", "read": ".*"}))).await;
    let proxy = Proxy::to(broker.url()).await;
    let direct = direct(proxy.url());

    let fates = [
        (KEY, None),
        ("order.nowhere", Some(("amqp_unroutable", Permanent))),
        (KEY, None),
        ("forbidden", Some(("amqp_403", Permanent))),
        ("order.full", Some(("amqp_nack", Retry))),
    ];
    let sends = fates.into_iter().cycle().take(300).map(async |(key, expected)| {
        let (id, to) = (NotificationId::generate(), Some(key.into()));
        let error = send(&direct, &Notification { id, to, ..direct.notification.clone() }).await.err();
        assert_eq!(error.as_ref().map(|it| (it.failure.code.as_str(), it.advice)), expected, "{error:?}");
        error.is_none().then(|| id.to_string())
    });
    let confirmed: BTreeSet<_> = join_all(sends).await.into_iter().flatten().collect();
    let queued = broker.take("timeouts", 300).await;
    let ids = queued.iter().map(|message| message.properties["message_id"].as_str().unwrap().to_owned());
    assert_eq!((queued.len(), ids.collect::<BTreeSet<_>>(), proxy.accepted()), (120, confirmed, 1));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_lost_confirm_is_an_unknown_outcome_and_the_next_send_connects_again() {
    let broker = with_orders(Broker::shared().await).await;
    let mut proxy = Proxy::to(broker.url()).await;
    let direct = direct(proxy.url());
    direct.send().await.unwrap();

    proxy.silence();
    // The first poll of the send hands its message to the open connection, and only then is that cut.
    let (error, ()) = tokio::join!(biased; direct.fails("connection_lost", Unreachable), proxy.refuse());
    assert_eq!(error.failure.outcome, Outcome::Unknown);
    eventually("the broker is found to be away", async || {
        let failure = direct.send().await.unwrap_err().failure;
        failure.code == "connect_failed" && failure.outcome == Outcome::Refused
    })
    .await;

    proxy.restore().await;
    direct.send().await.unwrap();
    assert_eq!((broker.depth("timeouts").await, proxy.accepted()), (2, 2));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_wrong_login_or_a_missing_exchange_refuses_the_sender() {
    let broker = Broker::shared().await;
    let mut wrong = Url::parse(broker.url()).unwrap();
    wrong.set_password(Some("WRONG-password")).unwrap();
    assert!(!direct(wrong.as_str()).fails("login_refused", SenderRefused).await.failure.message.contains("WRONG"));
    direct(&format!("{}-missing", broker.url())).fails("login_refused", SenderRefused).await;

    let direct = direct(broker.url());
    assert_eq!(direct.fails("amqp_404", SenderRefused).await.failure.outcome, Outcome::Refused);
    assert_eq!(direct.channels.of_operator().check("test").await.unwrap_err().failure.code, "amqp_404");
    let broker = with_orders(broker).await;
    direct.channels.of_operator().check("test").await.unwrap();
    direct.send().await.unwrap();

    let to_queue = Direct::new(&format!("kind = 'amqp'\nurl = '{}'", broker.url()), Some("timeouts"));
    to_queue.channels.of_operator().check("test").await.unwrap();
    to_queue.send().await.unwrap();
    assert_eq!(broker.depth("timeouts").await, 2);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_apps_own_channel_connects_only_to_an_address_that_the_guard_passes() {
    let broker = with_orders(Broker::shared().await).await;
    let proxy = Proxy::to(broker.url()).await;
    let by_name = proxy.url().replace("127.0.0.1", "localhost");
    let own = |allow, url: &str| {
        let mut direct = Direct::allowing(&[allow], "kind = 'log'", Some(KEY));
        direct.notification.app = "shop".into();
        let table = format!("kind = 'amqp'\nurl = '{url}'\nexchange = 'orders'").parse().unwrap();
        direct.channels.set_own("shop", "test", Ok(table)).map(|()| direct).map_err(|error| format!("{error:#}"))
    };
    assert!(own("::1", proxy.url()).err().unwrap().contains("private"));
    // The name passes when the channel is made, since it may lead to ::1. If it does, a listener there hangs up.
    match TcpListener::bind(("::1", proxy.address().port())).await {
        Ok(listener) => drop(tokio::spawn(async move { while listener.accept().await.is_ok() {} })),
        Err(error) => assert_ne!(error.kind(), ErrorKind::AddrInUse),
    }
    let error = own("::1", &by_name).unwrap().send().await.unwrap_err();
    assert!(["address_forbidden", "connect_failed"].contains(&error.failure.code.as_str()), "{error}");
    assert_eq!(proxy.accepted(), 0);

    own("127.0.0.1", &by_name).unwrap().send().await.unwrap();
    assert_eq!(broker.depth("timeouts").await, 1);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_broker_with_tls_a_size_limit_and_a_memory_alarm() {
    let (certificate, port) = (Certificate::new(), Port::reserve().unwrap());
    let config = format!(
        "listeners.ssl.1 = 127.0.0.1:{port}\nssl_options.certfile = {}\nssl_options.keyfile = {}\nmax_message_size = 4096",
        certificate.file, certificate.key_file
    );
    let rabbit = Rabbit::start_with(None, &config).await.unwrap();
    let broker = with_orders(rabbit.broker()).await;
    let url = format!("amqps://guest:guest@127.0.0.1:{port}/");
    assert!(direct(&url).fails("connect_failed", Unreachable).await.failure.message.contains("certificate"));
    let launch = launch(&documented("queue")).await.env("ORDERS_AMQP_URL", url);
    let punctual = launch.env("SSL_CERT_FILE", &certificate.file).start().await;
    failed(&punctual, json!({"channel": "queue", "to": KEY, "content": "x".repeat(5000)}), "amqp_406").await;
    sent(&punctual, json!({"channel": "queue", "to": KEY, "content": "x"})).await;
    assert_eq!(broker.depth("timeouts").await, 1);

    let direct = direct(broker.url());
    direct.send().await.unwrap();
    rabbit.set_memory_alarm(true).await.unwrap();
    // The broker tells of the alarm only once it has had a publish, which then waits for its end.
    eventually("a send is refused", async || {
        let sending = tokio::time::timeout(Duration::from_millis(200), direct.send()).await;
        sending.is_ok_and(|sent| {
            sent.is_err_and(|error| error.failure.code == "amqp_blocked" && error.advice == Throttled)
        })
    })
    .await;
    rabbit.set_memory_alarm(false).await.unwrap();
    eventually("sends go on", async || direct.send().await.is_ok()).await;
}

#[test]
fn bad_settings_and_routing_keys_are_refused_without_a_connection() {
    let long = "k".repeat(256);
    for (keys, cause) in [
        ("url = 'amqps://ann:S3CRET@example.com?cacertfile=ca.pem'".to_owned(), "takes no parameters"),
        ("url = 'https://ann:S3CRET@example.com'".into(), "malformed"),
        ("url = 'amqp:///vhost'".into(), "malformed"),
        (format!("url = 'amqp://example.com'\nexchange = '{long}'"), "255 bytes"),
    ] {
        let channels = format!("[test]\nkind = 'amqp'\n{keys}").parse().unwrap();
        let error = format!("{:#}", Channels::new(Settings { channels, ..Settings::default() }).err().expect(cause));
        assert!(error.contains(cause) && !error.contains("S3CRET"), "{error}");
    }
    let channels = direct("amqp://example.com").channels;
    for to in [None, Some(long.as_str()), Some("a\0b"), Some("amq.rabbitmq.reply-to.a")] {
        let message = Message { channel: Some("test"), to, content: "x", ..Message::default() };
        assert_eq!(channels.of_operator().route(&message).err().unwrap().field, "to");
    }
}
