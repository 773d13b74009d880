//! A notification's fields as a caller gave them, and the checks that make a notification of them.
//!
//! Every way in shares this: the fields are read, filled in from any defaults with `or`, and then validated.

use punctual_shared::domain::{
    Defaulted, Extras, Invalid, JsonText, Locale, Moment, Notification, Period, Priority, RetryDelays, Status, Step,
    Timeout, TokenAccess, TriggerTime, Window, Zone, ZonedWindow, check_range, short_hash,
};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use utoipa::ToSchema;

use super::{
    canonical::{canonical_text, pipeline_fields, with_given},
    context::Context,
    read_only::READ_ONLY,
    routing::route,
    steps::{read_steps, steps_schema},
};
use crate::input::{Object, field_names, read};

/// A new notification needs `content` or `template`, and one of `triggerTime` and `delay`. Null leaves a field out or, in a PATCH,
/// clears it.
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
    /// The default is `webhook` if `to` is a URL, and `log` without `to`.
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

    /// Checks that the fields fit together and that their channel can send them, and makes the notification.
    pub(crate) fn validate(mut self, context: &Context) -> Result<Notification, Invalid> {
        for (name, given, actual) in [("app", &self.app, &context.app), ("owner", &self.owner, &context.owner)] {
            if given.as_ref().is_some_and(|given| given != actual) {
                return Err(Invalid::new(name, format!("is read-only; choose it with ?{name}= in the URL")));
            }
        }
        if self.digest.is_some() && !context.takes_digest {
            return Err(Invalid::new("digest", "is only for POST /api/notifications; post each item by itself"));
        }
        let (zone, token_access) = (self.zone(self.trigger_time.as_ref(), &context.zone), self.token_access(context)?);
        let is_wordless = self.content.is_none() && self.template.is_none();
        if is_wordless && self.data.is_none() {
            let reason = match self.to {
                Some(_) => r#"is required, unless there is a template; for a webhook, "data": {} will do"#,
                None => r#"is required, as in {"content": "Stand up", "delay": "5s"}"#,
            };
            return Err(Invalid::new("content", reason));
        }
        let trigger_time = self.time(&zone, context.now)?;
        let expire_time =
            self.expires_after.map(|period| after(period, trigger_time, &zone, "expiresAfter")).transpose()?;
        let priority = self.priority.unwrap_or(context.priority);
        if context.by_token && priority < context.priority {
            return Err(Invalid::new("priority", "cannot be raised by a token"));
        }
        let (options, extras) =
            (self.key.is_some().then(|| self.hashed_fields(trigger_time, context)), self.take_extras()?);
        let mut notification = Notification {
            defaulted: Defaulted { channel: self.channel.is_none(), zone: self.time_zone.is_none() },
            app: context.app.clone(),
            owner: context.owner.clone(),
            key: self.key,
            group: self.group,
            channel: self.channel.unwrap_or_default(),
            to: self.to,
            contact: self.contact,
            title: self.title,
            content: self.content.unwrap_or_default(),
            template: self.template,
            data: self.data,
            digest: self.digest,
            extras,
            trigger_time,
            time_zone: zone.name().to_owned(),
            expires_after: self.expires_after.map(|period| period.to_string()),
            expire_time,
            window: self.window.map(|window| ZonedWindow { window, zone }),
            max_attempts: self.max_attempts,
            token_access,
            timeout: self.timeout,
            retry_delays: self.retry_delays,
            priority,
            traceparent: context.traceparent.clone(),
            ..Notification::new(context.now)
        };
        route(&mut notification, context)?;
        notification.request_hash = options.map(|options| request_hash(options, &notification));
        Ok(notification)
    }

    fn take_extras(&mut self) -> Result<Extras, Invalid> {
        let mut extras = std::mem::take(&mut self.carried);
        (extras.category, extras.locale, extras.check) = (self.category.take(), self.locale.take(), self.check.take());
        (extras.complete_within, extras.options) = (self.complete_within, self.options.take());
        if let Some(steps) = &self.then {
            extras.then = read_steps(steps, Self::names(), |step, after| Ok(step.read::<Self>()?.into_step(after)))?;
        }
        if let Some(TriggerTime::Local(local)) = self.trigger_time {
            extras.local_time = Some(local);
        }
        extras.local_time = extras.local_time.filter(|_| self.contact.is_some() && self.time_zone.is_none());
        extras.event =
            extras.event.filter(|_| self.template.is_some() || extras.options.is_some() || !extras.then.is_empty());
        if self.digest.is_some() && extras.items.is_empty() {
            extras.items.extend(JsonText::new(self.data.clone().unwrap_or_else(|| "{}".into())));
        }
        Ok(extras)
    }

    /// These fields as a step of a chain.
    fn into_step(self, after: Option<Period>) -> Step {
        Step {
            after,
            channel: self.channel,
            to: self.to,
            contact: self.contact,
            title: self.title,
            content: self.content,
            template: self.template,
            data: self.data.and_then(JsonText::new),
            options: self.options,
            category: self.category,
            locale: self.locale,
            check: self.check,
            group: self.group,
            time_zone: self.time_zone,
            window: self.window,
            expires_after: self.expires_after,
            max_attempts: self.max_attempts,
            retry_delays: self.retry_delays,
            timeout: self.timeout,
            priority: self.priority,
        }
    }

    fn token_access(&self, context: &Context) -> Result<TokenAccess, Invalid> {
        match self.shared {
            Some(false) if context.by_token => Err(Invalid::new("shared", "cannot be turned off by a token")),
            _ if context.by_token => Ok(TokenAccess::Own),
            Some(true) if context.owner.is_empty() => {
                Err(Invalid::new("shared", "needs an owner to share it with; add ?owner=NAME to the URL"))
            }
            Some(true) => Ok(TokenAccess::Shared),
            Some(false) | None => Ok(TokenAccess::Private),
        }
    }

    fn time(&self, zone: &Zone, now: Moment) -> Result<Moment, Invalid> {
        match (&self.trigger_time, self.delay) {
            (Some(time), None) => time.resolve(zone, now).map_err(|reason| Invalid::new("triggerTime", reason)),
            (None, Some(delay)) => {
                check_range(after(delay, now, zone, "delay")?, now).map_err(|reason| Invalid::new("delay", reason))
            }
            (Some(_), Some(_)) => Err(Invalid::new("triggerTime", "cannot be given together with delay; keep one")),
            (None, None) => Err(Invalid::new(
                "triggerTime",
                r#"is required unless delay is given; write "triggerTime": "2027-03-01T09:00", "triggerTime": "now" or "delay": "90s""#,
            )),
        }
    }

    /// Its part of a request's hash. A time that counts from now goes in unresolved, so a repeat matches.
    fn hashed_fields(&self, trigger_time: Moment, context: &Context) -> Value {
        let when = if self.counts_from_now() { json!(self.delay.unwrap_or(Period::ZERO)) } else { json!(trigger_time) };
        // The offset in which an instant is written matters only to a window.
        let zone = self.zone(self.trigger_time.as_ref().filter(|_| self.window.is_some()), &context.zone);
        let options = json!([when, zone, self.expires_after, self.max_attempts, self.window]);
        let priority = self.priority.filter(|priority| *priority != context.priority);
        with_given(options, json!([priority, self.timeout, self.retry_delays]))
    }
}

/// The same for two spellings of one request. It is stored, so its inputs must keep their order and form.
fn request_hash(options: Value, request: &Notification) -> i64 {
    let options = with_given(with_given(options, pipeline_fields(request)), json!([request.extras.local_time]));
    short_hash(canonical_text(options, request, request.token_access == TokenAccess::Shared).as_bytes())
}

fn after(period: Period, start: Moment, zone: &Zone, field: &str) -> Result<Moment, Invalid> {
    period.after(start, zone).ok_or_else(|| Invalid::new(field, format!("{period} is too long")))
}
