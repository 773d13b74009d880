//! The `plugin` timer: RabbitMQ's delayed-message exchange holds a message for its `x-delay`.

use std::time::Duration;

use anyhow::Context;
use lapin::{Channel, ExchangeKind, options::ExchangeDeclareOptions, types::FieldTable};
use uuid::Uuid;

use super::{
    envelope::Envelope,
    names::Names,
    topology::{bind_queue, declare_exchange, table, text},
};
use crate::domain::Priority;

const EXCHANGE: &str = "delayed";

fn exchange_type() -> (ExchangeKind, FieldTable) {
    (ExchangeKind::Custom("x-delayed-message".into()), table([("x-delayed-type", text("direct"))]))
}

pub(super) async fn declare(channel: &Channel, names: &Names) -> lapin::Result<()> {
    let (kind, arguments) = exchange_type();
    declare_exchange(channel, &names.of(EXCHANGE), kind, arguments).await?;
    for queue in Priority::ALL.map(|priority| names.due_queue(priority)) {
        bind(channel, names, &queue).await?;
    }
    Ok(())
}

/// Lets delayed messages reach `queue`.
pub(super) async fn bind(channel: &Channel, names: &Names, queue: &str) -> lapin::Result<()> {
    bind_queue(channel, queue, &names.of(EXCHANGE), queue).await
}

/// Fails if the exchange is missing.
pub(super) async fn look_for_exchange(channel: &Channel, names: &Names) -> lapin::Result<()> {
    let ((kind, arguments), passive) =
        (exchange_type(), ExchangeDeclareOptions { passive: true, ..Default::default() });
    channel.exchange_declare(names.of(EXCHANGE).into(), kind, passive, arguments).await
}

/// AMQP has no way to ask, but to declare an exchange of the plugin's type.
pub(super) async fn is_enabled(channel: &Channel, names: &Names) -> anyhow::Result<bool> {
    let (name, (kind, arguments)) = (names.of(&format!("doctor.{}", Uuid::now_v7())), exchange_type());
    match channel.exchange_declare(name.as_str().into(), kind, Default::default(), arguments).await {
        Ok(()) => Ok(channel.exchange_delete(name.into(), Default::default()).await.map(|()| true)?),
        Err(error) if error.to_string().contains("exchange type") => Ok(false),
        Err(error) => Err(error).context("cannot declare an exchange"),
    }
}

/// Turns a message that is addressed to its queue into one that arrives there after `delay`.
pub(super) fn delay(names: &Names, direct: Envelope, delay: Duration) -> Envelope {
    // The plugin routes at once whatever is outside 1 to 2^32 - 1.
    match u32::try_from(delay.as_millis()).unwrap_or(u32::MAX) {
        0 => direct,
        millis => Envelope {
            exchange: names.of(EXCHANGE),
            headers: table([("x-delay", i64::from(millis).into())]),
            // The plugin has no queue to name when it takes the message, so it would return every one.
            mandatory: false,
            ..direct
        },
    }
}

#[cfg(test)]
mod tests {
    use lapin::types::AMQPValue;

    use super::*;

    #[test]
    fn the_exchange_is_a_delayed_direct_one() {
        let (kind, arguments) = exchange_type();
        assert_eq!(kind, ExchangeKind::Custom("x-delayed-message".into()));
        assert_eq!(arguments.inner().get("x-delayed-type"), Some(&AMQPValue::LongString("direct".into())));
    }

    #[test]
    fn x_delay_is_in_milliseconds_and_within_the_plugins_range() {
        for (millis, header) in [(1, 1), (4700, 4700), (50 * 86_400_000, i64::from(u32::MAX))] {
            let envelope = delay(
                &Names::default(),
                Envelope::to(&Names::default(), "punctual.due".into(), Vec::new()),
                Duration::from_millis(millis),
            );
            assert_eq!(
                (envelope.exchange.as_str(), envelope.routing_key.as_str()),
                ("punctual.delayed", "punctual.due")
            );
            assert_eq!(envelope.headers.inner().get("x-delay"), Some(&AMQPValue::LongLongInt(header)));
            assert!(!envelope.mandatory);
        }
    }

    #[test]
    fn no_delay_goes_straight_to_the_queue() {
        let envelope = delay(
            &Names::default(),
            Envelope::to(&Names::default(), "punctual.due".into(), Vec::new()),
            Duration::from_micros(900),
        );
        assert_eq!((envelope.exchange.as_str(), envelope.headers.inner().len()), ("punctual.direct", 0));
    }
}
