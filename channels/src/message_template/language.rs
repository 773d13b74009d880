//! The compiled texts of one language, and the order in which languages are tried.

use std::iter;

use punctual_shared::domain::Invalid;

use super::{TemplateText, part::Part, program::Program};

/// The longest language tag that RFC 5646 asks a program to hold.
const MAX_TAG_BYTES: usize = 35;
const MAX_TEXT_BYTES: usize = 256 * 1024;

pub(super) struct Language {
    /// The key in `locales`, which the default language lacks.
    pub tag: Option<String>,
    pub title: Option<Program>,
    pub content: Option<Program>,
    pub html: Option<Program>,
}

impl Language {
    pub fn compile(tag: Option<&str>, text: &TemplateText, tokens_left: &mut usize) -> Result<Self, Invalid> {
        if !tag.is_none_or(is_tag) {
            return Err(Invalid::new("locales", "has a key that is not a language tag such as `de` or `pt-BR`"));
        }
        let mut compile = |part: Part, source: &Option<String>| {
            let field = tag.map_or_else(|| part.name().into(), |tag| format!("locales.{tag}.{}", part.name()));
            match source.as_deref() {
                None => Ok(None),
                Some(source) if source.len() > MAX_TEXT_BYTES => Err(Invalid::new(field, "is longer than 256 KiB")),
                Some(source) if part == Part::Content && source.trim().is_empty() => {
                    Err(Invalid::new(field, "is empty"))
                }
                Some(source) => Program::compile(field, part, source, tokens_left).map(Some),
            }
        };
        Ok(Self {
            tag: tag.map(String::from),
            title: compile(Part::Title, &text.title)?,
            content: compile(Part::Content, &text.content)?,
            html: compile(Part::Html, &text.html)?,
        })
    }

    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        [&self.title, &self.content, &self.html].into_iter().flatten()
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        self.tag.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(tag))
    }
}

/// The tags to try for `locale`, best first: `zh-Hans-CN`, `zh-Hans` and `zh`.
pub(super) fn fallbacks(locale: Option<&str>) -> impl Iterator<Item = &str> {
    iter::successors(locale, |tag| tag.rsplit_once('-').map(|(shorter, _)| shorter))
}

fn is_tag(tag: &str) -> bool {
    let is_subtag = |subtag: &str| !subtag.is_empty() && subtag.bytes().all(|byte| byte.is_ascii_alphanumeric());
    tag.len() <= MAX_TAG_BYTES && tag.split('-').all(is_subtag)
}
