//! Records who made each notification and which of its fields were defaults, and mends stored rows that could
//! otherwise be sent by mistake.

use std::time::SystemTime;

use sea_orm_migration::{
    MigrationTrait, SchemaManager, async_trait,
    sea_orm::{ConnectionTrait, DbBackend, DbErr, DeriveMigrationName, Statement},
};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::dialect;

const SCHEDULES_PER_PAGE: usize = 1000;

#[derive(DeriveMigrationName)]
pub(crate) struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis().to_string();
        drop_unfinished_batches(manager).await?;
        dialect::execute(manager, &include_str!("m002_safe_defaults.sql").replace("{now}", &now)).await?;
        let mut after = Uuid::nil();
        while let Some(last) = upgrade_schedules(manager, after).await? {
            after = last;
        }
        Ok(())
    }
}

/// The first schema committed a large batch in two steps, on PostgreSQL. Notifications that never had the second were
/// never acknowledged to their caller.
async fn drop_unfinished_batches(manager: &SchemaManager<'_>) -> Result<(), DbErr> {
    const DELETE: &str = "DELETE FROM notification
        WHERE id = ANY(ARRAY(SELECT json_array_elements_text(ids::json)::uuid FROM unfinished_batch))";
    if manager.get_database_backend() == DbBackend::Postgres {
        dialect::execute(manager, DELETE).await?;
    }
    dialect::execute(manager, "DROP TABLE unfinished_batch").await
}

/// Upgrades the page of schedules that follows the id `after`, and returns its last id.
async fn upgrade_schedules(manager: &SchemaManager<'_>, after: Uuid) -> Result<Option<Uuid>, DbErr> {
    let (db, backend) = (manager.get_connection(), manager.get_database_backend());
    let select = format!("SELECT id, definition FROM schedule WHERE id > $1 ORDER BY id LIMIT {SCHEDULES_PER_PAGE}");
    let mut last = None;
    for row in db.query_all_raw(Statement::from_sql_and_values(backend, select, [after.into()])).await? {
        let (id, text): (Uuid, String) = (row.try_get("", "id")?, row.try_get("", "definition")?);
        last = Some(id);
        // A definition that cannot be read is left as it is. The service reports it when its time comes.
        let Ok(stored) = text.parse::<Value>() else { continue };
        let definition = upgrade_definition(stored.clone());
        let group = definition["template"]["group"].as_str();
        if definition != stored || group.is_some() {
            let update = "UPDATE schedule SET definition = $1, group_name = $2 WHERE id = $3";
            let values = [definition.to_string().into(), group.map(String::from).into(), id.into()];
            db.execute_raw(Statement::from_sql_and_values(backend, update, values)).await?;
        }
    }
    Ok(last)
}

fn upgrade_definition(mut definition: Value) -> Value {
    let template = &definition["template"];
    if template["channel"] == "log" && template["to"].is_null() {
        definition["template"]["defaulted"] = json!({"channel": true, "zone": false});
    }
    if let Some(expression) = definition.pointer_mut("/timing/rhythm/cron/expression")
        && let Some(spelt_out) = expression.as_str().and_then(with_explicit_days)
    {
        *expression = spelt_out.into();
    }
    definition
}

/// A Unix expression that keeps the firings of `expression`, or `None` if it needs no change.
///
/// Stored expressions fired when either of two restricted day fields matched, also if one of them began with a star,
/// as `*/2` does. A field that begins with a star now means that both must match, so the star becomes a range.
fn with_explicit_days(expression: &str) -> Option<String> {
    let [minute, hour, day, month, weekday] = expression.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let is_unrestricted = |field: &str| matches!(field.split(',').next(), Some("*" | "?"));
    if is_unrestricted(day) || is_unrestricted(weekday) || !(day.starts_with('*') || weekday.starts_with('*')) {
        return None;
    }
    let spell_out =
        |field: &str, range: &str| field.strip_prefix('*').map_or(field.into(), |rest| [range, rest].concat());
    Some([minute, hour, &spell_out(day, "1-31"), month, &spell_out(weekday, "0-6")].join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_expression_whose_meaning_would_change_is_rewritten() {
        for (stored, kept_as) in [
            ("0 9 */2 * MON", Some("0 9 1-31/2 * MON")),
            ("*/5 9 1,15 * */2", Some("*/5 9 1,15 * 0-6/2")),
            ("0 9 */2,4 * */3", Some("0 9 1-31/2,4 * 0-6/3")),
            ("0 9 */2 * *", None),
            ("0 9 ? * */2", None),
            ("0 9 1 * MON", None),
            ("0 0 9 */2 * MON", None),
            ("@daily", None),
        ] {
            assert_eq!(with_explicit_days(stored).as_deref(), kept_as, "{stored}");
        }
    }
}
