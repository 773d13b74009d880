//! Checks RabbitMQ, and whether it has the delayed-message plugin.

use std::time::Duration;

use anyhow::Context;
use lapin::{
    ExchangeKind,
    options::{ExchangeDeclareOptions, ExchangeDeleteOptions},
    types::{AMQPValue, FieldTable},
};
use punctual_shared::{
    notification::NotificationId,
    timer::{Broker, TimerChoice, TimerKind},
};
use tokio::time::timeout;

use super::Finding;
use crate::settings::Settings;

const ANSWER_LIMIT: Duration = Duration::from_secs(10);

pub async fn check(settings: &Settings) -> Vec<Finding> {
    let Some(urls) = &settings.amqp_url else {
        return vec![Finding::ok("broker", "none is set, so the table timer is used")];
    };
    let look = async {
        let connection = Broker::new(urls.clone())?.connect().await?;
        timeout(ANSWER_LIMIT, has_plugin(&connection)).await.with_context(|| format!("RabbitMQ at {urls} hangs"))?
    };
    let plugin = match (look.await, settings.timer) {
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

/// AMQP has no way to ask, but to declare an exchange of the plugin's type.
async fn has_plugin(connection: &lapin::Connection) -> anyhow::Result<bool> {
    let channel = connection.create_channel().await?;
    let name = format!("punctual.doctor.{}", NotificationId::generate());
    let mut arguments = FieldTable::default();
    arguments.insert("x-delayed-type".into(), AMQPValue::LongString("direct".into()));
    let (kind, options) = (ExchangeKind::Custom("x-delayed-message".into()), ExchangeDeclareOptions::default());
    match channel.exchange_declare(name.as_str().into(), kind, options, arguments).await {
        Ok(()) => Ok(channel.exchange_delete(name.into(), ExchangeDeleteOptions::default()).await.map(|()| true)?),
        Err(error) if error.to_string().contains("exchange type") => Ok(false),
        Err(error) => Err(error).context("cannot declare an exchange"),
    }
}
