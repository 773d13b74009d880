//! Writes a list's statement so that only the chosen index can serve it.
//!
//! The other conditions are hidden from the planner: a column behind `|| ''`, and the other table in a scalar
//! subquery, which stays one lookup by primary key.

use super::Filter;
use crate::{
    notification::Status,
    store::{Shelf, abreast::EXISTS, sql::Sql},
};

/// As much of a recipient as `notification_by_recipient` holds.
const INDEXED_CHARS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    Schedule,
    Owner,
    Group,
    Recipient,
    /// The open rows that are due, among which are all that are SENDING.
    Due,
    Stage,
    Cause,
}

/// One stretch of an index. Several are merged where an index puts the app, the channel or the stage before the time.
pub struct Walk<'a> {
    index: Index,
    /// Where it starts, if the index has the apps apart. Only `Index::Stage` looks at more than the app.
    shelf: Option<&'a Shelf>,
}

fn stage_of(status: Status) -> &'static str {
    if status.is_finished() { status.as_str() } else { "OPEN" }
}

impl Filter {
    fn may_match_on(&self, shelf: &Shelf) -> bool {
        self.channel.as_ref().is_none_or(|channel| *channel == shelf.channel)
            && (self.statuses.is_empty() || self.statuses.iter().any(|status| stage_of(*status) == shelf.stage))
    }
}

impl Index {
    /// The indexes that can serve `filter`, the usually best first. There is always one.
    pub fn fitting(filter: &Filter) -> impl Iterator<Item = Self> {
        let narrow = [
            (Self::Schedule, filter.schedule_id.is_some()),
            (Self::Group, filter.group.is_some()),
            (Self::Owner, filter.owner.as_ref().is_some_and(|owner| !owner.is_empty())),
            (Self::Due, filter.statuses == [Status::Sending]),
            (Self::Cause, filter.cause.is_some()),
            // A recipient has fewer rows than its channel.
            (Self::Stage, !filter.statuses.is_empty() || filter.channel.is_some() && filter.to.is_none()),
            (Self::Recipient, filter.to.is_some()),
        ];
        let everything = (Self::Stage, narrow.iter().all(|(_, fits)| !fits));
        narrow.into_iter().chain([everything]).filter(|(_, fits)| *fits).map(|(index, _)| index)
    }

    /// Whether the index puts the app before the time, so that its walks need the shelves.
    pub fn has_apps_apart(self) -> bool {
        matches!(self, Self::Owner | Self::Group | Self::Stage)
    }

    /// `shelves` are in the order of their apps.
    pub fn walks<'a>(self, filter: &Filter, shelves: &'a [Shelf]) -> Vec<Walk<'a>> {
        if !self.has_apps_apart() {
            return vec![Walk { index: self, shelf: None }];
        }
        let mut wanted: Vec<&Shelf> = shelves.iter().filter(|shelf| filter.may_match_on(shelf)).collect();
        if self != Self::Stage {
            wanted.dedup_by(|a, b| a.app == b.app);
        }
        wanted.into_iter().map(|shelf| Walk { index: self, shelf: Some(shelf) }).collect()
    }
}

impl Walk<'_> {
    /// Selects a row for each entry of the stretch, whether or not the rest of the filter matches.
    pub fn entries(&self, sql: &mut Sql, filter: &Filter) -> String {
        format!("SELECT 1 FROM {} WHERE {}", self.table().0, self.stretch(sql, filter).join(" AND "))
    }

    /// Selects `trigger_time, id` of the rows that match.
    pub fn matches(&self, sql: &mut Sql, filter: &Filter) -> String {
        let (table, alias) = self.table();
        let mut conditions = self.stretch(sql, filter);
        if let (Some(app), None) = (&filter.app, self.shelf) {
            conditions.push(format!("{alias}.app || '' = {}", sql.bind(app.as_str())));
        }
        for (other, name, on_it) in
            [("notification", "n", on_notification(sql, filter)), ("delivery", "d", on_delivery(sql, filter))]
        {
            match on_it.join(" AND ") {
                all if all.is_empty() && (alias, name) == ("n", "d") => conditions.push(EXISTS.into()),
                all if all.is_empty() => {}
                all if name == alias => conditions.push(all),
                all => conditions.push(format!("(SELECT {all} FROM {other} {name} WHERE {name}.id = {alias}.id)")),
            }
        }
        format!("SELECT {alias}.trigger_time, {alias}.id FROM {table} WHERE {}", conditions.join(" AND "))
    }

    fn table(&self) -> (&'static str, &'static str) {
        match self.index {
            Index::Due | Index::Stage | Index::Cause => ("delivery d", "d"),
            _ => ("notification n", "n"),
        }
    }

    /// The conditions that bound the stretch.
    fn stretch(&self, sql: &mut Sql, filter: &Filter) -> Vec<String> {
        let alias = self.table().1;
        let mut conditions = match self.index {
            Index::Schedule => vec![format!("n.schedule_id = {}", sql.bind(filter.schedule_id))],
            Index::Owner => vec![format!("n.owner <> '' AND n.owner = {}", sql.bind(filter.owner.clone()))],
            Index::Group => {
                let of_owner = filter.owner.as_ref().map(|owner| format!("n.owner = {}", sql.bind(owner)));
                of_owner.into_iter().chain([format!("n.group_name = {}", sql.bind(filter.group.clone()))]).collect()
            }
            Index::Recipient => {
                let to = sql.bind(filter.to.clone());
                let [stored, wanted] = ["n.recipient", &to].map(|text| format!("substr({text}, 1, {INDEXED_CHARS})"));
                vec![format!("n.recipient IS NOT NULL AND {stored} = {wanted}")]
            }
            Index::Due => vec![format!("d.stage = 'OPEN' AND d.due <= {}", sql.now())],
            Index::Stage => Vec::new(),
            Index::Cause => vec![format!("d.last_code = {}", sql.bind(filter.cause.clone()))],
        };
        if let Some(Shelf { app, channel, stage }) = self.shelf {
            conditions.push(format!("{alias}.app = {}", sql.bind(app)));
            if self.index == Index::Stage {
                conditions.push(format!("d.channel = {} AND d.stage = {}", sql.bind(channel), sql.bind(stage)));
            }
        }
        // An index takes one bound on each side, so the cursor replaces the bound that it has passed.
        let (mut after, mut before) = (filter.after, filter.before);
        if let Some(cursor) = filter.cursor {
            let (time, id) = (sql.bind(cursor.trigger_time.0), sql.bind(cursor.id.0));
            let beyond = if filter.descending { "<" } else { ">" };
            conditions.push(format!("({alias}.trigger_time, {alias}.id) {beyond} ({time}, {id})"));
            after = after.filter(|after| filter.descending || *after > cursor.trigger_time);
            before = before.filter(|before| !filter.descending || *before <= cursor.trigger_time);
        }
        conditions.extend(after.map(|after| format!("{alias}.trigger_time >= {}", sql.bind(after.0))));
        conditions.extend(before.map(|before| format!("{alias}.trigger_time < {}", sql.bind(before.0))));
        conditions
    }
}

fn on_notification(sql: &mut Sql, filter: &Filter) -> Vec<String> {
    let owner = filter.owner.as_deref();
    let texts = [("n.owner", owner), ("n.group_name", filter.group.as_deref()), ("n.recipient", filter.to.as_deref())];
    let mut conditions = equalities(sql, &texts);
    conditions.extend(filter.for_token.then(|| "n.token_access IS NOT NULL".into()));
    conditions.extend(filter.schedule_id.map(|id| format!("coalesce(n.schedule_id = {}, FALSE)", sql.bind(id))));
    conditions
}

fn on_delivery(sql: &mut Sql, filter: &Filter) -> Vec<String> {
    let texts = [("d.channel", filter.channel.as_deref()), ("d.last_code", filter.cause.as_deref())];
    let mut conditions = equalities(sql, &texts);
    let statuses: Vec<String> = filter.statuses.iter().map(|status| format!("'{status}'")).collect();
    conditions.extend((!statuses.is_empty()).then(|| format!("d.status || '' IN ({})", statuses.join(", "))));
    conditions
}

/// A condition for each column that is given a text.
fn equalities(sql: &mut Sql, texts: &[(&str, Option<&str>)]) -> Vec<String> {
    texts.iter().filter_map(|(column, text)| Some(format!("{column} || '' = {}", sql.bind((*text)?)))).collect()
}
