//! Notes when the machine stands still. Nobody injects that, but it holds up sends and answers as a fault does.

use std::sync::{Arc, Mutex};

use sqlx::{Connection, Executor, PgConnection};
use testbed::Proxy;
use testbed::promises::{Fault, Harm, Millis, Span};
use tokio::task::JoinSet;

use crate::{now, pause};

const LOOK_EVERY: Millis = 200;
/// A look that takes longer than this is a stall.
const MAX_LOOK: Millis = 350;
/// As many round trips as a record takes, and a wait for the disk, but no lock that punctual could hold.
const LIKE_A_RECORD: [&str; 6] =
    ["BEGIN", "SELECT 1", "SELECT 2", "SELECT 3", "SELECT pg_logical_emit_message(true, 'chaos', '')", "COMMIT"];

pub struct Stalls {
    seen: Arc<Mutex<Vec<Span>>>,
    _watching: JoinSet<()>,
}

impl Stalls {
    /// Watches this process, which holds the receiver and the proxies, and the database's commits.
    pub fn watch(database_url: String) -> Self {
        let (seen, mut watching) = (Arc::new(Mutex::new(Vec::new())), JoinSet::new());
        let notes = seen.clone();
        watching.spawn(async move {
            loop {
                time(&notes, async {}).await;
            }
        });
        let notes = seen.clone();
        watching.spawn(async move {
            let proxy = Proxy::to(&database_url).await;
            loop {
                if let Ok(mut connection) = PgConnection::connect(proxy.url()).await {
                    while time(&notes, record(&mut connection)).await.is_ok() {}
                }
                pause(LOOK_EVERY).await;
            }
        });
        Self { seen, _watching: watching }
    }

    /// Joins those that overlap, and leaves out those that are only an `injected` fault of the database.
    pub fn finish(self, injected: &[Fault]) -> Vec<Fault> {
        let mut spans = self.seen.lock().unwrap().clone();
        let is_injected = |stall: &Span| {
            let covers = |span: Span| span.start <= stall.start + MAX_LOOK && stall.end <= span.end + MAX_LOOK;
            injected.iter().any(|fault| fault.harm == Harm::DatabaseAway && covers(fault.span))
        };
        spans.retain(|stall| !is_injected(stall));
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, kept| {
            let overlaps = next.touches(*kept, 0);
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        spans.into_iter().map(|span| Fault { name: "machine-stalled".into(), harm: Harm::Stall, span }).collect()
    }
}

async fn record(connection: &mut PgConnection) -> sqlx::Result<()> {
    for statement in LIKE_A_RECORD {
        connection.execute(statement).await?;
    }
    Ok(())
}

async fn time<T>(notes: &Mutex<Vec<Span>>, look: impl Future<Output = T>) -> T {
    let start = now() + LOOK_EVERY;
    pause(LOOK_EVERY).await;
    let outcome = look.await;
    if now() - start > MAX_LOOK {
        notes.lock().unwrap().push(Span { start, end: now() });
    }
    outcome
}
