//! A template as a caller gives it, and as answers show it.

use std::collections::BTreeMap;

use punctual_channels::{MessageTemplate, TemplateSource, TemplateText};
use punctual_shared::{
    domain::{Invalid, Locale, Moment},
    store::StoredTemplate,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, Schema},
};

use crate::{
    error::Error,
    input::{Object, field_names, merged_schema, read},
};

/// What answers add. They may be sent back, and say nothing.
const READ_ONLY: [&str; 3] = ["name", "app", "updateTime"];

/// Each text is MiniJinja, with `data`, `items`, `contact`, `event`, `triggerTime`, `ackUrl` and `unsubscribeUrl`.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default)]
#[schema(examples(json!({"title": "Your visit", "content": "Hello {{ contact.data.name }}."})))]
struct Texts {
    #[serde(deserialize_with = "read::template_text")]
    title: Option<String>,
    /// Required, except in `locales`.
    #[serde(deserialize_with = "read::template_text")]
    content: Option<String>,
    /// For a mail. Values in it are escaped.
    #[serde(deserialize_with = "read::template_text")]
    html: Option<String>,
}

#[derive(Deserialize, ToSchema)]
struct Translations {
    /// By language tag: `title`, `content` and `html` in that language.
    #[serde(default, deserialize_with = "read::raw")]
    #[schema(value_type = Option<Object>)]
    locales: Option<Box<RawValue>>,
}

/// The body of a template, read.
pub struct TemplateFields(TemplateSource);

impl TemplateFields {
    pub(super) fn read(mut body: Object<'_>) -> Result<Self, Invalid> {
        READ_ONLY.iter().for_each(|name| body.remove(name));
        body.refuse_unknown(&[field_names::<Texts>(), field_names::<Translations>()])?;
        let locales = body.read::<Translations>()?.locales;
        let locales = locales.map(|raw| Object::read_at(&raw, "locales", |it| read_locales(&it))).transpose()?;
        Ok(Self(TemplateSource { default: body.read::<Texts>()?.into(), locales: locales.unwrap_or_default() }))
    }

    /// Compiles it off this thread, which other requests share.
    pub(super) async fn compile(self) -> Result<(TemplateSource, MessageTemplate), Error> {
        let compile = move || MessageTemplate::compile(&self.0).map(|compiled| (self.0, compiled));
        Ok(tokio::task::spawn_blocking(compile).await.map_err(Error::internal)??)
    }
}

fn read_locales(locales: &Object<'_>) -> Result<BTreeMap<String, TemplateText>, Invalid> {
    let mut by_tag: BTreeMap<String, TemplateText> = BTreeMap::new();
    for (tag, raw) in locales.members() {
        let locale: Locale = tag.parse().map_err(|reason: String| Invalid::new(tag, reason))?;
        if by_tag.keys().any(|known| known.eq_ignore_ascii_case(locale.as_str())) {
            return Err(Invalid::new(tag, "is the same language as another; keep one"));
        }
        by_tag.insert(locale.as_str().into(), Object::read_at(raw, tag, |texts| texts.parse::<Texts>())?.into());
    }
    Ok(by_tag)
}

impl PartialSchema for TemplateFields {
    fn schema() -> RefOr<Schema> {
        merged_schema(&[Texts::schema(), Translations::schema()], &[])
    }
}

impl ToSchema for TemplateFields {}

impl From<Texts> for TemplateText {
    fn from(Texts { title, content, html }: Texts) -> Self {
        Self { title, content, html }
    }
}

/// It can be changed and sent back as it is.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Template)]
pub struct TemplateView {
    name: String,
    title: Option<String>,
    content: Option<String>,
    html: Option<String>,
    #[schema(value_type = Object)]
    locales: BTreeMap<String, TemplateText>,
    app: String,
    update_time: Moment,
}

impl From<StoredTemplate> for TemplateView {
    /// One that this version cannot read is shown without its texts, so that it can be replaced.
    fn from(StoredTemplate { app, name, update_time, source }: StoredTemplate) -> Self {
        let TemplateSource { default: TemplateText { title, content, html }, locales } =
            serde_json::from_str(&source).unwrap_or_default();
        Self { name, title, content, html, locales, app, update_time: Moment(update_time) }
    }
}
