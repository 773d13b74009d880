//! A contact as answers show it.

use std::collections::{BTreeMap, BTreeSet};

use punctual_shared::{
    domain::{Addresses, Contact, JsonText, Locale, Moment, Window, Zone},
    store::StoredContact,
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::caller::Caller;

/// It can be changed and sent back as it is.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Contact)]
pub struct ContactView {
    id: String,
    /// Left out for a browser token, as is `data`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    to: Option<BTreeMap<String, Addresses>>,
    #[schema(value_type = Option<String>)]
    time_zone: Option<Zone>,
    #[schema(value_type = Option<String>)]
    locale: Option<Locale>,
    window: Option<Window>,
    muted: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    data: Option<Option<JsonText>>,
    app: String,
    create_time: Moment,
    update_time: Moment,
}

#[derive(Serialize, ToSchema)]
pub struct ContactPage {
    pub(super) items: Vec<ContactView>,
    /// The `cursor` of the next page, if there is one.
    pub(super) next: Option<String>,
}

impl ContactView {
    pub(super) fn for_caller(stored: StoredContact, caller: &Caller) -> Self {
        let StoredContact { id, create_time, update_time, contact } = stored;
        let (Contact { to, time_zone, locale, window, muted, data }, is_app) = (contact, caller.token.is_none());
        let (to, data, app) = (is_app.then_some(to), is_app.then_some(data), caller.app.clone());
        Self { id, to, time_zone, locale, window, muted, data, app, create_time, update_time }
    }
}
