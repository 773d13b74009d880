//! A short-lived `Authorization` header that many sends share.

use std::time::Duration;

use http::HeaderValue;
use jsonwebtoken::{EncodingKey, Header};
use punctual_shared::domain::Moment;
use serde_json::Value;
use tokio::{sync::Mutex, time::Instant};

use crate::{Advice, SendError, error::LOGIN_REFUSED};

/// The sends that queued behind a failed renewal share its failure, and do not each repeat it.
const FAILURE_LASTS: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Credential(Mutex<State>);

#[derive(Default)]
enum State {
    #[default]
    Missing,
    /// Its end is by the wall clock, which the provider goes by and which runs on while this machine sleeps.
    Good(HeaderValue, Moment),
    Failed(SendError, Instant),
}

impl Credential {
    /// `renew` gives a header and how long to use it. One caller runs it while the others wait.
    pub async fn get(
        &self,
        now: Moment,
        renew: impl Future<Output = Result<(HeaderValue, Duration), SendError>>,
    ) -> Result<HeaderValue, SendError> {
        let mut state = self.0.lock().await;
        match &*state {
            State::Good(header, end) if now < *end => return Ok(header.clone()),
            State::Failed(error, at) if at.elapsed() < FAILURE_LASTS => return Err(error.clone()),
            _ => {}
        }
        let renewed = renew.await;
        *state = match &renewed {
            Ok((header, life)) => State::Good(header.clone(), now + *life),
            Err(error) => State::Failed(error.clone(), Instant::now()),
        };
        renewed.map(|(header, _)| header)
    }

    /// Drops a header that the provider turned down, unless another send has already replaced it.
    pub async fn forget(&self, refused: &HeaderValue) {
        let mut state = self.0.lock().await;
        if matches!(&*state, State::Good(header, _) if header == refused) {
            *state = State::Missing;
        }
    }
}

/// The secret part of a bearer's header.
pub(crate) fn token_in(header: &HeaderValue) -> String {
    String::from_utf8_lossy(header.as_bytes()).rsplit(' ').next().unwrap_or_default().to_owned()
}

pub(crate) fn jwt(header: &Header, claims: &Value, key: &EncodingKey) -> Result<String, SendError> {
    jsonwebtoken::encode(header, claims, key).map_err(|error| {
        SendError::refused(Advice::SenderRefused, LOGIN_REFUSED, format!("the key cannot sign: {error}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn get(credential: &Credential, second: i64, fresh: &'static str) -> HeaderValue {
        let renew = async { Ok((HeaderValue::from_static(fresh), Duration::from_secs(60))) };
        credential.get(Moment(second * 1000), renew).await.unwrap()
    }

    #[tokio::test]
    async fn a_header_is_kept_until_it_ends_or_is_itself_turned_down() {
        let credential = Credential::default();
        let first = get(&credential, 0, "a").await;
        assert_eq!(get(&credential, 59, "b").await, "a");
        let second = get(&credential, 60, "b").await;
        credential.forget(&first).await;
        assert_eq!(get(&credential, 61, "c").await, "b");
        credential.forget(&second).await;
        assert_eq!(get(&credential, 62, "c").await, "c");
    }
}
