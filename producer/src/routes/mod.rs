//! Every route. Its `#[utoipa::path]` describes it in the OpenAPI document, and names the role that a caller needs.

mod apps;
mod channels;
mod console;
mod contacts;
mod credentials;
mod events;
mod files;
mod groups;
mod inbox;
mod insight;
mod links;
mod notifications;
mod reference;
mod responses;
mod sandbox;
mod schedules;
mod templates;
mod written;

pub use links::register as register_links;
use utoipa_actix_web::service_config::ServiceConfig;

/// The first route that matches is taken, so `…/import` comes before `…/{id}`, here and within each file.
pub fn register(config: &mut ServiceConfig, is_sandbox: bool) {
    if is_sandbox {
        sandbox::register(config);
    }
    files::register(config);
    notifications::register(config);
    groups::register(config);
    schedules::register(config);
    events::register(config);
    contacts::register(config);
    templates::register(config);
    channels::register(config);
    inbox::register(config);
    responses::register(config);
    insight::register(config);
    apps::register(config);
    credentials::register(config);
    config.map(|config| config.configure(reference::register).configure(console::register));
}

#[cfg(test)]
mod tests {
    use crate::openapi::Document;

    #[test]
    fn every_reference_in_the_document_resolves() {
        let document = Document::new(|config| super::register(config, true)).json;
        let text = document.to_string();
        let pointers: Vec<&str> =
            text.split("\"$ref\":\"#").skip(1).filter_map(|rest| rest.split('"').next()).collect();
        assert!(pointers.contains(&"/components/schemas/Notification"));
        assert_eq!(
            pointers.into_iter().filter(|pointer| document.pointer(pointer).is_none()).collect::<Vec<_>>(),
            [""; 0]
        );
    }
}
