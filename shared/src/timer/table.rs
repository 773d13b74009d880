//! The `table` timer: reads a little ahead in the table, and hears of rows that are written behind that point.
//!
//! It runs while there is no working broker, and for as long as any publisher has announced rows to it.

use std::time::Duration;

use futures_util::StreamExt;
use tokio::{
    sync::{mpsc, watch},
    time::{Instant, sleep, sleep_until, timeout},
};
use tracing::{debug, warn};

use super::{AlarmBatch, Timer, TimerKind};
use crate::{
    domain::{Moment, Position},
    store::{Announcement, PendingScan, Store, StoreError},
};

const READ_EVERY: Duration = Duration::from_millis(400);
const READ_AHEAD: Duration = Duration::from_secs(1);
/// After the broker recovers, until its messages can be relied on again.
const OVERLAP: Duration = Duration::from_secs(10);
/// While announcements cannot be heard, each read goes back this far for rows that were written meanwhile.
const LOOK_BACK: Duration = Duration::from_secs(2);
const ECHO_EVERY: Duration = Duration::from_secs(2);
const ECHO_LIMIT: Duration = Duration::from_secs(2);
const MAX_PAUSE: Duration = Duration::from_secs(300);

enum News {
    Due { from: Moment, until: Moment },
    Hearing(bool),
}

pub(super) async fn watch_table(
    timer: &Timer,
    batches: &mpsc::Sender<AlarmBatch>,
    broker_works: watch::Receiver<bool>,
) {
    let (tell, news) = mpsc::channel(1024);
    let reader =
        Reader { store: &timer.0.store, batches, unread: Position::START, hearing: true, misses_alarms: false };
    tokio::join!(hear(&timer.0.store, tell), reader.run(timer, news, broker_works));
}

struct Reader<'a> {
    store: &'a Store,
    batches: &'a mpsc::Sender<AlarmBatch>,
    /// Every row before this has been passed on, or will be announced.
    unread: Position,
    hearing: bool,
    /// Whether rows may be written with no alarm and no announcement that reaches this consumer.
    misses_alarms: bool,
}

impl Reader<'_> {
    async fn run(mut self, timer: &Timer, mut news: mpsc::Receiver<News>, mut broker_works: watch::Receiver<bool>) {
        let (mut needed_until, mut next_read) = (Moment(0), Instant::now());
        let (mut has_worked, mut started_over) = (false, Instant::now());
        let mut heard = Vec::new();
        loop {
            let now = self.store.clock().now();
            let works = *broker_works.borrow_and_update() && timer.kind() != TimerKind::Table;
            has_worked |= works;
            needed_until = needed_until.max(timer.0.in_doubt_until.get().copied().unwrap_or_default());
            if !works && has_worked {
                needed_until = needed_until.max(now + OVERLAP);
            }
            let mut announced: Option<(Moment, Moment)> = None;
            for item in heard.drain(..) {
                match item {
                    News::Due { from, until } => {
                        needed_until = needed_until.max(until.max(now) + OVERLAP);
                        announced = Some(announced.map_or((from, until), |span| (span.0.min(from), span.1.max(until))));
                    }
                    News::Hearing(hearing) => (self.hearing, self.unread) = (hearing, Position::START),
                }
            }
            let is_time = next_read <= Instant::now();
            if is_time {
                next_read = Instant::now() + READ_EVERY;
            }
            // A broker that takes alarms and delivers none leaves its publishers with no reason to announce them.
            self.misses_alarms = !works && timer.kind() != TimerKind::Table;
            if self.misses_alarms && started_over.elapsed() > LOOK_BACK {
                (self.unread, started_over) = (Position::START, Instant::now());
            }
            if works && needed_until < now {
                self.unread = Position::START;
            } else if let Err(error) = self.read(announced, is_time, now).await {
                debug!(%error, "the table timer could not read; it will start over");
                self.unread = Position::START;
            }
            tokio::select! {
                _ = news.recv_many(&mut heard, 1024) => {}
                () = sleep_until(next_read) => {}
                Ok(()) = broker_works.changed() => {}
            }
        }
    }

    async fn read(
        &mut self,
        announced: Option<(Moment, Moment)>,
        is_time: bool,
        now: Moment,
    ) -> Result<(), StoreError> {
        if let Some((from, until)) = announced.filter(|(from, _)| *from < self.unread.due) {
            self.pass_on(Position::before(from), until.min(self.unread.due)).await?;
        }
        if is_time || self.unread == Position::START {
            let from = if self.hearing && !self.misses_alarms {
                self.unread
            } else {
                self.unread.min(Position::before(now - LOOK_BACK))
            };
            self.pass_on(from, now + READ_AHEAD).await?;
            self.unread = Position::after(now + READ_AHEAD).next();
        }
        Ok(())
    }

    async fn pass_on(&self, from: Position, until: Moment) -> Result<(), StoreError> {
        let mut scan = PendingScan::new(from, until);
        while let Some(alarms) = scan.next_page(&self.store.reader()).await? {
            if !alarms.is_empty() {
                let _ = self.batches.send(AlarmBatch { alarms, ack: None }).await;
            }
        }
        Ok(())
    }
}

/// Passes announcements on, and says when they stop or start coming through. A connection can go silent, and
/// PgBouncer in transaction mode accepts LISTEN but delivers nothing, so only an echo counts as proof.
async fn hear(store: &Store, tell: mpsc::Sender<News>) {
    let mut pause = Duration::ZERO;
    loop {
        let heard = hear_until_fault(store, &tell).await;
        let _ = tell.send(News::Hearing(false)).await;
        pause = match heard {
            Ok(false) => {
                if pause < ECHO_EVERY {
                    warn!("LISTEN delivers nothing, as behind PgBouncer; the table timer polls instead");
                }
                (pause * 4).clamp(ECHO_EVERY, MAX_PAUSE)
            }
            Ok(true) | Err(_) => READ_EVERY,
        };
        sleep(pause).await;
    }
}

/// Says whether anything was heard before the silence.
async fn hear_until_fault(store: &Store, tell: &mpsc::Sender<News>) -> Result<bool, StoreError> {
    let mut announcements = store.listen().await?;
    let mut has_heard = false;
    loop {
        let quiet = if has_heard { timeout(ECHO_EVERY, announcements.next()).await.ok() } else { None };
        let next = match quiet {
            Some(next) => next,
            None => {
                store.announce(Announcement::Echo).await?;
                let Ok(next) = timeout(ECHO_LIMIT, announcements.next()).await else { return Ok(has_heard) };
                next
            }
        };
        let announcement =
            next.ok_or_else(|| StoreError::Unavailable("the listening connection was lost".into()))??;
        if !std::mem::replace(&mut has_heard, true) {
            let _ = tell.send(News::Hearing(true)).await;
        }
        if let Announcement::Due { from, until } = announcement {
            let _ = tell.send(News::Due { from, until }).await;
        }
    }
}
