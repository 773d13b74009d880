//! An app's own settings: its webhook secret, and where it hears of outcomes.

use actix_web::HttpResponse;
use punctual_channels::Message;
use punctual_shared::{
    notification::{DEFAULT_APP, Invalid, Moment, SigningSecret},
    store::App,
};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::{
    access::{Access, read_app_name},
    limits,
    problem::{Answer, Problem},
    request::{Call, Object, ReadOnly},
    route::Route,
};

pub fn routes() -> Vec<Route> {
    vec![
        Route::new("GET /api/app", Access::App, show)
            .about("Read the app's webhook secret and callback URL.")
            .gives::<AppView>(&[200]),
        Route::new("PATCH /api/app", Access::App, change)
            .about("Set the URL that is told when a notification ends SENT, FAILED or EXPIRED.")
            .takes::<AppChange>()
            .gives::<AppView>(&[200]),
        Route::new("POST /api/app/rotate-secret", Access::App, rotate)
            .about("Make a new webhook secret. The old one also signs for a day.")
            .gives::<AppView>(&[200]),
    ]
}

#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
#[expect(dead_code, reason = "describes the body that `change` reads")]
struct AppChange {
    /// Null ends the callbacks.
    callback_url: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = App)]
struct AppView {
    name: String,
    /// For a Standard Webhooks library.
    webhook_secret: String,
    /// Until then, the secret before this one also signs.
    previous_secret_until: Option<Moment>,
    callback_url: Option<String>,
}

const READ_ONLY: ReadOnly = ReadOnly(&[
    ("name", "the key decides the app, and the admin chooses one with ?app="),
    ("webhookSecret", "make a new one with POST /api/app/rotate-secret"),
    ("previousSecretUntil", "the secret before a rotation signs for one more day"),
]);

impl AppView {
    fn new(app: &App, call: &Call) -> Self {
        Self {
            name: app.name.clone(),
            webhook_secret: app.secret().expose().to_owned(),
            previous_secret_until: app.previous_until.filter(|until| call.api.store.clock().now() < *until),
            callback_url: app.callback_url.clone(),
        }
    }
}

fn answer(call: &Call, app: &App) -> HttpResponse {
    HttpResponse::Ok().json(AppView::new(app, call))
}

async fn show(call: Call) -> Answer {
    // An annex can be listed, but has no settings of its own.
    call.query.get("app", read_app_name)?;
    Ok(answer(&call, &call.api.store.app(&call.caller.app).await?))
}

async fn change(mut call: Call) -> Answer {
    let text = call.text(limits::BODY_BYTES).await?;
    let mut body = Object::of_body(&text)?;
    let given = body.take("callbackUrl");
    if READ_ONLY.any_in(&body) {
        let app = call.api.store.app(&call.caller.app).await?;
        READ_ONLY.take(&mut body, &json!(AppView::new(&app, &call)), false)?;
    }
    body.finish()?;
    let Some(given) = given else { return show(call).await };

    let check = || {
        let url = given.text(limits::RECIPIENT_BYTES)?.trim().to_owned();
        let trial = Message { channel: Some("webhook"), to: Some(&url), content: "-", ..Message::default() };
        call.api.channels.route(&trial).map(|_| url.clone()).map_err(|invalid| invalid.reason)
    };
    let url = (!given.is_null()).then(check).transpose().map_err(|reason| Invalid::new("callbackUrl", reason))?;
    Ok(answer(&call, &call.api.store.set_callback_url(&call.caller.app, url.as_deref()).await?))
}

async fn rotate(call: Call) -> Answer {
    if call.api.settings.has_webhook_secret && call.caller.app == DEFAULT_APP {
        let detail = "PUNCTUAL_WEBHOOK_SECRET sets this app's secret, and the next start would undo a rotation; \
                      change that setting, and the old secret also signs for a day";
        return Err(Problem::conflict("secret_is_set", detail));
    }
    let to_save = |app: &App| call.answer_to_save(|| answer(&call, app));
    let app = call.api.store.set_webhook_secret(&call.caller.app, &SigningSecret::generate(), to_save).await?;
    tracing::info!(app = app.name, "rotated a webhook secret");
    Ok(answer(&call, &app))
}
