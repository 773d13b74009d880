//! The kinds of fault, and the order in which a seed deals them.

use clap::ValueEnum;
use testbed::Timer;
use testbed::promises::{Harm, Millis};

use crate::dice::Dice;
use crate::options::Options;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    ProducerKilled,
    ProducerFrozen,
    ProducerStopped,
    ConsumerKilled,
    ConsumerFrozen,
    ConsumerStopped,
    ClockOff,
    BrokerKilled,
    BrokerWiped,
    BrokerFrozen,
    BrokerAlarmed,
    BrokerSilent,
    QueueDeleted,
    QueuePurged,
    DatabaseCrashed,
    DatabaseFrozen,
    DatabaseCut,
    DatabaseSilent,
    ReceiverHangs,
    ReceiverResets,
    ReceiverEndless,
}

impl Kind {
    pub fn name(self) -> String {
        self.to_possible_value().expect("no kind is hidden").get_name().to_owned()
    }

    pub fn harm(self) -> Harm {
        match self {
            Self::ProducerStopped | Self::ConsumerStopped => Harm::Stopped,
            Self::ClockOff | Self::ReceiverHangs | Self::ReceiverResets | Self::ReceiverEndless => Harm::None,
            Self::ProducerKilled => Harm::ProducerKilled,
            Self::ProducerFrozen => Harm::ProducerFrozen,
            Self::ConsumerKilled => Harm::ConsumerKilled,
            Self::ConsumerFrozen => Harm::ConsumerFrozen,
            Self::BrokerKilled | Self::BrokerWiped | Self::BrokerFrozen | Self::BrokerAlarmed => Harm::BrokerAway,
            Self::BrokerSilent => Harm::BrokerSilent,
            Self::QueueDeleted => Harm::QueueDeleted,
            Self::QueuePurged => Harm::QueuePurged,
            Self::DatabaseCrashed | Self::DatabaseFrozen | Self::DatabaseSilent => Harm::DatabaseAway,
            Self::DatabaseCut => Harm::DatabaseCut,
        }
    }

    fn can_strike(self, timer: Timer) -> bool {
        match timer {
            Timer::Table => !self.harm().is_to_broker(),
            Timer::RocketMq => !matches!(self, Self::BrokerAlarmed | Self::QueueDeleted | Self::QueuePurged),
            Timer::Ttl | Timer::Plugin => true,
        }
    }

    /// Whether it can end a connection to the broker, after which consumers also read the table for a while.
    fn breaks_links(self) -> bool {
        matches!(self.harm(), Harm::BrokerAway | Harm::BrokerSilent | Harm::QueueDeleted)
    }
}

/// Deals whole decks, so that every kind comes equally often. A long run spares the broker in its first half:
/// otherwise the table timer would always be standing in, and would cover up the faults of the broker's timers.
pub fn deal(options: &Options, timer: Timer, dice: &mut Dice) -> Vec<Kind> {
    let mut kinds = if options.only.is_empty() { Kind::value_variants().to_vec() } else { options.only.clone() };
    kinds.retain(|kind| kind.can_strike(timer));
    let count = options.faults.map_or(kinds.len(), |faults| faults.div_ceil(options.timer.len()));
    let is_long = count >= 2 * kinds.len() && options.only.is_empty() && !options.apart;
    let sparing: Vec<Kind> = kinds.iter().copied().filter(|kind| !kind.breaks_links()).collect();

    let mut plan = Vec::new();
    for (mut deck, until) in [(sparing, if is_long { count / 2 } else { 0 }), (kinds, count)] {
        while plan.len() < until && !deck.is_empty() {
            dice.shuffle(&mut deck);
            plan.extend(deck.iter().take(until - plan.len()));
        }
    }
    plan
}

/// How long `count` faults and the calms after their storms take.
pub fn span(count: usize, options: &Options) -> Millis {
    count.max(1) as Millis * options.pace + count.div_ceil(options.storm.get()) as Millis * options.calm
}

/// When each of `count` faults is due, from the start. They fall anywhere in their storm, so some come in clusters.
pub fn moments(count: usize, options: &Options, dice: &mut Dice) -> Vec<Millis> {
    let stormy = (count.max(1) as Millis - 1) * options.pace;
    let mut moments: Vec<Millis> = (0..count).map(|_| dice.within(0..stormy)).collect();
    moments.sort_unstable();
    let calms_before = |index: usize| (index / options.storm.get()) as Millis * options.calm;
    moments.into_iter().enumerate().map(|(index, moment)| moment + calms_before(index)).collect()
}
