//! Checks RocketMQ's topics, their types, the consumer group and its clock.

use std::time::Duration;

use punctual_shared::timer::rocketmq::{Defect, Inspection, Resource, RocketMq};

use super::Finding;

/// Alarms are set early by enough to make up for a clock that is this far off.
const MAX_CLOCK_SKEW: Duration = Duration::from_millis(500);

/// The error is the finding that it does not answer, or does not let this user in.
pub async fn check(broker: &RocketMq, horizon: Duration) -> Result<Vec<Finding>, Finding> {
    let fix = "check that its proxy runs, and the scheme, keys, host and gRPC port in PUNCTUAL_ROCKETMQ_URL; \
               a private authority's certificate goes in SSL_CERT_FILE";
    let Inspection { resources, unchecked_group, clock_skew, refusal, silent_proxies } =
        broker.inspect(horizon).await.map_err(|error| Finding::problem("broker", format!("{error:#}"), fix))?;
    let group = unchecked_group.map(|group| {
        Finding::warning(&group.to_string(), "it cannot be checked until a due topic is in order", group.command())
    });
    let clock = clock_skew.filter(|skew| *skew > MAX_CLOCK_SKEW).map(|skew| {
        let detail = format!("it is {skew:?} from this machine's, and RocketMQ times alarms by its own clock");
        Finding::warning("broker clock", detail, "run NTP on RocketMQ's machines and on the database's")
    });
    let refusal = refusal.map(|error| {
        let fix = "the broker needs timerWheelEnable and a timerMaxDelaySec of at least PUNCTUAL_HORIZON, the group needs \
                   consumeEnable, and the user needs the rights to publish and to consume";
        Finding::problem("broker's settings", format!("{error:#}"), fix)
    });
    let proxies = silent_proxies.into_iter().map(|fault| Finding::warning("proxy", fault, fix));
    Ok(proxies.chain(resources.into_iter().map(judge)).chain(group).chain(refusal).chain(clock).collect())
}

fn judge((resource, defect): (Resource, Option<Defect>)) -> Finding {
    let check = resource.to_string();
    match (defect, &resource) {
        (Some(defect), _) => Finding::problem(&check, defect.to_string(), resource.command()),
        (None, Resource::DelayTopic(_)) => Finding::ok(&check, "it exists, and takes timer messages"),
        (None, Resource::NormalTopic(_)) => Finding::ok(&check, "it exists, and takes normal messages"),
        (None, Resource::Group(_)) => Finding::ok(&check, "it exists"),
    }
}
