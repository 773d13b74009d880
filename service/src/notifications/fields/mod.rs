//! A notification's fields as a caller gave them.
//!
//! Every way in shares this: the fields are read, filled in from any defaults with `or`, and then validated.

mod validate;

use punctual_shared::domain::{
    Extras, Invalid, JsonText, Locale, Period, Priority, RetryDelays, Status, Timeout, TriggerTime, Window, Zone,
};
use serde::Deserialize;
use serde_json::{json, value::RawValue};
use utoipa::ToSchema;

use super::{read_only::READ_ONLY, steps::steps_schema};
use crate::input::{Object, field_names, read};

/// A new notification needs `content` or `template` (for a webhook, `data` is enough), and one of `triggerTime` and
/// `delay`. Null leaves a field out or, in a PATCH, clears it.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
#[schema(examples(json!({"content": "Stand up", "delay": "5s"})))]
pub struct NotificationFields {
    /// What is said.
    #[serde(deserialize_with = "read::content")]
    #[schema(min_length = 1, max_length = 65536)]
    pub(crate) content: Option<String>,
    /// The name of one of the app's templates, in place of `content`.
    #[serde(deserialize_with = "read::name")]
    pub(crate) template: Option<String>,
    /// RFC 3339, a local time in `timeZone`, epoch seconds or milliseconds, or `now`.
    #[serde(deserialize_with = "read::time")]
    #[schema(value_type = Option<Value>, examples("2027-03-01T09:00"))]
    pub(crate) trigger_time: Option<TriggerTime>,
    /// From now: `90s`, `1h30m`, `2 days`, `PT15M`.
    #[serde(deserialize_with = "read::delay")]
    #[schema(value_type = Option<String>, examples("90s"))]
    pub(crate) delay: Option<Period>,
    /// An IANA name, or an offset. The default is the one of its contact, else the one in `triggerTime`, else the server's.
    #[serde(deserialize_with = "read::parsed")]
    #[schema(value_type = Option<String>, examples("Europe/Berlin"))]
    pub(crate) time_zone: Option<Zone>,
    /// The default is `webhook` if `to` is a URL, and `log` without `to`. With `contact` and no `to` it must be given.
    #[serde(deserialize_with = "read::name")]
    pub(crate) channel: Option<String>,
    /// A URL, e-mail address, chat id, device token or push subscription.
    #[serde(deserialize_with = "read::recipient")]
    #[schema(value_type = Option<Value>)]
    pub(crate) to: Option<String>,
    /// The person that it is for. Without `to`, it goes to the addresses that they have when it is sent.
    #[serde(deserialize_with = "read::owner")]
    pub(crate) contact: Option<String>,
    /// What its contact can mute, and the app can cap. Without one it is always sent.
    #[serde(deserialize_with = "read::category")]
    category: Option<String>,
    /// The language of its template. The default is its contact's.
    #[serde(deserialize_with = "read::parsed")]
    #[schema(value_type = Option<String>, examples("de-AT"))]
    locale: Option<Locale>,
    /// A URL that is asked before each attempt: 204 sends, and 410 cancels.
    #[serde(deserialize_with = "read::url")]
    check: Option<String>,
    #[serde(deserialize_with = "read::raw")]
    #[schema(schema_with = steps_schema)]
    then: Option<Box<RawValue>>,
    /// Adds `data` to the `items` of the contact's waiting notification with this label and channel, if there is one.
    #[serde(deserialize_with = "read::name")]
    pub(crate) digest: Option<String>,
    /// A subject or heading.
    #[serde(deserialize_with = "read::title")]
    #[schema(max_length = 1024)]
    title: Option<String>,
    /// Passed on to the receiver.
    #[serde(deserialize_with = "read::data")]
    #[schema(value_type = Option<Object>)]
    pub(crate) data: Option<String>,
    /// What only some providers have, such as a mail's `cc` or a push's `sound`. One that its channel lacks is refused.
    #[serde(deserialize_with = "read::options")]
    #[schema(value_type = Option<Object>)]
    options: Option<JsonText>,
    /// The caller's own name for it, unique within an app and owner.
    #[serde(deserialize_with = "read::name")]
    #[schema(max_length = 255)]
    pub(crate) key: Option<String>,
    /// A label for listing, counting, moving and cancelling many.
    #[serde(deserialize_with = "read::name")]
    #[schema(max_length = 255)]
    group: Option<String>,
    /// This long after `triggerTime` it becomes EXPIRED and is not sent.
    #[serde(deserialize_with = "read::lifetime")]
    #[schema(value_type = Option<String>, examples("15m"))]
    expires_after: Option<Period>,
    /// The default is one more than the retry delays.
    #[serde(deserialize_with = "read::attempts")]
    #[schema(minimum = 1, maximum = 1000)]
    max_attempts: Option<i32>,
    /// The waits before the second and later attempts. The default is its channel's, else the server's.
    #[serde(deserialize_with = "read::retry_delays")]
    #[schema(value_type = Option<Vec<String>>, examples(json!(["5s", "1m"])))]
    retry_delays: Option<RetryDelays>,
    /// The time limit of one send, up to 10 minutes. The default is its channel's, else the server's.
    #[serde(deserialize_with = "read::parsed")]
    #[schema(value_type = Option<String>, examples("30s"))]
    timeout: Option<Timeout>,
    /// For a webhook: an answer of 202 keeps the attempt open this long, for the app to report its end. Up to 7 days.
    #[serde(deserialize_with = "read::lifetime")]
    #[schema(value_type = Option<String>, examples("30m"))]
    complete_within: Option<Period>,
    /// `high` goes before `low`. The default is `low` in a batch or an import.
    #[serde(deserialize_with = "read::parsed")]
    #[schema(inline)]
    pub(crate) priority: Option<Priority>,
    /// The hours in `timeZone` that every attempt waits for.
    #[serde(deserialize_with = "read::window")]
    pub(crate) window: Option<Window>,
    /// Lets its owner's browser tokens read, move and cancel it.
    #[serde(deserialize_with = "read::flag")]
    shared: Option<bool>,
    /// If it is given, it must be the one that the key or `?app=` chooses.
    #[serde(deserialize_with = "read::name")]
    app: Option<String>,
    /// If it is given, it must be the one that the token or `?owner=` chooses.
    #[serde(deserialize_with = "read::name")]
    owner: Option<String>,
    /// Stands in for the server's zone: it applies if there is no `time_zone`, and the time was written in no other.
    #[serde(skip)]
    pub(crate) fallback_zone: Option<Zone>,
    /// What it has beside its fields: from its event, or from before an edit.
    #[serde(skip)]
    pub(crate) carried: Extras,
}

impl NotificationFields {
    pub fn names() -> &'static [&'static str] {
        field_names::<Self>()
    }

    /// Reads the fields of a new notification, which may be an answer that is sent back.
    pub(crate) fn read(mut object: Object<'_>) -> Result<Self, Invalid> {
        if READ_ONLY.any_in(&object) {
            let (fresh, is_copy) = (json!({"status": Status::Pending, "attempts": 0}), object.is_copy_of_answer());
            READ_ONLY.take(&mut object, &Object::of_answer(&fresh), is_copy)?;
        }
        object.parse()
    }

    pub(crate) fn has_time(&self) -> bool {
        self.trigger_time.is_some() || self.delay.is_some()
    }

    /// Whether its time counts from the request.
    pub(crate) fn counts_from_now(&self) -> bool {
        self.delay.is_some() || self.trigger_time == Some(TriggerTime::Now)
    }

    /// The zone for windows and calendar days: `timeZone`, or else the one that `time` was written in, or else `default`.
    pub(crate) fn zone(&self, time: Option<&TriggerTime>, default: &Zone) -> Zone {
        let default = self.fallback_zone.as_ref().unwrap_or(default);
        self.time_zone.as_ref().unwrap_or_else(|| time.map_or(default, |time| time.zone_or(default))).clone()
    }

    /// Fills what is missing from `defaults`. A time of either kind shuts out both of theirs.
    pub(crate) fn or(mut self, defaults: &Self) -> Self {
        macro_rules! fill {
            ($($field:ident),+) => { $(self.$field = self.$field.or_else(|| defaults.$field.clone());)+ };
        }
        // A zone in the item's own time is nearer to it than the zone of the defaults.
        if matches!(self.trigger_time, Some(TriggerTime::Zoned(..))) {
            self.fallback_zone = defaults.time_zone.clone();
        } else {
            fill!(time_zone);
        }
        if !self.has_time() {
            fill!(trigger_time, delay);
        }
        if self.content.is_none() && self.template.is_none() {
            fill!(content, template);
        }
        fill!(contact, category, locale, check, then, digest);
        fill!(channel, to, title, data, key, group, expires_after, max_attempts, window, shared, app, owner);
        fill!(retry_delays, timeout, complete_within, priority, options);
        self
    }
}
