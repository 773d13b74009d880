//! The alarm clock. [`Timer::arm`] sets alarms, and [`Timer::listen`] hears them shortly before their time.
//!
//! Which timer carries an alarm is the publisher's choice; a listener serves them all. An alarm may come early, late,
//! twice or never, so nothing here decides whether a notification is sent, and nothing here changes one.

mod ack_guard;
mod broker;
mod dead_letter;
mod horizon;
mod kind;
mod message;
mod probe;
mod publisher;
pub mod rabbitmq;
pub mod rocketmq;
mod subscription;
mod table;
mod timeout;

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

pub use ack_guard::AckGuard;
pub use broker::{Broker, DeadLetterQueue};
use broker::{DeadMessage, PublisherConnection};
pub use dead_letter::{DeadLetter, LastError};
pub use kind::{BrokerState, TimerChoice, TimerKind};
pub use message::Replay;
pub use publisher::Publisher;
use tokio::sync::{Notify, mpsc, watch};

use crate::{
    domain::{Alarm, Moment, PerPriority, Priority},
    metrics::Metrics,
    store::Store,
};

/// A broker's timer is set this much early, and the consumer waits out the rest on its own, finer one.
const LEAD: Duration = Duration::from_millis(300);
/// Batches of alarms that may wait for the publisher. Past that, the horizon is armed from the table instead.
const MAX_WAITING_BATCHES: usize = 2048;
const COUNT_LIMIT: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct TimerSettings {
    pub choice: TimerChoice,
    pub broker: Option<Arc<dyn Broker>>,
    /// Only rows that are due within this time have an alarm in the broker.
    pub horizon: Duration,
    /// The same for a process and the one that is started in its place, such as its host and its address.
    pub place: String,
}

/// Alarms that are about to be due.
pub struct AlarmBatch {
    pub alarms: Vec<Alarm>,
    /// Present if they came in a message.
    pub ack: Option<AckGuard>,
}

/// Dead letters that an operator has moved back. They are acknowledged when this is dropped.
pub struct ReplayBatch {
    pub replays: Vec<Replay>,
    pub ack: AckGuard,
}

/// Where [`Timer::listen`] passes on what it hears.
pub struct Listeners {
    pub alarms: mpsc::Sender<AlarmBatch>,
    pub replays: mpsc::Sender<ReplayBatch>,
}

#[derive(Clone)]
pub struct Timer(Arc<Inner>);

struct Inner {
    store: Store,
    metrics: Arc<Metrics>,
    settings: TimerSettings,
    /// The connection that publishes, while there is one.
    connection: watch::Sender<Option<Arc<dyn PublisherConnection>>>,
    /// Whether the first try to reach the broker is over.
    has_tried: watch::Sender<bool>,
    /// Whether the last subscription has failed, and no other has proved to work since.
    is_unsubscribed: AtomicBool,
    waiting: PerPriority<mpsc::Sender<Vec<Alarm>>>,
    rearm: Notify,
    /// Up to this time, the broker may lack alarms that a killed process had not published.
    in_doubt_until: OnceLock<Moment>,
}

impl Timer {
    /// Nothing is published until the [`Publisher`] runs.
    pub fn new(store: Store, metrics: Arc<Metrics>, settings: TimerSettings) -> (Self, Publisher) {
        let ((single, waiting_singles), (bulk, waiting_bulk)) =
            (mpsc::channel(MAX_WAITING_BATCHES), mpsc::channel(MAX_WAITING_BATCHES));
        let timer = Self(Arc::new(Inner {
            store,
            metrics,
            has_tried: watch::Sender::new(settings.broker.is_none()),
            settings,
            connection: watch::Sender::new(None),
            waiting: PerPriority { single, bulk },
            is_unsubscribed: AtomicBool::new(false),
            rearm: Notify::new(),
            in_doubt_until: OnceLock::new(),
        }));
        (timer.clone(), Publisher { timer, waiting: PerPriority { single: waiting_singles, bulk: waiting_bulk } })
    }

    /// Sets alarms for rows that are committed. It never waits and never fails: what cannot be published is made up for
    /// from the table.
    pub fn arm(&self, mut alarms: Vec<Alarm>) {
        let horizon = self.horizon();
        alarms.retain(|alarm| alarm.at.due <= horizon);
        for priority in Priority::ALL {
            let alarms: Vec<Alarm> = alarms.iter().copied().filter(|alarm| alarm.lane.priority == priority).collect();
            if alarms.chunks(message::MAX_ROWS).any(|batch| self.0.waiting[priority].try_send(batch.to_vec()).is_err())
            {
                return self.rearm();
            }
        }
    }

    /// Only rows that are due by this time get an alarm now. A pass over the table arms the others later.
    pub fn horizon(&self) -> Moment {
        self.0.store.clock().now() + self.0.settings.horizon
    }

    /// Has the whole horizon armed again from the table. For writes too large to list, or whose outcome is unknown.
    pub fn rearm(&self) {
        self.0.rearm.notify_one();
    }

    /// Passes on what it hears until it is dropped. Drop it before any [`AckGuard`] whose rows were not dealt with, so
    /// that those messages go to another consumer.
    pub async fn listen(&self, listeners: Listeners) {
        let broker_works = watch::Sender::new(false);
        let from_table = table::watch_table(self, &listeners.alarms, broker_works.subscribe());
        match self.broker() {
            Some(broker) => {
                _ = tokio::join!(from_table, subscription::subscribe(self, broker, &listeners, &broker_works))
            }
            None => from_table.await,
        }
    }

    /// Resolves once the broker has been reached, or found to be away.
    pub async fn settled(&self) {
        let _ = self.0.has_tried.subscribe().wait_for(|has_tried| *has_tried).await;
    }

    /// Resolves the next time that the broker is reached anew.
    pub async fn next_connection(&self) {
        let mut connection = self.0.connection.subscribe();
        while connection.changed().await.is_ok() && connection.borrow_and_update().is_none() {}
    }

    /// The timer that alarms go to at this moment.
    pub fn kind(&self) -> TimerKind {
        self.connection().map_or(TimerKind::Table, |connection| connection.kind())
    }

    pub fn broker_state(&self) -> BrokerState {
        match (self.broker(), self.connection()) {
            (None, _) => BrokerState::None,
            (Some(_), None) => BrokerState::Away,
            (Some(_), Some(_)) => BrokerState::Connected,
        }
    }

    /// For a consumer, a broker that takes its messages and gives it none is away too.
    pub fn broker_state_for_consuming(&self) -> BrokerState {
        if self.0.is_unsubscribed.load(Ordering::Relaxed) { BrokerState::Away } else { self.broker_state() }
    }

    pub fn connected_broker(&self) -> Option<&dyn Broker> {
        self.connection().and(self.broker())
    }

    /// `None` without a broker that answers soon, however many hosts it has.
    pub async fn count_dead_letters(&self) -> Option<u32> {
        let counting = self.connected_broker()?.count_dead_letters();
        tokio::time::timeout(COUNT_LIMIT, counting).await.ok()?.ok()
    }

    /// Resolves once the broker has confirmed every letter.
    pub async fn post_dead_letters(&self, letters: &[DeadLetter]) -> anyhow::Result<()> {
        self.post_to_dead_queue(letters.iter().map(DeadLetter::message).collect()).await
    }

    async fn post_to_dead_queue(&self, messages: Vec<DeadMessage>) -> anyhow::Result<()> {
        let (connection, count) =
            (self.connection().ok_or_else(|| anyhow::anyhow!("the broker is away"))?, messages.len());
        connection.publish_dead_letters(messages).await?;
        self.0.metrics.dead_letters.inc_by(count as u64);
        Ok(())
    }

    fn broker(&self) -> Option<&dyn Broker> {
        self.0.settings.broker.as_deref()
    }

    fn connection(&self) -> Option<Arc<dyn PublisherConnection>> {
        self.0.connection.borrow().clone()
    }
}
