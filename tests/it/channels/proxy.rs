//! Sends through an egress proxy, which is a real tinyproxy.

use serde_json::json;
use testbed::{Receiver, Tinyproxy, eventually};

use super::{launch, sent};

#[tokio::test]
async fn the_proxy_is_given_the_address_that_the_guard_passed_and_not_the_name() {
    let (receiver, proxy) = (Receiver::start().await, Tinyproxy::start().await.unwrap());
    let target = receiver.address().port();
    let config = format!("[channels.trusted]\nkind = 'webhook'\nurl = 'http://localhost:{target}/'");
    let punctual = launch(&config).await.set("proxy", proxy.url()).start().await;
    sent(&punctual, json!({"content": "Hi", "to": format!("http://localhost:{target}/")})).await;
    eventually("it is logged", async || proxy.log().contains(&format!("CONNECT 127.0.0.1:{target}"))).await;
    assert!(!proxy.log().contains("CONNECT localhost"));
    assert_eq!(receiver.arrivals()[0].header("host"), Some(format!("localhost:{target}").as_str()));

    sent(&punctual, json!({"content": "Hi", "channel": "trusted"})).await;
    eventually("an operator's name is left to it", async || proxy.log().contains("CONNECT localhost")).await;
}
