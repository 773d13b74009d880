//! Encrypts what leaves the process and must come back unread and unchanged.

use aws_lc_rs::{
    aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey},
    hmac,
};

/// AES-256-GCM with a random nonce, which goes in front of each message.
pub struct Cipher(LessSafeKey);

impl Cipher {
    /// Each `purpose` gets a key of its own from `secret`.
    pub fn new(secret: &str, purpose: &str) -> Self {
        let key = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), purpose.as_bytes());
        Self(LessSafeKey::new(UnboundKey::new(&AES_256_GCM, key.as_ref()).expect("SHA-256 gives 256 bits")))
    }

    pub fn encrypt(&self, mut message: Vec<u8>) -> Vec<u8> {
        let nonce: [u8; NONCE_LEN] = rand::random();
        let sealed = self.0.seal_in_place_append_tag(Nonce::from(&nonce), Aad::empty(), &mut message);
        sealed.expect("a message in memory is within GCM's limit");
        [&nonce[..], &message].concat()
    }

    /// `None` if it was encrypted with another key, or has been changed.
    pub fn decrypt(&self, encrypted: &[u8]) -> Option<Vec<u8>> {
        let (nonce, rest) = encrypted.split_first_chunk::<NONCE_LEN>()?;
        self.0.open_in_place(Nonce::from(nonce), Aad::empty(), &mut rest.to_vec()).ok().map(|message| message.to_vec())
    }
}
