//! One column of many rows, on its way into a statement.

use sea_orm::Value;
use serde::Serialize;
use uuid::Uuid;

use crate::notification::Moment;

/// Each choice of shared columns is another statement to prepare, which a few rows are not worth.
const FEWEST_SHARING: usize = 64;

pub(super) enum Column<'a> {
    Id(Vec<Option<Uuid>>),
    Int(Vec<Option<i64>>),
    Bool(Vec<Option<bool>>),
    Text(Vec<Option<&'a str>>),
}

#[derive(PartialEq, Serialize)]
#[serde(untagged)]
pub(super) enum Cell<'a> {
    Id(Uuid),
    Int(i64),
    Bool(bool),
    Text(&'a str),
}

impl<'a> Column<'a> {
    pub fn id<R, V: Into<Option<Uuid>>>(rows: &'a [R], get: impl Fn(&'a R) -> V) -> Self {
        Self::Id(rows.iter().map(|row| get(row).into()).collect())
    }

    pub fn int<R, V: Into<Option<i64>>>(rows: &'a [R], get: impl Fn(&'a R) -> V) -> Self {
        Self::Int(rows.iter().map(|row| get(row).into()).collect())
    }

    pub fn time<R, V: Into<Option<Moment>>>(rows: &'a [R], get: impl Fn(&'a R) -> V) -> Self {
        Self::int(rows, |row| get(row).into().map(|moment| moment.0))
    }

    pub fn bool<R>(rows: &'a [R], get: impl Fn(&'a R) -> bool) -> Self {
        Self::Bool(rows.iter().map(|row| Some(get(row))).collect())
    }

    pub fn text<R, V: Into<Option<&'a str>>>(rows: &'a [R], get: impl Fn(&'a R) -> V) -> Self {
        Self::Text(rows.iter().map(|row| get(row).into()).collect())
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Id(cells) => cells.len(),
            Self::Int(cells) => cells.len(),
            Self::Bool(cells) => cells.len(),
            Self::Text(cells) => cells.len(),
        }
    }

    pub fn cell(&self, row: usize) -> Option<Cell<'a>> {
        match self {
            Self::Id(cells) => cells[row].map(Cell::Id),
            Self::Int(cells) => cells[row].map(Cell::Int),
            Self::Bool(cells) => cells[row].map(Cell::Bool),
            Self::Text(cells) => cells[row].map(Cell::Text),
        }
    }

    pub fn is_all_null(&self) -> bool {
        (0..self.len()).all(|row| self.cell(row).is_none())
    }

    /// The value that all rows share, as a campaign's do in most columns. Ids never count, so rows stay countable.
    pub fn shared_value(&self) -> Option<Value> {
        let first = (self.len() >= FEWEST_SHARING).then(|| self.cell(0))?;
        if (1..self.len()).any(|row| self.cell(row) != first) {
            return None;
        }
        match first? {
            Cell::Id(_) => None,
            Cell::Int(value) => Some(value.into()),
            Cell::Bool(value) => Some(value.into()),
            Cell::Text(value) => Some(value.into()),
        }
    }

    pub fn presence(&self) -> Vec<bool> {
        (0..self.len()).map(|row| self.cell(row).is_some()).collect()
    }

    /// SeaORM cannot bind a NULL inside an array, so a gap is filled here and told by `presence`.
    pub fn into_array(self) -> (Value, &'static str) {
        fn filled<T: Default>(cells: Vec<Option<T>>) -> Vec<T> {
            cells.into_iter().map(Option::unwrap_or_default).collect()
        }
        match self {
            Self::Id(cells) => (filled(cells).into(), "uuid"),
            Self::Int(cells) => (filled(cells).into(), "bigint"),
            Self::Bool(cells) => (filled(cells).into(), "boolean"),
            Self::Text(cells) => (filled(cells).into_iter().map(String::from).collect::<Vec<_>>().into(), "text"),
        }
    }
}
