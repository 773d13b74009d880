//! The channels that a notification can name.

use punctual_channels::ChannelInfo;
use serde::Serialize;
use utoipa::ToSchema;

use crate::service::Service;

#[derive(Serialize, ToSchema)]
pub struct ConfiguredChannels {
    items: Vec<ConfiguredChannel>,
}

#[derive(Serialize, ToSchema)]
struct ConfiguredChannel {
    name: String,
    kind: &'static str,
    limits: ChannelLimits,
}

/// For the whole consumer pool. Null is no limit.
#[derive(Serialize, ToSchema)]
struct ChannelLimits {
    #[schema(example = "20/m")]
    rate: Option<String>,
    concurrency: Option<u32>,
}

impl Service {
    pub fn list_channels(&self) -> ConfiguredChannels {
        let view = |ChannelInfo { name, kind, limits }| {
            let (rate, concurrency) = (limits.rate.map(|rate| rate.to_string()), limits.concurrency.map(u32::from));
            ConfiguredChannel { name, kind, limits: ChannelLimits { rate, concurrency } }
        };
        ConfiguredChannels { items: self.channels.describe().into_iter().map(view).collect() }
    }
}
