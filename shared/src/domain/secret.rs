//! The key with which an app's webhooks are signed.

use std::{fmt, str::FromStr};

use aws_lc_rs::hmac;
use base64::{Engine, engine::general_purpose::STANDARD};

const PREFIX: &str = "whsec_";
const MIN_KEY: usize = 16;

/// A Standard Webhooks secret: `whsec_` and the key in base64. `Debug` hides it.
#[derive(Clone)]
pub struct SigningSecret {
    text: String,
    key: hmac::Key,
}

impl SigningSecret {
    pub fn generate() -> Self {
        Self::of_key(&rand::random::<[u8; 32]>())
    }

    fn of_key(key: &[u8]) -> Self {
        Self { text: format!("{PREFIX}{}", STANDARD.encode(key)), key: hmac::Key::new(hmac::HMAC_SHA256, key) }
    }

    pub fn expose(&self) -> &str {
        &self.text
    }

    /// One entry of the `webhook-signature` header.
    pub fn sign(&self, id: &str, timestamp: &str, body: &[u8]) -> String {
        let mut context = hmac::Context::with_key(&self.key);
        for part in [id.as_bytes(), b".", timestamp.as_bytes(), b".", body] {
            context.update(part);
        }
        let mut signature = String::from("v1,");
        STANDARD.encode_string(context.sign(), &mut signature);
        signature
    }
}

impl FromStr for SigningSecret {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match STANDARD.decode(text.strip_prefix(PREFIX).unwrap_or(text)) {
            Ok(key) if key.len() >= MIN_KEY => Ok(Self::of_key(&key)),
            _ => Err("a signing secret is whsec_ and at least 16 bytes in base64; \
                      make one with: echo whsec_$(openssl rand -base64 32)"),
        }
    }
}

impl fmt::Debug for SigningSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SigningSecret(…)")
    }
}
