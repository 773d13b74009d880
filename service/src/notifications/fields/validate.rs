//! Checks a caller's fields, and makes a notification of them.

use punctual_shared::domain::{
    Defaulted, Extras, Invalid, JsonText, Moment, Notification, Period, Step, TokenAccess, TriggerTime, Zone,
    ZonedWindow, check_range, short_hash,
};
use serde_json::{Value, json};

use super::NotificationFields;
use crate::notifications::{
    canonical::{canonical_text, pipeline_fields, with_given},
    context::Context,
    routing::route,
    steps::read_steps,
};

impl NotificationFields {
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
