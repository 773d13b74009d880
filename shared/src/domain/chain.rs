//! Fallback and escalation: the steps that follow a notification, and when each goes.

use serde::{Deserialize, Serialize};

use super::{
    Defaulted, Extras, JsonText, Locale, Moment, Notification, Period, Priority, RetryDelays, Timeout, TokenAccess,
    Window, Zone, ZonedWindow, extras::is_default,
};

/// The fields in which a step differs from the one before it. Its JSON is stored, and is also what answers show.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Step {
    #[serde(skip_serializing_if = "is_default")]
    pub after: Option<Period>,
    #[serde(skip_serializing_if = "is_default")]
    pub channel: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub to: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub contact: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub content: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub template: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub data: Option<JsonText>,
    #[serde(skip_serializing_if = "is_default")]
    pub options: Option<JsonText>,
    #[serde(skip_serializing_if = "is_default")]
    pub category: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub locale: Option<Locale>,
    #[serde(skip_serializing_if = "is_default")]
    pub check: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub group: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub time_zone: Option<Zone>,
    #[serde(skip_serializing_if = "is_default")]
    pub window: Option<Window>,
    #[serde(skip_serializing_if = "is_default")]
    pub expires_after: Option<Period>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_attempts: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub retry_delays: Option<RetryDelays>,
    #[serde(skip_serializing_if = "is_default")]
    pub timeout: Option<Timeout>,
    #[serde(skip_serializing_if = "is_default")]
    pub priority: Option<Priority>,
}

impl Step {
    pub(super) fn text_bytes(&self) -> usize {
        let texts = [&self.to, &self.title, &self.content, &self.check].into_iter().flatten().map(String::len);
        texts.chain(self.data.iter().chain(&self.options).map(|json| json.as_str().len())).sum()
    }
}

/// The endings after which a chain goes on. After any other, it stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepEnding {
    Sent,
    /// It failed, had no address, or bounced.
    Undelivered,
}

impl Notification {
    /// The next step of its chain, if there is one that follows this `ending` at `now`. It still needs its destination.
    pub fn next_step(&self, ending: StepEnding, now: Moment) -> Option<Self> {
        let (step, rest) = self.extras.then.split_first()?;
        let (step, before) = (step.clone(), self.clone());
        let zone = step.time_zone.clone().or_else(|| before.time_zone.parse().ok()).unwrap_or_default();
        let trigger_time = if ending == StepEnding::Sent { step.after?.after(now, &zone)? } else { now };
        let differs = |given: &Option<String>, old: Option<&String>| given.is_some() && given.as_ref() != old;
        let is_on_other_channel = differs(&step.channel, Some(&before.channel));
        let is_elsewhere = is_on_other_channel || differs(&step.contact, before.contact.as_ref());
        let (content, template) = match (step.content, step.template) {
            (None, None) => (before.content, before.template),
            (content, template) => (content.unwrap_or_default(), template),
        };
        let lifetime = step.expires_after.or_else(|| before.expires_after.as_ref()?.parse().ok());
        let expiries =
            [lifetime.and_then(|it| it.after(trigger_time, &zone)), before.extras.event.as_ref().map(|it| it.time)];
        let own_window = before.window.filter(|_| !before.extras.has_contacts_window).map(|zoned| zoned.window);
        Some(Self {
            parent_id: Some(before.id),
            app: before.app,
            owner: before.owner,
            group: step.group.or(before.group),
            channel: step.channel.unwrap_or(before.channel),
            to: step.to.or(before.to.filter(|_| !is_elsewhere)),
            contact: step.contact.or(before.contact),
            title: step.title.or(before.title),
            content,
            template,
            data: step.data.map(|data| data.as_str().into()).or(before.data),
            trigger_time,
            time_zone: zone.name().into(),
            expires_after: lifetime.map(|lifetime| lifetime.to_string()),
            expire_time: expiries.into_iter().flatten().min(),
            window: step.window.or(own_window).map(|window| ZonedWindow { window, zone }),
            max_attempts: step.max_attempts.or(before.max_attempts),
            timeout: step.timeout.or(before.timeout),
            retry_delays: step.retry_delays.or(before.retry_delays),
            priority: step.priority.unwrap_or(before.priority),
            // It may be for someone else, and tokens are not shown the steps of a chain.
            token_access: TokenAccess::Private,
            schedule_id: before.schedule_id,
            event_id: before.event_id,
            defaulted: Defaulted { channel: false, zone: before.defaulted.zone && step.time_zone.is_none() },
            traceparent: before.traceparent,
            extras: Extras {
                category: step.category.or(before.extras.category),
                locale: step.locale.or(before.extras.locale),
                check: step.check.or(before.extras.check),
                options: step.options.or(before.extras.options.filter(|_| !is_on_other_channel)),
                then: rest.to_vec(),
                complete_within: before.extras.complete_within.filter(|_| !is_elsewhere),
                items: before.extras.items,
                event: before.extras.event,
                ..Extras::default()
            },
            ..Self::new(now)
        })
    }
}

impl Extras {
    /// Takes out the steps that would go to `contact`, and says whether there were any.
    pub fn drop_steps_to(&mut self, contact: &str) -> bool {
        let (count, mut is_theirs) = (self.then.len(), false);
        // A step that names no contact has that of the one before it.
        self.then.retain(|step| {
            is_theirs = step.contact.as_ref().map_or(is_theirs, |named| named == contact);
            !is_theirs
        });
        self.then.len() < count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Moment = Moment(1_800_000_000_000);

    fn first(steps: &str) -> Notification {
        Notification {
            channel: "push".into(),
            to: Some("token".into()),
            contact: Some("ann".into()),
            content: "Hello".into(),
            key: Some("visit".into()),
            extras: Extras { then: serde_json::from_str(steps).unwrap(), ..Extras::default() },
            ..Notification::new(NOW)
        }
    }

    #[test]
    fn a_step_goes_at_once_after_a_failure_and_after_a_send_only_if_it_has_a_wait() {
        for (steps, ending, wait) in [
            (r#"[{"after": "30m"}]"#, StepEnding::Sent, Some(1_800_000)),
            (r#"[{"after": "30m"}]"#, StepEnding::Undelivered, Some(0)),
            ("[{}]", StepEnding::Sent, None),
            ("[{}]", StepEnding::Undelivered, Some(0)),
            ("[]", StepEnding::Undelivered, None),
        ] {
            let next = first(steps).next_step(ending, NOW);
            assert_eq!(next.map(|next| next.trigger_time.0 - NOW.0), wait, "{steps} {ending:?}");
        }
    }

    #[test]
    fn a_step_takes_neither_the_key_nor_an_address_that_is_for_another_channel_or_person() {
        for (steps, to) in [
            (r#"[{"channel": "push"}]"#, Some("token")),
            (r#"[{"channel": "sms"}]"#, None),
            (r#"[{"contact": "bob"}]"#, None),
        ] {
            let next = first(steps).next_step(StepEnding::Undelivered, NOW).unwrap();
            assert_eq!((next.to.as_deref(), next.key, next.content.as_str()), (to, None, "Hello"));
        }
    }

    #[test]
    fn dropping_a_persons_steps_also_drops_those_that_inherit_the_person() {
        let mut extras = first(r#"[{}, {"contact": "bob"}, {"channel": "sms"}, {"contact": "cy"}]"#).extras;
        assert!(extras.drop_steps_to("bob"));
        assert_eq!(serde_json::to_string(&extras.then).unwrap(), r#"[{},{"contact":"cy"}]"#);
    }
}
