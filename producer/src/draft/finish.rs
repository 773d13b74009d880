//! Checks a draft as a whole, and makes its row.

use std::sync::Arc;

use punctual_channels::{Channels, LOG, Message};
use punctual_shared::{
    notification::{
        Defaulted, Entry, Invalid, Lane, Moment, Notification, NotificationId, TokenAccess, long_numbers, short_hash,
    },
    rules::{Period, TriggerTime, Zone, ZonedWindow, check_range},
};
use serde_json::{Value, json};

use super::Draft;

/// What a row takes from its request rather than from its fields.
#[derive(Clone)]
pub struct Context {
    pub channels: Arc<Channels>,
    /// For a draft that names none.
    pub zone: Zone,
    pub now: Moment,
    pub app: String,
    pub owner: String,
    pub traceparent: Option<String>,
    pub bulk: bool,
    /// Whether a browser token is asking.
    pub by_token: bool,
}

impl Draft {
    pub fn finish(self, context: &Context) -> Result<Entry, Invalid> {
        for (name, given, actual) in [("app", &self.app, &context.app), ("owner", &self.owner, &context.owner)] {
            if given.as_ref().is_some_and(|given| given != actual) {
                return Err(Invalid::new(name, format!("is read-only; choose it with ?{name}= in the URL")));
            }
        }
        let Some(content) = self.content.as_deref() else {
            return Err(Invalid::new("content", r#"is required, as in {"content": "Stand up", "delay": "5s"}"#));
        };
        let (zone, token_access) = (&self.zone(self.trigger_time.as_ref(), &context.zone), self.token_access(context)?);
        let trigger_time = self.time(zone, context.now)?;
        let expire_time =
            self.expires_after.map(|period| after(period, trigger_time, zone, "expiresAfter")).transpose()?;
        let route = context.channels.route(&Message {
            channel: self.channel.as_deref(),
            to: self.to.as_deref(),
            title: self.title.as_deref(),
            content,
            data: self.data.as_deref(),
        })?;
        Ok(Entry {
            request_hash: self.key.is_some().then(|| self.request_hash(&route.channel, trigger_time, context)),
            lane: Lane { destination: route.destination, bulk: context.bulk },
            create_time: context.now,
            token_access,
            defaulted: Defaulted { channel: self.channel.is_none(), zone: self.time_zone.is_none() },
            time_zone: zone.name().to_owned(),
            expires_after: self.expires_after.map(|period| period.to_string()),
            window: self.window.map(|window| ZonedWindow { window, zone: zone.clone() }),
            max_attempts: self.max_attempts,
            schedule_id: None,
            firing_time: None,
            misfire_time: None,
            event_id: None,
            notification: Notification {
                id: NotificationId::generate(),
                app: context.app.clone(),
                owner: context.owner.clone(),
                key: self.key,
                group: self.group,
                channel: route.channel,
                to: self.to,
                title: self.title,
                content: self.content.unwrap_or_default(),
                data: self.data,
                trigger_time,
                expire_time,
                traceparent: context.traceparent.clone(),
            },
        })
    }

    /// The zone for windows and calendar days: `timeZone`, or else the one that `time` was written in, or else `default`.
    pub fn zone(&self, time: Option<&TriggerTime>, default: &Zone) -> Zone {
        let default = self.fallback_zone.as_ref().unwrap_or(default);
        self.time_zone.as_ref().unwrap_or_else(|| time.map_or(default, |time| time.zone_or(default))).clone()
    }

    /// Whether its time counts from the request.
    pub fn counts_from_now(&self) -> bool {
        self.delay.is_some() || self.trigger_time == Some(TriggerTime::Now)
    }

    /// Whether it names neither a recipient nor a channel, and so would only be written to the log.
    pub fn has_no_recipient(&self) -> bool {
        self.to.is_none() && self.channel.is_none()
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

    /// The same for two spellings of one request. A time that counts from now goes in unresolved, so a repeat
    /// matches. It is stored, so its inputs must keep their order and form.
    fn request_hash(&self, channel: &str, trigger_time: Moment, context: &Context) -> i64 {
        let when = if self.counts_from_now() { json!(self.delay.unwrap_or(Period::ZERO)) } else { json!(trigger_time) };
        // The offset in which an instant is written matters only to a window.
        let zone = self.zone(self.trigger_time.as_ref().filter(|_| self.window.is_some()), &context.zone);
        let data = self.data.as_ref().and_then(|text| text.parse::<Value>().ok());
        let mut request = json!([
            [when, zone, self.expires_after, self.max_attempts, self.window],
            [channel, self.to, self.title, self.content, data, self.group],
        ]);
        request.sort_all_objects();
        let is_shared = self.shared == Some(true) && !context.by_token;
        short_hash((request.to_string() + &hash_suffix(self.data.as_deref(), is_shared)).as_bytes())
    }
}

/// What a request's hash adds to its parsed fields: the digits that parsing `data` loses, and whether it is shared.
pub fn hash_suffix(data: Option<&str>, is_shared: bool) -> String {
    let mut words: Vec<&str> = long_numbers(data.unwrap_or_default()).chain(is_shared.then_some("shared")).collect();
    words.sort_unstable();
    words.join(" ")
}

/// The entries of one request that would only be written to the log, by default, although others have a recipient.
pub fn forgotten_recipients(entries: &[Entry]) -> impl Iterator<Item = (usize, Invalid)> {
    let is_unaddressed = |entry: &Entry| entry.notification.channel == LOG && entry.notification.to.is_none();
    let is_mixed = !entries.iter().all(is_unaddressed);
    let forgotten =
        entries.iter().enumerate().filter(move |(_, it)| is_mixed && it.defaulted.channel && is_unaddressed(it));
    let reason = r#"is missing, although others in this request have a recipient; give one, or "channel": "log""#;
    forgotten.map(move |(index, _)| (index, Invalid::new("to", reason)))
}

fn after(period: Period, start: Moment, zone: &Zone, field: &str) -> Result<Moment, Invalid> {
    period.after(start, zone).ok_or_else(|| Invalid::new(field, format!("{period} is too long")))
}
