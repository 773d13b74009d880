//! The pauses and rates of groups.

use sea_orm::{
    ColumnTrait, EntityTrait, QueryFilter, QueryTrait,
    sea_query::{Expr, OnConflict},
};

use super::members::Group;
use crate::{
    domain::{Lane, Moment, NameHash, Rate},
    store::{
        entities::group_state::{Column, Entity, Model},
        error::Result,
        session::{Session, Transaction},
    },
};

/// The owner of the row that a request for every owner writes.
const EVERY_OWNER: &str = "*";
/// The `held_until` of a group that is paused or has a rate.
pub(super) const STILL_HELD: i64 = i64::MAX;

/// A condition on `delivery`: no pause or rate of its group has held it back on purpose since the time `$1`.
pub(in crate::store) const NOT_HELD: &str = "(lane_group = 0 OR (lane_app, lane_group) NOT IN (SELECT lane_app, lane_group FROM group_state WHERE held_until >= $1))";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GroupHold {
    pub is_paused: bool,
    pub rate: Option<Rate>,
}

#[derive(Clone, Copy, Debug)]
pub enum Steering {
    Pause,
    Resume,
    SetRate(Option<Rate>),
}

impl Model {
    pub(super) fn rate(&self) -> Option<Rate> {
        self.rate.as_ref()?.parse().ok()
    }
}

/// The name under which claims from an app's groups keep those from being steered. It is odd, and a host's is not.
pub(super) fn lock_of(app: NameHash) -> i64 {
    app.0.into()
}

impl Session {
    /// What holds the group back, whether that was said of it alone or of every owner's.
    pub async fn group_hold(&self, group: Group<'_>) -> Result<GroupHold> {
        let owners = [group.owner.unwrap_or(EVERY_OWNER), EVERY_OWNER];
        let rows = Entity::find().filter(Column::GroupName.eq(group.name)).filter(Column::App.eq(group.app));
        let mut rows = rows.filter(Column::Owner.is_in(owners)).all(&self.db).await?;
        rows.sort_by_key(|row| row.owner == EVERY_OWNER);
        Ok(GroupHold { is_paused: rows.iter().any(|row| row.paused), rate: rows.iter().find_map(Model::rate) })
    }

    pub(in crate::store) async fn is_group_held(&self, lane: Lane) -> Result<bool> {
        let held = Entity::find().filter(Column::LaneGroup.eq(lane.group.0)).filter(Column::LaneApp.eq(lane.app.0));
        Ok(held.filter(Column::HeldUntil.eq(STILL_HELD)).one(&self.db).await?.is_some())
    }

    /// Forgets the groups that have held nothing back since `before`, and the counts that have come to zero.
    pub async fn prune_group_states(&self, before: Moment) -> Result<()> {
        Entity::delete_many().filter(Column::HeldUntil.lt(before.0)).exec(&self.db).await?;
        self.db.with_long_time_limit().query("DELETE FROM group_count WHERE count = 0", []).await?;
        Ok(())
    }
}

impl Transaction {
    /// Waits for the claims from the lanes of the app's groups that are under way, and lets no other begin until this transaction ends.
    /// So each of those either has ended before a pause or a correction is committed, or sees it.
    pub async fn lock_groups(&self, app: &str) -> Result<()> {
        self.lock_name(lock_of(NameHash::of(app))).await
    }

    /// The groups must be locked. What is said of every owner's group replaces what was said of each.
    pub async fn steer_group(&self, group: Group<'_>, steering: Steering) -> Result<()> {
        let owners = match (group.owner, steering) {
            (Some(owner), _) => vec![owner],
            // The app's own may be many, and with a pause of their own they need not move to another lane.
            (None, Steering::Pause) => vec![EVERY_OWNER, ""],
            (None, _) => vec![EVERY_OWNER],
        };
        let new = owners.into_iter().map(|owner| Model {
            group_name: group.name.into(),
            app: group.app.into(),
            owner: owner.into(),
            lane_app: NameHash::of(group.app).0,
            lane_group: NameHash::of_group(owner, group.name).0,
            paused: false,
            rate: None,
            next_send_us: 0,
            held_until: 0,
        });
        let keep = OnConflict::new().do_nothing().to_owned();
        self.insert_models(new.collect(), |insert| _ = insert.on_conflict(keep)).await?;

        let update = |column: Column, value: Expr| {
            let rows = Entity::update_many().filter(Column::GroupName.eq(group.name)).filter(Column::App.eq(group.app));
            rows.apply_if(group.owner, |rows, owner| rows.filter(Column::Owner.eq(owner))).col_expr(column, value)
        };
        let change = match steering {
            Steering::Pause => update(Column::Paused, Expr::value(true)),
            Steering::Resume => update(Column::Paused, Expr::value(false)),
            Steering::SetRate(rate) => {
                let is_named = Column::Owner.eq(group.owner.unwrap_or(EVERY_OWNER));
                update(Column::Rate, Expr::case(is_named, rate.map(|rate| rate.to_string())).into())
            }
        };
        change.exec(&self.db).await?;
        let held_until = Expr::case(Expr::cust("paused OR rate IS NOT NULL"), STILL_HELD)
            .case(Column::HeldUntil.eq(STILL_HELD), self.now().0)
            .finally(Expr::col(Column::HeldUntil));
        update(Column::HeldUntil, held_until.into()).exec(&self.db).await?;
        Ok(())
    }

    pub async fn delete_group_states_of(&self, app: &str, owner: &str) -> Result<()> {
        Entity::delete_many().filter(Column::App.eq(app)).filter(Column::Owner.eq(owner)).exec(&self.db).await?;
        Ok(())
    }
}
