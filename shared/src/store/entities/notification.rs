//! The table `notification`: what the caller asked for. A claim and a record leave it alone.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

use super::{cell, to_json};
use crate::domain::{
    Body, Correction, Defaulted, DestinationId, Extras, Moment, Notification, NotificationId, Priority, Rewording,
    TokenAccess, searched_recipient,
};

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "notification")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub trigger_time: i64,
    pub create_time: i64,
    pub app: String,
    pub owner: String,
    pub caller_key: Option<String>,
    pub group_name: Option<String>,
    pub channel: String,
    pub recipient: Option<String>,
    pub title: Option<String>,
    pub content: String,
    pub data: Option<String>,
    pub time_zone: String,
    pub expires_after: Option<String>,
    pub send_window: Option<String>,
    pub max_attempts: Option<i32>,
    pub request_hash: Option<i64>,
    pub traceparent: Option<String>,
    pub schedule_id: Option<Uuid>,
    pub firing_time: Option<i64>,
    pub event_id: Option<Uuid>,
    pub channel_is_default: bool,
    pub zone_is_default: bool,
    pub token_access: Option<String>,
    pub edited: bool,
    pub replace_time: Option<i64>,
    pub send_timeout: Option<String>,
    pub retry_delays: Option<String>,
    pub searched_recipient: Option<String>,
    pub contact: Option<String>,
    pub template: Option<String>,
    pub digest: Option<String>,
    pub parent_id: Option<Uuid>,
    pub copy_of: Option<Uuid>,
    pub extras: Option<String>,
    pub text_id: Option<i64>,
    pub revision: Option<i64>,
    pub counted: bool,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl From<Notification> for Model {
    fn from(notification: Notification) -> Self {
        let mail_address = notification.to.as_deref().filter(|to| to.contains('@'));
        Self {
            searched_recipient: mail_address
                .and_then(|to| Some(searched_recipient(to)).filter(|searched| searched != to)),
            id: notification.id.0,
            trigger_time: notification.trigger_time.0,
            create_time: notification.create_time.0,
            app: notification.app,
            owner: notification.owner,
            caller_key: notification.key,
            group_name: notification.group,
            channel: notification.channel,
            recipient: notification.to,
            contact: notification.contact,
            template: notification.template,
            digest: notification.digest,
            parent_id: notification.parent_id.map(|id| id.0),
            copy_of: notification.copy_of.map(|id| id.0),
            extras: notification.extras.into_column(),
            text_id: None,
            revision: Some(notification.revision).filter(|revision| *revision > 0),
            counted: false,
            title: notification.title,
            content: notification.content,
            data: notification.data,
            time_zone: notification.time_zone,
            expires_after: notification.expires_after,
            send_window: notification.window.as_ref().map(to_json).or(notification.unreadable_window),
            max_attempts: notification.max_attempts,
            request_hash: notification.request_hash,
            traceparent: notification.traceparent,
            schedule_id: notification.schedule_id,
            firing_time: notification.firing_time.map(|time| time.0),
            event_id: notification.event_id,
            channel_is_default: notification.defaulted.channel,
            zone_is_default: notification.defaulted.zone,
            token_access: notification.token_access.as_column().map(String::from),
            edited: notification.edited,
            replace_time: notification.replace_time.map(|time| time.0),
            send_timeout: notification.timeout.map(|timeout| timeout.to_string()),
            retry_delays: notification.retry_delays.map(|delays| delays.to_string()),
        }
    }
}

/// The texts that a row takes from `shared_text`. Its JSON is stored, so a field must keep its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Texts<Text> {
    pub title: Option<Text>,
    pub content: Option<Text>,
    pub data: Option<Text>,
}

impl Model {
    /// Leaves out the `texts` that the row `id` of `shared_text` has.
    pub fn share(&mut self, id: i64, texts: Texts<&str>) {
        self.text_id = Some(id);
        self.title.take_if(|_| texts.title.is_some());
        self.data.take_if(|_| texts.data.is_some());
        if texts.content.is_some() {
            self.content.clear();
        }
    }
}

/// Reads a notification from a row that has the columns of both tables, and those of `group_columns.sql`.
///
/// JSON that cannot be read is no error here, or that one row would stop every claim and list that meets it.
pub fn read(row: &QueryResult) -> Result<Notification, DbErr> {
    let mut notification = read_own_fields(row)?;
    if cell::<Option<i64>>(row, Column::TextId)?.is_some() {
        match serde_json::from_str(&row.try_get::<Option<String>>("", "shared_texts")?.unwrap_or_default()) {
            Ok(Texts { title, content, data }) => {
                let body = content.map(Body::Content);
                Rewording { title: title.map(Some), body, data: data.map(Some) }.apply_to(&mut notification);
            }
            Err(_) => notification.has_unreadable_words = true,
        }
    }
    if notification.group.is_some()
        && let Some(text) = row.try_get::<Option<String>>("", "correction")?
    {
        match serde_json::from_str::<Correction>(&text) {
            Ok(correction) => correction.apply_to(&mut notification),
            Err(_) => notification.has_unreadable_words = true,
        }
    }
    Ok(notification)
}

fn read_own_fields(row: &QueryResult) -> Result<Notification, DbErr> {
    use super::delivery::Column as Delivery;
    let text = |column: Column| cell::<Option<&str>>(row, column);
    let id = |column: Column| cell::<Option<Uuid>>(row, column);
    let time = |millis: Option<i64>| millis.map(Moment);
    let written_window = text(Column::SendWindow)?;
    let window = written_window.and_then(|json| serde_json::from_str(json).ok());
    Ok(Notification {
        id: NotificationId(cell(row, Column::Id)?),
        app: cell(row, Column::App)?,
        owner: cell(row, Column::Owner)?,
        key: cell(row, Column::CallerKey)?,
        group: cell(row, Column::GroupName)?,
        channel: cell(row, Column::Channel)?,
        to: cell(row, Column::Recipient)?,
        contact: cell(row, Column::Contact)?,
        template: cell(row, Column::Template)?,
        digest: cell(row, Column::Digest)?,
        parent_id: id(Column::ParentId)?.map(NotificationId),
        copy_of: id(Column::CopyOf)?.map(NotificationId),
        extras: Extras::of_column(cell(row, Column::Extras)?),
        title: cell(row, Column::Title)?,
        content: cell(row, Column::Content)?,
        data: cell(row, Column::Data)?,
        trigger_time: Moment(cell(row, Column::TriggerTime)?),
        time_zone: cell(row, Column::TimeZone)?,
        expires_after: cell(row, Column::ExpiresAfter)?,
        expire_time: time(cell(row, Delivery::ExpireTime)?),
        unreadable_window: written_window.filter(|_| window.is_none()).map(String::from),
        window,
        max_attempts: cell(row, Column::MaxAttempts)?,
        timeout: text(Column::SendTimeout)?.and_then(|timeout| timeout.parse().ok()),
        retry_delays: text(Column::RetryDelays)?.and_then(|delays| delays.parse().ok()),
        token_access: TokenAccess::of_column(text(Column::TokenAccess)?),
        defaulted: Defaulted { channel: cell(row, Column::ChannelIsDefault)?, zone: cell(row, Column::ZoneIsDefault)? },
        destination: DestinationId(cell(row, Delivery::Destination)?),
        priority: Priority::from_bulk(cell(row, Delivery::Bulk)?),
        create_time: Moment(cell(row, Column::CreateTime)?),
        traceparent: cell(row, Column::Traceparent)?,
        request_hash: cell(row, Column::RequestHash)?,
        edited: cell(row, Column::Edited)?,
        replace_time: time(cell(row, Column::ReplaceTime)?),
        schedule_id: id(Column::ScheduleId)?,
        event_id: id(Column::EventId)?,
        firing_time: time(cell(row, Column::FiringTime)?),
        misfire_time: time(cell(row, Delivery::MisfireTime)?),
        revision: cell::<Option<i64>>(row, Column::Revision)?.unwrap_or(0),
        has_unreadable_words: false,
    })
}
