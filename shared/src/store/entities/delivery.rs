//! The table `delivery`: how far a notification has come. It is the narrow row that a claim and a record rewrite.

use sea_orm::{FromQueryResult, entity::prelude::*};

use crate::domain::{
    Alarm, DestinationId, Failure, Lane, Moment, Notification, NotificationId, Position, Priority, Progress,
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
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Model {
    /// The row of an unsent notification that is being inserted or edited.
    pub fn new(notification: &Notification, progress: &Progress) -> Self {
        let millis = |time: Option<Moment>| time.map(|time| time.0);
        Self {
            id: notification.id.0,
            destination: notification.lane.destination.0,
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
            bulk: notification.lane.priority.is_bulk(),
            cancel_requested: progress.cancel_requested,
            maybe_sent: progress.maybe_sent,
            status: progress.status.as_str().into(),
            stage: progress.status.stage().into(),
            app: notification.app.clone(),
            channel: notification.channel.clone(),
            last_code: progress.last_error.as_ref().map(|failure| failure.code.clone()),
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
        })
    }
}

/// The columns of a waiting row that make its alarm.
#[derive(FromQueryResult)]
pub struct AlarmColumns {
    id: Uuid,
    due: i64,
    destination: i64,
    bulk: bool,
}

impl From<AlarmColumns> for Alarm {
    fn from(AlarmColumns { id, due, destination, bulk }: AlarmColumns) -> Self {
        let lane = Lane { destination: DestinationId(destination), priority: Priority::from_bulk(bulk) };
        Self { at: Position { due: Moment(due), id: NotificationId(id) }, lane }
    }
}
