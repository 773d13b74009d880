//! Writes the columns of many rows as PostgreSQL array literals, since SeaORM cannot bind an array that holds a NULL.

use std::fmt::Write;

use sea_orm::Value;

use crate::store::backend::Rows;

/// One parameter for each column. A column that is NULL in every row is a NULL array, which yields only NULLs.
pub(super) fn of_columns(rows: &Rows) -> Vec<Value> {
    let literal = |column: usize| {
        let mut text = String::new();
        for row in rows {
            text.push(if text.is_empty() { '{' } else { ',' });
            write_element(&row[column], &mut text);
        }
        text + "}"
    };
    let has_value = |column: usize| rows.iter().any(|row| row[column].is_some());
    (0..rows.first().map_or(0, Vec::len)).map(|column| has_value(column).then(|| literal(column)).into()).collect()
}

pub(super) fn element_type(value: &Value) -> &'static str {
    match value {
        Value::Uuid(_) => "uuid",
        Value::BigInt(_) => "bigint",
        Value::Int(_) => "integer",
        Value::Bool(_) => "boolean",
        Value::Bytes(_) => "bytea",
        _ => "text",
    }
}

fn write_element(value: &Value, out: &mut String) {
    match value {
        Value::Uuid(Some(id)) => out.push_str(id.simple().encode_lower(&mut [0; 32])),
        Value::BigInt(Some(number)) => _ = write!(out, "{number}"),
        Value::Int(Some(number)) => _ = write!(out, "{number}"),
        Value::Bool(Some(flag)) => out.push(if *flag { 't' } else { 'f' }),
        Value::Bytes(Some(bytes)) => {
            out.push_str(r"\\x");
            bytes.iter().for_each(|byte| _ = write!(out, "{byte:02x}"));
        }
        Value::String(Some(text)) if text.contains(['"', '\\']) => {
            out.extend(["\"", &text.replace('\\', r"\\").replace('"', r#"\""#), "\""]);
        }
        Value::String(Some(text)) => out.extend(["\"", text, "\""]),
        other => {
            assert!(!other.is_some(), "no array is written for {other:?}");
            out.push_str("NULL");
        }
    }
}
