//! Single attempts without the consumer, which would hide the advice that each one gives.

use punctual_channels::{Advice, Channels, Outgoing, SendError, Settings};
use punctual_shared::domain::{Moment, Notification, NotificationId, SigningSecret};
use testbed::{Answer, Receiver};

pub struct Direct {
    pub channels: Channels,
    pub notification: Notification,
    pub secrets: Vec<SigningSecret>,
}

impl Direct {
    /// A notification to `to`, on a channel named `test` with these keys.
    pub fn new(keys: &str, to: Option<&str>) -> Self {
        Self::allowing(&["127.0.0.1"], keys, to)
    }

    pub fn allowing(allow: &[&str], keys: &str, to: Option<&str>) -> Self {
        let webhook_allow = allow.iter().map(|entry| entry.to_string()).collect();
        let settings =
            Settings { webhook_allow, channels: format!("[test]\n{keys}").parse().unwrap(), ..Settings::default() };
        let notification = Notification {
            id: NotificationId::generate(),
            channel: "test".into(),
            to: to.map(Into::into),
            content: "Stand up".into(),
            ..Notification::default()
        };
        Self { channels: Channels::new(settings).unwrap(), notification, secrets: vec![SigningSecret::generate()] }
    }

    pub async fn send(&self) -> Result<(), SendError> {
        let (notification, secrets) = (&self.notification, &self.secrets);
        self.channels.send(&Outgoing::new(notification, 1, Moment::system_now(), secrets)).await.map(drop)
    }

    pub async fn fails(&self, code: &str, advice: Advice) -> SendError {
        let error = self.send().await.expect_err(code);
        assert_eq!((error.failure.code.as_str(), error.advice), (code, advice), "{error:?}");
        error
    }

    /// Asserts how `answer` is read.
    pub async fn reads(&self, provider: &Receiver, answer: Answer, code: &str, advice: Advice) -> SendError {
        provider.answer_with(move |_| answer.clone());
        self.fails(code, advice).await
    }
}
