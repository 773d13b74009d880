//! The calls of RocketMQ's `MessagingService`, each signed and under a time limit.

use std::{collections::HashMap, time::Duration};

use anyhow::Context;
use http::HeaderMap;
use url::Host;
use uuid::Uuid;

use super::{
    grpc::{Channel, RequestEnd, Responses},
    proto::{self, address_scheme, client_type, code, encoding, filter_type, message_type},
    signature::{AccessKeys, DATE_HEADER},
    url::Proxy,
};
use crate::{domain::Moment, timer::timeout::with_timeout};

/// For connecting, and for every call but a long poll.
const CALL_LIMIT: Duration = Duration::from_secs(3);
/// The shortest long poll that the proxy allows. A poll cannot be withdrawn, so a consumer that stops waits it out.
const LONG_POLL: Duration = Duration::from_secs(5);
pub(super) const RECEIVE_LIMIT: Duration = LONG_POLL.saturating_add(CALL_LIMIT);
/// How long a message that was received and not acknowledged is kept from others. The proxy allows no less.
const INVISIBLE_FOR: Duration = Duration::from_secs(10);
/// The most messages that a broker returns for one poll.
pub(super) const MAX_RECEIVED: u16 = 32;

/// RocketMQ has answered a call, with a status other than OK.
#[derive(Debug, thiserror::Error)]
#[error("{}: {message} (code {code})", if self.is_about_rights() { "RocketMQ denied access" } else { "RocketMQ refused" })]
pub(super) struct Refusal {
    pub code: i32,
    pub message: String,
}

impl Refusal {
    fn is_about_rights(&self) -> bool {
        matches!(self.code, code::UNAUTHORIZED | code::FORBIDDEN)
    }
}

/// A message to send.
pub(super) struct Outgoing {
    pub topic: String,
    /// A topic of the type DELAY requires it, and any other refuses it. A time that has passed means at once.
    pub delivery_time: Option<Moment>,
    /// RocketMQ's tools can find the message by each of these.
    pub keys: Vec<String>,
    pub properties: HashMap<String, String>,
    pub body: Vec<u8>,
}

/// The answer to a long poll.
pub(super) struct Polled {
    pub messages: Result<Vec<proto::Message>, Refusal>,
    /// What the proxy's clock showed as it answered.
    pub proxy_time: Option<Moment>,
}

/// The proxy serves a consumer while this stream of its settings is open.
pub(super) struct Registration {
    _telemetry: Responses,
}

pub(super) struct Client {
    channel: Channel,
    endpoints: proto::Endpoints,
    keys: Option<AccessKeys>,
    id: String,
}

impl Client {
    pub async fn connect(proxy: &Proxy, keys: Option<AccessKeys>, name: &str) -> anyhow::Result<Self> {
        let channel = with_timeout(CALL_LIMIT, Channel::connect(proxy)).await?;
        let scheme = match proxy.host {
            Host::Ipv4(_) => address_scheme::IPV4,
            Host::Ipv6(_) => address_scheme::IPV6,
            Host::Domain(_) => address_scheme::DOMAIN_NAME,
        };
        let addresses = vec![proto::Address { host: proxy.bare_host(), port: proxy.port.into() }];
        // The proxy files a consumer's settings under this id, so a connection must not share it with its successor.
        let id = format!("{name}@{}", Uuid::now_v7().simple()).replace(|c: char| !c.is_ascii_graphic(), "-");
        Ok(Self { channel, endpoints: proto::Endpoints { scheme, addresses }, keys, id })
    }

    /// Resolves once the connection has ended.
    pub async fn closed(&self) {
        self.channel.closed().await;
    }

    /// The queues of `topic`, on every broker.
    pub async fn query_route(&self, topic: &str) -> anyhow::Result<Vec<proto::MessageQueue>> {
        let request = proto::QueryRouteRequest { topic: Some(topic.into()), endpoints: Some(self.endpoints.clone()) };
        let response: proto::QueryRouteResponse = self.ask("QueryRoute", &request).await?;
        self.check(response.status)?;
        Ok(response.message_queues)
    }

    /// Resolves once a broker has stored the message. It sends only one, since a batch cannot have timer messages.
    pub async fn send(&self, message: Outgoing) -> anyhow::Result<()> {
        let Outgoing { topic, delivery_time, keys, properties, body } = message;
        let system_properties = proto::SystemProperties {
            keys,
            message_id: format!("{:X}", Uuid::now_v7().simple()),
            body_encoding: encoding::IDENTITY,
            message_type: if delivery_time.is_some() { message_type::DELAY } else { message_type::NORMAL },
            born_timestamp: Some(Moment::system_now().into()),
            delivery_timestamp: delivery_time.map(Into::into),
            receipt_handle: None,
        };
        let message = proto::Message {
            topic: Some(topic.as_str().into()),
            user_properties: properties,
            system_properties: Some(system_properties),
            body,
        };
        let sent = self.tell("SendMessage", &proto::SendMessageRequest { messages: vec![message] }).await;
        sent.with_context(|| format!("cannot publish to the topic {topic}"))
    }

    /// Makes this client a consumer in `group`, which it must be before it receives.
    pub async fn register(&self, group: &str, topics: &[String]) -> anyhow::Result<Registration> {
        let entry = |topic: &String| proto::SubscriptionEntry {
            topic: Some(topic.as_str().into()),
            expression: Some(every_message()),
        };
        let subscriptions = topics.iter().map(entry).collect();
        let settings = proto::Settings {
            client_type: Some(client_type::SIMPLE_CONSUMER),
            access_point: Some(self.endpoints.clone()),
            request_timeout: Some(CALL_LIMIT.into()),
            subscription: Some(proto::Subscription { group: Some(group.into()), subscriptions }),
        };
        let command = proto::TelemetryCommand { status: None, settings: Some(settings) };
        let register = async {
            let mut telemetry = self.call("Telemetry", &command, None).await?;
            self.check(telemetry.next::<proto::StatusResponse>().await?.and_then(|response| response.status))?;
            Ok(Registration { _telemetry: telemetry })
        };
        with_timeout(CALL_LIMIT, register).await.with_context(|| format!("cannot join the consumer group {group}"))
    }

    /// The proxy forgets a consumer after two minutes without one.
    pub async fn heartbeat(&self, group: &str) -> anyhow::Result<()> {
        let request = proto::HeartbeatRequest { group: Some(group.into()), client_type: client_type::SIMPLE_CONSUMER };
        self.tell("Heartbeat", &request).await
    }

    pub async fn unregister(&self, group: &str) -> anyhow::Result<()> {
        self.tell("NotifyClientTermination", &proto::NotifyClientTerminationRequest { group: Some(group.into()) }).await
    }

    /// Waits up to [`LONG_POLL`] for messages in any queue that the broker of `queue` has of its topic.
    pub async fn receive(
        &self,
        group: &str,
        queue: &proto::MessageQueue,
        filter: proto::FilterExpression,
    ) -> anyhow::Result<Polled> {
        let request = proto::ReceiveMessageRequest {
            group: Some(group.into()),
            message_queue: Some(queue.clone()),
            filter_expression: Some(filter),
            batch_size: MAX_RECEIVED.into(),
            invisible_duration: Some(INVISIBLE_FOR.into()),
            long_polling_timeout: Some(LONG_POLL.into()),
        };
        let receive = async {
            let mut responses = self.call("ReceiveMessage", &request, Some(RECEIVE_LIMIT)).await?;
            let (mut status, mut messages, mut proxy_time) = (None, Vec::new(), None);
            while let Some(response) = responses.next::<proto::ReceiveMessageResponse>().await? {
                status = status.or(response.status);
                messages.extend(response.message);
                anyhow::ensure!(
                    messages.len() <= MAX_RECEIVED.into(),
                    "the proxy sent more messages than were asked for"
                );
                proxy_time = proxy_time.or(response.delivery_timestamp.map(Moment::from));
            }
            let messages = match self.check(status) {
                Err(refusal) if refusal.code != code::MESSAGE_NOT_FOUND => Err(refusal),
                _ => Ok(messages),
            };
            Ok(Polled { messages, proxy_time })
        };
        with_timeout(RECEIVE_LIMIT, receive).await
    }

    pub async fn ack(&self, group: &str, topic: &str, received: proto::SystemProperties) -> anyhow::Result<()> {
        let receipt_handle = received.receipt_handle.context("the message has no receipt handle")?;
        let entries = vec![proto::AckMessageEntry { message_id: received.message_id, receipt_handle }];
        let request = proto::AckMessageRequest { group: Some(group.into()), topic: Some(topic.into()), entries };
        self.tell("AckMessage", &request).await
    }

    /// Makes a call of whose response only the status matters.
    async fn tell(&self, method: &str, request: &impl prost::Message) -> anyhow::Result<()> {
        Ok(self.check(self.ask::<proto::StatusResponse>(method, request).await?.status)?)
    }

    /// Makes a call that has one response.
    async fn ask<R: prost::Message + Default>(&self, method: &str, request: &impl prost::Message) -> anyhow::Result<R> {
        let ask = async {
            let mut responses = self.call(method, request, Some(CALL_LIMIT)).await?;
            let response = responses.next().await?.context("RocketMQ's answer is empty")?;
            // To drop the call before its end would cancel it.
            responses.next::<()>().await?;
            Ok(response)
        };
        with_timeout(CALL_LIMIT, ask).await
    }

    /// Without a `deadline`, the call is a stream that stays open.
    async fn call(
        &self,
        method: &str,
        request: &impl prost::Message,
        deadline: Option<Duration>,
    ) -> anyhow::Result<Responses> {
        let path = format!("/apache.rocketmq.v2.MessagingService/{method}");
        let end = if deadline.is_some() { RequestEnd::Closed } else { RequestEnd::Open };
        self.channel.call(&path, self.metadata(deadline)?, request, end).await
    }

    fn metadata(&self, deadline: Option<Duration>) -> anyhow::Result<HeaderMap> {
        let date = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ").to_string();
        let mut metadata = HeaderMap::new();
        metadata.insert("x-mq-client-id", self.id.parse()?);
        metadata.insert("x-mq-language", "RUST".parse()?);
        metadata.insert("x-mq-protocol", "v2".parse()?);
        metadata.insert(DATE_HEADER, date.parse()?);
        if let Some(keys) = &self.keys {
            metadata.insert("authorization", keys.authorization(&date).parse()?);
        }
        if let Some(deadline) = deadline {
            metadata.insert("grpc-timeout", format!("{}m", deadline.as_millis()).parse()?);
        }
        Ok(metadata)
    }

    fn check(&self, status: Option<proto::Status>) -> Result<(), Refusal> {
        let proto::Status { code, message } = status.unwrap_or_default();
        if code == code::OK {
            return Ok(());
        }
        // Further lines only point to RocketMQ's website.
        let message = message.lines().next().unwrap_or("it gave no reason").trim().trim_end_matches('.');
        let message = match &self.keys {
            Some(keys) => keys.redact(message),
            None if code == code::UNAUTHORIZED => "it requires access keys, and the URL has none".into(),
            None => message.into(),
        };
        Err(Refusal { code, message })
    }
}

pub(super) fn every_message() -> proto::FilterExpression {
    proto::FilterExpression { r#type: filter_type::TAG, expression: "*".into() }
}
