//! The credentials in a URL.

use base64::{Engine, engine::general_purpose::STANDARD};
use percent_encoding::percent_decode_str;
use url::Url;

/// A URL's credentials as basic authentication writes them.
pub(crate) fn basic_login(url: &Url) -> Option<String> {
    let login = has_login(url).then(|| format!("{}:{}", url.username(), url.password().unwrap_or_default()))?;
    Some(STANDARD.encode(percent_decode_str(&login).collect::<Vec<_>>()))
}

pub(crate) fn has_login(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}
