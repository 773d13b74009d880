//! Signs calls with an access key.

use aws_lc_rs::hmac;

/// The header that holds what is signed.
pub(super) const DATE_HEADER: &str = "x-mq-date-time";

#[derive(Clone)]
pub(super) struct AccessKeys {
    access_key: String,
    secret_key: Box<hmac::Key>,
}

impl AccessKeys {
    pub fn new(access_key: &str, secret_key: &str) -> Result<Self, &'static str> {
        if access_key.is_empty() || secret_key.is_empty() {
            return Err("the URL needs both the access key and the secret key, or neither");
        }
        // The proxy splits the header at commas and slashes.
        if !access_key.chars().all(|c| c.is_ascii_graphic() && !",/".contains(c)) {
            return Err("an access key is ASCII, with no space, comma or slash");
        }
        let secret_key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, secret_key.as_bytes());
        Ok(Self { access_key: access_key.into(), secret_key: secret_key.into() })
    }

    /// The `authorization` header of a call whose [`DATE_HEADER`] is `date`.
    pub fn authorization(&self, date: &str) -> String {
        let signature = hmac::sign(&self.secret_key, date.as_bytes());
        let signature: String = signature.as_ref().iter().map(|byte| format!("{byte:02X}")).collect();
        format!("MQv2-HMAC-SHA1 Credential={}, SignedHeaders={DATE_HEADER}, Signature={signature}", self.access_key)
    }

    /// RocketMQ's refusals quote the access key, which is the secret one if the two were swapped.
    pub fn redact(&self, refusal: &str) -> String {
        refusal.replace(&format!("User:{}", self.access_key), "the user")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The key, the text and the digest are the second test case of RFC 2202.
    #[test]
    fn the_signature_is_the_hmac_of_the_date() {
        assert_eq!(
            AccessKeys::new("app", "Jefe").unwrap().authorization("what do ya want for nothing?"),
            "MQv2-HMAC-SHA1 Credential=app, SignedHeaders=x-mq-date-time, \
             Signature=EFFCDF6AE5EB2FA2D27416D5F184DF9C259A7C79"
        );
    }
}
