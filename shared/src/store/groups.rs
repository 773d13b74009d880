//! Finds and counts the members of a group. A group has no table: it is a label on its notifications.

use std::collections::BTreeMap;

use sea_orm::{
    ColumnTrait, DbErr, EntityTrait, QueryFilter, QuerySelect, QueryTrait, Select,
    sea_query::{Expr, ExprTrait},
};
use uuid::Uuid;

use super::{
    entities::notification::{Column, Entity},
    error::Result,
    session::Session,
};
use crate::domain::{NotificationId, Status};

/// A group's name means something only within its app and owner.
#[derive(Clone, Copy, Debug)]
pub struct Group<'a> {
    pub app: &'a str,
    /// `None` joins the groups of this name of the app and of all its owners.
    pub owner: Option<&'a str>,
    pub name: &'a str,
}

#[derive(Clone, Debug, Default)]
pub struct GroupCounts {
    pub by_status: BTreeMap<Status, u64>,
    /// How many were sent with each lateness, in milliseconds.
    pub by_lateness: BTreeMap<i64, u64>,
}

impl Session {
    /// With `for_token`, notifications that a browser token may not see are left out.
    pub async fn count_group(&self, group: Group<'_>, for_token: bool) -> Result<GroupCounts> {
        // A SENT row has a lateness and no other has, so one lookup for each row tells both.
        const STATE: &str =
            "(SELECT coalesce(CAST(lateness AS TEXT), status) FROM delivery WHERE id = notification.id)";
        let states =
            members(group).expr_as(Expr::cust(STATE), "state").expr(Expr::cust("count(*)")).group_by(Expr::cust("1"));
        let states =
            states.apply_if(for_token.then_some(()), |states, ()| states.filter(Column::TokenAccess.is_not_null()));
        let mut counts = GroupCounts::default();
        for (state, count) in states.into_tuple::<(String, i64)>().all(&self.db).await? {
            let lateness: Option<i64> = state.parse().ok();
            let status = if lateness.is_some() { Status::Sent } else { state.parse().map_err(DbErr::Type)? };
            *counts.by_status.entry(status).or_default() += count.unsigned_abs();
            counts.by_lateness.extend(lateness.map(|lateness| (lateness, count.unsigned_abs())));
        }
        Ok(counts)
    }

    /// The members with one of `statuses`. They are sorted, because every statement takes row locks in the order of ids.
    pub async fn group_members(&self, group: Group<'_>, statuses: &[Status]) -> Result<Vec<NotificationId>> {
        let members = members(group).column(Column::Id).filter(has_status(statuses));
        let mut ids: Vec<Uuid> = members.into_tuple().all(&self.db).await?;
        ids.sort_unstable();
        Ok(ids.into_iter().map(NotificationId).collect())
    }

    pub async fn is_group_empty(&self, group: Group<'_>) -> Result<bool> {
        Ok(members(group).column(Column::Id).into_tuple::<Uuid>().one(&self.db).await?.is_none())
    }

    /// Whether one of the app's owners has an unsent notification in a group of this name. One that a browser token made
    /// counts only `with_tokens`.
    pub async fn has_owners_namesake(&self, group: Group<'_>, with_tokens: bool) -> Result<bool> {
        let of_owners = members(Group { owner: None, ..group }).column(Column::Id).filter(Expr::cust("owner > ''"));
        let made_by_app = (!with_tokens).then(|| Expr::cust("coalesce(token_access, '') <> 'own'"));
        let unsent = of_owners.apply_if(made_by_app, QueryFilter::filter).filter(has_status(&UNSENT));
        Ok(unsent.into_tuple::<Uuid>().one(&self.db).await?.is_some())
    }

    /// Another app that has an unsent notification in a group of this name.
    pub async fn app_with_namesake(&self, group: Group<'_>) -> Result<Option<String>> {
        let namesakes = Entity::find().select_only().column(Column::App).filter(Column::GroupName.eq(group.name));
        Ok(namesakes.filter(Column::App.ne(group.app)).filter(has_status(&UNSENT)).into_tuple().one(&self.db).await?)
    }
}

const UNSENT: [Status; 3] = [Status::Pending, Status::Sending, Status::Failed];

/// Selects no column yet. Only the index by group can serve its conditions.
fn members(group: Group<'_>) -> Select<Entity> {
    let in_app =
        Entity::find().select_only().filter(Column::GroupName.eq(group.name)).filter(Column::App.eq(group.app));
    in_app.apply_if(group.owner, |members, owner| members.filter(Column::Owner.eq(owner)))
}

/// A subquery, which stays one lookup by primary key where a join may be planned as a scan of the whole table.
fn has_status(statuses: &[Status]) -> Expr {
    Expr::cust("(SELECT status FROM delivery WHERE id = notification.id)")
        .is_in(statuses.iter().map(|status| status.as_str()))
}
