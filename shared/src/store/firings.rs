//! The notifications that schedules have made.

use sea_orm::{
    ColumnTrait, EntityTrait, FromQueryResult, QueryFilter, QueryOrder, QuerySelect,
    sea_query::{Expr, LockBehavior, LockType},
};
use uuid::Uuid;

use super::{
    entities::{delivery, notification},
    error::Result,
    session::{CHUNK_ROWS, Session, Transaction, is_among},
};
use crate::domain::{
    Moment, NotificationId,
    calendar::{CONFIRM_AFTER, LOOK_AHEAD},
};

/// A condition on a row of `notification`.
pub(super) const IS_UNSENT: &str =
    "(SELECT status FROM delivery WHERE id = notification.id) IN ('PENDING', 'SENDING', 'FAILED')";

/// Which of the duties on firings have something to do.
#[derive(Clone, Copy, Debug, Default, FromQueryResult)]
pub struct FiringWork {
    pub prepare: bool,
    pub confirm: bool,
}

/// A schedule's unsent firings up to a time before which it will make no more.
///
/// A fast schedule has millions of finished firings. They are searched before a transaction begins, so that SQLite's
/// other writers do not wait for the search.
pub struct FiringSearch {
    schedule: Uuid,
    until: Moment,
    ids: Vec<NotificationId>,
}

impl Session {
    /// One read of the first entry of two indexes, which is all that idle schedules cost.
    pub async fn firing_work(&self) -> Result<FiringWork> {
        const SQL: &str = "SELECT
            coalesce((SELECT min(next_time) FROM schedule WHERE next_time >= 0) < $1, FALSE) AS prepare,
            coalesce((SELECT min(due) FROM delivery WHERE misfire_time IS NOT NULL AND due >= 0) < $2, FALSE) AS confirm";
        let values = vec![(self.now() + LOOK_AHEAD).0.into(), (self.now() - CONFIRM_AFTER).0.into()];
        Ok(self.query(SQL, values).await?.pop().unwrap_or_default())
    }

    /// Begins the search for the unsent firings of a schedule whose next firing is at `next_time`.
    pub async fn search_firings(&self, schedule: Uuid, next_time: Option<Moment>) -> Result<FiringSearch> {
        // The margin covers a firing that is run by hand meanwhile, on a process whose clock is a little behind.
        let until = next_time.unwrap_or(Moment::MAX).min(self.now()) - LOOK_AHEAD;
        Ok(FiringSearch { schedule, until, ids: self.firings_between(schedule, Moment(0), until).await? })
    }

    /// The unsent firings that were planned for later than `after`, and no later than `until`, in the order of their ids.
    pub async fn firings_between(&self, schedule: Uuid, after: Moment, until: Moment) -> Result<Vec<NotificationId>> {
        use notification::Column::{FiringTime, Id, ScheduleId};
        let firings = notification::Entity::find().select_only().column(Id).filter(ScheduleId.eq(schedule));
        let firings =
            firings.filter(FiringTime.gt(after.0)).filter(FiringTime.lte(until.0)).filter(Expr::cust(IS_UNSENT));
        let mut ids: Vec<Uuid> = firings.into_tuple().all(&self.db.with_long_time_limit()).await?;
        ids.sort_unstable();
        Ok(ids.into_iter().map(NotificationId).collect())
    }
}

impl Transaction {
    /// Ends the search, now that the schedule is locked: all of its firings that could still be sent.
    pub async fn unsent_firings(&self, search: &FiringSearch) -> Result<Vec<NotificationId>> {
        let newer = self.firings_between(search.schedule, search.until, Moment::MAX).await?;
        Ok([search.ids.as_slice(), &newer].concat())
    }

    /// Takes the planned times from a chunk of cancelled firings, so that their schedule can fire at those times again.
    pub async fn release_firing_times(&self, ids: &[NotificationId]) -> Result<()> {
        let release = notification::Entity::update_many().col_expr(notification::Column::FiringTime, Expr::null());
        release.filter(is_among(notification::Column::Id, ids)).exec(&self.db).await?;
        Ok(())
    }

    /// Lifts the misfire deadlines of a chunk of firings whose time has come, and returns how many. One whose deadline
    /// has passed was missed, and gets it as its expiry.
    pub async fn confirm_firings(&self) -> Result<usize> {
        use delivery::Column::{Due, ExpireTime, Id, MisfireTime};
        let now = self.now();
        let come = delivery::Entity::find().select_only().column(Id).filter(MisfireTime.is_not_null());
        let come = come.filter(Due.lte((now - CONFIRM_AFTER).0)).order_by_asc(Due).limit(CHUNK_ROWS as u64);
        let come = come.lock_with_behavior(LockType::Update, LockBehavior::SkipLocked).into_tuple::<Uuid>();
        let ids: Vec<NotificationId> = come.all(&self.db).await?.into_iter().map(NotificationId).collect();
        let expiry = Expr::case(MisfireTime.lt(now.0), Expr::col(MisfireTime)).finally(Expr::col(ExpireTime));
        let confirm =
            delivery::Entity::update_many().col_expr(ExpireTime, expiry.into()).col_expr(MisfireTime, Expr::null());
        confirm.filter(is_among(Id, &ids)).exec(&self.db).await?;
        Ok(ids.len())
    }
}
