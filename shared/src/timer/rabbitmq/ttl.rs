//! The `ttl` timer: a ladder of queues whose messages expire after 1, 2, 4 … seconds.
//!
//! A TTL only expires at the head of a queue, so each queue has one. The routing key spells the delay in bits,
//! lowest first. Each rung's exchange sends a 1 into its queue, which dead-letters to the rung below, and a 0
//! straight down. A rung's bindings do not depend on the ladder's height, so processes may differ in horizon.

use std::time::Duration;

use lapin::{Channel, ExchangeKind, options::ExchangeBindOptions, types::FieldTable};

use super::{
    envelope::Envelope,
    names::Names,
    topology::{bind_queue, declare_exchange, declare_queue, table, text},
};
use crate::domain::Priority;

/// Below the lowest rung: routes by the end of the key, which is the name of a due queue.
const GROUND: &str = "wait.over";

fn rung_name(names: &Names, rung: u32) -> String {
    names.of(&format!("wait.{}s", 1_u64 << rung))
}

/// The number of rungs that a delay needs.
fn height(delay: Duration) -> u32 {
    u64::BITS - delay.as_secs().leading_zeros()
}

pub(super) fn queues(names: &Names, horizon: Duration) -> impl Iterator<Item = String> {
    (0..height(horizon)).map(|rung| rung_name(names, rung))
}

/// Lets delayed messages reach `queue`.
pub(super) async fn bind(channel: &Channel, names: &Names, queue: &str) -> lapin::Result<()> {
    bind_queue(channel, queue, &names.of(GROUND), &format!("#.{queue}")).await
}

pub(super) async fn declare(channel: &Channel, names: &Names, horizon: Duration) -> lapin::Result<()> {
    let ground = names.of(GROUND);
    declare_exchange(channel, &ground, ExchangeKind::Topic, FieldTable::default()).await?;
    for queue in Priority::ALL.map(|priority| names.due_queue(priority)) {
        bind(channel, names, &queue).await?;
    }
    for rung in 0..height(horizon) {
        let (name, below) =
            (rung_name(names, rung), rung.checked_sub(1).map_or(ground.clone(), |rung| rung_name(names, rung)));
        let arguments = table([
            ("x-message-ttl", (1000_i64 << rung).into()),
            ("x-dead-letter-exchange", text(&below)),
            // Only with both of these does a message survive a crash between two rungs.
            ("x-dead-letter-strategy", text("at-least-once")),
            ("x-overflow", text("reject-publish")),
        ]);
        let lower_bits = "*.".repeat(rung as usize);
        declare_exchange(channel, &name, ExchangeKind::Topic, FieldTable::default()).await?;
        declare_queue(channel, &name, arguments).await?;
        bind_queue(channel, &name, &name, &format!("{lower_bits}1.#")).await?;
        let (zero, options) = (format!("{lower_bits}0.#"), ExchangeBindOptions::default());
        channel.exchange_bind(below.into(), name.into(), zero.into(), options, FieldTable::default()).await?;
    }
    Ok(())
}

/// Turns a message that is addressed to its queue into one that arrives there after `delay`'s whole seconds.
pub(super) fn delay(names: &Names, direct: Envelope, delay: Duration) -> Envelope {
    let Some(top) = height(delay).checked_sub(1) else { return direct };
    let bits: String = (0..=top).map(|rung| if delay.as_secs() >> rung & 1 == 1 { "1." } else { "0." }).collect();
    Envelope { exchange: rung_name(names, top), routing_key: bits + &direct.routing_key, ..direct }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delay_enters_at_its_highest_bit_and_is_rounded_down() {
        for (millis, exchange, key) in [
            (999, "punctual.direct", "punctual.due"),
            (1999, "punctual.wait.1s", "1.punctual.due"),
            (6000, "punctual.wait.4s", "0.1.1.punctual.due"),
            (3_600_000, "punctual.wait.2048s", "0.0.0.0.1.0.0.0.0.1.1.1.punctual.due"),
        ] {
            let envelope = delay(
                &Names::default(),
                Envelope::to(&Names::default(), "punctual.due".into(), Vec::new()),
                Duration::from_millis(millis),
            );
            assert_eq!((envelope.exchange.as_str(), envelope.routing_key.as_str()), (exchange, key));
        }
    }
}
