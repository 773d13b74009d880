//! Renders a template as a notification would, and saves nothing.

use std::sync::Arc;

use punctual_channels::Rendered;
use punctual_shared::{
    domain::{Contact, EventFacts, Extras, Invalid, JsonText, Locale, Notification, TriggerTime, Zone, quoted},
    store::ContactLock,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::{
    fields::TemplateFields,
    rendering::{Links, render},
};
use crate::{
    admission::RequestKind,
    caller::Caller,
    error::{Error, Result},
    input::{Object, read, value},
    limits,
    service::Service,
};

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
#[schema(examples(json!({"locale": "de", "data": {"order": 42}})))]
pub struct TemplatePreviewFields {
    /// The body of a template, to be rendered in place of the stored one, which need not exist.
    #[serde(deserialize_with = "read::raw")]
    #[schema(value_type = Option<TemplateFields>)]
    draft: Option<Box<RawValue>>,
    /// The id of a contact that exists.
    #[serde(deserialize_with = "read::owner")]
    contact: Option<String>,
    /// In place of the contact's, as is `timeZone`.
    #[serde(deserialize_with = "read::parsed")]
    #[schema(value_type = Option<String>)]
    locale: Option<Locale>,
    #[serde(deserialize_with = "read::parsed")]
    #[schema(value_type = Option<String>)]
    time_zone: Option<Zone>,
    #[serde(deserialize_with = "read::data")]
    #[schema(value_type = Option<Object>)]
    data: Option<String>,
    /// The items of a digest. The default is `data` alone.
    #[serde(deserialize_with = "read::raw")]
    #[schema(value_type = Option<Vec<Object>>)]
    items: Option<Box<RawValue>>,
    /// It also stands for `event.time`. The default is now.
    #[serde(deserialize_with = "read::time")]
    #[schema(value_type = Option<Value>)]
    trigger_time: Option<TriggerTime>,
}

#[derive(Serialize, ToSchema)]
pub struct TemplatePreview {
    title: Option<String>,
    content: String,
    html: Option<String>,
    /// The one of the template's `locales` that was used, or null for its default.
    locale: Option<String>,
}

impl Service {
    pub async fn preview_template(
        &self,
        caller: &Caller,
        name: &str,
        fields: TemplatePreviewFields,
    ) -> Result<TemplatePreview> {
        let _permit = self.admit(&caller.app, RequestKind::Read).await?;
        let templates = self.current_templates(&caller.app).await?;
        let template = match &fields.draft {
            Some(draft) => Arc::new(Object::read_at(draft, "draft", TemplateFields::read)?.compile().await?.1),
            None => {
                self.get_template(caller, name).await?;
                templates.get(name).map_err(|cause| Error::invalid("template_error", cause))?.clone()
            }
        };
        let contact = self.contact_for_preview(caller, fields.contact.as_deref()).await?;
        let (zone, now) =
            (fields.time_zone.as_ref().or(contact.time_zone.as_ref()).unwrap_or(&caller.zone), self.now());
        let time = fields.trigger_time.map_or(Ok(now), |time| time.resolve(zone, now));
        let time = time.map_err(|reason| Invalid::new("triggerTime", reason))?;
        let items = fields.items.as_deref().map(read_items).transpose().map_err(|it| Invalid::new("items", it))?;
        let items = items.into_iter().flatten().filter_map(JsonText::new).collect();
        let event = Some(EventFacts { key: "example".into(), time });
        let notification = Notification {
            template: Some(name.into()),
            contact: fields.contact,
            data: fields.data,
            trigger_time: time,
            time_zone: zone.name().into(),
            extras: Extras { locale: fields.locale, items, event, ..Extras::default() },
            ..Notification::new(now)
        };
        let rendered = render(&templates, &template, &notification, &contact, Links::examples()).await;
        let Rendered { title, content, html, locale } =
            rendered.map_err(|cause| Error::invalid("template_error", cause))?;
        Ok(TemplatePreview { title, content, html, locale })
    }

    async fn contact_for_preview(&self, caller: &Caller, id: Option<&str>) -> Result<Contact> {
        let Some(id) = id else { return Ok(Contact::default()) };
        let stored = self.store.reader().find_contact(&caller.app, id, ContactLock::None).await?;
        Ok(stored.ok_or_else(|| Invalid::new("contact", format!("there is none with the id {}", quoted(id))))?.contact)
    }
}

fn read_items(raw: &RawValue) -> Result<Vec<String>, String> {
    value::items(raw, limits::DIGEST_ITEMS)?.into_iter().map(value::data).collect()
}
