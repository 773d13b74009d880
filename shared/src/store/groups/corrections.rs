//! The corrections of groups. `group_columns.sql` says which one a notification takes.

use std::collections::{HashMap, HashSet};

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, Select, sea_query::Expr};

use super::members::Group;
use crate::{
    domain::{Correction, Notification, Rewording},
    store::{
        entities::{
            correction::{Column, Entity, Model},
            to_json,
        },
        error::{Result, StoreError},
        handle::Store,
        session::{CHUNK_ROWS, Session, Transaction, is_any_of},
    },
};

/// A group's name, app and owner.
type GroupKey = (String, String, String);

/// Bounds the memory of an import with a group for each row.
const MAX_REMEMBERED: usize = 10_000;
const IS_LATEST: &str = "revision = (SELECT max(revision) FROM correction c
    WHERE c.group_name = correction.group_name AND c.app = correction.app AND c.owner = correction.owner)";
const IS_UNUSED: &str = "NOT EXISTS (SELECT 1 FROM notification n
    WHERE n.group_name = correction.group_name AND n.app = correction.app AND n.owner = correction.owner
        AND NOT (SELECT erased FROM delivery d WHERE d.id = n.id))";

/// The revisions that one transaction has found. It keeps to them, so a correction that is made while an import is being
/// saved reaches all of that or none.
#[derive(Default)]
pub struct Revisions(HashMap<GroupKey, i64>);

fn key_of(row: &Notification) -> Option<GroupKey> {
    Some((row.group.clone()?, row.app.clone(), row.owner.clone()))
}

fn groups_with_corrections() -> Select<Entity> {
    Entity::find().select_only().columns([Column::GroupName, Column::App, Column::Owner])
}

impl Session {
    /// Gives each of `rows` the latest revision of its group, so that it keeps its words until the next correction.
    pub async fn set_revisions(&self, rows: &mut [Notification], Revisions(known): &mut Revisions) -> Result<()> {
        let is_same_group =
            |a: &Notification, b: &Notification| (&a.group, &a.app, &a.owner) == (&b.group, &b.app, &b.owner);
        if known.len() > MAX_REMEMBERED {
            known.clear();
        }
        let wanted = rows.chunk_by(is_same_group).filter_map(|run| key_of(&run[0]));
        let unknown: HashSet<GroupKey> = wanted.filter(|key| !known.contains_key(key)).collect();
        let names: Vec<&str> = unknown.iter().map(|(name, ..)| name.as_str()).collect();
        known.extend(unknown.iter().map(|key| (key.clone(), 0)));
        for chunk in names.chunks(CHUNK_ROWS) {
            let found = groups_with_corrections()
                .column(Column::Revision)
                .filter(is_any_of(Column::GroupName, chunk.iter().copied()));
            for (name, app, owner, revision) in found.filter(Expr::cust(IS_LATEST)).into_tuple().all(&self.db).await? {
                let key: GroupKey = (name, app, owner);
                known.extend(unknown.contains(&key).then_some((key, revision)));
            }
        }
        for run in rows.chunk_by_mut(is_same_group) {
            let revision = key_of(&run[0]).map_or(0, |key| known[&key]);
            run.iter_mut().for_each(|row| row.revision = revision);
        }
        Ok(())
    }

    /// Deletes the corrections of those of `groups` that have no notification left, or only erased ones.
    async fn delete_unused_corrections(&self, groups: impl IntoIterator<Item = GroupKey>) -> Result<()> {
        for (name, app, owner) in groups {
            let of_group =
                [Column::GroupName.eq(name), Column::App.eq(app), Column::Owner.eq(owner), Expr::cust(IS_UNUSED)];
            of_group.into_iter().fold(Entity::delete_many(), QueryFilter::filter).exec(&self.db).await?;
        }
        Ok(())
    }
}

impl Transaction {
    /// Corrects the group of this name of each of `owners`. The groups must be locked.
    pub async fn correct_group(&self, group: Group<'_>, owners: &[String], rewording: &Rewording) -> Result<()> {
        for chunk in owners.chunks(CHUNK_ROWS) {
            let latest = Entity::find().filter(Column::GroupName.eq(group.name)).filter(Column::App.eq(group.app));
            let latest = latest.filter(is_any_of(Column::Owner, chunk.iter())).filter(Expr::cust(IS_LATEST));
            let latest: HashMap<String, String> =
                latest.all(&self.db).await?.into_iter().map(|row| (row.owner, row.wording)).collect();
            let next = chunk.iter().map(|owner| {
                let last: Option<Correction> = latest.get(owner).map(|text| serde_json::from_str(text)).transpose()?;
                let correction = last.unwrap_or_default().followed_by(rewording.clone(), self.now());
                Ok(Model {
                    group_name: group.name.into(),
                    app: group.app.into(),
                    owner: owner.clone(),
                    revision: correction.revision,
                    template: correction.template().map(String::from),
                    wording: to_json(&correction),
                })
            });
            let unreadable =
                |error: serde_json::Error| StoreError::Refused(format!("a correction cannot be read: {error}"));
            self.insert_models(next.collect::<Result<_, _>>().map_err(unreadable)?, |_| {}).await?;
        }
        Ok(())
    }

    /// Deletes the corrections that only the notifications that have just been `erased` had.
    pub(in crate::store) async fn erase_corrections(&self, erased: impl Iterator<Item = &Notification>) -> Result<()> {
        self.delete_unused_corrections(erased.filter_map(key_of).collect::<HashSet<_>>()).await
    }
}

impl Store {
    pub async fn prune_corrections(&self) -> Result<()> {
        let unused = groups_with_corrections().distinct().filter(Expr::cust(IS_UNUSED)).limit(CHUNK_ROWS as u64);
        let unused: Vec<GroupKey> = unused.into_tuple().all(&self.reader().db.with_long_time_limit()).await?;
        self.writer().delete_unused_corrections(unused).await
    }
}
