//! A template as an app writes it, and as it is stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The texts of one language.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TemplateText {
    pub title: Option<String>,
    pub content: Option<String>,
    pub html: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TemplateSource {
    pub default: TemplateText,
    /// The translations, by language tags such as `de` and `pt-BR`.
    pub locales: BTreeMap<String, TemplateText>,
}
