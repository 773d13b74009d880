//! Browser tokens. One is its own encrypted grant, so a page load stores nothing and any producer can check it.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use punctual_service::{Cipher, Error, tokens::Grant};
use punctual_shared::store::{Store, StoreError};
use tokio::sync::OnceCell;

use crate::problem::Problem;

const PREFIX: &str = "pt_";

pub struct Tokens {
    store: Store,
    admin_hash: Option<String>,
    secret: OnceCell<String>,
}

impl Tokens {
    pub fn new(store: Store, admin_hash: Option<String>) -> Self {
        Self { store, admin_hash, secret: OnceCell::new() }
    }

    pub async fn issue(&self, grant: &Grant) -> Result<String, Problem> {
        let claims = serde_json::to_vec(grant).map_err(Error::internal)?;
        let encrypted = self.cipher(grant.issuer.is_none()).await?.encrypt(claims);
        Ok(format!("{PREFIX}{}", URL_SAFE_NO_PAD.encode(encrypted)))
    }

    /// `None` if it is no token of this installation.
    pub async fn verify(&self, token: &str) -> Result<Option<Grant>, Problem> {
        let Some(Ok(encrypted)) = token.strip_prefix(PREFIX).map(|text| URL_SAFE_NO_PAD.decode(text)) else {
            return Ok(None);
        };
        let (of_apps, of_admin) = (self.cipher(false).await?, self.cipher(true).await?);
        let claims = of_apps.decrypt(&encrypted).or_else(|| of_admin.decrypt(&encrypted));
        let Some(Ok(grant)) = claims.map(|claims| serde_json::from_slice::<Grant>(&claims)) else { return Ok(None) };
        if grant.until <= self.store.clock().now() {
            let detail = format!("the token expired at {}; ask your backend for a new one", grant.until);
            return Err(Problem::unauthorized("token_expired", detail));
        }
        Ok(Some(grant))
    }

    /// A secret that every producer shares, and that a copy of the database does not give away.
    pub async fn secret_with_admin_key(&self) -> Result<String, StoreError> {
        Ok([self.secret().await?, self.admin_hash.as_deref().unwrap_or_default()].concat())
    }

    async fn secret(&self) -> Result<&str, StoreError> {
        Ok(self.secret.get_or_try_init(async || self.store.writer().token_secret().await).await?)
    }

    /// The admin's tokens also depend on the admin key, so that changing it revokes them.
    async fn cipher(&self, for_admin: bool) -> Result<Cipher, StoreError> {
        let secret = if for_admin { &self.secret_with_admin_key().await? } else { self.secret().await? };
        Ok(Cipher::new(secret, "browser token"))
    }
}
