//! The templated `http` channel, and the manual's recipes for it, against stand-ins.

use std::time::Duration;

use punctual_channels::{
    Advice::{Permanent, Throttled},
    Channels, Settings,
};
use serde_json::json;
use testbed::{Answer, Receiver};

use super::{direct::Direct, documented, launch, refused, sent};

/// Breaks out of any format that is pasted together.
const AWKWARD: &str = "a&To=1 \"b\", \\ <c> {{ secrets }}\n站 100%+";

#[tokio::test]
async fn the_discord_recipe_waits_for_the_message_and_allows_no_markup_or_mention() {
    let provider = Receiver::answering(|request| match request.json()["content"].as_str() {
        _ if request.path != "/api/v10/webhooks/0123456789/S3CRET-token" => Answer::status(401),
        _ if request.query != "wait=true" => Answer::status(400),
        Some(content) if (1..=2000).contains(&content.chars().count()) => Answer::ok().json(json!({"id": "1"})),
        _ => Answer::status(400).json(json!({"code": 50_035, "message": "Invalid Form Body"})),
    })
    .await;
    let config = documented("discord").replace("https://discord.com", &provider.url(""));
    let punctual = launch(&config).await.env("DISCORD_WEBHOOK_TOKEN", "S3CRET-token").start().await;
    sent(&punctual, json!({"channel": "discord", "content": "@everyone **[a](b)** <@1>"})).await;
    let expected = json!({"content": r"@everyone \*\*\[a\](b)\*\* \<@1\>", "allowed_mentions": {"parse": []}});
    assert_eq!(provider.arrivals()[0].json(), expected);
    sent(&punctual, json!({"channel": "discord", "title": "# News", "content": "x"})).await;
    assert_eq!(provider.arrivals()[1].json()["content"], "\\# News\nx");
    // The limit is on what is sent, backslashes and all.
    refused(&punctual, json!({"channel": "discord", "content": "*".repeat(1001)}), "2002 characters").await;
}

#[tokio::test]
async fn the_teams_recipe_posts_an_adaptive_card_of_plain_text() {
    let provider = Receiver::answering(|request| {
        let (body, card) = (request.json(), "application/vnd.microsoft.card.adaptive");
        let is_card = body["type"] == "message" && body["attachments"][0]["contentType"] == card;
        Answer::status(if is_card && request.query == "sp=%2Frun&sig=S3CRET" { 202 } else { 400 })
    })
    .await;
    let url = provider.url("/workflows/1/invoke?sp=%2Frun&sig=S3CRET");
    let punctual = launch(&documented("teams")).await.env("TEAMS_WORKFLOW_URL", url).start().await;
    sent(&punctual, json!({"channel": "teams", "content": AWKWARD})).await;
    sent(&punctual, json!({"channel": "teams", "title": "*News*", "content": AWKWARD})).await;
    for (arrival, title) in provider.arrivals().iter().zip(["", "*News*"]) {
        let run = json!({"type": "TextRun", "text": title, "weight": "bolder"});
        let heading = json!({"type": "RichTextBlock", "isVisible": !title.is_empty(), "inlines": [run]});
        let block = json!({"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": AWKWARD}]});
        let card = json!({"type": "AdaptiveCard", "version": "1.2", "body": [heading, block]});
        assert_eq!(arrival.json()["attachments"][0]["content"], card);
    }
    refused(&punctual, json!({"channel": "teams", "content": "x".repeat(28_000)}), "28000").await;
}

#[tokio::test]
async fn the_ntfy_recipe_posts_json_to_the_root() {
    let provider = Receiver::answering(|request| match request.header("authorization") {
        Some("Bearer tk_S3CRET") if request.path == "/" && request.json()["topic"].is_string() => Answer::ok(),
        _ => Answer::status(403),
    })
    .await;
    let config = documented("ntfy").replace("https://ntfy.sh", &provider.url(""));
    let punctual = launch(&config).await.env("NTFY_TOKEN", "tk_S3CRET").start().await;
    sent(&punctual, json!({"channel": "ntfy", "to": "alerts", "content": AWKWARD})).await;
    assert_eq!(provider.arrivals()[0].json(), json!({"topic": "alerts", "title": "", "message": AWKWARD}));
    refused(&punctual, json!({"channel": "ntfy", "to": "a/b", "content": "x"}), "letters, digits").await;
    refused(&punctual, json!({"channel": "ntfy", "content": "x"}), "is required").await;
}

#[test]
fn each_chat_recipe_keeps_its_providers_rate_and_can_be_an_apps_own_channel() {
    for (name, variable, most_in_five_minutes) in
        [("discord", "DISCORD_WEBHOOK_TOKEN", 150), ("teams", "TEAMS_WORKFLOW_URL", 25), ("ntfy", "NTFY_TOKEN", 60)]
    {
        let recipe = documented(name).replace(&format!("{{ env = \"{variable}\" }}"), "'https://example.com/'");
        let tables: toml::Table = recipe.parse().unwrap();
        let channels = Channels::new(Settings::default()).unwrap();
        channels.set_own("shop", name, Ok(tables["channels"][name].as_table().unwrap().clone())).unwrap();
        let rate = channels.of("shop").describe().iter().find(|it| it.name == name).unwrap().limits.rate.unwrap();
        assert!(u64::from(rate.count.get()) * 300 / rate.period.as_secs() <= most_in_five_minutes, "{name}: {rate}");
    }
}

#[tokio::test]
async fn text_stays_text_in_a_url_a_header_json_and_xml() {
    let provider = Receiver::start().await;
    let request = async |keys: &str| {
        let url = provider.url("/to/{{ to }}?q={{ content }}");
        let mut direct = Direct::new(&format!("kind = 'http'\nurl = '{url}'\n{keys}"), Some("../a?b#c"));
        direct.notification.content = AWKWARD.into();
        direct.notification.data = Some(r#"{"n": 3, "tags": ["<a>"]}"#.into());
        direct.send().await.unwrap();
        provider.arrivals().pop().unwrap()
    };
    let put = request("method = 'PUT'\nheaders.X-Text = '{{ content }}'\njson.data = '{{ data | tojson }}'").await;
    assert_eq!((put.method.as_str(), put.path.as_str()), ("PUT", "/to/..%2Fa%3Fb%23c"));
    assert_eq!(put.parameter("q").unwrap(), AWKWARD);
    assert_eq!(put.headers["x-text"].as_bytes(), AWKWARD.replace('\n', " ").as_bytes());
    assert_eq!(put.json(), json!({"data": {"n": 3, "tags": ["<a>"]}}));

    let xml = request("content_type = 'text/xml'\ntext = '<tag>{{ data.tags[0] }}</tag>'").await;
    assert_eq!((xml.header("content-type"), xml.text().as_str()), (Some("text/xml"), "<tag>&lt;a&gt;</tag>"));
}

#[tokio::test]
async fn a_pause_in_the_body_is_honoured_and_an_echoed_secret_is_struck_out() {
    let provider = Receiver::start().await;
    let url = provider.url("/{{ secrets.key }}?n={{ id }}&key=S3CRET-in-url");
    let keys = "secrets.key = 'S3CRET/named'\nheaders.X-Key = 'Key S3CRET-in-header'";
    let direct = Direct::new(&format!("kind = 'http'\nurl = '{url}'\n{keys}"), None);
    let pause = Answer::status(429).header("retry-after", "1").json(json!({"retry_after": 1.5}));
    assert_eq!(
        direct.reads(&provider, pause, "http_429", Throttled).await.retry_after,
        Some(Duration::from_millis(1500))
    );

    provider.answer_with(|request| {
        Answer::status(400).body(format!("{} {} {:?}", request.path, request.query, request.headers))
    });
    let message = direct.fails("http_400", Permanent).await.failure.message;
    assert!(message.contains("x-key") && !message.contains("S3CRET"), "{message}");
}
