//! Access tokens for Microsoft 365, by client credentials, and for Gmail, by a refresh token.

use std::time::Duration;

use anyhow::{bail, ensure};
use http::HeaderValue;
use punctual_shared::domain::{Moment, Outcome};
use url::{Url, form_urlencoded};

use crate::{
    Advice, SendError,
    config::Config,
    credential::Credential,
    error::LOGIN_REFUSED,
    net::{self, Client, Network},
};

const MICROSOFT_SCOPE: &str = "https://outlook.office365.com/.default";
/// A mail's own time limit is minutes, which is too long to wait for a token.
const TOKEN_LIMIT: Duration = Duration::from_secs(10);
const LONGEST_LIFE_SECONDS: u64 = 24 * 3600;

pub(super) struct OAuth {
    url: Url,
    form: String,
    token: Credential,
    client: Client,
}

impl OAuth {
    /// `None` if the settings have none of its keys.
    pub fn new(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Option<Self>> {
        let Some(client_id) = config.text("client_id")? else {
            for key in ["client_secret", "tenant", "refresh_token", "scope", "endpoint"] {
                ensure!(config.text(key)?.is_none(), "`{key}` is for OAuth2, which also needs `client_id`");
            }
            return Ok(None);
        };
        let secret = config.required(Config::secret, "client_secret", "{ env = \"SMTP_CLIENT_SECRET\" }")?;
        let (mut form, mut scope) = (form_urlencoded::Serializer::new(String::new()), config.text("scope")?);
        form.append_pair("client_id", &client_id).append_pair("client_secret", &secret);
        let url = match (config.text("tenant")?, config.secret("refresh_token")?) {
            (Some(tenant), None) => {
                ensure!(super::host_name::is_host_name(&tenant), "`tenant` must be a directory's id, or its domain");
                scope.get_or_insert_with(|| MICROSOFT_SCOPE.into());
                form.append_pair("grant_type", "client_credentials");
                config.endpoint("https://login.microsoftonline.com", &format!("{tenant}/oauth2/v2.0/token"))?
            }
            (None, Some(token)) => {
                config.hide([form_urlencoded::byte_serialize(token.as_bytes()).collect()]);
                form.append_pair("grant_type", "refresh_token").append_pair("refresh_token", &token);
                config.endpoint("https://oauth2.googleapis.com", "token")?
            }
            _ => bail!("with `client_id`, give either `tenant` for Microsoft 365, or `refresh_token` for Gmail"),
        };
        config.hide([form_urlencoded::byte_serialize(secret.as_bytes()).collect()]);
        form.extend_pairs(scope.map(|scope| ("scope", scope)));
        Ok(Some(Self { url, form: form.finish(), token: Credential::default(), client: network.trusted() }))
    }

    /// A bearer's header, and whether this call has fetched it.
    pub async fn token(&self, now: Moment) -> Result<(HeaderValue, bool), SendError> {
        let mut is_new = false;
        let renew = async {
            is_new = true;
            let late = SendError::refused(Advice::Unreachable, "timeout", format!("no token within {TOKEN_LIMIT:?}"));
            tokio::time::timeout(TOKEN_LIMIT, self.fetch()).await.unwrap_or(Err(late))
        };
        let token = self.token.get(now, renew).await;
        token.map(|token| (token, is_new)).map_err(|mut error| {
            // Whatever became of the request, the mail has not left.
            error.failure.outcome = Outcome::Refused;
            error
        })
    }

    pub async fn forget(&self, token: &HeaderValue) {
        self.token.forget(token).await;
    }

    async fn fetch(&self) -> Result<(HeaderValue, Duration), SendError> {
        let reply = self.client.ask(net::post(&self.url, net::FORM, self.form.clone())?).await?;
        if !reply.status.is_success() {
            return Err(match reply.error() {
                error if error.advice == Advice::Permanent => {
                    error.named(LOGIN_REFUSED).advising(Advice::SenderRefused)
                }
                error if error.advice == Advice::Retry => error.advising(Advice::Unreachable),
                error => error,
            });
        }
        // The body is not quoted: it may be most of a token.
        let body = reply.json();
        let header = body["access_token"].as_str().and_then(|token| net::header(&format!("Bearer {token}")).ok());
        let missing = || SendError::refused(Advice::Unreachable, "bad_answer", "the login gave no access token");
        let life = Duration::from_secs(body["expires_in"].as_u64().unwrap_or(3600).min(LONGEST_LIFE_SECONDS));
        Ok((header.ok_or_else(missing)?, life.mul_f32(0.9)))
    }
}
