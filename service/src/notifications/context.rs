//! The circumstances of the request that makes a notification.

use std::sync::Arc;

use punctual_channels::{Channels, RenderBudget};
use punctual_shared::domain::{Moment, Priority, Zone};

use crate::{caller::Caller, service::Service};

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
        }
    }
}
