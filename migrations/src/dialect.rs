//! Lets one schema text serve both databases.

use sea_orm_migration::{
    SchemaManager,
    sea_orm::{ConnectionTrait, DbBackend, DbErr},
};

/// Each placeholder, with its meaning in PostgreSQL and in SQLite.
const WORDS: [(&str, &str, &str); 5] = [
    ("{id}", "UUID", "BLOB"),
    ("{bytes}", "BYTEA", "BLOB"),
    ("{position}", "strpos", "instr"),
    // Text that is indexed: bytewise comparison is several times cheaper than a locale's.
    ("{name}", "TEXT COLLATE \"C\"", "TEXT"),
    // Ends the definition of a table with small rows, which SQLite then keeps in its primary key.
    ("{narrow}", "", "WITHOUT ROWID"),
];

pub(crate) async fn execute(manager: &SchemaManager<'_>, schema: &str) -> Result<(), DbErr> {
    let on_postgres = manager.get_database_backend() == DbBackend::Postgres;
    let sql = WORDS.iter().fold(schema.to_owned(), |sql, (word, postgres, sqlite)| {
        sql.replace(word, if on_postgres { postgres } else { sqlite })
    });
    manager.get_connection().execute_unprepared(&sql).await.map(drop)
}
