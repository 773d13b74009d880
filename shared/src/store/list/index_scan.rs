//! Writes a list's statement so that only the chosen index can serve it.
//!
//! The other conditions are hidden from the planner: a column behind `|| ''`, and the other table in a scalar
//! subquery, which stays one lookup by primary key.

use sea_orm::Value;

use super::filter::Filter;
use crate::{
    domain::{Moment, Status, searched_recipient},
    store::index_prefixes::IndexPrefix,
};

/// What a filter by recipient compares.
const RECIPIENT: &str = "coalesce(n.searched_recipient, n.recipient)";
/// As much of a recipient as `notification_by_recipient` holds.
const INDEXED_CHARS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    Id,
    Key,
    Schedule,
    Contact,
    Owner,
    Group,
    Recipient,
    RecipientPrefix,
    /// The open rows that are due, among which are all that are SENDING.
    Due,
    Stage,
    Cause,
}

/// One range of an index. Several are merged where an index puts the app, the channel or the stage before the time.
pub struct IndexScan<'a> {
    index: Index,
    /// Where it starts, if the index has the apps apart. Only `Index::Stage` looks at more than the app.
    prefix: Option<&'a IndexPrefix>,
}

/// Collects the parameters of a statement whose conditions depend on the filter.
pub struct Parameters {
    pub values: Vec<Value>,
    now: Moment,
}

impl Parameters {
    pub fn new(now: Moment) -> Self {
        Self { values: Vec::new(), now }
    }

    /// Returns the text that stands for `value`.
    fn bind(&mut self, value: impl Into<Value>) -> String {
        self.values.push(value.into());
        format!("${}", self.values.len())
    }
}

impl Filter {
    fn may_match_on(&self, prefix: &IndexPrefix) -> bool {
        self.channel.as_ref().is_none_or(|channel| *channel == prefix.channel)
            && (self.statuses.is_empty() || self.statuses.iter().any(|status| status.stage() == prefix.stage))
    }
}

impl Index {
    /// The indexes that can serve `filter`, the usually best first. There is always one.
    pub fn fitting(filter: &Filter) -> impl Iterator<Item = Self> {
        let narrow = [
            (Self::Id, filter.id.is_some()),
            (Self::Key, filter.key.is_some()),
            (Self::Schedule, filter.schedule_id.is_some()),
            (Self::Contact, filter.contact.is_some()),
            (Self::Group, filter.group.is_some()),
            (Self::Owner, filter.owner.as_ref().is_some_and(|owner| !owner.is_empty())),
            (Self::Due, filter.statuses == [Status::Sending]),
            (Self::Cause, filter.cause.is_some()),
            // A recipient has fewer rows than its channel.
            (Self::Stage, !filter.statuses.is_empty() || filter.channel.is_some() && filter.to.is_none()),
            (Self::Recipient, filter.to.is_some()),
        ];
        let everything = (Self::Stage, narrow.iter().all(|(_, fits)| !fits));
        // Its matches must be sorted, so it is the last choice: where there are many, another index soon meets a page of them.
        let by_prefix = (Self::RecipientPrefix, filter.to_prefix.is_some());
        narrow.into_iter().chain([everything, by_prefix]).filter(|(_, fits)| *fits).map(|(index, _)| index)
    }

    /// Whether the index puts the app before the time, so that its scans need the prefixes.
    pub fn needs_prefixes(self) -> bool {
        matches!(self, Self::Contact | Self::Owner | Self::Group | Self::Stage)
    }

    /// `prefixes` are in the order of their apps.
    pub fn scans<'a>(self, filter: &Filter, prefixes: &'a [IndexPrefix]) -> Vec<IndexScan<'a>> {
        if !self.needs_prefixes() {
            return vec![IndexScan { index: self, prefix: None }];
        }
        let mut wanted: Vec<&IndexPrefix> = prefixes.iter().filter(|prefix| filter.may_match_on(prefix)).collect();
        if self != Self::Stage {
            wanted.dedup_by(|a, b| a.app == b.app);
        }
        wanted.into_iter().map(|prefix| IndexScan { index: self, prefix: Some(prefix) }).collect()
    }
}

impl IndexScan<'_> {
    /// Selects a row for each entry of the range, whether or not the rest of the filter matches.
    pub fn entries(&self, parameters: &mut Parameters, filter: &Filter) -> String {
        format!("SELECT 1 FROM {} WHERE {}", self.table().0, self.range(parameters, filter).join(" AND "))
    }

    /// Selects `trigger_time, id` of the rows that match.
    pub fn matches(&self, parameters: &mut Parameters, filter: &Filter) -> String {
        let (table, alias) = self.table();
        let mut conditions = self.range(parameters, filter);
        if let (Some(app), None) = (&filter.app, self.prefix) {
            conditions.push(format!("{alias}.app || '' = {}", parameters.bind(app.as_str())));
        }
        for (other, name, on_it) in [
            ("notification", "n", on_notification(parameters, filter)),
            ("delivery", "d", on_delivery(parameters, filter)),
        ] {
            match on_it.join(" AND ") {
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

    /// The conditions that bound the range.
    fn range(&self, parameters: &mut Parameters, filter: &Filter) -> Vec<String> {
        let alias = self.table().1;
        let mut conditions = match self.index {
            Index::Id => vec![format!("n.id = {}", parameters.bind(filter.id.map(|id| id.0)))],
            Index::Key => vec![format!("n.caller_key = {}", parameters.bind(filter.key.clone()))],
            Index::Schedule => vec![format!("n.schedule_id = {}", parameters.bind(filter.schedule_id))],
            Index::Contact => vec![format!("n.contact = {}", parameters.bind(filter.contact.clone()))],
            Index::Owner => vec![format!("n.owner <> '' AND n.owner = {}", parameters.bind(filter.owner.clone()))],
            Index::Group => {
                let of_owner = filter.owner.as_ref().map(|owner| format!("n.owner = {}", parameters.bind(owner)));
                of_owner
                    .into_iter()
                    .chain([format!("n.group_name = {}", parameters.bind(filter.group.clone()))])
                    .collect()
            }
            Index::Recipient => {
                let to = parameters.bind(filter.to.as_deref().map(searched_recipient));
                let [stored, wanted] = [RECIPIENT, &to].map(|text| format!("substr({text}, 1, {INDEXED_CHARS})"));
                vec![format!("n.recipient IS NOT NULL AND {stored} = {wanted}")]
            }
            Index::RecipientPrefix => {
                let prefix = filter.to_prefix.as_deref().unwrap_or_default();
                let [first, last] = [prefix, &successor(prefix)].map(|text| parameters.bind(text));
                let [stored, first, last] =
                    [RECIPIENT, &first, &last].map(|text| format!("substr({text}, 1, {INDEXED_CHARS})"));
                vec![format!("n.recipient IS NOT NULL AND {stored} BETWEEN {first} AND {last}")]
            }
            Index::Due => vec![format!("d.stage = 'OPEN' AND d.due <= {}", parameters.bind(parameters.now.0))],
            Index::Stage => Vec::new(),
            Index::Cause => vec![format!("d.last_code = {}", parameters.bind(filter.cause.clone()))],
        };
        if let Some(IndexPrefix { app, channel, stage }) = self.prefix {
            conditions.push(format!("{alias}.app = {}", parameters.bind(app)));
            if self.index == Index::Stage {
                conditions.push(format!(
                    "d.channel = {} AND d.stage = {}",
                    parameters.bind(channel),
                    parameters.bind(stage)
                ));
            }
        }
        // An index takes one bound on each side, so the cursor replaces the bound that it has passed.
        let (mut after, mut before) = (filter.after, filter.before);
        if let Some(cursor) = filter.cursor {
            let (time, id) = (parameters.bind(cursor.trigger_time.0), parameters.bind(cursor.id.0));
            let beyond = if filter.descending { "<" } else { ">" };
            conditions.push(format!("({alias}.trigger_time, {alias}.id) {beyond} ({time}, {id})"));
            after = after.filter(|after| filter.descending || *after > cursor.trigger_time);
            before = before.filter(|before| !filter.descending || *before <= cursor.trigger_time);
        }
        conditions.extend(after.map(|after| format!("{alias}.trigger_time >= {}", parameters.bind(after.0))));
        conditions.extend(before.map(|before| format!("{alias}.trigger_time < {}", parameters.bind(before.0))));
        conditions
    }
}

fn on_notification(parameters: &mut Parameters, filter: &Filter) -> Vec<String> {
    let (owner, to) = (filter.owner.as_deref(), filter.to.as_deref().map(searched_recipient));
    let texts = [
        ("n.owner", owner),
        ("n.caller_key", filter.key.as_deref()),
        ("n.group_name", filter.group.as_deref()),
        ("n.contact", filter.contact.as_deref()),
        (RECIPIENT, to.as_deref()),
    ];
    let mut conditions = equalities(parameters, &texts);
    conditions.extend(filter.id.map(|id| format!("n.id = {}", parameters.bind(id.0))));
    conditions.extend(filter.to_prefix.as_deref().map(|prefix| {
        format!("substr({RECIPIENT} || '', 1, {}) = {}", prefix.chars().count(), parameters.bind(prefix))
    }));
    conditions.extend(filter.for_token.then(|| "n.token_access IS NOT NULL".into()));
    conditions.extend(filter.schedule_id.map(|id| format!("coalesce(n.schedule_id = {}, FALSE)", parameters.bind(id))));
    conditions
}

fn on_delivery(parameters: &mut Parameters, filter: &Filter) -> Vec<String> {
    let texts = [("d.channel", filter.channel.as_deref()), ("d.last_code", filter.cause.as_deref())];
    let mut conditions = equalities(parameters, &texts);
    conditions.extend(filter.destination.map(|it| format!("d.destination + 0 = {}", parameters.bind(it.0))));
    let statuses: Vec<String> = filter.statuses.iter().map(|status| format!("'{status}'")).collect();
    conditions.extend((!statuses.is_empty()).then(|| format!("d.status || '' IN ({})", statuses.join(", "))));
    conditions
}

/// A condition for each column that is given a text.
fn equalities(parameters: &mut Parameters, texts: &[(&str, Option<&str>)]) -> Vec<String> {
    texts.iter().filter_map(|(column, text)| Some(format!("{column} || '' = {}", parameters.bind((*text)?)))).collect()
}

/// The first text that comes after all those that begin with `prefix`, which ends in an ASCII character.
fn successor(prefix: &str) -> String {
    let mut text = prefix.to_owned();
    let last = text.pop().and_then(|last| char::from_u32(u32::from(last) + 1));
    text.extend(last);
    text
}
