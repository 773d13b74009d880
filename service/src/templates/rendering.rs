//! Renders the template of a notification, and tries that out when the notification is submitted.

use std::sync::Arc;

use punctual_channels::{ContactValues, Effort, MessageTemplate, RenderBudget, RenderError, Rendered, TemplateValues};
use punctual_shared::{
    domain::{Contact, Invalid, JsonText, Notification, Zone},
    store::{App, StoreError},
};

use super::cache::AppTemplates;
use crate::service::Service;

const ACK_URL: &str = "ackUrl";
const UNSUBSCRIBE_URL: &str = "unsubscribeUrl";

#[derive(Clone, Default)]
pub(super) struct Links {
    ack: Option<String>,
    unsubscribe: Option<String>,
}

impl Links {
    /// For a check or a preview, neither of which may make a link that works.
    pub fn examples() -> Self {
        Self {
            ack: Some("https://example.com/ack".into()),
            unsubscribe: Some("https://example.com/unsubscribe".into()),
        }
    }
}

impl Service {
    pub(crate) async fn current_templates(&self, app: &str) -> Result<Arc<AppTemplates>, StoreError> {
        let version = self.store.reader().find_app(app).await?.map_or(0, |app| app.templates_version);
        self.template_cache.at(&self.store, app, version).await
    }

    /// The inner error says what is wrong with the template, or with what it is given.
    pub async fn render(
        &self,
        app: &App,
        notification: &Notification,
        contact: &Contact,
    ) -> Result<Result<Rendered, String>, StoreError> {
        let templates = self.template_cache.at(&self.store, &app.name, app.templates_version).await?;
        let template = match templates.get(notification.template.as_deref().unwrap_or_default()) {
            Ok(template) => template,
            Err(reason) => return Ok(Err(reason)),
        };
        let ack = if template.uses(ACK_URL) { self.ack_url(notification).await? } else { None };
        let unsubscribe = if template.uses(UNSUBSCRIBE_URL) { self.unsubscribe_url(notification).await? } else { None };
        Ok(render(&templates, template, notification, contact, Links { ack, unsubscribe }).await)
    }
}

/// A rendering that is not quick is done again on another thread, where it holds up no other send or request.
pub(super) async fn render(
    templates: &AppTemplates,
    template: &Arc<MessageTemplate>,
    notification: &Notification,
    contact: &Contact,
    links: Links,
) -> Result<Rendered, String> {
    let zone = notification.zone();
    let rendered = match template.render(&values(notification, contact, &links, &zone), Effort::Quick) {
        Err(RenderError::TooCostly(_)) => {
            let _turn = templates.costly_turn.lock().await;
            let (template, notification, contact) = (template.clone(), notification.clone(), contact.clone());
            let render = move || template.render(&values(&notification, &contact, &links, &zone), Effort::Full);
            tokio::task::spawn_blocking(render).await.map_err(|_| "it made the template engine panic")?
        }
        rendered => rendered,
    };
    rendered.map_err(|error| error.to_string())
}

/// Refuses a notification whose template does not exist, or lacks something that no change of its contact can bring.
pub(crate) fn check_template(
    templates: &AppTemplates,
    notification: &Notification,
    has_public_url: bool,
    budget: &RenderBudget,
) -> Result<(), Invalid> {
    let Some(name) = &notification.template else { return Ok(()) };
    let template: &MessageTemplate = templates.get(name).map_err(|reason| Invalid::new("template", reason))?;
    let (mut links, can_unsubscribe) = (Links::examples(), notification.extras.category.is_some());
    links.ack.take_if(|_| !has_public_url);
    links.unsubscribe.take_if(|_| !has_public_url || !can_unsubscribe || notification.contact.is_none());
    match template.check(&values(notification, &Contact::default(), &links, &Zone::UTC), budget) {
        // A check may bring the data.
        Err(RenderError::Undefined(_)) if notification.extras.check.is_some() => Ok(()),
        Err(error) => Err(Invalid::new("template", format!("{error}{}", advice(&error.to_string())))),
        Ok(()) => Ok(()),
    }
}

fn advice(error: &str) -> &'static str {
    if error.contains(ACK_URL) {
        "; it needs PUNCTUAL_PUBLIC_URL"
    } else if error.contains(UNSUBSCRIBE_URL) {
        "; it needs a contact, a category and PUNCTUAL_PUBLIC_URL"
    } else {
        ""
    }
}

fn values<'a>(about: &'a Notification, contact: &'a Contact, links: &'a Links, zone: &'a Zone) -> TemplateValues<'a> {
    let data = contact.data.as_ref().map(JsonText::as_str);
    TemplateValues {
        data: about.data.as_deref(),
        // A notification that is no digest is like one with a single item.
        items: match about.extras.items.as_slice() {
            [] => about.data.as_deref().into_iter().collect(),
            items => items.iter().map(JsonText::as_str).collect(),
        },
        contact: about.contact.as_deref().map(|id| ContactValues { id, data }),
        event: about.extras.event.as_ref().map(|event| (event.key.as_str(), event.time)),
        trigger_time: about.trigger_time,
        ack_url: links.ack.as_deref(),
        unsubscribe_url: links.unsubscribe.as_deref(),
        zone,
        locale: about.extras.locale.as_ref().or(contact.locale.as_ref()).map(|locale| locale.as_str()),
    }
}
