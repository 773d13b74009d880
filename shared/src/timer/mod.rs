//! The alarm clock. [`Timer::arm`] sets alarms, and [`Timer::listen`] hears them shortly before their time.
//!
//! Which timer carries an alarm is the publisher's choice; a listener serves them all. An alarm may come early,
//! late, twice or never, so nothing here decides whether a row is sent.

mod broker;
mod horizon;
mod kind;
mod letter;
mod link;
mod message;
mod plugin;
mod probe;
mod publisher;
mod receipt;
mod subscription;
mod table;
mod topology;
mod ttl;

use std::{sync::Arc, time::Duration};

pub use broker::{Broker, BrokerUrls};
pub use kind::{BrokerState, TimerChoice, TimerKind};
pub use letter::{DeadLetter, LastError};
use link::Link;
pub use publisher::Publisher;
pub use receipt::Receipt;
use tokio::sync::{Notify, mpsc, watch};
pub use topology::{BULK_QUEUE, DEAD_QUEUE, DUE_QUEUE};

use crate::{metrics::Metrics, notification::Alarm, store::Store};

/// A broker's timer is set this much early, and the consumer waits out the rest on its own, finer one.
const LEAD: Duration = Duration::from_millis(300);
/// Batches of alarms that may wait for the publisher. Past that, the horizon is armed from the table instead.
const WAITING_BATCHES: usize = 2048;

#[derive(Clone)]
pub struct TimerSettings {
    pub choice: TimerChoice,
    pub broker: Option<BrokerUrls>,
    /// Only rows that are due within this time have an alarm in the broker.
    pub horizon: Duration,
}

/// Alarms that are about to be due.
pub struct Ring {
    pub alarms: Vec<Alarm>,
    /// Present if they came in a message.
    pub receipt: Option<Receipt>,
}

#[derive(Clone)]
pub struct Timer(Arc<Inner>);

struct Inner {
    store: Store,
    metrics: Arc<Metrics>,
    choice: TimerChoice,
    horizon: Duration,
    broker: Option<Broker>,
    link: watch::Sender<Option<Arc<Link>>>,
    /// Whether the first try to reach the broker is over.
    tried: watch::Sender<bool>,
    singles: mpsc::Sender<Vec<Alarm>>,
    bulk: mpsc::Sender<Vec<Alarm>>,
    rearm: Notify,
}

impl Timer {
    /// Nothing is published until the [`Publisher`] runs. Call this on the runtime that will run it.
    pub fn new(store: Store, metrics: Arc<Metrics>, settings: TimerSettings) -> anyhow::Result<(Self, Publisher)> {
        let ((singles, waiting_singles), (bulk, waiting_bulk)) =
            (mpsc::channel(WAITING_BATCHES), mpsc::channel(WAITING_BATCHES));
        let timer = Self(Arc::new(Inner {
            store,
            metrics,
            choice: settings.choice,
            horizon: settings.horizon,
            tried: watch::Sender::new(settings.broker.is_none()),
            broker: settings.broker.map(Broker::new).transpose()?,
            link: watch::Sender::new(None),
            singles,
            bulk,
            rearm: Notify::new(),
        }));
        Ok((timer.clone(), Publisher::new(timer, waiting_singles, waiting_bulk)))
    }

    /// Sets alarms for rows that are committed. It never waits and never fails: what cannot be published is made
    /// up for from the table.
    pub fn arm(&self, alarms: impl IntoIterator<Item = Alarm>) {
        let horizon = self.0.store.clock().now() + self.0.horizon;
        let (bulk, singles): (Vec<Alarm>, Vec<Alarm>) =
            alarms.into_iter().filter(|alarm| alarm.at.due <= horizon).partition(|alarm| alarm.lane.bulk);
        for (queue, alarms) in [(&self.0.singles, singles), (&self.0.bulk, bulk)] {
            if alarms.chunks(message::MOST_ROWS).any(|batch| queue.try_send(batch.to_vec()).is_err()) {
                return self.rearm();
            }
        }
    }

    /// Has the whole horizon armed again from the table. For writes too large to list, or whose outcome is unknown.
    pub fn rearm(&self) {
        self.0.rearm.notify_one();
    }

    /// Passes on every alarm until it is dropped. Drop it before any [`Receipt`] whose rows were not dealt with, so
    /// that those messages go to another consumer.
    pub async fn listen(&self, rings: mpsc::Sender<Ring>) {
        let broker_works = watch::Sender::new(false);
        let from_table = table::watch_table(self, &rings, broker_works.subscribe());
        match &self.0.broker {
            Some(broker) => {
                tokio::join!(from_table, subscription::subscribe(self, broker, &rings, &broker_works));
            }
            None => from_table.await,
        }
    }

    /// Resolves once the broker has been reached, or found to be away.
    pub async fn settled(&self) {
        let _ = self.0.tried.subscribe().wait_for(|tried| *tried).await;
    }

    /// Resolves the next time that the broker is reached anew.
    pub async fn next_connection(&self) {
        let mut link = self.0.link.subscribe();
        while link.changed().await.is_ok() && link.borrow_and_update().is_none() {}
    }

    /// The timer that alarms go to at this moment.
    pub fn kind(&self) -> TimerKind {
        self.link().map_or(TimerKind::Table, |link| link.kind())
    }

    pub fn broker_state(&self) -> BrokerState {
        match (&self.0.broker, self.link()) {
            (None, _) => BrokerState::None,
            (Some(_), None) => BrokerState::Away,
            (Some(_), Some(_)) => BrokerState::Connected,
        }
    }

    pub fn broker(&self) -> Option<&Broker> {
        self.0.broker.as_ref()
    }

    /// `None` without a broker that answers soon, however many hosts it has.
    pub async fn count_dead_letters(&self) -> Option<u32> {
        let counting = self.link().and(self.broker())?.count_dead_letters();
        tokio::time::timeout(broker::CONNECT_LIMIT, counting).await.ok()?.ok()
    }

    /// Resolves once the broker has confirmed every letter.
    pub async fn post_letters(&self, letters: &[DeadLetter]) -> anyhow::Result<()> {
        self.post_to_dead_queue(letters.iter().map(DeadLetter::envelope).collect()).await
    }

    async fn post_to_dead_queue(&self, envelopes: Vec<link::Envelope>) -> anyhow::Result<()> {
        let link = self.link().ok_or_else(|| anyhow::anyhow!("the broker is away"))?;
        link.publish(true, &envelopes).await?;
        self.0.metrics.dead_letters.inc_by(envelopes.len() as u64);
        Ok(())
    }

    fn link(&self) -> Option<Arc<Link>> {
        self.0.link.borrow().clone()
    }
}
