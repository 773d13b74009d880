//! The table `notification`: what the caller asked for. A claim and a record leave it alone.

use sea_orm::{FromQueryResult, entity::prelude::*};
use serde::{Deserialize, Serialize};

use super::to_json;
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

/// The fields of a notification that are kept in `delivery`, where a claim or a sweep needs them in an index.
#[derive(FromQueryResult)]
struct DeliveryFields {
    destination: i64,
    bulk: bool,
    expire_time: Option<i64>,
    misfire_time: Option<i64>,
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
    let model = Model::from_query_result(row, "")?;
    let has_shared_text = model.text_id.is_some();
    let mut notification = join(model, DeliveryFields::from_query_result(row, "")?);
    if has_shared_text {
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

fn join(model: Model, delivery: DeliveryFields) -> Notification {
    let window = model.send_window.as_deref().and_then(|text| serde_json::from_str(text).ok());
    Notification {
        id: NotificationId(model.id),
        app: model.app,
        owner: model.owner,
        key: model.caller_key,
        group: model.group_name,
        channel: model.channel,
        to: model.recipient,
        contact: model.contact,
        template: model.template,
        digest: model.digest,
        parent_id: model.parent_id.map(NotificationId),
        copy_of: model.copy_of.map(NotificationId),
        extras: Extras::of_column(model.extras),
        title: model.title,
        content: model.content,
        data: model.data,
        trigger_time: Moment(model.trigger_time),
        time_zone: model.time_zone,
        expires_after: model.expires_after,
        expire_time: delivery.expire_time.map(Moment),
        unreadable_window: model.send_window.filter(|_| window.is_none()),
        window,
        max_attempts: model.max_attempts,
        timeout: model.send_timeout.and_then(|text| text.parse().ok()),
        retry_delays: model.retry_delays.and_then(|text| text.parse().ok()),
        token_access: TokenAccess::of_column(model.token_access.as_deref()),
        defaulted: Defaulted { channel: model.channel_is_default, zone: model.zone_is_default },
        destination: DestinationId(delivery.destination),
        priority: Priority::from_bulk(delivery.bulk),
        create_time: Moment(model.create_time),
        traceparent: model.traceparent,
        request_hash: model.request_hash,
        edited: model.edited,
        replace_time: model.replace_time.map(Moment),
        schedule_id: model.schedule_id,
        event_id: model.event_id,
        firing_time: model.firing_time.map(Moment),
        misfire_time: delivery.misfire_time.map(Moment),
        revision: model.revision.unwrap_or(0),
        has_unreadable_words: false,
    }
}
