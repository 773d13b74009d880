//! Keeps the answer to a request with an `Idempotency-Key`, so that a repeat is given that answer and does nothing.
//!
//! A use case whose change must never be made twice saves the answer in the change's own transaction.

use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use punctual_shared::{
    domain::{Mention, Moment, short_hash},
    store::{SavedAnswer, Session, Store, StoreError},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use crate::{
    cipher::Cipher,
    error::{Error, Result},
};

const RENEW_EVERY: Duration = Duration::from_secs(1);
/// A reservation that is not renewed for this long belongs to a producer that has died.
const RESERVATION: Duration = Duration::from_secs(5);
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(50);
const MAX_WAIT: Duration = Duration::from_secs(30);

/// A request with an `Idempotency-Key`, which may turn out to be a repeat.
pub struct IdempotentRequest {
    id: Uuid,
    request_hash: i64,
    time: Moment,
    cipher: Cipher,
}

/// What is kept of an answer.
#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub json: String,
    /// Where the thing that it made can be read.
    pub location: Option<String>,
}

impl IdempotentRequest {
    /// `scope` names the caller, the route and the `Idempotency-Key`. The answer is encrypted, as it may hold a secret.
    pub fn new(scope: &str, body: &str, secret: &str, time: Moment) -> Self {
        // Parsed, so that the layout and the order of fields make no difference.
        let canonical = match body.parse::<Value>() {
            Ok(Value::Null) => String::new(),
            Ok(Value::Object(fields)) if fields.is_empty() => String::new(),
            Ok(body) => body.to_string(),
            Err(_) => body.trim().to_owned(),
        };
        let request_hash = short_hash(canonical.as_bytes());
        Self { id: id_of(scope), request_hash, time, cipher: Cipher::new(secret, scope) }
    }

    /// Runs `work` once no repeat of this request is under way in any producer, and keeps repeats waiting meanwhile.
    pub async fn exclusively<T>(&self, store: &Store, work: impl Future<Output = T>) -> Result<T> {
        let (id, deadline) = (id_of(&format!("reservation of {}", self.id)), Instant::now() + MAX_WAIT);
        while !store.writer().reserve_request(id, store.clock().now() - RESERVATION).await? {
            if deadline < Instant::now() {
                return Err(Error::overloaded("a request with this Idempotency-Key is still being carried out"));
            }
            sleep(LOOK_AGAIN_AFTER).await;
        }
        let keep_reserved = async {
            loop {
                sleep(RENEW_EVERY).await;
                let _ = store.writer().renew_request(id).await;
            }
        };
        let value = tokio::select! {
            value = work => value,
            never = keep_reserved => never,
        };
        // If this fails, the reservation runs out by itself.
        let _ = store.writer().release_request(id).await;
        Ok(value)
    }

    /// The answer that this request has been given, if any. A different request with its key is refused.
    pub async fn earlier_answer(&self, session: &Session) -> Result<Option<Answer>> {
        let Some(saved) = earlier(session, self.id, self.request_hash).await? else { return Ok(None) };
        if saved.is_empty() {
            return Err(key_in_use("this request was carried out, and the person in its answer has been erased since"));
        }
        let answer = self.cipher.decrypt(&saved).and_then(|json| serde_json::from_slice(&json).ok());
        answer.map(Some).ok_or_else(|| key_in_use("this request was carried out before the admin key was changed"))
    }

    /// Saves `answer` in place of any other, so that the erasure of a person in it finds it.
    pub async fn save(&self, store: &Store, answer: &Answer) -> Result<(), StoreError> {
        let fields = answer.json.parse::<Value>().unwrap_or_default();
        let person = |name: &str| Some((Mention::person(fields["app"].as_str()?, fields[name].as_str()?), self.id));
        let transaction = store.begin().await?;
        transaction.replace_answer(self.to_save(answer)).await?;
        transaction.add_mentions(["contact", "owner"].into_iter().filter_map(person).collect()).await?;
        transaction.commit().await
    }

    fn to_save(&self, answer: &Answer) -> SavedAnswer {
        let answer = self.cipher.encrypt(serde_json::to_vec(answer).expect("plain data serializes"));
        SavedAnswer { id: self.id, create_time: self.time.0, request_hash: self.request_hash, answer }
    }
}

/// Saves `answer` in the transaction of the change that it tells of, if the request wants that, and returns it. If a
/// concurrent repeat has saved its own, this fails, so the change is not made twice.
pub(crate) async fn save_with_change<T: Serialize>(
    transaction: &Session,
    request: Option<&IdempotentRequest>,
    answer: T,
) -> Result<T> {
    if let Some(request) = request {
        let json = serde_json::to_string(&answer).map_err(Error::internal)?;
        if !transaction.save_answer(request.to_save(&Answer { json, location: None })).await? {
            return Err(key_in_use("the same request is being carried out"));
        }
    }
    Ok(answer)
}

pub(crate) fn id_of(scope: &str) -> Uuid {
    let hash = digest(&SHA256, scope.as_bytes());
    Uuid::from_bytes(std::array::from_fn(|index| hash.as_ref()[index]))
}

/// What was saved under `id`, provided that the same request saved it.
pub(crate) async fn earlier(session: &Session, id: Uuid, request_hash: i64) -> Result<Option<Vec<u8>>> {
    match session.saved_answer(id).await? {
        Some(saved) if saved.request_hash != request_hash => {
            Err(key_in_use("was used by a different request to this route; use another"))
        }
        saved => Ok(saved.map(|saved| saved.answer)),
    }
}

pub(crate) fn key_in_use(cause: &str) -> Error {
    Error::conflict("key_in_use", format!("Idempotency-Key: {cause}"))
}
