//! Runs the requests of each page in `docs/guides`, and checks the answers that the page shows.

use serde_json::Value;
use testbed::Stack;

use super::launch;

/// Whether `actual` has all that `shown` has. A page leaves out fields, and the later items of a list.
///
/// Where it shows `"$ID"`, the actual value becomes `id`, which later commands use.
fn has(actual: &Value, shown: &Value, id: &mut String) -> bool {
    match shown {
        Value::Object(members) => members.iter().all(|(name, value)| has(&actual[name], value, id)),
        Value::Array(items) => items.iter().enumerate().all(|(index, item)| has(&actual[index], item, id)),
        Value::String(text) if text == "$ID" => {
            *id = actual.as_str().unwrap_or_default().to_owned();
            !id.is_empty()
        }
        _ => actual == shown,
    }
}

/// Each `sh` block is one curl command, and a `json` block is part of the answer to the last. A `toml` block is the
/// config file.
async fn follow(page: &str) {
    let stack = Stack::sqlite().await;
    let blocks = || page.split("```").skip(1).step_by(2);
    let config: String = blocks().filter_map(|block| block.strip_prefix("toml\n")).collect();
    let punctual = launch(&stack).config(config).start().await;
    let (mut answer, mut id, mut checked) = (Value::Null, String::new(), 0);
    for block in blocks().filter(|block| !block.starts_with("toml\n")) {
        if let Some(shown) = block.strip_prefix("json\n") {
            assert!(
                has(&answer, &shown.parse().unwrap(), &mut id),
                "the page shows {shown}, and the answer is {answer}"
            );
            checked += 1;
            continue;
        }
        let command = block.strip_prefix("sh\ncurl ").unwrap();
        let (words, body) = command.split_once("--json").unwrap_or((command, ""));
        let words: Vec<&str> = words.split_whitespace().map(|word| word.trim_matches('\'')).collect();
        let (method, url) = match words[..] {
            ["-X", method, url] => (method, url),
            [url] => (if body.is_empty() { "GET" } else { "POST" }, url),
            _ => panic!("cannot follow {command}"),
        };
        let mut request = punctual.request(method, &url.strip_prefix("localhost:8080").unwrap().replace("$ID", &id));
        if !body.is_empty() {
            request = request.json(&body.trim().trim_matches('\'').parse().unwrap());
        }
        let reply = request.await;
        assert!(reply.status < 300, "{command} gave {}", reply.text);
        answer = reply.json;
    }
    assert!(checked >= 2);
}

#[tokio::test]
async fn the_appointment_reminders_guide_works() {
    follow(include_str!("../../../docs/guides/appointment-reminders.md")).await;
}

#[tokio::test]
async fn the_local_time_campaign_guide_works() {
    follow(include_str!("../../../docs/guides/local-time-campaign.md")).await;
}

#[tokio::test]
async fn the_weekly_digest_guide_works() {
    follow(include_str!("../../../docs/guides/weekly-digest.md")).await;
}
