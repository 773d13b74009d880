//! Flags that several commands share. Their values go to the API as text, so that it alone judges them.

use clap::{Args, builder::NonEmptyStringValueParser};
use punctual_shared::domain::{TriggerTime, Zone};

use crate::settings::Settings;

pub type Pairs<'a> = Vec<(&'static str, &'a str)>;

/// Those that were given, by their names in the API.
pub fn given<'a, const N: usize>(flags: [(&'static str, &'a Option<String>); N]) -> Pairs<'a> {
    flags.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?))).collect()
}

/// For a value that becomes part of a URL's path, where an empty one would name another route.
pub fn name() -> NonEmptyStringValueParser {
    NonEmptyStringValueParser::new()
}

#[derive(Args)]
pub struct Scope {
    /// With the admin key, the app to act in
    #[arg(long, value_name = "NAME")]
    app: Option<String>,
    /// The owner to act for. For a list or a group, '*' is every owner
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
}

impl Scope {
    pub fn pairs(&self) -> Pairs<'_> {
        given([("app", &self.app), ("owner", &self.owner)])
    }
}

#[derive(Args)]
pub struct Fields {
    /// When, such as "2027-03-01 09:00"
    #[arg(long, visible_alias = "at", value_name = "TIME", conflicts_with = "delay")]
    trigger_time: Option<String>,
    /// How long from now, such as 90s or "2 days"
    #[arg(long, visible_alias = "in", value_name = "DURATION")]
    delay: Option<String>,
    /// The IANA zone of a time without an offset, and of the window [default: its contact's, or this machine's]
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<String>,
    /// The channel [default: webhook if --to is a URL, log without --to]
    #[arg(long, value_name = "NAME")]
    channel: Option<String>,
    /// A URL, e-mail address, chat id, device token or push subscription
    #[arg(long, value_name = "RECIPIENT", allow_negative_numbers = true)]
    to: Option<String>,
    /// The person that it is for, at their own address and in their own zone
    #[arg(long, value_name = "ID")]
    pub contact: Option<String>,
    /// One of the app's templates, in place of the text
    #[arg(long, value_name = "NAME")]
    template: Option<String>,
    /// What its contact can mute
    #[arg(long, value_name = "NAME")]
    category: Option<String>,
    /// The language of its template [default: its contact's]
    #[arg(long, value_name = "TAG")]
    locale: Option<String>,
    /// A URL that is asked before each attempt
    #[arg(long, value_name = "URL")]
    check: Option<String>,
    /// The later steps of its chain, such as '[{"after": "30m", "channel": "sms"}]'
    #[arg(long, value_name = "JSON")]
    then: Option<String>,
    /// A subject or heading
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// An object that is passed on to the receiver
    #[arg(long, value_name = "JSON")]
    data: Option<String>,
    /// A label for listing, cancelling and retrying many
    #[arg(long, value_name = "NAME")]
    group: Option<String>,
    /// Do not send it later than this after its time
    #[arg(long, value_name = "DURATION")]
    expires_after: Option<String>,
    /// Give up after this many attempts
    #[arg(long, value_name = "COUNT")]
    max_attempts: Option<String>,
    /// The waits before the second and later attempts, such as 5s,1m, or none
    #[arg(long, value_name = "DURATIONS")]
    retry_delays: Option<String>,
    /// The time limit of one send
    #[arg(long, value_name = "DURATION")]
    timeout: Option<String>,
    /// How long a webhook that answers 202 has to report its end
    #[arg(long, value_name = "DURATION")]
    complete_within: Option<String>,
    /// What only some providers have, such as '{"cc": ["bob@example.com"]}'
    #[arg(long, value_name = "JSON")]
    options: Option<String>,
    /// high or low [default: high, and low for an import]
    #[arg(long, value_name = "PRIORITY")]
    priority: Option<String>,
    /// The hours in which to send, such as '{"from": "08:00", "to": "21:00"}'
    #[arg(long, value_name = "JSON")]
    window: Option<String>,
    /// Let the browser tokens of --owner read, move and cancel it
    #[arg(long, requires = "owner")]
    shared: bool,
}

impl Fields {
    pub fn has_time(&self) -> bool {
        self.trigger_time.is_some() || self.delay.is_some()
    }

    /// The zone to send if --time-zone is not given: this machine's, unless the time was written in another.
    /// The service's own zone would be a surprise to someone who works in a different one.
    pub fn default_zone(&self, settings: &Settings) -> anyhow::Result<Option<Zone>> {
        let time = self.trigger_time.as_deref().and_then(|text| TriggerTime::parse(text, None).ok());
        let own = self.time_zone.is_none().then(|| settings.zone()).transpose()?;
        Ok(own.map(|own| time.as_ref().map_or(&own, |time| time.zone_or(&own)).clone()))
    }

    pub fn pairs(&self) -> Pairs<'_> {
        let mut pairs = given([
            ("triggerTime", &self.trigger_time),
            ("delay", &self.delay),
            ("timeZone", &self.time_zone),
            ("channel", &self.channel),
            ("to", &self.to),
            ("contact", &self.contact),
            ("template", &self.template),
            ("category", &self.category),
            ("locale", &self.locale),
            ("check", &self.check),
            ("then", &self.then),
            ("title", &self.title),
            ("data", &self.data),
            ("group", &self.group),
            ("expiresAfter", &self.expires_after),
            ("maxAttempts", &self.max_attempts),
            ("retryDelays", &self.retry_delays),
            ("timeout", &self.timeout),
            ("completeWithin", &self.complete_within),
            ("options", &self.options),
            ("priority", &self.priority),
            ("window", &self.window),
        ]);
        pairs.extend(self.shared.then_some(("shared", "true")));
        pairs
    }
}

#[derive(Args)]
pub struct Filters {
    /// pending, sending, sent, failed, cancelled or expired; or several, with commas
    #[arg(long)]
    status: Option<String>,
    /// Only this channel's
    #[arg(long, value_name = "NAME")]
    channel: Option<String>,
    /// Only this group's
    #[arg(long, value_name = "NAME")]
    group: Option<String>,
    /// Only this recipient's
    #[arg(long, value_name = "RECIPIENT", allow_negative_numbers = true)]
    to: Option<String>,
    /// Only this contact's
    #[arg(long, value_name = "ID")]
    contact: Option<String>,
    /// Only those whose last error has this code, such as http_404
    #[arg(long, value_name = "CODE")]
    cause: Option<String>,
    /// Only those for this time or later
    #[arg(long, value_name = "TIME")]
    after: Option<String>,
    /// Only those for an earlier time than this
    #[arg(long, value_name = "TIME")]
    before: Option<String>,
    /// By time: asc, the default, or desc
    #[arg(long)]
    order: Option<String>,
}

impl Filters {
    /// This machine's zone, if a time has been given that may need it.
    pub fn zone(&self, settings: &Settings) -> anyhow::Result<Option<Zone>> {
        (self.after.is_some() || self.before.is_some()).then(|| settings.zone()).transpose()
    }

    pub fn pairs<'a>(&'a self, zone: Option<&'a Zone>) -> Pairs<'a> {
        let mut pairs = given([
            ("status", &self.status),
            ("channel", &self.channel),
            ("group", &self.group),
            ("to", &self.to),
            ("contact", &self.contact),
            ("cause", &self.cause),
            ("after", &self.after),
            ("before", &self.before),
            ("order", &self.order),
        ]);
        pairs.extend(zone.map(|zone| ("timeZone", zone.name())));
        pairs
    }
}
