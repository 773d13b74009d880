//! The SeaORM entity of each table. The migrations explain their columns and indexes.

pub(super) mod delivery;
pub(super) mod notification;

use sea_orm::{DbErr, IdenStatic, QueryResult, RuntimeErr};
use serde::Serialize;
use sqlx::{Decode, Postgres, Row, Sqlite, Type};

/// Declares the entity of a table that has no relations, and whose primary key is the fields before the semicolon.
macro_rules! entity {
    ($module:ident, $table:tt, { $($key:ident: $key_type:ty),+; $($field:ident: $type:ty),* $(,)? }) => {
        pub(super) mod $module {
            use sea_orm::entity::prelude::*;

            #[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
            #[sea_orm(table_name = $table)]
            pub struct Model {
                $(#[sea_orm(primary_key, auto_increment = false)] pub $key: $key_type,)+
                $(pub $field: $type),*
            }

            #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
            pub enum Relation {}

            impl ActiveModelBehavior for ActiveModel {}
        }
    };
}

entity!(api_key, "api_key", { id: Uuid; app: String, secret_hash: String, create_time: i64 });

entity!(app, "app", {
    name: String;
    webhook_secret: String,
    previous_secret: Option<String>,
    previous_secret_until: Option<i64>,
    callback_url: Option<String>,
    rules: Option<String>,
    templates_version: i64,
});

entity!(attempt, "attempt", {
    notification_id: Uuid, number: i32;
    time: i64,
    code: String,
    message: String,
    outcome: String,
});

entity!(cap_use, "cap_use", { id: Uuid; person_hash: i64, category: String, time: i64, expire_time: i64 });

entity!(channel, "channel", {
    app: String, name: String;
    version: i64,
    update_time: i64,
    settings: String,
    hidden: String,
    secrets: Option<Vec<u8>>,
});

entity!(consumer, "consumer", {
    id: Uuid;
    name: String,
    version: String,
    start_time: i64,
    seen_time: i64,
    timer: String,
    broker: String,
    in_flight: i64,
    sent: i64,
});

entity!(contact, "contact", { app: String, id: String; create_time: i64, update_time: i64, profile: String });

entity!(correction, "correction", {
    group_name: String, app: String, owner: String, revision: i64;
    template: Option<String>,
    wording: String,
});

entity!(destination_pace, "destination_pace", {
    destination: i64, save_second: i64;
    next_send_us: i64,
    holders: String,
    turn_order: String,
});

entity!(destination_state, "destination_state", {
    destination: i64, app: i32;
    paused_until: i64,
    down_since: Option<i64>,
});

entity!(event, "event", {
    id: Uuid;
    create_time: i64,
    finish_time: i64,
    version: Option<i64>,
    cancelled: bool,
    app: String,
    owner: String,
    caller_key: String,
    booking: Option<String>,
    reminders: String,
});

entity!(group_state, "group_state", {
    group_name: String, app: String, owner: String;
    lane_app: i32,
    lane_group: i32,
    paused: bool,
    rate: Option<String>,
    next_send_us: i64,
    held_until: i64,
});

entity!(inbox_item, "inbox_item", {
    id: Uuid;
    number: i64,
    time: i64,
    app: String,
    contact: String,
    category: Option<String>,
    title: Option<String>,
    content: String,
    data: Option<String>,
});

entity!(journal, "journal", { write_id: Uuid, number: i32; step: String });

entity!(mention, "mention", { name_hash: i64, subject_id: Uuid; });

entity!(saved_answer, "saved_answer", { id: Uuid; create_time: i64, request_hash: i64, answer: Vec<u8> });

entity!(schedule, "schedule", {
    id: Uuid;
    create_time: i64,
    next_time: Option<i64>,
    finish_time: Option<i64>,
    paused: bool,
    app: String,
    owner: String,
    caller_key: Option<String>,
    definition: String,
    group_name: Option<String>,
    runs: Option<String>,
});

entity!(shared_secret, "shared_secret", { name: String; value: String });

entity!(shared_text, "shared_text", { id: i64; hash: i64, texts: String });

entity!(template, "template", { app: String, name: String; update_time: i64, source: String });

entity!(unposted_letter, "unposted_letter", { notification_id: Uuid, attempts: i32; lease_until: i64 });

entity!(watermark, "mark", { name: String; value: i64, id: Option<Uuid> });

/// For values of plain data, which always serialize.
pub(super) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data serializes")
}

/// Reads one column through the driver. SeaORM formats an error message for each NULL that it reads, and most columns
/// of a notification are NULL.
fn cell<'row, T>(row: &'row QueryResult, column: impl IdenStatic) -> Result<T, DbErr>
where
    T: Decode<'row, Postgres> + Type<Postgres> + Decode<'row, Sqlite> + Type<Sqlite>,
{
    let read = match (row.try_as_pg_row(), row.try_as_sqlite_row()) {
        (Some(row), _) => row.try_get(column.as_str()),
        (_, Some(row)) => row.try_get(column.as_str()),
        (None, None) => return Err(DbErr::Type("a notification was read from another kind of database".into())),
    };
    read.map_err(|error| DbErr::Query(RuntimeErr::SqlxError(error.into())))
}
