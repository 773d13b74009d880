//! PENDING to SENDING: the one step that decides who sends a notification, and that it is not early.

use std::{collections::HashMap, time::Duration};

use sea_orm::{
    ColumnTrait, EntityTrait, FromQueryResult, QueryFilter, QueryOrder, QueryResult, QuerySelect,
    sea_query::{Expr, ExprTrait, LockBehavior, LockType},
};
use uuid::Uuid;

use super::{
    backend::ClaimRequest,
    entities::{
        delivery::{self, AlarmColumns, LaneColumns},
        notification,
    },
    error::Result,
    handle::Store,
    session::{Session, Transaction, is_among},
};
use crate::domain::{
    Alarm, ClaimedNotification, GroupLanes, Lane, Moment, NameHash, NotificationId, Position, Scope, Status,
};

/// A row that a claim left behind although it had room: it was locked, a moment early, or its lane is paused.
#[derive(Clone, Copy, Debug)]
pub struct NextPending {
    pub first: Alarm,
    /// Whether its lane's target or host is paused or down.
    pub is_paused: bool,
}

#[derive(Debug, Default)]
pub struct LimitedClaim {
    /// May include rows of other lanes with the same target, whose turn came first, whoever heard of them.
    pub claimed: Vec<ClaimedNotification>,
    /// If the lane was held back: by what, and the time before which that lets no more through.
    pub held: Option<(Scope, Moment)>,
    /// The groups whose pause or rate held rows back, each with the time at which to ask again.
    pub held_groups: HashMap<GroupLanes, Moment>,
    /// The lanes whose rows are probes, because they are down.
    pub probed: Vec<Lane>,
    /// Rows of other lanes that should be probes in place of a last attempt. The caller must claim from those lanes.
    pub better_probes: Vec<Alarm>,
    /// Whether the lane is paused or down, so that a plain claim would leave it alone.
    pub is_paused: bool,
}

/// What a claimed row has beside its notification.
#[derive(FromQueryResult)]
struct Lease {
    due: Option<i64>,
    attempts: i32,
    attempt_base: i32,
    lease_until: Option<i64>,
    apps_version: i64,
    destination_hold: Option<i32>,
    contact_profile: Option<String>,
    required_lane_group: Option<i32>,
}

/// Those of `rows` that are SENDING.
pub(super) fn read_claimed(rows: &[QueryResult]) -> Result<Vec<ClaimedNotification>> {
    let mut claimed = Vec::with_capacity(rows.len());
    for row in rows {
        let Lease {
            due,
            attempts,
            attempt_base,
            lease_until,
            apps_version,
            destination_hold,
            contact_profile,
            required_lane_group,
        } = Lease::from_query_result(row, "")?;
        let (Some(due), Some(lease_until)) = (due.map(Moment), lease_until.map(Moment)) else { continue };
        let notification = Box::new(notification::read(row)?);
        let lane = Lane::from(LaneColumns::from_query_result(row, "")?);
        claimed.push(ClaimedNotification {
            notification,
            lane,
            required_lane_group: required_lane_group.map(NameHash).filter(|group| *group != lane.group),
            is_destination_paused: destination_hold.is_some(),
            due,
            attempt: attempts,
            attempt_base,
            lease_until,
            apps_version,
            contact_profile,
        });
    }
    Ok(claimed)
}

impl Store {
    /// Claims due rows for many lanes at once. It takes none from a lane that is paused or down, and from a group's lanes
    /// only what that group allows.
    pub async fn claim(&self, requests: &[ClaimRequest], lease: Duration) -> Result<LimitedClaim> {
        if requests.iter().all(|request| request.lane.group_lanes().is_none()) {
            let claimed = self.writer().claim_rows(requests, lease, true).await?;
            return Ok(LimitedClaim { claimed, ..LimitedClaim::default() });
        }
        let (transaction, mut result) = (self.begin().await?, LimitedClaim::default());
        let mut gates = transaction.enter_groups(requests.iter().map(|request| request.lane)).await?;
        let allowed = requests.iter().map(|request| ClaimRequest { count: gates.admit(request), ..*request });
        let allowed: Vec<ClaimRequest> = allowed.filter(|request| request.count > 0).collect();
        if !allowed.is_empty() {
            result.claimed = transaction.claim_rows(&allowed, lease, true).await?;
        }
        result.held_groups = transaction.leave_groups(gates, &result.claimed).await?;
        transaction.commit().await.map(|()| result)
    }
}

impl Session {
    pub(super) async fn claim_rows(
        &self,
        requests: &[ClaimRequest],
        lease: Duration,
        skip_paused: bool,
    ) -> Result<Vec<ClaimedNotification>> {
        read_claimed(&self.backend.claim(&self.db, requests, lease, skip_paused, &self.clock).await?)
    }

    /// For each requested lane that has one, its first PENDING row that is due by `until`. It takes no lock.
    pub async fn next_pending(&self, requests: &[ClaimRequest], until: Moment) -> Result<Vec<NextPending>> {
        let read = |row: &QueryResult| {
            let first = AlarmColumns::from_query_result(row, "")?.into();
            Ok(NextPending { first, is_paused: row.try_get("", "is_paused")? })
        };
        self.backend.next_pending(&self.db, requests, until, &self.clock).await?.iter().map(read).collect()
    }

    /// Rows from `from` on whose lease has run out, in order. They stay SENDING until a result is recorded.
    pub async fn lapsed_claims(&self, from: Position, count: usize) -> Result<Vec<ClaimedNotification>> {
        const SQL: &str = "SELECT id, due, lane_target, lane_app, lane_group, bulk FROM delivery
            WHERE stage = 'OPEN' AND (due, id) >= ($1, $2) AND due <= $3 AND lease_until <= $3 ORDER BY due, id LIMIT $4";
        let now = self.now();
        let values = vec![from.due.0.into(), from.id.0.into(), now.0.into(), (count as i64).into()];
        let lapsed = self.slow_query::<AlarmColumns>(SQL, values).await?;
        let ids: Vec<NotificationId> = lapsed.into_iter().map(|row| Alarm::from(row).at.id).collect();
        let mut claimed = read_claimed(&self.backend.find(&self.db, &ids, self.now()).await?)?;
        // Another consumer may have rescued and claimed one between the two statements.
        claimed.retain(|row| row.lease_until <= now);
        claimed.sort_by_key(ClaimedNotification::position);
        Ok(claimed)
    }

    /// Moves the end of a lease that `row` still holds, and says whether it did.
    pub async fn extend_lease(&self, row: &ClaimedNotification, until: Moment) -> Result<bool> {
        use delivery::Column::{Attempts, Id, LeaseUntil};
        let extend = delivery::Entity::update_many().col_expr(LeaseUntil, Expr::value(until.0));
        let guards = [Id.eq(row.notification.id.0), Attempts.eq(row.attempt), LeaseUntil.eq(row.lease_until.0)];
        Ok(guards.into_iter().fold(extend, QueryFilter::filter).exec(&self.db).await?.rows_affected == 1)
    }

    /// When the first lease that is held now runs out.
    pub async fn first_lease_end(&self) -> Result<Option<Moment>> {
        let first = delivery::Entity::find().select_only().expr(delivery::Column::LeaseUntil.min());
        let first = first.filter(Expr::cust("stage = 'OPEN'")).filter(delivery::Column::Due.lte(self.now().0));
        let end: Option<Option<i64>> = first.into_tuple().one(&self.db.with_long_time_limit()).await?;
        Ok(end.flatten().map(Moment))
    }
}

impl Transaction {
    /// Claims rows that expired while they waited, whatever they wait behind, so that they can be ended.
    pub async fn claim_expired(&self, count: usize, lease: Duration) -> Result<Vec<ClaimedNotification>> {
        use delivery::Column::{Attempts, ExpireTime, Id, LeaseUntil};
        let expired = delivery::Entity::find().select_only().column(Id).filter(ExpireTime.lt(self.now().0));
        let expired = expired.filter(Expr::cust("stage = 'OPEN' AND status = 'PENDING'")).order_by_asc(ExpireTime);
        let expired = expired.limit(count as u64).lock_with_behavior(LockType::Update, LockBehavior::SkipLocked);
        let ids: Vec<NotificationId> =
            expired.into_tuple::<Uuid>().all(&self.db).await?.into_iter().map(NotificationId).collect();
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let start_attempt = delivery::Entity::update_many()
            .col_expr(delivery::Column::Status, Expr::value(Status::Sending.as_str()))
            .col_expr(Attempts, Expr::col(Attempts).add(1))
            .col_expr(LeaseUntil, Expr::value((self.now() + lease).0));
        start_attempt.filter(is_among(Id, &ids)).exec(&self.db).await?;
        read_claimed(&self.backend.find(&self.db, &ids, self.now()).await?)
    }
}
