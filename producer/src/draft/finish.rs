//! Checks a draft as a whole, and makes its row.

use std::sync::Arc;

use punctual_channels::{Channels, Message};
use punctual_shared::{
    notification::{Entry, Invalid, Lane, Moment, Notification, NotificationId, short_hash},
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
        let zone = self.time_zone.as_ref().unwrap_or(&context.zone);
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
            request_hash: self.key.is_some().then(|| self.request_hash(&route.channel, trigger_time, zone)),
            lane: Lane { destination: route.destination, bulk: context.bulk },
            create_time: context.now,
            owner: context.owner.clone(),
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

    fn time(&self, zone: &Zone, now: Moment) -> Result<Moment, Invalid> {
        match (self.trigger_time, self.delay) {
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
    fn request_hash(&self, channel: &str, trigger_time: Moment, zone: &Zone) -> i64 {
        let from_now = self.delay.or((self.trigger_time == Some(TriggerTime::Now)).then_some(Period::ZERO));
        let when = from_now.map_or(json!(trigger_time), |delay| json!(delay));
        let data = self.data.as_ref().and_then(|text| text.parse::<Value>().ok());
        let mut request = json!([
            [when, zone, self.expires_after, self.max_attempts, self.window],
            [channel, self.to, self.title, self.content, data, self.group],
        ]);
        request.sort_all_objects();
        short_hash(request.to_string().as_bytes())
    }
}

fn after(period: Period, start: Moment, zone: &Zone, field: &str) -> Result<Moment, Invalid> {
    period.after(start, zone).ok_or_else(|| Invalid::new(field, format!("{period} is too long")))
}
