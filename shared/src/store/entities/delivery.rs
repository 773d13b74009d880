//! The table `delivery`: how far a notification has come. It is the narrow row that a claim and a record rewrite.

use sea_orm::{FromQueryResult, entity::prelude::*};

use crate::domain::{
    Alarm, CancelReason, DestinationId, Failure, Lane, Moment, NameHash, Notification, NotificationId, Position,
    Priority, Progress,
};

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "delivery")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub destination: i64,
    pub trigger_time: i64,
    pub due: Option<i64>,
    pub expire_time: Option<i64>,
    pub misfire_time: Option<i64>,
    pub lease_until: Option<i64>,
    pub finish_time: Option<i64>,
    pub lateness: Option<i64>,
    pub attempts: i32,
    pub attempt_base: i32,
    pub edited_at_attempt: i32,
    pub bulk: bool,
    pub cancel_requested: bool,
    pub maybe_sent: bool,
    pub status: String,
    pub stage: String,
    pub app: String,
    pub channel: String,
    pub last_code: Option<String>,
    pub lane_target: i64,
    pub lane_app: i32,
    pub lane_group: i32,
    pub reason: Option<String>,
    pub cancelled_by: Option<String>,
    pub changed_by: Option<String>,
    pub sent_as: Option<String>,
    pub ack_time: Option<i64>,
    pub erased: bool,
    pub accepted_attempt: Option<i32>,
    pub accepted_start_time: Option<i64>,
    pub sent_revision: Option<i64>,
    pub count_key: Option<i64>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Model {
    /// The row of an unsent notification that is being inserted or edited.
    pub fn new(notification: &Notification, progress: &Progress) -> Self {
        let millis = |time: Option<Moment>| time.map(|time| time.0);
        let lane = progress.lane(notification);
        Self {
            id: notification.id.0,
            destination: notification.destination.0,
            trigger_time: notification.trigger_time.0,
            due: millis(progress.due),
            expire_time: millis(notification.expire_time),
            misfire_time: millis(notification.misfire_time),
            lease_until: millis(progress.lease_until),
            finish_time: millis(progress.finish_time),
            lateness: None,
            attempts: progress.attempts,
            attempt_base: progress.attempt_base,
            edited_at_attempt: progress.attempts,
            bulk: lane.priority.is_bulk(),
            cancel_requested: progress.cancel_requested,
            maybe_sent: progress.maybe_sent,
            status: progress.status.as_str().into(),
            stage: progress.status.stage().into(),
            app: notification.app.clone(),
            channel: notification.channel.clone(),
            last_code: progress.last_error.as_ref().map(|failure| failure.code.clone()),
            lane_target: lane.target.0,
            lane_app: lane.app.0,
            lane_group: lane.group.0,
            reason: progress.cancel_reason.map(|reason| reason.as_str().into()),
            cancelled_by: progress.cancelled_by.clone(),
            changed_by: progress.changed_by.clone(),
            sent_as: None,
            ack_time: millis(progress.ack_time),
            erased: progress.is_erased,
            accepted_attempt: None,
            accepted_start_time: None,
            sent_revision: None,
            count_key: None,
        }
    }

    pub fn progress(&self, last_error: Option<Failure>) -> Result<Progress, DbErr> {
        Ok(Progress {
            status: self.status.parse().map_err(DbErr::Type)?,
            due: self.due.map(Moment),
            attempts: self.attempts,
            attempt_base: self.attempt_base,
            lease_until: self.lease_until.map(Moment),
            finish_time: self.finish_time.map(Moment),
            maybe_sent: self.maybe_sent,
            cancel_requested: self.cancel_requested,
            last_error,
            lane_target: DestinationId(self.lane_target),
            lane_group: Some(NameHash(self.lane_group)),
            held_by: None,
            cancel_reason: CancelReason::of_column(self.reason.as_deref()),
            cancelled_by: self.cancelled_by.clone(),
            changed_by: self.changed_by.clone(),
            sent_as: self.sent_as.as_deref().and_then(|text| serde_json::from_str(text).ok()),
            ack_time: self.ack_time.map(Moment),
            is_erased: self.erased,
            accepted_start: self
                .accepted_start_time
                .filter(|_| self.accepted_attempt == Some(self.attempts))
                .map(Moment),
        })
    }
}

#[derive(FromQueryResult)]
pub struct LaneColumns {
    lane_target: i64,
    lane_app: i32,
    lane_group: i32,
    bulk: bool,
}

impl From<LaneColumns> for Lane {
    fn from(LaneColumns { lane_target, lane_app, lane_group, bulk }: LaneColumns) -> Self {
        let (target, priority) = (DestinationId(lane_target), Priority::from_bulk(bulk));
        Self { app: NameHash(lane_app), target, priority, group: NameHash(lane_group) }
    }
}

/// The columns of a waiting row that make its alarm.
#[derive(FromQueryResult)]
pub struct AlarmColumns {
    id: Uuid,
    due: i64,
    #[sea_orm(nested)]
    lane: LaneColumns,
}

impl From<AlarmColumns> for Alarm {
    fn from(AlarmColumns { id, due, lane }: AlarmColumns) -> Self {
        Self { at: Position { due: Moment(due), id: NotificationId(id) }, lane: lane.into() }
    }
}
