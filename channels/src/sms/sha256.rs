//! The hashes of which Aliyun's and Tencent's request signatures are made.

use aws_lc_rs::{digest, hmac};

pub(crate) fn hex(bytes: impl AsRef<[u8]>) -> String {
    bytes.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn hex_digest(text: &str) -> String {
    hex(digest::digest(&digest::SHA256, text.as_bytes()))
}

pub(crate) fn hmac(key: impl AsRef<[u8]>, text: &str) -> hmac::Tag {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key.as_ref()), text.as_bytes())
}
