//! The circumstances of the request that makes a notification.

use std::sync::Arc;

use punctual_channels::{Channels, RenderBudget};
use punctual_shared::{
    domain::{Moment, Priority, Zone},
    store::StoreError,
};

use crate::{caller::Caller, input::Object, service::Service, templates::cache::AppTemplates};

/// What a notification takes from its request rather than from its fields.
#[derive(Clone)]
pub(crate) struct Context {
    pub channels: Arc<Channels>,
    /// For fields that name none.
    pub zone: Zone,
    pub now: Moment,
    pub app: String,
    pub owner: String,
    pub traceparent: Option<String>,
    /// For fields that name none.
    pub priority: Priority,
    pub render_budget: Arc<RenderBudget>,
    pub by_token: bool,
    /// Absent if the request brings no template to check.
    pub templates: Option<Arc<AppTemplates>>,
    pub has_public_url: bool,
    /// Whether a notification may be a digest, as only one that is posted by itself can.
    pub takes_digest: bool,
}

impl Context {
    pub fn new(service: &Service, caller: &Caller) -> Self {
        let Caller { zone, app, owner, traceparent, token, .. } = caller.clone();
        let (channels, now) = (service.channels.clone(), service.now());
        Self {
            channels,
            zone,
            now,
            app,
            owner,
            traceparent,
            priority: Priority::Single,
            render_budget: Arc::default(),
            by_token: token.is_some(),
            templates: None,
            has_public_url: service.settings.public_url.is_some(),
            takes_digest: false,
        }
    }

    /// The same circumstances for another request, which was made at `now` and has a render budget of its own.
    pub fn for_request_at(&self, now: Moment) -> Self {
        Self { now, render_budget: Arc::default(), ..self.clone() }
    }
}

impl Service {
    pub(crate) async fn context_with_templates(&self, caller: &Caller, app: &str) -> Result<Context, StoreError> {
        Ok(Context { templates: Some(self.current_templates(app).await?), ..Context::new(self, caller) })
    }

    /// For one notification, which needs the app's templates only if its `body` can name one.
    pub(super) async fn context_for(&self, caller: &Caller, body: &Object<'_>) -> Result<Context, StoreError> {
        if body.has("template") || body.has("then") {
            return self.context_with_templates(caller, &caller.app).await;
        }
        Ok(Context::new(self, caller))
    }
}
