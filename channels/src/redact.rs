//! Keeps secrets out of logs, errors and dead letters.

use percent_encoding::percent_decode_str;
use url::{Position, Url};

use crate::basic_auth::basic_login;

const HIDDEN: &str = "…";
/// Anything shorter protects nothing, and hiding it would garble ordinary words.
const MIN_SECRET: usize = 4;
const MAX_RECIPIENT: usize = 256;

/// A recipient without the parts that may be secret.
///
/// A URL keeps its origin and the plain words of its path. A push subscription keeps only its service's origin.
pub fn public_recipient(to: &str) -> String {
    if to.trim_start().starts_with('{') {
        return push_endpoint(to).map_or(HIDDEN.into(), |endpoint| format!("{}/{HIDDEN}", origin(&endpoint)));
    }
    match Url::parse(to) {
        Ok(url) if url.has_host() => {
            let path = url.path().split('/').map(|part| if is_plain_word(part) { part } else { HIDDEN });
            origin(&url) + &path.collect::<Vec<_>>().join("/")
        }
        _ if to.contains("://") => HIDDEN.into(),
        _ => to.chars().filter(|c| !c.is_control()).take(MAX_RECIPIENT).collect(),
    }
}

/// All that a log or a dead letter tells of a recipient: the host and port of a URL or of a push subscription.
pub fn recipient_host(to: &str) -> Option<String> {
    let url = Url::parse(to).ok().or_else(|| push_endpoint(to)).filter(Url::has_host)?;
    Some(url[Position::BeforeHost..Position::AfterPort].to_owned())
}

fn push_endpoint(subscription: &str) -> Option<Url> {
    subscription.parse::<serde_json::Value>().ok()?["endpoint"].as_str()?.parse().ok()
}

fn origin(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPort])
}

/// Whether a part of a URL reads like `order-events` or `v2`, and not like a token.
fn is_plain_word(part: &str) -> bool {
    let is_word = |word: &str| word.len() <= 14 && word.bytes().all(|b| b.is_ascii_lowercase());
    let is_tiny = part.len() <= 4 && part.bytes().all(|b| b.is_ascii_alphanumeric());
    is_tiny || (part.len() <= 32 && part.split(['-', '_', '.']).all(is_word))
}

/// The parts of a URL that may be secrets, both as written and decoded.
pub(crate) fn secrets_in(url: &Url) -> Vec<String> {
    let path = url.path().split('/').filter(|part| !is_plain_word(part));
    let query = url.query().unwrap_or_default().split('&').map(|pair| pair.split_once('=').map_or(pair, |p| p.1));
    let login = url.password().unwrap_or(url.username());
    let parts = path.chain(query).chain([login]);
    let forms = parts.flat_map(|part| [part.to_owned(), percent_decode_str(part).decode_utf8_lossy().into_owned()]);
    forms.chain(basic_login(url)).collect()
}

pub(crate) fn without(text: String, secrets: &[String]) -> String {
    let mut secrets: Vec<_> = secrets.iter().filter(|secret| secret.len() >= MIN_SECRET).collect();
    // One secret may hold another.
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    let hide = |text: String| secrets.iter().fold(text, |text, secret| text.replace(*secret, HIDDEN));
    // An echo in JSON may have escapes, and twice over if it quotes a JSON body. They are undone only if they hid a secret.
    let mut shown = hide(text);
    let mut plain = shown.clone();
    for _ in 0..2 {
        if !plain.contains('\\') {
            break;
        }
        let unescaped = without_json_escapes(&plain);
        plain = hide(unescaped.clone());
        if plain != unescaped {
            shown.clone_from(&plain);
        }
    }
    shown
}

/// The text may be any part of a JSON document, so no parser would take it.
fn without_json_escapes(text: &str) -> String {
    let (mut units, mut rest) = (Vec::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        units.extend(before.encode_utf16());
        let numbered = after.strip_prefix('u').and_then(|digits| u16::from_str_radix(digits.get(..4)?, 16).ok());
        let (unit, length) = match (numbered, after.bytes().next()) {
            (Some(unit), _) => (unit, 5),
            (None, Some(byte @ (b'"' | b'/' | b'\\'))) => (byte.into(), 1),
            _ => (b'\\'.into(), 0),
        };
        units.push(unit);
        rest = &after[length..];
    }
    units.extend(rest.encode_utf16());
    String::from_utf16_lossy(&units)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_public_recipient_has_no_credentials_query_token_or_keys() {
        for (to, shown) in [
            ("https://ann:pw@example.com:8443/v2/order-events?k=s3cret#x", "https://example.com:8443/v2/order-events"),
            ("https://example.com/services/T024BE7LD/xoXb9aQ41kkPz0Lm", "https://example.com/services/…/…"),
            ("https://example.com/hook/1f0c6a1e-77aa-4f0e-9d2b-0a5c1b7e9f11", "https://example.com/hook/…"),
            (r#"{"endpoint": "https://push.example/send/abc", "keys": {"auth": "k"}}"#, "https://push.example/…"),
            (r#"{"keys": {"auth": "k"}"#, "…"),
            ("https://ann:pw@exa mple.com/", "…"),
            ("ann@example.com", "ann@example.com"),
            ("dQw4:APA91b", "dQw4:APA91b"),
            ("-100123\n", "-100123"),
        ] {
            assert_eq!(public_recipient(to), shown);
        }
    }

    #[test]
    fn only_a_url_or_a_subscription_has_a_host() {
        for (to, host) in [
            ("https://ann:pw@example.com:8443/ann?k=s3cret", Some("example.com:8443")),
            (r#"{"endpoint": "https://push.example/send/abc"}"#, Some("push.example")),
            ("ann@example.com", None),
            ("dQw4:APA91b", None),
        ] {
            assert_eq!(recipient_host(to).as_deref(), host);
        }
    }

    #[test]
    fn an_echo_in_json_loses_its_secret_however_it_is_escaped() {
        for (echo, shown) in [
            (r#"{"key": "a\/b\"\u00e4\ud83d\udd11"}"#, r#"{"key": "…"}"#),
            (r#"{"body": "{\"key\": \"a\\/b\\\"ä🔑\"}"}"#, r#"{"body": "{"key": "…"}"}"#),
            (r#"{"path": "\/send \u00e4\"#, r#"{"path": "\/send \u00e4\"#),
        ] {
            assert_eq!(without(echo.into(), &["a/b\"ä🔑".into()]), shown);
        }
    }

    #[test]
    fn an_echo_of_a_url_loses_its_secrets() {
        let secrets = secrets_in(&"https://ann:p%40ssword@example.com/hook/Ab12Cd34?key=s3cret&n=1".parse().unwrap());
        let echo = "Cannot POST /hook/Ab12Cd34?key=s3cret&n=1 as ann:p@ssword, YW5uOnBAc3N3b3Jk";
        assert_eq!(without(echo.into(), &secrets), "Cannot POST /hook/…?key=…&n=1 as ann:…, …");
    }
}
