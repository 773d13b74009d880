//! What was asked, what arrived, what was done to the system, and how every row ended.

use super::{Chain, Contact, Item};

/// Since 1970, on the clock of the machine that runs the database and the receiver.
pub type Millis = i64;

#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub start: Millis,
    pub end: Millis,
}

impl Span {
    pub fn at(time: Millis) -> Self {
        Self { start: time, end: time }
    }

    /// Whether the two overlap, or are at most `margin` apart.
    pub fn touches(self, other: Self, margin: Millis) -> bool {
        self.start <= other.end + margin && other.start <= self.end + margin
    }
}

#[derive(Debug, Clone, Default)]
pub struct History {
    pub asked: Vec<Asked>,
    pub series: Vec<Series>,
    pub chains: Vec<Chain>,
    pub contacts: Vec<Contact>,
    pub items: Vec<Item>,
    pub webhooks: Vec<Webhook>,
    /// Read once all had come to rest.
    pub rows: Vec<Row>,
    /// `None` if there was no broker.
    pub letters: Option<Vec<Letter>>,
    /// In the order of their starts.
    pub faults: Vec<Fault>,
    pub lease: Millis,
    pub reconcile_every: Millis,
    pub horizon: Millis,
    /// For how long after a consumer was killed rows can come due whose alarms the broker has dealt to it.
    pub dealt_after_kill: Millis,
    /// What a busy machine may add to each bound.
    pub slack: Millis,
    /// The attempts that a notification gets unless it asks for one.
    pub attempts_allowed: i64,
}

/// A notification that the API acknowledged, and what it said to later requests.
#[derive(Debug, Clone, Default)]
pub struct Asked {
    pub id: String,
    pub acknowledged: Millis,
    pub time: Millis,
    pub at_most_once: bool,
    pub may_expire: bool,
    /// As a later step of a chain is, and what comes from an outbox.
    pub is_armed_by_consumer: bool,
    pub moved: Option<Move>,
    pub cancel: Option<Cancel>,
    /// From the first try to the answer, each request that changed it or tried to.
    pub writes: Vec<Span>,
}

#[derive(Debug, Clone, Copy)]
pub enum Move {
    /// 200, after this many attempts.
    Done { to: Millis, attempts: i64, acknowledged: Millis },
    /// An answer was lost, and the next try was refused.
    Unknown { to: Millis },
}

#[derive(Debug, Clone, Copy)]
pub enum Cancel {
    /// 200, after this many attempts.
    Stopped { attempts: i64 },
    /// 409, and this many attempts were counted just afterwards.
    TooLate { attempts: i64 },
    /// Its schedule was deleted at about its time, or its contact may have muted it.
    Possible,
    /// Its event was moved or cancelled, and the answer had come by this time.
    Superseded { acknowledged: Millis },
    /// Its chain was acked. The answer had come by this time, and this many attempts were counted just afterwards.
    Acked { attempts: i64, acknowledged: Millis },
}

/// A schedule that must have fired at `first`, and at each step after it up to `until`.
#[derive(Debug, Clone)]
pub struct Series {
    pub id: String,
    pub first: Millis,
    pub every: Millis,
    pub until: Millis,
}

/// One request at the receiver.
#[derive(Debug, Clone)]
pub struct Webhook {
    pub id: String,
    pub attempt: i64,
    pub path: String,
    /// The names of its items, if it is a digest.
    pub items: Vec<String>,
    pub trigger_time: Millis,
    pub arrived: Millis,
    /// The latest time at which the answer was complete.
    pub answered: Millis,
    pub reaction: Reaction,
    /// Whether its path always accepts, so that it has no reason of its own to be late.
    pub healthy: bool,
}

/// What the receiver did with a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reaction {
    Accepted,
    /// 500.
    Deferred,
    /// 400.
    Rejected,
    /// It hung or reset the connection, so it may have acted.
    Unanswered,
}

#[derive(Debug, Clone, Default)]
pub struct Row {
    pub id: String,
    pub status: String,
    pub attempts: i64,
    pub trigger_time: Millis,
    pub created: Millis,
    pub finished: Millis,
    pub schedule: Option<String>,
    pub parent: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Letter {
    pub id: String,
    /// From when the queue was last seen empty until this was read.
    pub posted: Span,
}

#[derive(Debug, Clone)]
pub struct Fault {
    pub name: String,
    pub harm: Harm,
    pub span: Span,
}

/// What a fault does to punctual. Faults of one harm excuse the same things.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Harm {
    /// A wrong clock or a bad receiver.
    None,
    /// SIGTERM, of any of our processes.
    Stopped,
    ProducerKilled,
    ProducerFrozen,
    ConsumerKilled,
    ConsumerFrozen,
    /// Killed, wiped, frozen or under an alarm.
    BrokerAway,
    /// To one process only.
    BrokerSilent,
    QueuePurged,
    QueueDeleted,
    /// Crashed, frozen or silent.
    DatabaseAway,
    /// Its connections are closed, and new ones work at once.
    DatabaseCut,
    /// Not injected: the machine or its disk stood still.
    Stall,
}

impl Harm {
    pub fn is_to_broker(self) -> bool {
        matches!(self, Self::BrokerAway | Self::BrokerSilent | Self::QueuePurged | Self::QueueDeleted)
    }
}
