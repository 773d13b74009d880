//! One file per way to send. Adding one takes that file and its entry below.

use std::{num::NonZeroU32, time::Duration};

use punctual_shared::domain::{Limits, Rate};
pub use webpush::{VapidKeys, generate_vapid_keys};

use crate::{channel::Channel, config::Config, net::Network};

mod aliyun_sms;
mod amqp;
mod apns;
mod dingtalk;
mod email;
mod fcm;
mod feishu;
mod http;
mod inbox;
mod log;
mod slack;
mod telegram;
mod tencent_sms;
mod twilio;
mod webhook;
mod webpush;
mod wecom;

pub(crate) const KINDS: &[Kind] = &[
    aliyun_sms::KIND,
    amqp::KIND,
    apns::KIND,
    dingtalk::KIND,
    email::KIND,
    fcm::KIND,
    feishu::KIND,
    http::KIND,
    inbox::KIND,
    log::KIND,
    slack::KIND,
    telegram::KIND,
    tencent_sms::KIND,
    twilio::KIND,
    webhook::KIND,
    webpush::KIND,
    wecom::KIND,
];

type Build = fn(&mut Config<'_>, &Network) -> anyhow::Result<Box<dyn Channel>>;

pub(crate) struct Kind {
    /// What `kind` says in the settings.
    pub name: &'static str,
    /// The keys that its table may have, beside those of every channel.
    pub keys: &'static [&'static str],
    /// Those of them that the API shows of an app's own channel. All others are secrets, as is a URL with a secret in it.
    pub public_keys: &'static [&'static str],
    /// The members that a notification's `options` may have.
    pub options: &'static [&'static str],
    /// The provider's own limits, which apply unless the settings give others.
    pub limits: Limits,
    /// The `timeout` of a channel whose settings give none, if the one for all sends would be too short.
    pub timeout: Option<&'static str>,
    pub build: Build,
}

impl Kind {
    const fn new(name: &'static str, keys: &'static [&'static str], build: Build) -> Self {
        Self {
            name,
            keys,
            public_keys: &[],
            options: &[],
            limits: Limits { rate: None, concurrency: None },
            timeout: None,
            build,
        }
    }

    const fn public(mut self, keys: &'static [&'static str]) -> Self {
        self.public_keys = keys;
        self
    }

    const fn options(mut self, names: &'static [&'static str]) -> Self {
        self.options = names;
        self
    }

    const fn rate(mut self, count: u32, period: Duration) -> Self {
        self.limits.rate = Some(Rate { count: NonZeroU32::new(count).expect("a rate is above zero"), period });
        self
    }

    const fn timeout(mut self, timeout: &'static str) -> Self {
        self.timeout = Some(timeout);
        self
    }

    const fn concurrency(mut self, count: u32) -> Self {
        self.limits.concurrency = NonZeroU32::new(count);
        self
    }
}
