//! Who may do what.

mod keys;
mod origins;
mod routes;
mod secrets;
mod sharing;
mod tokens;

use serde_json::{Value, json};
use testbed::{Api, Launch, Stack};

use crate::api::{NOTIFICATIONS, create, id, launch, list, list_ids, path, problem, refused, request};

const ADMIN_KEY: &str = "4f1c9d0e7b2a48c6a3e5d8f7b6c1a290";

fn guarded(stack: &Stack) -> Launch {
    launch(stack).set("admin_key", ADMIN_KEY)
}

/// A new key of `app`: a caller who holds it, and the answer that made it.
async fn key(admin: &Api, app: &str) -> (Api, Value) {
    let key = admin.post("/api/keys", json!({"app": app})).await.expect(201);
    (admin.with_key(key["secret"].as_str().unwrap()), key)
}

async fn token(issuer: &Api, grant: Value) -> String {
    issuer.post("/api/tokens", grant).await.expect(201)["token"].as_str().unwrap().into()
}

async fn browser(issuer: &Api, owner: &str) -> Api {
    issuer.with_key(&token(issuer, json!({"owner": owner})).await)
}
