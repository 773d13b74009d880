//! PostgreSQL.

mod arrays;
mod settings;

use std::{
    fmt,
    sync::{Arc, LazyLock},
    time::Duration,
};

use async_trait::async_trait;
use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use sea_orm::{
    ConnectionTrait, DatabaseConnection, DbErr, IsolationLevel, QueryResult, TransactionOptions, Value,
    sea_query::{Expr, Func, InsertStatement, JoinType, Query, SelectStatement},
};
use sqlx::{
    AssertSqlSafe, ConnectOptions, Executor,
    postgres::{PgConnectOptions, PgListener, PgPoolOptions},
};
use url::Url;

use self::settings::Settings;
use super::{
    announce::Announcement,
    backend::{Backend, ClaimRequest, Rows, with_group_columns},
    clock::Clock,
    connection::{Connection, Pools, QUICK},
    entities::to_json,
    error::{Result, StoreError},
};
use crate::domain::{Moment, NotificationId};

const CONNECT_LIMIT: Duration = Duration::from_secs(2);
const ANNOUNCEMENTS: &str = "punctual_due";

/// Other drivers choose a schema with these, and ours would pass over them.
const SCHEMA_PARAMETERS: [&str; 3] = ["schema", "currentSchema", "search_path"];

static FIND: LazyLock<String> = LazyLock::new(|| with_group_columns(include_str!("find.sql")));
static CLAIM: LazyLock<String> = LazyLock::new(|| with_group_columns(include_str!("claim.sql")));

pub(super) struct Postgres {
    options: PgConnectOptions,
    schema: Option<String>,
    settings: Arc<Settings>,
}

impl Postgres {
    /// The driver's own errors can quote the URL, password included, so they are not passed on.
    pub fn new(url: &str) -> Result<Self, String> {
        let malformed = || "the URL is malformed (percent-encode special characters in the password)";
        let url = Url::parse(url).map_err(|_| malformed())?;
        if let Some((name, _)) = url.query_pairs().find(|(name, _)| SCHEMA_PARAMETERS.contains(&name.as_ref())) {
            return Err(format!("?{name}= is not read; take it out, and for a schema of its own set database_schema"));
        }
        let options = PgConnectOptions::from_url(&url).map_err(|_| malformed())?;
        // A stock PgBouncer refuses `extra_float_digits`, and no statement reads a float.
        Ok(Self::with(options.application_name("punctual").extra_float_digits(None).disable_statement_logging(), None))
    }

    fn with(options: PgConnectOptions, schema: Option<String>) -> Self {
        Self { settings: Settings::new(options.clone(), schema.as_deref()).into(), options, schema }
    }
}

impl fmt::Display for Postgres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.options.get_database().unwrap_or(self.options.get_username());
        write!(f, "PostgreSQL at {}:{}/{name}", self.options.get_host(), self.options.get_port())?;
        self.schema.iter().try_for_each(|schema| write!(f, ", schema {schema}"))
    }
}

#[async_trait]
impl Backend for Postgres {
    fn kind(&self) -> &'static str {
        "postgres"
    }

    fn in_schema(&self, schema: &str) -> Option<Arc<dyn Backend>> {
        Some(Arc::new(Self::with(self.options.clone(), Some(schema.into()))))
    }

    fn schema(&self) -> Option<&str> {
        self.schema.as_deref()
    }

    fn open_pools(&self, size: u32) -> Pools {
        let settings = self.settings.clone();
        let pool: DatabaseConnection = PgPoolOptions::new()
            .max_connections(size)
            .acquire_timeout(CONNECT_LIMIT)
            .test_before_acquire(false)
            .after_connect(move |connection, _| {
                let settings = settings.clone();
                Box::pin(async move {
                    if !settings.is_pooled().await? {
                        connection.execute(AssertSqlSafe(settings.for_session.clone())).await?;
                    }
                    Ok(())
                })
            })
            .connect_lazy_with(self.options.clone())
            .into();
        Pools { writer: pool.clone(), reader: pool, prelude: Some(self.settings.clone()) }
    }

    async fn fold_group_counts(&self, writer: &Connection) -> Result<()> {
        writer.with_long_time_limit().query(include_str!("fold_group_counts.sql"), []).await?;
        Ok(())
    }

    /// Behind a pooler, a plan stays with a server connection that is not ours to choose.
    async fn connections_with_plans(&self, db: &Connection) -> Result<u32> {
        let is_pooled = self.settings.is_pooled().await.map_err(|error| StoreError::from(&error))?;
        Ok(if is_pooled { 0 } else { db.pool().get_postgres_connection_pool().size() })
    }

    fn snapshot_options(&self) -> TransactionOptions {
        TransactionOptions { isolation_level: Some(IsolationLevel::RepeatableRead), ..Default::default() }
    }

    async fn server_time(&self, db: &Connection) -> Result<Option<Duration>> {
        let rows = db.query("SELECT (extract(epoch FROM clock_timestamp()) * 1e6)::bigint AS micros", []).await?;
        let micros: Option<i64> = rows.first().map(|row| row.try_get("", "micros")).transpose()?;
        Ok(micros.map(|micros| Duration::from_micros(micros.unsigned_abs())))
    }

    async fn announce(&self, db: &Connection, announcement: Announcement) -> Result<()> {
        db.query("SELECT pg_notify($1, $2)", [ANNOUNCEMENTS.into(), to_json(&announcement).into()]).await?;
        Ok(())
    }

    async fn listen(&self) -> Result<BoxStream<'static, Result<Announcement>>> {
        let pool = PgPoolOptions::new()
            .max_connections(1)
            .acquire_timeout(CONNECT_LIMIT)
            .connect_lazy_with(self.options.clone());
        let listen = async {
            let mut listener = PgListener::connect_with(&pool).await?;
            listener.eager_reconnect(false);
            listener.listen(ANNOUNCEMENTS).await.map(|()| listener)
        };
        let silent = |_| StoreError::Unavailable(format!("no answer within {QUICK:?}"));
        let listener =
            tokio::time::timeout(QUICK, listen).await.map_err(silent)?.map_err(|error| StoreError::from(&error))?;
        let announcements = stream::try_unfold(listener, |mut listener| async move {
            let notice = listener.try_recv().await.map_err(|error| StoreError::from(&error))?;
            let read = |payload: &str| serde_json::from_str(payload).unwrap_or_else(|_| Announcement::anything());
            Ok(notice.map(|notice| (read(notice.payload()), listener)))
        });
        Ok(announcements.boxed())
    }

    /// Unlike a row lock, an advisory lock writes nothing, and needs no row.
    async fn lock_name(&self, transaction: &Connection, name: i64) -> Result<()> {
        transaction.query("SELECT pg_advisory_xact_lock($1)", [name.into()]).await?;
        Ok(())
    }

    async fn share_names(&self, transaction: &Connection, names: Vec<i64>) -> Result<Vec<i64>> {
        const SQL: &str =
            "SELECT name FROM unnest((SELECT $1::bigint[])) name WHERE NOT pg_try_advisory_xact_lock_shared(name)";
        let refused = transaction.query(SQL, [names.into()]).await?;
        Ok(refused.iter().map(|row| row.try_get("", "name")).collect::<Result<_, _>>()?)
    }

    async fn shorten_lock_wait(&self, transaction: &Connection) -> Result<()> {
        transaction.execute_unprepared("SET LOCAL lock_timeout = '20ms'").await?;
        Ok(())
    }

    /// The rows travel as one array for each column, so the statement's text does not grow with them, and it stays
    /// prepared. In a select list `unnest` yields as it goes, where in `FROM` it would first copy each array.
    async fn insert_many(
        &self,
        transaction: &Connection,
        mut insert: InsertStatement,
        rows: Rows,
    ) -> Result<Vec<QueryResult>> {
        let columns = rows[0].iter().map(arrays::element_type).zip(arrays::of_columns(&rows));
        let columns = columns
            .map(|(kind, array)| Expr::cust_with_values(format!("unnest((SELECT $1::text::{kind}[]))"), [array]));
        insert.select_from(Query::select().exprs(columns).take()).map_err(|error| DbErr::Custom(error.to_string()))?;
        drop(rows);
        Ok(transaction.query_all(&insert).await?)
    }

    /// One lookup for each value, in their order. Given `IN` and old statistics, the planner would read all rows that share
    /// the index's first columns, and compare each with the whole list.
    async fn look_up(
        &self,
        db: &Connection,
        mut select: SelectStatement,
        column: &'static str,
        values: Vec<String>,
    ) -> Result<Vec<QueryResult>> {
        select.and_where(Expr::cust(format!("{column} = wanted"))).offset(0);
        let mut each = Query::select();
        each.expr(Expr::cust("found.*")).from_function(Func::cust("unnest").arg(Value::from(values)), "wanted");
        Ok(db.query_all(each.join_lateral(JoinType::InnerJoin, select, "found", Expr::cust("TRUE"))).await?)
    }

    async fn find(&self, db: &Connection, ids: &[NotificationId], now: Moment) -> Result<Vec<QueryResult>> {
        let ids: Value = ids.iter().map(|id| id.0).collect::<Vec<_>>().into();
        Ok(db.query(&FIND, [ids, now.0.into()]).await?)
    }

    async fn claim(
        &self,
        db: &Connection,
        requests: &[ClaimRequest],
        lease: Duration,
        skip_paused: bool,
        _: &Clock,
    ) -> Result<Vec<QueryResult>> {
        let mut values = arrays::of_columns(&requests.iter().map(ClaimRequest::values).collect());
        values.extend([(lease.as_millis() as i64).into(), skip_paused.into()]);
        Ok(db.query(&CLAIM, values).await?)
    }

    async fn next_pending(
        &self,
        db: &Connection,
        requests: &[ClaimRequest],
        until: Moment,
        _: &Clock,
    ) -> Result<Vec<QueryResult>> {
        let mut values = arrays::of_columns(&requests.iter().map(ClaimRequest::values).collect());
        values[6] = until.0.into();
        Ok(db.query(include_str!("next_pending.sql"), values).await?)
    }

    async fn record_sent(&self, db: &Connection, rows: Rows) -> Result<Vec<QueryResult>> {
        Ok(db.query(include_str!("record_sent.sql"), arrays::of_columns(&rows)).await?)
    }

    async fn record_unsent(&self, db: &Connection, rows: Rows) -> Result<Vec<QueryResult>> {
        Ok(db.query(include_str!("record_unsent.sql"), arrays::of_columns(&rows)).await?)
    }
}
