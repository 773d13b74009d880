//! `cargo xtask rocketmq`: a RocketMQ to try punctual on, with `mqadmin` at its prompt.

use std::process::ExitCode;
use std::{io, thread};

use anyhow::Result;
use testbed::{ProxyMode, RocketMq};
use tokio::sync::mpsc;

use crate::interrupt::until_interrupted;

pub async fn run() -> Result<ExitCode> {
    RocketMq::install()?;
    until_interrupted(serve()).await
}

async fn serve() -> Result<ExitCode> {
    let rocketmq = RocketMq::start(ProxyMode::Local).await?;
    println!("PUNCTUAL_ROCKETMQ_URL={}\n", rocketmq.url());
    println!(
        "With TLS: PUNCTUAL_ROCKETMQ_URL={} SSL_CERT_FILE={}\n",
        rocketmq.tls_url(),
        rocketmq.authority().display()
    );
    println!(
        "Type a command of mqadmin, such as: printMsg -t punctual-dead\nCtrl-C stops RocketMQ and discards its data."
    );

    // A read of the terminal cannot be cancelled, and on the runtime it would keep the process from ending.
    let (typed, mut lines) = mpsc::channel(1);
    thread::spawn(move || io::stdin().lines().map_while(Result::ok).try_for_each(|line| typed.blocking_send(line)));
    while let Some(line) = lines.recv().await {
        print!("{}", rocketmq.admin().run(&line.split_whitespace().collect::<Vec<_>>()).await?);
    }
    std::future::pending().await
}
