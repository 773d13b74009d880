//! Checks RabbitMQ, and whether it has the delayed-message plugin.

use punctual_shared::timer::{TimerChoice, TimerKind, rabbitmq::RabbitMq};

use super::Finding;

/// The error is the finding that it does not answer.
pub async fn check(broker: &RabbitMq, timer: TimerChoice) -> Result<Vec<Finding>, Finding> {
    let fix = "check that it runs, and the host, user, password and virtual host in PUNCTUAL_AMQP_URL";
    let has_plugin =
        broker.has_plugin().await.map_err(|error| Finding::problem("broker", format!("{error:#}"), fix))?;
    Ok(vec![match (has_plugin, timer) {
        (true, _) => Finding::ok("plugin", "the delayed-message plugin is enabled"),
        (false, TimerChoice::Only(TimerKind::Plugin)) => Finding::problem(
            "plugin",
            "the timer is plugin, and RabbitMQ has no delayed-message plugin",
            "run `rabbitmq-plugins enable rabbitmq_delayed_message_exchange`, or set the timer to auto",
        ),
        (false, _) => Finding::ok("plugin", "there is no delayed-message plugin, and none is needed"),
    }])
}
