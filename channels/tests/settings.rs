//! Reading `[channels.NAME]` tables, and routing by them.

use punctual_channels::{Advice, Channels, Message, Outgoing, Settings};
use punctual_shared::domain::{DestinationId, Moment, Notification};

fn channels(config: &str) -> anyhow::Result<Channels> {
    Channels::new(Settings { channels: config.parse().unwrap(), ..Settings::default() })
}

#[test]
fn a_bad_table_is_refused_by_channel_and_key_and_never_quoted() {
    for (table, cause) in [
        ("url = 'https://example.com/S3CRET'", "`kind` is missing"),
        ("kind = 'slak'", "did you mean `slack`?"),
        ("kind = 'slack', ulr = 'https://example.com/S3CRET'", "unknown key `ulr`"),
        ("kind = 'slack'", "`url` is missing"),
        ("kind = 'slack', url = 'example.com/S3CRET'", "`url` is not a URL"),
        ("kind = 'slack', url = ['S3CRET']", "`url`: must be text"),
        ("kind = 'slack', url = { env = 'NO_SUCH_VARIABLE' }", "`url`: the variable NO_SUCH_VARIABLE is not set"),
        ("kind = 'slack', url = { file = '/no/such/file' }", "`url`: cannot read the file /no/such/file"),
        ("kind = 'log', rate = '20'", "`rate`: \"20\" is not a rate"),
        ("kind = 'log', concurrency = 0", "`concurrency` must be a whole number above zero"),
        ("kind = 'telegram', token = 'S3CRET'", "`token` is not a bot's token"),
        ("kind = 'email', url = 'smtp://ann:S3/CRET@example.com'", "belongs in `password`"),
        ("kind = 'email', url = 'imap://ann:S3CRET@example.com'", "`url` must be smtps://"),
        ("kind = 'email', url = 'smtp://example.com', password = 'S3CRET'", "both `username` and `password`"),
        ("kind = 'email', url = 'smtp://example.com', from = 'nobody'", "`from` must be one e-mail address"),
        ("kind = 'fcm', credentials = 'S3CRET.json'", "to name its file"),
        (r#"kind = 'fcm', credentials = '{"private_key": "S3CRET"}'"#, "has no \"project_id\""),
        ("kind = 'apns', key = 'S3CRET', key_id = 'A', team_id = 'B', topic = 'c'", "`key` is not the text of a .p8"),
        ("kind = 'webpush', private_key = 'S3CRET'", "`private_key` is not a VAPID private key"),
        ("kind = 'http', url = 'https://{{ to }}/S3CRET'", "placeholders only after its host"),
        ("kind = 'http', url = 'https://example.com{{ to }}/S3CRET'", "placeholders only after its host"),
        ("kind = 'http', url = 'https://example.com', json = { a = 'S3CRET {{' }", "`json.a` is not a valid template"),
        ("kind = 'http', url = 'https://example.com', text = '{{ contnet }}'", "did you mean `content`?"),
        ("kind = 'http', url = 'https://example.com', text = '{{ secrets.tokn }}'", "`secrets.tokn`, which is not in"),
        ("kind = 'http', url = 'https://example.com', json = { a = { env = 'HOME' } }", "`json.a`: put a variable"),
        ("kind = 'http', url = 'https://example.com', form = { a = { env = 'HOME' } }", "`form.a`: put a variable"),
        ("kind = 'http', url = 'https://example.com', text = 'a', form = {}", "only one of"),
        ("kind = 'http', url = 'https://example.com', text = 'a', content_type = 'application/json'", "use `json`"),
        ("kind = 'http', url = 'https://example.com', headers = { Content-Length = '1' }", "leave it out"),
    ] {
        let error = format!("{:#}", channels(&format!("team = {{ {table} }}")).err().expect(table));
        assert!(error.starts_with("[channels.team]: ") && error.contains(cause), "{table}: {error}");
        assert!(!error.contains("S3") && !error.contains("CRET"), "{error}");
    }
    assert!(channels("log = { kind = 'log' }").err().unwrap().to_string().contains("built in"));
}

#[test]
fn a_secret_file_may_have_a_byte_order_mark_and_a_last_line_break() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "\u{feff}123456:abc\r\n").unwrap();
    channels(&format!("bot = {{ kind = 'telegram', token = {{ file = {:?} }} }}", file.path())).unwrap();
}

#[test]
fn a_channel_has_its_providers_limits_unless_it_gives_its_own() {
    let channels = channels(
        "a = { kind = 'wecom', url = 'https://example.com/' }
         b = { kind = 'wecom', url = 'https://example.com/', rate = '5/s', concurrency = 2 }
         c = { kind = 'wecom', url = 'https://example.com/', rate = 'none' }",
    );
    let channels = channels.unwrap();
    let limits = ["a", "b", "c"].map(|name| channels.limits(DestinationId::of_channel(name)));
    let limits =
        limits.map(|it| it.map(|limits| (limits.rate.unwrap().to_string(), limits.concurrency.map(u32::from))));
    assert_eq!(limits, [Some(("20/m".into(), None)), Some(("5/s".into(), Some(2))), None]);
}

#[test]
fn a_webhook_channels_limits_apply_to_all_that_it_sends_and_to_others_with_its_url() {
    let config = "fixed = { kind = 'webhook', url = 'https://example.com/hook', rate = '5/s' }
                  open = { kind = 'webhook', rate = '5/s' }";
    let channels = channels(config).unwrap();
    let destination =
        |channel, to| channels.of_operator().route(&Message { channel, to, ..Message::default() }).unwrap().destination;
    let is_limited = |channel, to| channels.limits(destination(channel, to)).is_some();
    assert!(is_limited(Some("fixed"), None) && is_limited(Some("open"), Some("https://example.org/")));
    assert!(is_limited(None, Some("https://example.com/hook?n=1")) && !is_limited(None, Some("https://example.org/")));
}

#[test]
fn the_default_channel_follows_from_the_recipient() {
    let channels = channels("mail = { kind = 'log' }").unwrap();
    let route = |channel, to| {
        channels.of_operator().route(&Message { channel, to, ..Message::default() }).map(|route| route.channel)
    };
    assert_eq!(route(None, None).unwrap(), "log");
    assert_eq!(route(None, Some("HTTPS://example.com")).unwrap(), "webhook");
    assert!(route(None, Some("ann@example.com")).unwrap_err().to_string().starts_with("channel: is required"));
    assert!(route(Some("Mail"), None).unwrap_err().reason.ends_with("did you mean `mail`?"));
    for to in [None, Some("ftp://example.com"), Some("https://")] {
        assert_eq!(route(Some("webhook"), to).unwrap_err().field, "to");
    }
}

#[tokio::test]
async fn a_channel_that_is_gone_fails_for_good_by_that_cause() {
    let notification = Notification { channel: "gone".into(), ..Notification::default() };
    let outgoing = Outgoing::new(&notification, 1, Moment(0), &[]);
    let error = channels("").unwrap().send(&outgoing).await.unwrap_err();
    assert_eq!((error.failure.code.as_str(), error.advice), ("channel_not_configured", Advice::Permanent));
}
