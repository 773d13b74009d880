//! The body of a templated request. Each text is rendered first and encoded after, so none can change the shape.

use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};
use http::HeaderValue;
use punctual_shared::domain::Invalid;
use serde_json::{Value, value::RawValue};
use url::form_urlencoded;

use crate::{
    channel::within,
    config::Config,
    net,
    numbers::{raw_json, without_spaces},
    template::{Escape, Fields, Template},
};

const TEXT: HeaderValue = HeaderValue::from_static("text/plain; charset=utf-8");
/// What is in `secrets` is known to be secret, and is hidden when a receiver quotes it.
const ONLY_IN_SECRETS: &str = "put a variable or a file in `secrets`, and write \"{{ secrets.NAME }}\" here";

pub(super) struct Body {
    pub content_type: HeaderValue,
    shape: Shape,
    max_chars: usize,
    max_bytes: usize,
}

enum Shape {
    Empty,
    Json(Node),
    Form(Vec<(String, Template)>),
    Text(Box<Template>),
}

enum Node {
    Text(Box<Template>),
    /// A text that is just `{{ … | tojson }}` stands for that value, of whatever type.
    Typed(Box<Template>),
    Fixed(Value),
    List(Vec<Node>),
    Object(Vec<(String, Node)>),
}

impl Body {
    pub fn new(config: &mut Config<'_>) -> anyhow::Result<Self> {
        let content_type = config.text("content_type")?;
        let (shape, default_type) = match (config.table("json")?, config.table("form")?, config.text("text")?) {
            (None, None, None) => (Shape::Empty, TEXT),
            (Some(json), None, None) => (Shape::Json(Node::new("json", &json.clone().into(), config)?), net::JSON),
            (None, Some(form), None) => {
                if let Some((name, _)) = form.iter().find(|(_, value)| value.as_table().is_some_and(names_a_source)) {
                    bail!("`form.{name}`: {ONLY_IN_SECRETS}");
                }
                let sources = config.texts("form")?;
                let field = |(name, source): (String, String)| {
                    config.template(&format!("form.{name}"), &source, Escape::None).map(|template| (name, template))
                };
                let fields = sources.into_iter().map(field).collect::<anyhow::Result<_>>()?;
                (Shape::Form(fields), net::FORM)
            }
            (None, None, Some(text)) => {
                let is = |format| content_type.as_ref().is_some_and(|given| given.to_lowercase().contains(format));
                ensure!(!is("json") && !is("form"), "`text` cannot be escaped as that type; use `json` or `form`");
                let escape = if is("xml") || is("html") { Escape::Html } else { Escape::None };
                (Shape::Text(config.template("text", &text, escape)?.into()), TEXT)
            }
            _ => bail!("give only one of `json`, `form` and `text`"),
        };
        let limit = |key| anyhow::Ok(config.count(key)?.map_or(usize::MAX, |count| count.get() as usize));
        Ok(Self {
            content_type: content_type.map_or(Ok(default_type), |given| given.parse()).context("`content_type`")?,
            shape,
            max_chars: limit("max_chars")?,
            max_bytes: limit("max_bytes")?,
        })
    }

    pub fn templates(&self) -> Vec<&Template> {
        match &self.shape {
            Shape::Empty => Vec::new(),
            Shape::Json(node) => node.templates(),
            Shape::Form(fields) => fields.iter().map(|(_, template)| template).collect(),
            Shape::Text(template) => vec![template],
        }
    }

    pub fn render(&self, fields: &Fields<'_>) -> Result<String, Invalid> {
        let text = |template: &Template| {
            let text = template.render(fields)?;
            within(text.chars().count(), self.max_chars, "characters").map(|()| text)
        };
        let body = match &self.shape {
            Shape::Empty => String::new(),
            Shape::Json(node) => node.render(&text)?.to_string(),
            Shape::Form(templates) => {
                let mut form = form_urlencoded::Serializer::new(String::new());
                for (name, template) in templates {
                    form.append_pair(name, &text(template)?);
                }
                form.finish()
            }
            Shape::Text(template) => text(template)?,
        };
        within(body.len(), self.max_bytes, "bytes").map(|()| body)
    }
}

fn names_a_source(table: &toml::Table) -> bool {
    table.len() == 1 && ["env", "file"].iter().any(|key| table.get(*key).is_some_and(toml::Value::is_str))
}

impl Node {
    fn new(key: &str, value: &toml::Value, config: &mut Config<'_>) -> anyhow::Result<Self> {
        Ok(match value {
            toml::Value::String(source) => {
                let template = config.template(key, source, Escape::None)?.into();
                let bare = source.replace(' ', "");
                let is_typed = bare.rfind("{{") == Some(0) && bare.ends_with("|tojson}}");
                if is_typed { Self::Typed(template) } else { Self::Text(template) }
            }
            toml::Value::Array(items) => {
                let items =
                    items.iter().enumerate().map(|(index, item)| Self::new(&format!("{key}.{index}"), item, config));
                Self::List(items.collect::<anyhow::Result<_>>()?)
            }
            toml::Value::Table(table) if names_a_source(table) => bail!("`{key}`: {ONLY_IN_SECRETS}"),
            toml::Value::Table(table) => {
                let node = |(name, value): (&String, _)| {
                    Ok((name.clone(), Self::new(&format!("{key}.{name}"), value, config)?))
                };
                Self::Object(table.iter().map(node).collect::<anyhow::Result<_>>()?)
            }
            toml::Value::Datetime(time) => Self::Fixed(time.to_string().into()),
            other => Self::Fixed(serde_json::to_value(other)?),
        })
    }

    fn templates(&self) -> Vec<&Template> {
        match self {
            Self::Text(template) | Self::Typed(template) => vec![template],
            Self::Fixed(_) => Vec::new(),
            Self::List(items) => items.iter().flat_map(Self::templates).collect(),
            Self::Object(entries) => entries.iter().flat_map(|(_, node)| node.templates()).collect(),
        }
    }

    fn render(&self, text: &impl Fn(&Template) -> Result<String, Invalid>) -> Result<Box<RawValue>, Invalid> {
        Ok(match self {
            Self::Text(template) => raw_json(&text(template)?),
            Self::Typed(template) => RawValue::from_string(without_spaces(&text(template)?))
                .map_err(|error| Invalid::new("data", error.to_string()))?,
            Self::Fixed(value) => raw_json(value),
            Self::List(items) => raw_json(&items.iter().map(|item| item.render(text)).collect::<Result<Vec<_>, _>>()?),
            Self::Object(entries) => {
                let members = entries.iter().map(|(name, node)| Ok((name, node.render(text)?)));
                raw_json(&members.collect::<Result<BTreeMap<_, _>, Invalid>>()?)
            }
        })
    }
}
