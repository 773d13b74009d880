//! The cases. Sizes are those at `--scale 1`.

mod big_table;
mod burst;
mod contacts;
mod crowded;
mod idle;
mod inbox;
mod intake;
mod isolation;
mod limited;
mod lists;
mod neighbours;
mod outbox;
mod pool;
mod pruning;
mod sandbox;
mod schedules;
mod snapshot;
mod steady;
mod steering;

use anyhow::Result;
use clap::ValueEnum;

pub use self::isolation::Neighbour;
use crate::{load, rig::Rig};

#[derive(Clone, Copy, ValueEnum)]
pub enum Case {
    /// 100,000 webhooks due in one millisecond
    Burst,
    /// 500 a second, by batch and by single POSTs, scheduled far ahead and just in time
    Steady,
    /// Scheduling 100,000 in batches of 1,000
    Schedule,
    /// The same, each with a key
    Keyed,
    /// Scheduling 50,000 by single POSTs from 64 connections
    Posts,
    /// Reminders beside a campaign of 100,000, and beside a receiver that hangs on 10,000
    Neighbours,
    /// Another app's reminders beside each kind of bad neighbour, and beside all at once
    Isolation,
    /// A burst of 50,000 to one URL, and to a path each
    Paths,
    /// A burst of 1,000,000
    Million,
    /// Lateness and the reconciler on an empty table, and on 5,000,000 rows
    BigTable,
    /// 6,000 a second for a minute, among 10,000,000 rows that wait
    Crowded,
    /// 2,000 a second for 10 minutes, while another connection holds a snapshot
    Snapshot,
    /// The pace to a destination with a concurrency of 10, before a snapshot and 90 s into it
    SnapshotCapped,
    /// 500 a second while 1,000,000 rows are pruned
    Pruning,
    /// 500 a second for 10 minutes
    Soak,
    /// Time to ready, and the cost of doing nothing
    Idle,
    /// One consumer against four, with a receiver that takes 100 ms
    Pool,
    /// Every filter and lookup on 1,000,000 rows; shifting and cancelling a group of 100,000
    Lists,
    /// The cost of 100,000 rows that wait behind a rate limit
    Limited,
    /// 100,000 pushes to a stand-in for FCM
    Fcm,
    /// 10,000 mails to a local SMTP server, and 3,000 to one that takes 50 ms for each
    Mail,
    /// 100,000 schedules: idle, and all due together
    Schedules,
    /// A CSV file of 1,000,000 rows
    Import,
    /// A campaign to 100,000 contacts with a template, against a plain burst
    Contacts,
    /// 5,000 inbox streams on one producer, and 333 items a second
    Inbox,
    /// An outbox in PostgreSQL and in MySQL: backlogs of 100,000 rows, and 5,000 rows a second
    Outbox,
    /// Pausing, correcting, pacing and counting a campaign of 1,000,000 with a text of 2 KB
    Steering,
    /// A week of schedules, windows, retries, chains and digests in a sandbox, which ignores the stack
    Sandbox,
}

impl Case {
    pub async fn run(self, rig: &Rig<'_>) -> Result<()> {
        match self {
            Self::Burst => burst::webhooks(rig, 100_000).await,
            Self::Steady => steady::each_way(rig).await,
            Self::Schedule => intake::api(rig, load::BATCHES, 100_000).await,
            Self::Keyed => intake::keyed(rig).await,
            Self::Posts => intake::api(rig, load::POSTS, 50_000).await,
            Self::Neighbours => neighbours::run(rig).await,
            Self::Isolation => isolation::run(rig).await,
            Self::Paths => burst::paths(rig).await,
            Self::Million => burst::webhooks(rig, 1_000_000).await,
            Self::BigTable => big_table::run(rig).await,
            Self::Crowded => crowded::run(rig).await,
            Self::Snapshot => snapshot::steady(rig).await,
            Self::SnapshotCapped => snapshot::capped(rig).await,
            Self::Pruning => pruning::run(rig).await,
            Self::Soak => steady::soak(rig).await,
            Self::Idle => idle::run(rig).await,
            Self::Pool => pool::run(rig).await,
            Self::Lists => lists::run(rig).await,
            Self::Limited => limited::run(rig).await,
            Self::Fcm => burst::pushes(rig).await,
            Self::Mail => burst::mails(rig).await,
            Self::Schedules => schedules::run(rig).await,
            Self::Import => intake::import(rig).await,
            Self::Contacts => contacts::run(rig).await,
            Self::Inbox => inbox::run(rig).await,
            Self::Outbox => outbox::run(rig).await,
            Self::Sandbox => sandbox::run(rig).await,
            Self::Steering => steering::run(rig).await,
        }
    }
}
