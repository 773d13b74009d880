//! Access keys, TLS, and a proxy that is out of reach.

use testbed::{Proxy, RocketMq};

use super::*;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn it_is_reached_over_tls() {
    let (stack, rocketmq) = (Stack::rocketmq().await, RocketMq::shared().await);
    let launch = launch(&stack).set("rocketmq_url", rocketmq.tls_url()).set("timer", "auto");
    let punctual = launch.env("SSL_CERT_FILE", rocketmq.authority().display()).start().await;

    until_consuming(&punctual).await;
    until_timer(&punctual, "rocketmq").await;
    sends_go_on(&stack, &punctual, &Receiver::start().await, &mut Vec::new()).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_wrong_key_certificate_or_port_is_named_without_the_secret() {
    let (stack, rocketmq) = (Stack::rocketmq().await, RocketMq::shared().await);
    let url = rocketmq.url();
    let (_, address) = url.split_once('@').unwrap();
    for (url, cause) in [
        (format!("rocketmq://tester:hunter2@{address}"), "denied access: check signature failed"),
        (format!("rocketmq://hunter2:tester@{address}"), "denied access: the user is not found"),
        (format!("rocketmq://{address}"), "requires access keys"),
        (rocketmq.tls_url(), "UnknownIssuer"),
        (format!("rocketmq://tester:hunter2@{}", rocketmq.name_server()), "not the name server's"),
    ] {
        let punctual = launch(&stack).set("rocketmq_url", url).set("log_level", "debug").start().await;
        punctual.wait_for_log(cause).await;
        let examine = async || punctual.run(&["doctor"]).await.stdout;
        let report =
            testbed::eventually_some(cause, async || Some(examine().await).filter(|it| it.contains(cause))).await;
        assert!(!(report + &punctual.log()).contains("hunter2"));
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_table_stands_in_while_a_proxy_is_silent_and_another_proxy_takes_over() {
    let (stack, receiver, mut ids) = (Stack::rocketmq().await, Receiver::start().await, Vec::new());
    let (first, mut second) = (Proxy::to(stack.topics().url()).await, Proxy::to(stack.topics().url()).await);
    second.refuse().await;
    let punctual = launch(&stack).set("rocketmq_url", format!("{},{}", first.url(), second.address())).start().await;
    until_consuming(&punctual).await;

    first.silence();
    sends_go_on(&stack, &punctual, &receiver, &mut ids).await;
    until_timer(&punctual, "table").await;

    second.restore().await;
    until_timer(&punctual, "rocketmq").await;
    eventually("it consumes again", async || punctual.log().matches("consuming from RocketMQ\n").count() > 1).await;
    sends_go_on(&stack, &punctual, &receiver, &mut ids).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_testbeds_servers_listen_on_loopback_only() {
    use std::{collections::HashSet, path::Path};

    let process = format!("/proc/{}", RocketMq::shared().await.id());
    let descriptors = std::fs::read_dir(format!("{process}/fd")).unwrap().flatten();
    let open: HashSet<_> = descriptors.filter_map(|descriptor| std::fs::read_link(descriptor.path()).ok()).collect();
    let sockets =
        ["tcp", "tcp6"].map(|table| std::fs::read_to_string(format!("{process}/net/{table}")).unwrap_or_default());
    let rows = sockets.iter().flat_map(|table| table.lines()).map(|row| row.split_whitespace().collect::<Vec<_>>());

    // The columns are the local address, the state and the inode, and the address is in hexadecimal.
    let listeners = rows.filter(|row| row[3] == "0A" && open.contains(Path::new(&format!("socket:[{}]", row[9]))));
    let hosts: Vec<&str> = listeners.map(|row| row[1].split(':').next().unwrap()).collect();
    assert_eq!(hosts, ["0100007F"; 6]);
}
