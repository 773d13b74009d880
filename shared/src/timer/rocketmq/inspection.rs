//! Finds out for `doctor` whether RocketMQ is set up.

use std::time::Duration;

use anyhow::Context;

use super::{
    client::{Client, Polled},
    names::Names,
    proto::{FilterExpression, MessageQueue, code, filter_type},
    publisher::publish_trial,
    topology::{self, Defect, Resource},
};
use crate::domain::{Moment, Priority};

#[derive(Default)]
pub struct Inspection {
    /// Each topic, and then the consumer group, with what is wrong with it.
    pub resources: Vec<(Resource, Option<Defect>)>,
    /// The group can be checked only through a topic, so it is left out of `resources` while there is none.
    pub unchecked_group: Option<Resource>,
    /// How far at least the proxy's clock is from this machine's, if it has told its time.
    pub clock_skew: Option<Duration>,
    /// Why the broker gives no messages or takes none, although the proxy answers and the topics are in order.
    pub refusal: Option<anyhow::Error>,
    /// Why each proxy that does not answer does not.
    pub silent_proxies: Vec<String>,
}

pub(super) async fn inspect(client: &Client, names: &Names, horizon: Duration) -> anyhow::Result<Inspection> {
    let (mut resources, mut due_queue) = (Vec::new(), None);
    for topic in Resource::topics(names) {
        let defect = match topology::check_topic(client, &topic).await {
            Ok(queues) if matches!(topic, Resource::DelayTopic(_)) => {
                due_queue = due_queue.or(queues.into_iter().next());
                None
            }
            Ok(_) => None,
            Err(error) => Some(error.downcast()?),
        };
        resources.push((topic, defect));
    }
    let group = Resource::Group(names.group());
    let Some(queue) = due_queue else {
        return Ok(Inspection { resources, unchecked_group: Some(group), ..Inspection::default() });
    };
    let (defect, clock_skew) = match check_group(client, names, &queue).await {
        Ok(found) => found,
        Err(error) => return Ok(Inspection { resources, refusal: Some(error), ..Inspection::default() }),
    };
    resources.push((group, defect));
    let is_set_up = resources.iter().all(|(_, defect)| defect.is_none());
    let refusal = if is_set_up { publish_trial(client, names, horizon).await.err() } else { None };
    Ok(Inspection { resources, clock_skew, refusal, ..Inspection::default() })
}

/// No call asks whether a group exists, and a real poll would keep alarms from the consumers. But a broker looks up the
/// group before it parses the filter, so a poll with a malformed filter gets the answer and takes nothing.
async fn check_group(
    client: &Client,
    names: &Names,
    queue: &MessageQueue,
) -> anyhow::Result<(Option<Defect>, Option<Duration>)> {
    let group = names.group();
    let malformed = FilterExpression { r#type: filter_type::SQL, expression: "(".into() };
    let _registration = client.register(&group, &Priority::ALL.map(|priority| names.due_topic(priority))).await?;
    let asked = Moment::system_now();
    let polled = client.receive(&group, queue, malformed).await;
    let answered = Moment::system_now();
    let _ = client.unregister(&group).await;

    let unchecked = || format!("cannot check the consumer group {group}");
    let Polled { messages, proxy_time } = polled.with_context(unchecked)?;
    let is_about_filter = |code, message: &str| {
        code == code::ILLEGAL_FILTER_EXPRESSION || message.contains("parse the consumer's subscription")
    };
    let defect = match messages {
        Err(refusal) if !is_about_filter(refusal.code, &refusal.message) => {
            Some(topology::explain_poll_refusal(&group, refusal).downcast().with_context(unchecked)?)
        }
        _ => None,
    };
    Ok((defect, proxy_time.map(|time| asked.since(time).max(time.since(answered)))))
}
