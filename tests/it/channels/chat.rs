//! The chat channels, against stand-ins that check what each provider documents.

use std::time::Duration;

use punctual_channels::{
    Advice::{Permanent, Retry, SenderRefused, Throttled, Unreachable},
    Message, Outgoing,
};
use punctual_shared::domain::{JsonText, Moment, Outcome};
use serde_json::{Value, json};
use testbed::{Answer, Arrival, Punctual, Receiver};

use super::{direct::Direct, documented, epoch_seconds, failed, launch, openssl::hmac_base64, refused, sent};

const SECRET: &str = "SECsigning";
pub const BOT_TOKEN: &str = "123456:S3CRET-token";

/// The manual's table, without its rate.
async fn start(name: &str, url: &str) -> Punctual {
    let variable = |suffix| format!("{}_{suffix}", name.to_uppercase());
    let launch = launch(&(documented(name) + "rate = 'none'\n")).await;
    launch.env(&variable("WEBHOOK_URL"), url).env(&variable("SECRET"), SECRET).start().await
}

fn robot(kind: &str, url: &str) -> Direct {
    Direct::new(&format!("kind = '{kind}'\nurl = '{url}'"), None)
}

/// Asserts that the channel accepts these options, and gives them to the notification.
pub fn set_options(direct: &mut Direct, options: Value) {
    direct.notification.extras.options = JsonText::new(options.to_string());
    direct.channels.of_operator().route(&(&direct.notification).into()).unwrap();
}

/// Asserts that these options are refused for `cause`, also while a contact's address is still unknown.
pub fn bad_options(direct: &Direct, options: Value, cause: &str) {
    let options = options.to_string();
    let addressed = Message { options: Some(&options), ..(&direct.notification).into() };
    for message in [addressed, Message { to: None, contact: Some("ann"), ..addressed }] {
        let invalid = direct.channels.of_operator().route(&message).unwrap_err().to_string();
        assert!(invalid.contains(cause), "{invalid}");
    }
}

/// Sends, and gives the provider's id for the message.
pub async fn provider_id(direct: &Direct) -> Option<String> {
    direct.channels.send(&Outgoing::new(&direct.notification, 1, Moment::system_now(), &[])).await.unwrap().provider_id
}

fn say(channel: &str, content: &str) -> Value {
    json!({"channel": channel, "content": content})
}

fn errcode(code: i64, text: &str) -> Answer {
    Answer::ok().json(json!({"errcode": code, "errmsg": text}))
}

fn is_recent(seconds: i64) -> bool {
    (epoch_seconds() - seconds).abs() < 3600
}

fn slack(request: &Arrival) -> Answer {
    match request.json()["text"].as_str() {
        _ if request.path != "/services/T0/B0/S3CRET" => Answer::status(404).body("no_service"),
        None | Some("") => Answer::status(400).body("no_text"),
        Some(_) => Answer::ok().body("ok"),
    }
}

#[tokio::test]
async fn slacks_plain_ok_is_sent_and_text_cannot_mention_or_link() {
    let provider = Receiver::answering(slack).await;
    let punctual = start("slack", &provider.url("/services/T0/B0/S3CRET")).await;
    sent(&punctual, json!({"channel": "slack", "title": "*Hi*", "content": "<!channel> & <https://a.example|b>"}))
        .await;
    let text = "*Hi*\n&lt;!channel&gt; &amp; &lt;https://a.example|b&gt;";
    assert_eq!(provider.arrivals()[0].json(), json!({"text": text, "mrkdwn": false}));

    let removed = robot("slack", &provider.url("/services/T0/B0/OTHER")).fails("http_404", SenderRefused).await;
    assert!(removed.failure.message.contains("no_service"));
    provider.answer_with(|_| Answer::ok().body("<html>Please log in</html>"));
    let once = json!({"channel": "slack", "content": "x", "maxAttempts": 1});
    assert!(failed(&punctual, once, "bad_answer").await.contains("Please log in"));
    refused(&punctual, say("slack", &"x".repeat(40_001)), "40000").await;
    refused(&punctual, json!({"channel": "slack", "to": "#other", "content": "x"}), "must be left out").await;
}

#[tokio::test]
async fn after_a_429_there_is_no_attempt_for_as_long_as_it_asks() {
    let provider = Receiver::answering(|request| match request.index {
        0 => Answer::status(429).header("retry-after", "3").body("rate_limited"),
        _ => slack(request),
    })
    .await;
    let punctual = start("slack", &provider.url("/services/T0/B0/S3CRET")).await;
    sent(&punctual, say("slack", "x")).await;
    let times: Vec<_> = provider.arrivals().iter().map(|arrival| arrival.millis()).collect();
    assert!(times.len() == 2 && times[1] - times[0] >= 3000, "{times:?}");
}

fn dingtalk(request: &Arrival) -> Answer {
    let millis = request.parameter("timestamp").unwrap_or("0".into());
    let is_signed = request.parameter("sign") == Some(hmac_base64(SECRET, &format!("{millis}\n{SECRET}")));
    match () {
        _ if request.parameter("access_token").unwrap() != "S3CRET" => errcode(300_005, "token is not exist"),
        _ if !is_recent(millis.parse::<i64>().unwrap() / 1000) => errcode(310_000, "invalid timestamp"),
        _ if !is_signed => errcode(310_000, "sign not match"),
        _ if request.body.len() > 20_000 => errcode(460_101, "message too long"),
        _ => errcode(0, "ok"),
    }
}

#[tokio::test]
async fn dingtalk_is_signed_in_the_query_and_its_errcode_is_a_failure() {
    let provider = Receiver::answering(dingtalk).await;
    let punctual = start("dingtalk", &provider.url("/robot/send?access_token=S3CRET")).await;
    let row = sent(&punctual, say("dingtalk", "@所有人 **站起来**")).await;
    let expected = json!({"msgtype": "text", "msgUuid": row["id"], "text": {"content": "@所有人 **站起来**"}});
    assert_eq!(provider.arrivals()[0].json(), expected);

    robot("dingtalk", &provider.url("/?access_token=S3CRET")).fails("dingtalk_310000", SenderRefused).await;
    robot("dingtalk", &provider.url("/?access_token=other")).fails("dingtalk_300005", SenderRefused).await;
    sent(&punctual, say("dingtalk", &"站".repeat(6600))).await;
    refused(&punctual, say("dingtalk", &"站".repeat(6700)), "20000").await;
}

fn feishu(request: &Arrival) -> Answer {
    let body = request.json();
    let seconds = body["timestamp"].as_str().unwrap_or("0");
    let is_signed = body["sign"] == hmac_base64(&format!("{seconds}\n{SECRET}"), "");
    Answer::ok().json(match () {
        _ if request.body.len() > 20_000 => json!({"code": 9499, "msg": "Bad Request"}),
        _ if !is_signed || !is_recent(seconds.parse().unwrap()) => json!({"code": 19_021, "msg": "sign match fail"}),
        _ => json!({"code": 0, "msg": "success", "data": {}}),
    })
}

#[tokio::test]
async fn feishu_is_signed_in_the_body_and_text_is_a_plain_element() {
    let provider = Receiver::answering(feishu).await;
    let punctual = start("feishu", &provider.url("/open-apis/bot/v2/hook/S3CRET")).await;
    let content = r#"<at user_id="all">all</at>"#;
    sent(&punctual, json!({"channel": "feishu", "title": "会议", "content": content})).await;
    let body = provider.arrivals()[0].json();
    assert_eq!(body["msg_type"], "post");
    assert_eq!(
        body["content"]["post"]["zh_cn"],
        json!({"title": "会议", "content": [[{"tag": "text", "text": content}]]})
    );

    robot("feishu", &provider.url("/")).fails("feishu_19021", SenderRefused).await;
    sent(&punctual, say("feishu", &"x".repeat(19_790))).await;
    refused(&punctual, say("feishu", &"x".repeat(19_900)), "19900").await;
}

#[tokio::test]
async fn a_signature_that_a_robot_echoes_is_hidden() {
    let provider = Receiver::start().await;
    let robot =
        |kind| Direct::new(&format!("kind = '{kind}'\nurl = '{}'\nsecret = '{SECRET}'", provider.url("/")), None);
    provider.answer_with(|request| {
        let (as_sent, decoded) = (request.query.split_once("sign=").unwrap().1, request.parameter("sign").unwrap());
        errcode(310_000, &format!("{as_sent} or {decoded}"))
    });
    assert_eq!(robot("dingtalk").fails("dingtalk_310000", Permanent).await.failure.message, "310000: … or …");
    provider.answer_with(|request| Answer::ok().json(json!({"code": 19_021, "msg": request.json()["sign"]})));
    assert_eq!(robot("feishu").fails("feishu_19021", SenderRefused).await.failure.message, "19021: …");
}

fn wecom(request: &Arrival) -> Answer {
    match request.json()["text"]["content"].as_str() {
        _ if request.query != "key=S3CRET" => errcode(93_000, &format!("invalid webhook url {}", request.query)),
        Some(text) if text.len() <= 2048 => errcode(0, "ok"),
        _ => errcode(40_058, "text.content exceed max length 2048"),
    }
}

#[tokio::test]
async fn wecom_counts_bytes_and_text_cannot_mention_or_link() {
    let provider = Receiver::answering(wecom).await;
    let punctual = start("wecom", &provider.url("/cgi-bin/webhook/send?key=S3CRET")).await;
    sent(&punctual, say("wecom", "<@all> 1<2 <a href=x>y")).await;
    let text = "<\u{2060}@all> 1<2 <\u{2060}a href=x>y";
    assert_eq!(provider.arrivals()[0].json(), json!({"msgtype": "text", "text": {"content": text}}));

    let removed = robot("wecom", &provider.url("/?key=OTHER")).fails("wecom_93000", SenderRefused).await;
    assert_eq!(removed.failure.message, "93000: invalid webhook url key=…");
    sent(&punctual, say("wecom", &("站".repeat(682) + "xx"))).await;
    refused(&punctual, say("wecom", &"站".repeat(683)), "2049 bytes").await;
    assert!(!punctual.log().contains("S3CRET"));
}

#[tokio::test]
async fn a_fault_of_the_message_is_told_from_one_of_the_moment_and_one_of_the_robot() {
    let provider = Receiver::start().await;
    let robot = |kind| robot(kind, &provider.url("/"));
    let slack = |status, word: &'static str| Answer::status(status).body(word);
    let web_api = |word: &str| Answer::ok().json(json!({"ok": false, "error": word}));
    let coded = |status, code: i64, text| Answer::status(status).json(json!({"code": code, "msg": text}));
    for (kind, answer, code, advice, pause) in [
        ("dingtalk", errcode(-1, "系统繁忙"), "dingtalk_-1", Retry, None),
        ("dingtalk", errcode(410_100, "发送速度太快而限流"), "dingtalk_410100", Throttled, Some(600)),
        ("wecom", errcode(45_009, "api freq out of limit"), "wecom_45009", Throttled, None),
        ("wecom", Answer::status(503), "http_503", Unreachable, None),
        ("feishu", coded(200, 11_232, "频率限制"), "feishu_11232", Throttled, None),
        ("feishu", coded(400, 9499, "too many request"), "feishu_9499", Throttled, None),
        ("feishu", coded(400, 9499, "Bad Request"), "feishu_9499", Permanent, None),
        ("feishu", coded(200, 11_233, "chat rate limit"), "feishu_11233", Throttled, None),
        ("feishu", coded(200, 11_247, "rate limit"), "feishu_11247", Throttled, None),
        (
            "feishu",
            coded(429, 99_991_400, "").header("x-ogw-ratelimit-reset", "52"),
            "feishu_99991400",
            Throttled,
            Some(52),
        ),
        ("feishu", coded(200, 19_001, "webhook access token invalid"), "feishu_19001", SenderRefused, None),
        ("feishu", coded(200, 19_001, "param invalid"), "feishu_19001", Permanent, None),
        ("feishu", coded(200, 19_007, "Bot Not Enabled"), "feishu_19007", SenderRefused, None),
        ("feishu", coded(200, 19_024, "Key Words Not Found"), "feishu_19024", Permanent, None),
        ("dingtalk", errcode(310_000, "keywords not in content"), "dingtalk_310000", Permanent, None),
        ("dingtalk", errcode(310_000, "关键词不匹配"), "dingtalk_310000", Permanent, None),
        ("dingtalk", errcode(310_000, "ip 192.0.2.1 not in whitelist"), "dingtalk_310000", SenderRefused, None),
        ("dingtalk", errcode(400_102, "机器人已停用"), "dingtalk_400102", SenderRefused, None),
        ("dingtalk", errcode(430_101, "含有不安全的外链"), "dingtalk_430101", Permanent, None),
        ("wecom", errcode(93_004, "disabled"), "wecom_93004", SenderRefused, None),
        ("wecom", errcode(93_017, "empty content"), "wecom_93017", Permanent, None),
        ("slack", slack(410, "channel_is_archived"), "http_410", SenderRefused, None),
        ("slack", slack(403, "invalid_token"), "http_403", SenderRefused, None),
        ("slack", slack(400, "invalid_payload"), "http_400", Permanent, None),
        ("slack", slack(500, "rollup_error"), "http_500", Retry, None),
        ("slack", web_api("not_authed"), "slack_refused", SenderRefused, None),
        ("slack", web_api("no_text"), "slack_refused", Permanent, None),
        ("slack", Answer::status(429).header("retry-after", "30"), "http_429", Throttled, Some(30)),
    ] {
        let error = robot(kind).reads(&provider, answer, code, advice).await;
        assert_eq!(error.retry_after, pause.map(Duration::from_secs), "{code}");
    }
    let error = robot("wecom").reads(&provider, Answer::ok().body("<html>"), "bad_answer", Retry).await;
    assert_eq!(error.failure.outcome, Outcome::Unknown);
}

#[tokio::test]
async fn mentions_and_markdown_take_each_providers_form() {
    let provider = Receiver::answering(|_| Answer::ok().json(json!({"ok": true, "errcode": 0, "code": 0}))).await;
    let channel = |kind| match kind {
        "telegram" => bot(&provider, BOT_TOKEN, "1"),
        _ => robot(kind, &provider.url("/")),
    };
    let plain = |mentions: &[&str]| json!({"mentions": mentions});
    let marked = |mentions: &[&str]| json!({"mentions": mentions, "markdown": true});
    let phone = "13800001111";
    let (post, at) = (json!([{"tag": "text", "text": "*a* <@b>"}]), json!([{"tag": "at", "user_id": "all"}]));
    for (kind, options, expected) in [
        (
            "slack",
            plain(&["all", "U01", "S02"]),
            json!({"text": "Hi\n*a* &lt;@b&gt;\n<!channel> <@U01> <!subteam^S02>", "mrkdwn": false}),
        ),
        ("slack", marked(&[]), json!({"text": "Hi\n*a* <@b>", "mrkdwn": true})),
        ("telegram", plain(&["@ann_b"]), json!({"chat_id": 1, "text": "Hi\n*a* <@\u{2060}b>\n@ann_b"})),
        (
            "telegram",
            marked(&["ann_b"]),
            json!({"chat_id": 1, "text": "Hi\n*a* <@b>\n@ann\\_b", "parse_mode": "MarkdownV2"}),
        ),
        (
            "dingtalk",
            plain(&["all", phone, "ann"]),
            json!({
                "msgtype": "text", "text": {"content": "Hi\n*a* <@b>\n@13800001111 @ann"},
                "at": {"isAtAll": true, "atMobiles": [phone], "atUserIds": ["ann"]},
            }),
        ),
        ("dingtalk", marked(&[]), json!({"msgtype": "markdown", "markdown": {"title": "Hi", "text": "Hi\n*a* <@b>"}})),
        (
            "feishu",
            plain(&["all"]),
            json!({"msg_type": "post", "content": {"post": {"zh_cn": {"title": "Hi", "content": [post, at]}}}}),
        ),
        (
            "feishu",
            marked(&["ou_1"]),
            json!({"msg_type": "interactive", "card": {
                "header": {"title": {"tag": "plain_text", "content": "Hi"}},
                "elements": [{"tag": "markdown", "content": "*a* <@b>\n<at id=ou_1></at>"}],
            }}),
        ),
        (
            "wecom",
            plain(&["all", phone, "ann"]),
            json!({"msgtype": "text", "text": {
                "content": "Hi\n*a* <\u{2060}@b>", "mentioned_list": ["@all", "ann"], "mentioned_mobile_list": [phone],
            }}),
        ),
        ("wecom", marked(&["ann"]), json!({"msgtype": "markdown", "markdown": {"content": "Hi\n*a* <@b>\n<@ann>"}})),
    ] {
        let mut direct = channel(kind);
        (direct.notification.title, direct.notification.content) = (Some("Hi".into()), "*a* <@b>".into());
        set_options(&mut direct, options);
        direct.send().await.unwrap();
        let mut body = provider.arrivals().last().unwrap().json();
        body.as_object_mut().unwrap().remove("msgUuid");
        assert_eq!(body, expected);
    }
    for (kind, options, cause) in [
        ("feishu", marked(&["a></at><at id=all"]), "is not a member's id"),
        ("dingtalk", plain(&["ann"; 51]), "limit of 50"),
        ("slack", plain(&["ann"]), "U024BE7LH"),
        ("telegram", plain(&["all"]), "a username"),
        ("wecom", marked(&["all"]), "userid"),
        ("wecom", json!({"markdown": "yes"}), "options.markdown"),
    ] {
        bad_options(&channel(kind), options, cause);
    }
}

#[test]
fn dingtalks_default_rate_stays_clear_of_its_ban() {
    let channels = robot("dingtalk", "http://127.0.0.1/").channels.of_operator().describe();
    let rate = channels.iter().find(|channel| channel.kind == "dingtalk").unwrap().limits.rate.unwrap();
    assert!(rate.count.get() < 20 && rate.period == Duration::from_mins(1), "{rate}");
}

fn bot(provider: &Receiver, token: &str, to: &str) -> Direct {
    Direct::new(&format!("kind = 'telegram'\ntoken = '{token}'\nendpoint = '{}'", provider.url("/")), Some(to))
}

pub fn telegram(request: &Arrival) -> Answer {
    let no = |status, text: &str, parameters| {
        Answer::status(status).json(json!({"ok": false, "description": text, "parameters": parameters}))
    };
    let body = request.json();
    match (request.path.strip_prefix(&format!("/bot{BOT_TOKEN}/")), body["chat_id"].as_i64()) {
        (Some("getMe"), _) => Answer::ok().json(json!({"ok": true})),
        (Some("sendMessage"), Some(403)) => no(403, "Forbidden: bot was blocked by the user", json!({})),
        (Some("sendMessage"), Some(-403)) => no(403, "Forbidden: the group chat was deleted", json!({})),
        (Some("sendMessage"), Some(404)) => no(400, "Bad Request: chat not found", json!({})),
        (Some("sendMessage"), Some(429)) => no(429, "Too Many Requests: retry after 7", json!({"retry_after": 7})),
        (Some("sendMessage"), Some(400)) => no(400, "Bad Request: group upgraded", json!({"migrate_to_chat_id": -100})),
        (Some("sendMessage"), _) => match body["text"].as_str().unwrap().chars().count() {
            1..=4096 => Answer::ok().json(json!({"ok": true, "result": {"message_id": 1}})),
            _ => no(400, "Bad Request: message is too long", json!({})),
        },
        _ => no(401, &format!("Unauthorized: {}", request.path), json!({})),
    }
}

#[tokio::test]
async fn telegram_gets_plain_text_and_a_blocked_bot_is_a_dead_token() {
    let provider = Receiver::answering(telegram).await;
    let config = documented("telegram") + &format!("endpoint = '{}'", provider.url(""));
    let punctual = launch(&config).await.env("TELEGRAM_TOKEN", BOT_TOKEN).start().await;
    let to = |chat, content: &str| json!({"channel": "telegram", "to": chat, "content": content});
    sent(&punctual, to("-1001", "*Hi* @ann_b, write to ann@example.com")).await;
    let text = "*Hi* @\u{2060}ann_b, write to ann@example.com";
    assert_eq!(provider.arrivals()[0].json(), json!({"chat_id": -1001, "text": text}));

    assert!(failed(&punctual, to("403", "x"), "dead_token").await.contains("blocked"));
    assert!(failed(&punctual, to("400", "x"), "bad_token").await.ends_with("its new id is -100"));
    sent(&punctual, to("@news_feed", &"站".repeat(4096))).await;
    refused(&punctual, to("1", &"站".repeat(4097)), "4096").await;
    refused(&punctual, to("ann", "x"), "a chat's id").await;
}

#[tokio::test]
async fn telegram_tells_one_chats_trouble_from_the_bots_and_a_wrong_token_is_never_quoted() {
    let provider = Receiver::answering(telegram).await;
    let to = |chat| bot(&provider, BOT_TOKEN, chat);
    to("1").channels.of_operator().check("test").await.unwrap();
    assert_eq!(provider_id(&to("1")).await.unwrap(), "1");
    assert_eq!(to("429").fails("http_429", Retry).await.retry_after, Some(Duration::from_secs(7)));
    to("-403").fails("dead_token", Permanent).await;
    to("404").fails("bad_token", Permanent).await;

    let revoked = bot(&provider, "1:S3CRET", "1");
    revoked.fails("login_refused", SenderRefused).await;
    let error = revoked.channels.of_operator().check("test").await.unwrap_err();
    assert_eq!(error.to_string(), "login_refused: 401 Unauthorized: Unauthorized: /bot…/getMe");
}
