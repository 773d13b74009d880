//! The command line and the settings.

mod channels;
mod contacts;
mod doctor;
mod notifications;
mod on_call;
mod operations;
mod settings;
mod terminal;
mod waiting;
mod zones;

use serde_json::Value;
use testbed::Punctual;

const BINARY: &str = env!("CARGO_BIN_EXE_punctual");
const ADMIN_KEY: &str = "an-admin-key-that-is-long-enough-0123";

/// What a command prints for people.
async fn say(punctual: &Punctual, arguments: &[&str]) -> String {
    punctual.run(arguments).await.expect_success()
}

/// What it prints for scripts.
async fn json_of(punctual: &Punctual, arguments: &[&str]) -> Value {
    serde_json::from_str(&say(punctual, &[arguments, &["--json"]].concat()).await).unwrap()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
