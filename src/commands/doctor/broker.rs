//! Checks RabbitMQ, and whether it has the delayed-message plugin.

use punctual_shared::timer::{TimerChoice, TimerKind};

use super::Finding;
use crate::settings::Settings;

pub async fn check(settings: &Settings) -> Vec<Finding> {
    let Some((urls, broker)) = settings.amqp_url.as_ref().zip(settings.broker("doctor")) else {
        return vec![Finding::ok("broker", "none is set, so the table timer is used")];
    };
    let plugin = match (broker.has_plugin().await, settings.timer) {
        (Err(error), _) => {
            let fix = "check that it runs, and the host, user, password and virtual host in PUNCTUAL_AMQP_URL";
            return vec![Finding::problem("broker", format!("{error:#}"), fix)];
        }
        (Ok(true), _) => Finding::ok("plugin", "the delayed-message plugin is enabled"),
        (Ok(false), TimerChoice::Only(TimerKind::Plugin)) => Finding::problem(
            "plugin",
            "the timer is plugin, and RabbitMQ has no delayed-message plugin",
            "run `rabbitmq-plugins enable rabbitmq_delayed_message_exchange`, or set the timer to auto",
        ),
        (Ok(false), _) => Finding::ok("plugin", "there is no delayed-message plugin, and none is needed"),
    };
    vec![Finding::ok("broker", format!("RabbitMQ at {urls} answers")), plugin]
}
