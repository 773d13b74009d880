//! The outbox, in an application's PostgreSQL and, with `cargo xtask test --all`, in its MySQL.

/// Makes `name::postgres` and `name::mysql` of each `async fn name(shop: Shop)`.
macro_rules! on_both_sources {
    ($($body:ident),+ $(,)?) => {$(
        mod $body {
            use testbed::Database;

            use crate::outbox::shop::Shop;

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn postgres() {
                super::$body(Shop::open(Database::postgres().await).await).await;
            }

            #[cfg(feature = "all-tests")]
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn mysql() {
                super::$body(Shop::open(Database::mysql().await).await).await;
            }
        }
    )+};
}

mod faults;
mod guide;
mod once;
mod order;
mod rows;
mod sandbox;
mod shop;

use serde_json::{Value, json};
use testbed::Punctual;

const BINARY: &str = env!("CARGO_BIN_EXE_punctual");

/// The body of a notification that stays PENDING.
fn later(content: &str) -> Value {
    json!({"content": content, "delay": "1h"})
}

async fn by_key(punctual: &Punctual, key: &str) -> Value {
    punctual.get(&format!("/api/notifications/by-key/{key}")).query("app", "shop").await.expect(200)
}
