//! Makes, lists and revokes apps' keys.

use actix_web::HttpResponse;
use punctual_shared::{notification::Moment, store::manage::ApiKey};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    access::{Access, new_key, read_app_name},
    limits,
    problem::{Answer, Problem},
    request::{Call, Object},
    route::Route,
};

pub fn routes() -> Vec<Route> {
    vec![
        Route::new("POST /api/keys", Access::Admin, create)
            .about("Make a key for an app. Its secret is shown this once.")
            .takes::<NewKey>()
            .gives::<Key>(&[201]),
        Route::new("GET /api/keys", Access::Admin, list).about("List the keys.").gives::<Keys>(&[200]),
        Route::new("DELETE /api/keys/{id}", Access::Admin, revoke)
            .about("Revoke a key, and the browser tokens that it made.")
            .gives::<Key>(&[200]),
    ]
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "describes the body that `create` reads")]
struct NewKey {
    /// A new name makes a new app.
    #[schema(example = "shop")]
    app: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Key {
    id: Uuid,
    app: String,
    create_time: Moment,
    /// Only in the answer that makes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    secret: Option<String>,
}

impl From<ApiKey> for Key {
    fn from(key: ApiKey) -> Self {
        Self { id: key.id, app: key.app, create_time: Moment(key.create_time), secret: None }
    }
}

#[derive(Serialize, ToSchema)]
struct Keys {
    items: Vec<Key>,
}

async fn create(mut call: Call) -> Answer {
    let text = call.text(limits::BODY_BYTES).await?;
    let mut body = Object::of_body(&text)?;
    let app = body.required("app", "\"shop\"", read_app_name)?;
    body.finish()?;
    let (key, secret) = new_key(app, call.api.store.clock().now());
    let answer = || HttpResponse::Created().json(Key { secret: Some(secret.clone()), ..key.clone().into() });
    call.api.store.add_key(key.clone(), call.answer_to_save(answer)).await?;
    tracing::info!(id = %key.id, app = key.app, "made a key");
    Ok(answer())
}

async fn list(call: Call) -> Answer {
    Ok(HttpResponse::Ok().json(Keys { items: call.api.store.keys().await?.into_iter().map(Key::from).collect() }))
}

async fn revoke(call: Call) -> Answer {
    // The path is not quoted back: someone will paste the secret in place of the id.
    let missing = || Problem::not_found("there is no key with that id; GET /api/keys lists them");
    let id = call.segment("id")?.parse().map_err(|_| missing())?;
    let key = call.api.store.key(id).await?.ok_or_else(missing)?;
    call.api.gatekeeper.keys.revoke(id).await?;
    tracing::info!(%id, app = key.app, "revoked a key");
    Ok(HttpResponse::Ok().json(Key::from(key)))
}
