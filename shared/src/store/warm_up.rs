//! Has PostgreSQL plan the statements of a send before a notification waits for them.
//!
//! A connection's first claim takes about 9 ms, in which the server loads its catalogs, parses and plans. It plans the
//! next four again, and only then keeps a plan. Connections are renewed every half hour, so where notifications are
//! rare, nearly every one would pay for that.

use std::time::Duration;

use sea_orm::Value;
use uuid::Uuid;

use super::{backend::ClaimRequest, error::Result, handle::Store};
use crate::domain::{Lane, Position};

/// PostgreSQL considers keeping a plan at a prepared statement's sixth run.
const RUNS_TO_KEEP_A_PLAN: u32 = 6;

impl Store {
    /// Runs each statement for no row. The pool hands out its connections in turn, so every open one gets its share.
    pub async fn warm_up(&self) -> Result<()> {
        let session = self.writer();
        let runs = session.backend.connections_with_plans(&session.db).await? * RUNS_TO_KEEP_A_PLAN;
        let nothing = [ClaimRequest { lane: Lane::default(), from: Position::START, count: 0 }];
        for _ in 0..runs {
            session.claim_rows(&nothing, Duration::ZERO, true).await?;
        }
        for _ in 0..runs {
            session.next_pending(&nothing, session.now()).await?;
        }
        // The nil id, which no notification has, and a NULL for each of the other five parameters.
        let no_row: Vec<Value> = [Uuid::nil().into()].into_iter().chain(vec![Value::BigInt(None); 5]).collect();
        for _ in 0..runs {
            session.backend.record_sent(&session.db, vec![no_row.clone()]).await?;
        }
        Ok(())
    }
}
