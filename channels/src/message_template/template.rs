//! A template in all of its languages: how it is compiled, checked and rendered.

use std::{collections::BTreeSet, fmt, iter, sync::Arc};

use punctual_shared::domain::Invalid;

use super::{
    Effort, RenderError, TemplateSource, TemplateValues,
    language::{Language, fallbacks},
    meter::steps_for_bytes,
    outline::MAX_TOKENS,
    program::Program,
    rendering::Rendering,
    stand_in::StandIn,
    values::Reader,
};
use crate::RenderBudget;

const MAX_LOCALES: usize = 100;
const MAX_SOURCE_BYTES: usize = 1024 * 1024;

pub struct MessageTemplate {
    default: Language,
    locales: Vec<Language>,
    /// The top-level variables that any text reads.
    variables: BTreeSet<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rendered {
    pub title: Option<String>,
    pub content: String,
    pub html: Option<String>,
    /// The key of `locales` that gave the content, or failing that the title.
    pub locale: Option<String>,
}

impl MessageTemplate {
    /// A refusal names the text, such as `locales.de.content`, and gives the line and the cause.
    pub fn compile(source: &TemplateSource) -> Result<Self, Invalid> {
        if source.default.content.is_none() {
            return Err(Invalid::new("content", "is missing; it is the text for contacts of any other language"));
        }
        let texts = iter::once(&source.default).chain(source.locales.values());
        let bytes: usize = texts.flat_map(|it| [&it.title, &it.content, &it.html]).flatten().map(String::len).sum();
        if source.locales.len() > MAX_LOCALES || (bytes > MAX_SOURCE_BYTES && !source.locales.is_empty()) {
            return Err(Invalid::new("locales", format!("may hold {MAX_LOCALES} languages, and 1 MiB of text in all")));
        }
        let mut tokens_left = MAX_TOKENS;
        let default = Language::compile(None, &source.default, &mut tokens_left)?;
        let mut locales = Vec::<Language>::new();
        for (tag, text) in &source.locales {
            if locales.iter().any(|earlier| earlier.has_tag(tag)) {
                return Err(Invalid::new("locales", format!("has `{tag}` twice, in different letter case")));
            }
            locales.push(Language::compile(Some(tag), text, &mut tokens_left)?);
        }
        let variables = variables_of(iter::once(&default).chain(&locales).flat_map(Language::programs));
        Ok(Self { default, locales, variables })
    }

    /// Whether any text reads this top-level variable.
    pub fn uses(&self, variable: &str) -> bool {
        self.variables.contains(variable)
    }

    pub fn render(&self, values: &TemplateValues<'_>, effort: Effort) -> Result<Rendered, RenderError> {
        let titled = self.nearest(values.locale, |language| language.title.is_some());
        // The HTML and the content are two forms of one text, so they never come from different languages.
        let main = self.nearest(values.locale, |language| language.content.is_some());
        let mut reader = Reader::new(effort);
        let names = variables_of([&titled.title, &main.content, &main.html].into_iter().flatten());
        let variables = names.into_iter().map(|name| Ok((name, reader.variable(name, values)?)));
        let variables = variables.collect::<Result<_, RenderError>>()?;
        let rendering = Rendering::new(variables, Arc::new(reader.spellings), values, effort);
        let run = |program: &Option<Program>| program.as_ref().map(|program| program.run(&rendering)).transpose();
        Ok(Rendered {
            title: run(&titled.title)?,
            content: run(&main.content)?.unwrap_or_default(),
            html: run(&main.html)?,
            locale: main.tag.as_ref().or(titled.tag.as_ref()).cloned(),
        })
    }

    /// Renders every language when a notification is submitted, with a stand-in for `contact`, which may change
    /// before the sending. Only an undefined value or too great a cost fails, as the stand-in may cause the rest.
    pub fn check(&self, values: &TemplateValues<'_>, budget: &RenderBudget) -> Result<(), RenderError> {
        budget.allow_for_notification();
        refuse_if_spent(budget)?;
        let mut reader = Reader::new(Effort::Full);
        let variables = self.variables.iter().map(|&name| match name {
            "contact" => Ok((name, StandIn::value())),
            _ => Ok((name, reader.variable(name, values)?)),
        });
        let variables = variables.collect::<Result<Vec<_>, RenderError>>();
        budget.spend(steps_for_bytes(reader.json_bytes) as u64);
        let variables = match variables {
            Ok(variables) => variables,
            Err(error) => return fail_if_certain(error),
        };
        let spellings = Arc::new(reader.spellings);
        for language in iter::once(&self.default).chain(&self.locales) {
            refuse_if_spent(budget)?;
            let rendering = Rendering::new(variables.clone(), spellings.clone(), values, Effort::Full);
            let checked = language.programs().try_for_each(|it| it.run(&rendering).map(drop).or_else(fail_if_certain));
            budget.spend(rendering.meter.spent() as u64);
            checked?;
        }
        Ok(())
    }

    /// The first language that `has` what is wanted, going from `locale` through its fallbacks to the default.
    fn nearest(&self, locale: Option<&str>, has: fn(&Language) -> bool) -> &Language {
        let found = |tag| self.locales.iter().find(|language| language.has_tag(tag) && has(language));
        fallbacks(locale).find_map(found).unwrap_or(&self.default)
    }
}

impl fmt::Debug for MessageTemplate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MessageTemplate").field("variables", &self.variables).finish_non_exhaustive()
    }
}

fn variables_of<'a>(programs: impl Iterator<Item = &'a Program>) -> BTreeSet<&'static str> {
    programs.flat_map(Program::variables).copied().collect()
}

fn fail_if_certain(error: RenderError) -> Result<(), RenderError> {
    match error {
        RenderError::Undefined(_) | RenderError::TooCostly(_) => Err(error),
        RenderError::Other(_) => Ok(()),
    }
}

fn refuse_if_spent(budget: &RenderBudget) -> Result<(), RenderError> {
    if budget.is_spent() {
        let cause =
            "the templates take too long for the notifications of this request; send less data, or fewer at once";
        return Err(RenderError::TooCostly(cause.into()));
    }
    Ok(())
}
