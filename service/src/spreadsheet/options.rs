//! What a caller says about a file, beside the file itself.

use std::str::FromStr;

use encoding_rs::Encoding;
use punctual_shared::domain::{DateOrder, Invalid, Zone, quoted};
use serde::Deserialize;
use utoipa::{
    IntoParams, PartialSchema,
    openapi::path::{Parameter, ParameterBuilder, ParameterIn},
};

use super::{header::message_fields, row::read_cells};
use crate::{
    input::{Object, read},
    notifications::{BatchOptions, NotificationFields, OnConflict},
};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct ImportOptions {
    /// Check the file and show its first rows, and save nothing.
    #[serde(deserialize_with = "read::flag")]
    dry_run: Option<bool>,
    /// `dmy` or `mdy`, for dates that end with their year.
    #[serde(deserialize_with = "read::parsed")]
    #[param(value_type = Option<String>)]
    date_order: Option<NamedDateOrder>,
    /// Such as `gbk` or `windows-1252`. The default is UTF-8.
    #[serde(deserialize_with = "read::parsed")]
    #[param(value_type = Option<String>)]
    encoding: Option<NamedEncoding>,
    /// In place of the server's zone: for rows that have no `timeZone`, and no contact who has one.
    #[serde(deserialize_with = "read::parsed")]
    #[param(value_type = Option<String>)]
    default_time_zone: Option<Zone>,
    /// Columns not to read, with commas between them.
    ignore: Option<String>,
}

/// The parameters that fill in what a row leaves out: every field but `key`, which names one notification,
/// and `digest`.
pub struct ImportDefaults;

impl ImportDefaults {
    fn names() -> impl Iterator<Item = &'static str> {
        message_fields().filter(|field| !matches!(*field, "key" | "digest"))
    }
}

impl IntoParams for ImportDefaults {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let parameter = ParameterBuilder::new().parameter_in(ParameterIn::Query).schema(Some(String::schema()));
        let parameter = parameter.description(Some("For the rows that leave this field out.")).build();
        Self::names().map(|name| ParameterBuilder::from(parameter.clone()).name(name).build()).collect()
    }
}

#[derive(Default)]
pub struct Options {
    pub is_dry_run: bool,
    pub defaults: NotificationFields,
    pub date_order: Option<DateOrder>,
    pub default_zone: Option<Zone>,
    /// For a file with no byte order mark. The default is UTF-8.
    pub encoding: Option<&'static Encoding>,
    pub on_conflict: OnConflict,
    pub ignore: Vec<String>,
    /// A row that has no key gets this one and its index.
    pub idempotency_key: Option<String>,
}

impl Options {
    pub fn read(parameters: &Object<'_>, idempotency_key: Option<String>) -> Result<Self, Invalid> {
        let (ImportOptions { dry_run, date_order, encoding, default_time_zone, ignore }, BatchOptions { on_conflict }) =
            (parameters.read()?, parameters.read()?);
        let date_order = date_order.map(|named| named.0);
        let defaults = ImportDefaults::names().filter_map(|name| Some(Ok((name, parameters.text(name)?))));
        Ok(Self {
            is_dry_run: dry_run.unwrap_or(false),
            defaults: read_cells(defaults, date_order)?,
            date_order,
            default_zone: default_time_zone,
            encoding: encoding.map(|named| named.0),
            on_conflict: on_conflict.unwrap_or_default().check(idempotency_key.as_deref())?,
            ignore: ignore.iter().flat_map(|names| names.split(',')).map(String::from).collect(),
            idempotency_key,
        })
    }
}

struct NamedDateOrder(DateOrder);

impl FromStr for NamedDateOrder {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().as_str() {
            "dmy" => Ok(Self(DateOrder::DayFirst)),
            "mdy" => Ok(Self(DateOrder::MonthFirst)),
            _ => Err("must be dmy (day first) or mdy (month first)".into()),
        }
    }
}

struct NamedEncoding(&'static Encoding);

impl FromStr for NamedEncoding {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let refuse =
            || format!("{} is not an encoding; write one like utf-8, windows-1252, gbk or shift_jis", quoted(name));
        Encoding::for_label_no_replacement(name.as_bytes()).map(Self).ok_or_else(refuse)
    }
}
