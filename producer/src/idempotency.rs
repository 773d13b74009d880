//! Honours `Idempotency-Key` on the POST routes that have no `key` of their own to keep it in.
//!
//! The first success is saved, and a repeat is given that answer and does nothing. A handler whose change must never be
//! made twice saves the answer in the change's own transaction, with [`IdempotentRequest::to_save`].

use actix_web::{
    HttpResponse,
    body::MessageBody,
    http::{StatusCode, header},
};
use aws_lc_rs::digest::{SHA256, digest};
use punctual_shared::{
    notification::{Moment, short_hash},
    store::{SavedAnswer, Store},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use crate::{
    cipher::Cipher,
    problem::{Answer, Problem},
};

/// A request with an `Idempotency-Key`, which may turn out to be a repeat.
pub struct IdempotentRequest {
    id: Uuid,
    request_hash: i64,
    time: Moment,
    cipher: Cipher,
}

/// What is kept of a response. Its body is JSON.
#[derive(Serialize, Deserialize)]
struct Response {
    status: u16,
    location: Option<String>,
    body: String,
}

impl IdempotentRequest {
    /// `scope` names the caller, the route and the `Idempotency-Key`.
    pub fn new(scope: &str, body: &str, secret: &str, time: Moment) -> Self {
        let hash = digest(&SHA256, scope.as_bytes());
        // Parsed, so that the layout and the order of fields make no difference.
        let body = body.parse::<Value>().ok().filter(|body| body.as_object().is_none_or(|fields| !fields.is_empty()));
        Self {
            id: Uuid::from_bytes(std::array::from_fn(|index| hash.as_ref()[index])),
            request_hash: short_hash(body.unwrap_or_default().to_string().as_bytes()),
            time,
            cipher: Cipher::new(secret, scope),
        }
    }

    /// Runs `handler` unless this request has been answered before.
    pub async fn once(&self, store: &Store, handler: impl Future<Output = Answer>) -> Answer {
        if let Some(saved) = store.saved_answer(self.id).await? {
            return self.repeat(&saved);
        }
        match handler.await {
            Ok(response) => {
                let response = Response::of(response);
                // The change is made, so the caller hears of it even if its answer could not be kept.
                if let Err(error) = store.save_answer(self.encrypt(&response)).await {
                    tracing::warn!(%error, "the answer to a request with an Idempotency-Key was not saved");
                }
                Ok(response.into())
            }
            // A concurrent repeat may have come first, and made this one collide.
            Err(problem) => match store.saved_answer(self.id).await {
                Ok(Some(saved)) if !problem.hides_outcome() => self.repeat(&saved),
                _ => Err(problem),
            },
        }
    }

    /// Whether it has been carried out before. A different request with its `Idempotency-Key` is refused.
    pub async fn is_repeat(&self, store: &Store) -> Result<bool, Problem> {
        Ok(store.saved_answer(self.id).await?.map(|saved| self.repeat(&saved)).transpose()?.is_some())
    }

    pub fn to_save(&self, response: HttpResponse) -> SavedAnswer {
        self.encrypt(&Response::of(response))
    }

    fn encrypt(&self, response: &Response) -> SavedAnswer {
        let answer = self.cipher.encrypt(serde_json::to_vec(response).expect("plain data serializes"));
        SavedAnswer { id: self.id, create_time: self.time.0, request_hash: self.request_hash, answer }
    }

    fn repeat(&self, saved: &SavedAnswer) -> Answer {
        let refuse = |cause: &str| Problem::conflict("key_in_use", format!("Idempotency-Key: {cause}"));
        if saved.request_hash != self.request_hash {
            return Err(refuse("was used by a different request to this route; use another"));
        }
        let answer = self.cipher.decrypt(&saved.answer).and_then(|json| serde_json::from_slice::<Response>(&json).ok());
        answer.map(Into::into).ok_or_else(|| refuse("this request was carried out before the admin key was changed"))
    }
}

impl Response {
    fn of(response: HttpResponse) -> Self {
        let location = response.headers().get(header::LOCATION).and_then(|value| value.to_str().ok()).map(String::from);
        let status = response.status().as_u16();
        let body = response.into_body().try_into_bytes().unwrap_or_default();
        Self { status, location, body: String::from_utf8_lossy(&body).into_owned() }
    }
}

impl From<Response> for HttpResponse {
    fn from(Response { status, location, body }: Response) -> Self {
        let mut response = Self::build(StatusCode::from_u16(status).unwrap_or(StatusCode::OK));
        if let Some(location) = location {
            response.insert_header((header::LOCATION, location));
        }
        response.content_type("application/json").body(body)
    }
}
