//! The topics and the consumer group that must exist. The gRPC API cannot make them, so an operator does.

use std::fmt;

use anyhow::{Context, ensure};

use super::{
    client::{Client, Refusal},
    names::Names,
    proto::{MessageQueue, code, message_type, permission},
};
use crate::domain::Priority;

/// The id of a broker that is not a replica.
const MASTER: i32 = 0;

#[derive(Clone, Debug)]
pub enum Resource {
    DelayTopic(String),
    NormalTopic(String),
    Group(String),
}

/// Something is wrong with a resource, and its [`Resource::command`] mends it.
#[derive(Debug, thiserror::Error)]
#[error("RocketMQ's {resource} {problem}")]
pub struct Defect {
    resource: Resource,
    problem: String,
}

impl Resource {
    pub(super) fn topics(names: &Names) -> [Self; 3] {
        let [single, bulk] = Priority::ALL.map(|priority| Self::DelayTopic(names.due_topic(priority)));
        [single, bulk, Self::NormalTopic(names.dead_topic())]
    }

    /// The command that makes it, or sets it right.
    pub fn command(&self) -> String {
        let cluster = "-n NAME_SERVER:9876 -c DefaultCluster";
        match self {
            Self::DelayTopic(name) => format!("mqadmin updateTopic {cluster} -t {name} -a +message.type=DELAY"),
            Self::NormalTopic(name) => format!("mqadmin updateTopic {cluster} -t {name} -a +message.type=NORMAL"),
            Self::Group(name) => format!("mqadmin updateSubGroup {cluster} -g {name}"),
        }
    }

    fn name(&self) -> &str {
        let (Self::DelayTopic(name) | Self::NormalTopic(name) | Self::Group(name)) = self;
        name
    }

    fn defect(&self, problem: impl Into<String>) -> anyhow::Error {
        Defect { resource: self.clone(), problem: problem.into() }.into()
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DelayTopic(name) | Self::NormalTopic(name) => write!(f, "topic {name}"),
            Self::Group(name) => write!(f, "consumer group {name}"),
        }
    }
}

/// Checks a topic, and returns one readable queue for each broker that has it, in the order of the brokers' names.
pub(super) async fn check_topic(client: &Client, topic: &Resource) -> anyhow::Result<Vec<MessageQueue>> {
    match client.query_route(topic.name()).await {
        Err(error) if error.downcast_ref().is_some_and(|refusal: &Refusal| refusal.code == code::TOPIC_NOT_FOUND) => {
            Err(topic.defect("does not exist"))
        }
        route => check_route(topic, route.with_context(|| format!("cannot look up the {topic}"))?),
    }
}

fn check_route(topic: &Resource, mut queues: Vec<MessageQueue>) -> anyhow::Result<Vec<MessageQueue>> {
    let wanted = if matches!(topic, Resource::DelayTopic(_)) { message_type::DELAY } else { message_type::NORMAL };
    if let Some(queue) = queues.iter().find(|queue| !queue.accept_message_types.contains(&wanted)) {
        let found = type_name(queue.accept_message_types.first().copied().unwrap_or_default());
        return Err(topic.defect(format!("has the type {found}, and needs {}", type_name(wanted))));
    }
    queues.retain(|queue| queue.broker.as_ref().is_some_and(|broker| broker.id == MASTER));
    let is_writable = queues.iter().any(|queue| matches!(queue.permission, permission::WRITE | permission::READ_WRITE));
    queues.retain(|queue| matches!(queue.permission, permission::READ | permission::READ_WRITE));
    if !is_writable || queues.is_empty() {
        return Err(topic.defect("cannot be both written and read"));
    }
    queues.sort_by_key(|queue| queue.broker.as_ref().map(|broker| broker.name.clone()));
    queues.dedup_by(|a, b| a.broker == b.broker);
    // A proxy that is embedded in a broker serves only that broker, so its consumers would miss the others' alarms.
    let proxy_of = |queue: &MessageQueue| queue.broker.as_ref().and_then(|broker| broker.endpoints.clone());
    ensure!(
        queues.iter().all(|queue| proxy_of(queue) == proxy_of(&queues[0])),
        "RocketMQ's {topic} is on several brokers that each have their own proxy; \
         run the proxy in cluster mode, or keep the topic on one broker"
    );
    Ok(queues)
}

/// Says why a poll was refused. A proxy in local mode has no code for a missing group, and passes on the broker's words.
pub(super) fn explain_poll_refusal(group: &str, refusal: Refusal) -> anyhow::Error {
    let is_missing = refusal.code == code::CONSUMER_GROUP_NOT_FOUND
        || refusal.message.contains(&format!("subscription group [{group}] does not exist"));
    if is_missing { Resource::Group(group.into()).defect("does not exist") } else { refusal.into() }
}

/// Adds to a [`Defect`] how to mend it, for an error that goes to the log.
pub(super) fn with_remedy(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref::<Defect>() {
        Some(defect) => anyhow::anyhow!("{defect}; run `{}`", defect.resource.command()),
        None => error,
    }
}

fn type_name(message_type: i32) -> &'static str {
    match message_type {
        message_type::NORMAL => "NORMAL",
        message_type::FIFO => "FIFO",
        message_type::DELAY => "DELAY",
        message_type::TRANSACTION => "TRANSACTION",
        _ => "UNSPECIFIED",
    }
}

#[cfg(test)]
mod tests {
    use super::{super::proto, *};

    fn queue(broker: &str, id: i32, proxy: &str, permission: i32) -> MessageQueue {
        let addresses = vec![proto::Address { host: proxy.into(), port: 8081 }];
        let endpoints = Some(proto::Endpoints { addresses, ..Default::default() });
        let broker = Some(proto::Broker { name: broker.into(), id, endpoints });
        MessageQueue { broker, permission, accept_message_types: vec![message_type::DELAY], ..Default::default() }
    }

    fn check(queues: &[MessageQueue]) -> anyhow::Result<Vec<MessageQueue>> {
        check_route(&Resource::DelayTopic("due".into()), queues.into())
    }

    #[test]
    fn each_readable_master_is_polled_once() {
        let (a, draining) =
            (queue("a", MASTER, "p", permission::READ_WRITE), queue("b", MASTER, "p", permission::READ));
        let replica = queue("a", 1, "p", permission::READ_WRITE);
        assert_eq!(check(&[draining.clone(), a.clone(), replica, a.clone()]).unwrap(), [a, draining]);
    }

    #[test]
    fn a_route_that_would_strand_alarms_is_refused() {
        let embedded = ["a", "b"].map(|name| queue(name, MASTER, name, permission::READ_WRITE));
        for (queues, cause) in [
            (&embedded[..], "cluster mode"),
            (&[queue("a", MASTER, "p", permission::READ)], "written and read"),
            (&[queue("a", MASTER, "p", permission::WRITE)], "written and read"),
            (&[], "written and read"),
        ] {
            assert!(check(queues).unwrap_err().to_string().contains(cause));
        }
    }
}
