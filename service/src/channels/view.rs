//! Channels as answers show them.

use punctual_channels::ChannelInfo;
use punctual_shared::{domain::Moment, store::StoredChannel};
use serde::Serialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct ChannelList {
    pub(super) items: Vec<ListedChannel>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ListedChannel {
    name: String,
    /// `unusable` for an app's own channel whose secrets cannot be read.
    kind: &'static str,
    limits: ChannelLimits,
    /// Whether the app has made it. The others are the operator's.
    own: bool,
}

/// For the whole consumer pool. Null is no limit.
#[derive(Serialize, ToSchema)]
struct ChannelLimits {
    #[schema(example = "20/m")]
    rate: Option<String>,
    concurrency: Option<u32>,
}

/// A `kind`, and the keys that it has in the settings file.
#[derive(Default, Serialize, ToSchema)]
#[schema(value_type = Object, examples(json!({"kind": "webhook", "url": "https://shop.example.com/hook", "rate": "50/s"})))]
pub struct ChannelSettings(Map<String, Value>);

/// An app's own channel also has those of its settings that are no secret.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Channel)]
pub struct ChannelView {
    #[serde(flatten)]
    #[schema(inline)]
    listed: ListedChannel,
    /// The keys of its settings that are secrets. They are never shown, so each PUT must give them again.
    hidden: Vec<String>,
    update_time: Option<Moment>,
    #[serde(flatten)]
    settings: ChannelSettings,
}

impl From<ChannelInfo> for ListedChannel {
    fn from(ChannelInfo { name, kind, limits, is_own }: ChannelInfo) -> Self {
        let (rate, concurrency) = (limits.rate.map(|rate| rate.to_string()), limits.concurrency.map(u32::from));
        Self { name, kind, limits: ChannelLimits { rate, concurrency }, own: is_own }
    }
}

impl ChannelView {
    /// What an answer adds to the settings.
    pub(super) const ADDED: [&str; 5] = ["name", "limits", "own", "hidden", "updateTime"];

    pub(super) fn new(info: ChannelInfo, stored: Option<StoredChannel>) -> Self {
        let stored = stored.as_ref();
        let mut settings: Map<String, Value> =
            stored.and_then(|it| serde_json::from_str(&it.settings).ok()).unwrap_or_default();
        settings.remove("kind");
        Self {
            listed: info.into(),
            hidden: stored.and_then(|it| serde_json::from_str(&it.hidden).ok()).unwrap_or_default(),
            update_time: stored.map(|it| Moment(it.update_time)),
            settings: ChannelSettings(settings),
        }
    }
}
