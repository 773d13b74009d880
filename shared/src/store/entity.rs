//! SeaORM entities for the small tables. The schema explains their columns.

macro_rules! entity {
    ($module:ident, $table:tt, { $key:ident: $key_type:ty, $($field:ident: $type:ty),+ $(,)? }) => {
        pub(super) mod $module {
            use sea_orm::entity::prelude::*;

            #[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
            #[sea_orm(table_name = $table)]
            pub struct Model {
                #[sea_orm(primary_key, auto_increment = false)]
                pub $key: $key_type,
                $(pub $field: $type),+
            }

            #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
            pub enum Relation {}

            impl ActiveModelBehavior for ActiveModel {}
        }
    };
}

entity!(app, "app", {
    name: String,
    webhook_secret: String,
    previous_secret: Option<String>,
    previous_secret_until: Option<i64>,
    callback_url: Option<String>,
});

entity!(consumer, "consumer", {
    id: Uuid,
    name: String,
    version: String,
    start_time: i64,
    seen_time: i64,
    timer: String,
    broker: String,
    in_flight: i64,
    sent: i64,
});

entity!(gate, "gate", { destination: i64, next_send_us: i64, paused_until: i64, down_since: Option<i64>, holders: String });

entity!(mark, "mark", { name: String, value: i64, id: Option<Uuid> });

entity!(saved_answer, "saved_answer", { id: Uuid, create_time: i64, request_hash: i64, answer: Vec<u8> });
