//! One installation's topics on a RocketMQ, and what an operator can do with them in `mqadmin`.

use serde_json::Value;

use super::cleanup;
use crate::{MqAdmin, RocketMq};

/// They are not removed on drop, since the shared RocketMQ ends with the tests.
#[derive(Debug, Clone)]
pub struct Topics {
    url: String,
    admin: MqAdmin,
    prefix: String,
}

/// A message as `mqadmin printMsg` shows it.
#[derive(Debug, Clone)]
pub struct StoredMessage {
    pub id: String,
    /// In milliseconds since 1970.
    pub store_time: i64,
    /// All that is shown before the body, with the properties as `name=value`.
    pub head: String,
    pub body: String,
}

impl StoredMessage {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error}, in the message {:?}", self.body))
    }

    fn parse(printed: &str) -> Option<Self> {
        let (head, rest) = printed.split_once(" BODY: ")?;
        let body = rest.split("\n--------").next()?.trim_end().into();
        let store_time = head.split_once("storeTimestamp=")?.1.split(',').next()?.parse().ok()?;
        Some(Self { id: head.split(' ').next()?.into(), store_time, head: head.into(), body })
    }
}

impl Topics {
    /// New topics and a new group on the shared RocketMQ.
    pub async fn shared() -> Self {
        let topics = Self::missing().await;
        topics.admin.set_up(&topics.prefix).await.expect("making the topics");
        topics
    }

    /// A new prefix on the shared RocketMQ, for which nothing has been made.
    pub async fn missing() -> Self {
        Self { prefix: cleanup::unique_name(), ..RocketMq::shared().await.topics() }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn admin(&self) -> MqAdmin {
        self.admin
    }

    /// The `broker_prefix`, which is also the name of the consumer group.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// The whole name of `due`, `due-bulk` or `dead`.
    pub fn name(&self, suffix: &str) -> String {
        format!("{}-{suffix}", self.prefix)
    }

    /// Every message that a topic has had, oldest first. Timer messages show only once their time has come.
    pub async fn read(&self, topic: &str) -> Vec<StoredMessage> {
        let printed = self.admin.run(&["printMsg", "-t", topic]).await.expect("reading a topic");
        let parse = |text| StoredMessage::parse(text).unwrap_or_else(|| panic!("mqadmin printed {text}"));
        let mut messages: Vec<StoredMessage> = printed.split("MSGID: ").skip(1).map(parse).collect();
        messages.sort_by_key(|message| message.store_time);
        messages
    }

    pub async fn publish(&self, topic: &str, body: &str) {
        let printed = self.admin.run(&["sendMessage", "-t", topic, "-p", body]).await.expect("publishing");
        assert!(printed.contains("SEND_OK"), "{topic} did not take the message: {printed}");
    }
}

impl RocketMq {
    /// Those of the default `broker_prefix`, for a [`Stack`](crate::Stack).
    pub fn topics(&self) -> Topics {
        Topics { url: self.url(), admin: self.admin(), prefix: Self::DEFAULT_PREFIX.into() }
    }
}
