//! The settings under which our statements run, and how they are kept off other programs' connections.
//!
//! On a direct connection they are set once, for the session. A pooler lends one session to many programs, so behind
//! one they are set for each transaction, and every statement gets a transaction.

use async_trait::async_trait;
use sea_orm::{DbErr, RuntimeErr};
use sqlx::{Connection, Executor, PgConnection, Row, postgres::PgConnectOptions};
use tokio::sync::OnceCell;

use crate::store::connection::TransactionPrelude;

const SETTINGS: [&str; 7] = [
    // Every statement is meant for an index. A table can grow a thousandfold between two runs of ANALYZE, and a cached
    // plan that scanned it while it was small would then take minutes.
    "enable_seqscan = off",
    "enable_bitmapscan = off",
    "enable_hashjoin = off",
    "enable_mergejoin = off",
    "jit = off",
    // A frozen process must not keep locks.
    "idle_in_transaction_session_timeout = '10s'",
    // A statement must stop waiting for a lock before its caller does, or it would keep a connection and run for no one.
    "lock_timeout = '2s'",
];
/// Guards are written for statements that each see what has been committed.
const ISOLATION: &str = "SET default_transaction_isolation = 'read committed'";
/// The code with which PgBouncer refuses a startup parameter.
const PROTOCOL_VIOLATION: &str = "08P01";

pub(super) struct Settings {
    options: PgConnectOptions,
    pub for_session: String,
    for_transaction: String,
    is_pooled: OnceCell<bool>,
}

impl Settings {
    pub fn new(options: PgConnectOptions, schema: Option<&str>) -> Self {
        let search_path = schema.map(|schema| format!("search_path = \"{schema}\""));
        let all = || SETTINGS.into_iter().chain(search_path.as_deref());
        let for_session = all().map(|setting| format!("SET {setting}; ")).chain([ISOLATION.into()]).collect();
        let for_transaction = all().map(|setting| format!("SET LOCAL {setting}; ")).collect();
        Self { options, for_session, for_transaction, is_pooled: OnceCell::new() }
    }

    /// Found out once, by a startup parameter: the server takes it, and a pooler refuses or drops it.
    pub async fn is_pooled(&self) -> sqlx::Result<bool> {
        let ask = async {
            let mut connection =
                match PgConnection::connect_with(&self.options.clone().options([("punctual.direct", "yes")])).await {
                    Err(sqlx::Error::Database(refusal)) if refusal.code().as_deref() == Some(PROTOCOL_VIOLATION) => {
                        return Ok(true);
                    }
                    connected => connected?,
                };
            let row =
                connection.fetch_one("SELECT current_setting('punctual.direct', TRUE) IS DISTINCT FROM 'yes'").await?;
            connection.close().await?;
            row.try_get(0)
        };
        self.is_pooled.get_or_try_init(|| ask).await.copied()
    }
}

#[async_trait]
impl TransactionPrelude for Settings {
    async fn sql(&self) -> Result<Option<&str>, DbErr> {
        let is_pooled = self.is_pooled().await.map_err(|error| DbErr::Conn(RuntimeErr::SqlxError(error.into())))?;
        Ok(is_pooled.then_some(&self.for_transaction))
    }
}
