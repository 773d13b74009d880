//! Finds the members of a group.

use sea_orm::{
    ColumnTrait, EntityTrait, Order, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select,
    sea_query::{Expr, ExprTrait},
};
use uuid::Uuid;

use crate::{
    domain::{NotificationId, Status, StoredNotification},
    store::{
        entities::notification::{Column, Entity},
        error::Result,
        session::Session,
    },
};

/// A group's name means something only within its app and owner.
#[derive(Clone, Copy, Debug)]
pub struct Group<'a> {
    pub app: &'a str,
    /// `None` joins the groups of this name of the app and of all its owners.
    pub owner: Option<&'a str>,
    pub name: &'a str,
}

impl Session {
    /// Up to `count` members from either end of the group, in the order of their trigger times. With `for_token`, those
    /// that a browser token may not see are left out.
    pub async fn ends_of_group(
        &self,
        group: Group<'_>,
        count: u64,
        for_token: bool,
    ) -> Result<Vec<StoredNotification>> {
        // The app's own are searched apart, since they may be many, and only one owner's are in order in the index.
        let parts = match group.owner {
            Some(_) => vec![members(group)],
            None => vec![members(Group { owner: Some(""), ..group }), members(group).filter(Expr::cust("owner > ''"))],
        };
        let mut ids: Vec<Uuid> = Vec::new();
        for part in parts {
            let part = part
                .column(Column::Id)
                .apply_if(for_token.then(|| Column::TokenAccess.is_not_null()), QueryFilter::filter);
            for order in [Order::Asc, Order::Desc] {
                let end = part.clone().order_by(Column::TriggerTime, order.clone()).order_by(Column::Id, order);
                ids.append(&mut end.limit(count).into_tuple().all(&self.db).await?);
            }
        }
        let mut rows = self.find_many(&ids.into_iter().map(NotificationId).collect::<Vec<_>>()).await?;
        rows.sort_by_key(|stored| stored.notification.trigger_time);
        Ok(rows)
    }

    /// The owners whose groups of this name `group` stands for. The app's own is that of the empty owner.
    pub async fn owners_in_group(&self, group: Group<'_>) -> Result<Vec<String>> {
        if let Some(owner) = group.owner {
            return Ok(vec![owner.into()]);
        }
        let owners = members(group).column(Column::Owner).distinct().filter(Expr::cust("owner > ''"));
        let mut owners: Vec<String> = owners.filter(has_status(&UNSENT)).into_tuple().all(&self.db).await?;
        owners.push(String::new());
        Ok(owners)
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
