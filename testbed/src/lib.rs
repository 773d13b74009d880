//! Private servers, punctual processes and a recording receiver, for tests and benchmarks.
//!
//! ```text
//! testbed::on_every_timer!(a_webhook_arrives);
//! async fn a_webhook_arrives(stack: Stack) {
//!     let receiver = Receiver::start().await;
//!     let punctual = stack.punctual(env!("CARGO_BIN_EXE_punctual")).set("lease", "5s").start().await;
//!
//!     let request = json!({"content": "Stand up", "delay": "1s", "to": receiver.url("/hook")});
//!     let created = punctual.post("/api/notifications", request).await.expect(201);
//!
//!     assert_eq!(receiver.wait_for(1).await[0].json()["id"], created["id"]);
//! }
//! ```
//!
//! Everything listens on loopback and ends when its handle is dropped. Starting a server returns an error, which
//! says what to install. What a test does with a running one panics instead, so that test bodies stay short.
//!
//! Without the default feature `harness`, only the processes and the shared servers remain, and the crate builds
//! in seconds. That is all `cargo xtask` needs before it hands over to `cargo test`.

mod certificate;
#[cfg(feature = "harness")]
mod harness;
mod mysql;
mod port;
mod postfix;
mod postgres;
mod process;
pub mod programs;
pub mod promises;
mod rabbit;
mod rocketmq;
pub mod shared;
mod tinyproxy;
mod wait;

pub use certificate::certify_localhost;
#[cfg(feature = "harness")]
pub use harness::*;
pub use mysql::MySql;
pub use nix::sys::signal::Signal;
pub use port::Port;
pub use postfix::Postfix;
pub use postgres::Postgres;
pub use process::Process;
pub use rabbit::Rabbit;
pub use rocketmq::{MqAdmin, ProxyMode, RocketMq};
pub use tinyproxy::Tinyproxy;
pub use wait::{PATIENCE, eventually, eventually_none_left, eventually_some, eventually_within};
