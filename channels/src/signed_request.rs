//! A notification as a POST in the form of Standard Webhooks.

use http::{HeaderName, HeaderValue};
use punctual_shared::domain::{Invalid, JsonText, Moment, NotificationId};
use serde::Serialize;
use serde_json::value::RawValue;
use url::Url;
use uuid::Uuid;

use crate::{Outgoing, SendError, net};

const ID: HeaderName = HeaderName::from_static("webhook-id");
const TIMESTAMP: HeaderName = HeaderName::from_static("webhook-timestamp");
const SIGNATURE: HeaderName = HeaderName::from_static("webhook-signature");
const TRACEPARENT: HeaderName = HeaderName::from_static("traceparent");

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Payload<'a> {
    id: NotificationId,
    app: &'a str,
    owner: Option<&'a str>,
    contact: Option<&'a str>,
    content: &'a str,
    title: Option<&'a str>,
    data: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    items: &'a [JsonText],
    key: Option<&'a str>,
    group: Option<&'a str>,
    schedule_id: Option<Uuid>,
    event_id: Option<Uuid>,
    trigger_time: Moment,
    attempt: i32,
}

/// The JSON that a webhook gets.
pub(crate) fn webhook_body(outgoing: &Outgoing<'_>) -> Result<Vec<u8>, Invalid> {
    let notification = outgoing.notification;
    let not_json = |error: serde_json::Error| Invalid::new("data", error.to_string());
    let payload = Payload {
        id: notification.id,
        app: &notification.app,
        owner: notification.named_owner(),
        contact: notification.contact.as_deref(),
        content: &notification.content,
        title: notification.title.as_deref(),
        data: notification.data.as_deref().map(serde_json::from_str).transpose().map_err(not_json)?,
        items: &notification.extras.items,
        key: notification.key.as_deref(),
        group: notification.group.as_deref(),
        schedule_id: notification.schedule_id,
        event_id: notification.event_id,
        trigger_time: notification.trigger_time,
        attempt: outgoing.attempt,
    };
    let mut body = Vec::with_capacity(256 + notification.content.len());
    serde_json::to_writer(&mut body, &payload).map_err(not_json)?;
    Ok(body)
}

/// `id` is the `webhook-id`, by which a receiver drops a second copy.
pub(crate) fn signed_request(url: &Url, id: &str, outgoing: &Outgoing<'_>) -> Result<net::Request, SendError> {
    let (notification, body) = (outgoing.notification, webhook_body(outgoing)?);
    let timestamp = outgoing.epoch_seconds().to_string();
    let signatures = outgoing.secrets.iter().map(|secret| secret.sign(id, &timestamp, &body));
    let signature = signatures.reduce(|all, next| all + " " + &next).unwrap_or_default();

    let mut request = net::post(url, net::JSON, body)?;
    let headers = request.headers_mut();
    headers.insert(ID, net::header(id)?);
    headers.insert(TIMESTAMP, net::header(&timestamp)?);
    headers.insert(SIGNATURE, net::header(&signature)?);
    if let Some(Ok(traceparent)) = notification.traceparent.as_deref().map(HeaderValue::from_str) {
        headers.insert(TRACEPARENT, traceparent);
    }
    Ok(request)
}
