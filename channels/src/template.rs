//! A channel's template, filled with a notification's fields and escaped for where the result goes.

use std::{collections::BTreeMap, fmt::Write};

use anyhow::{anyhow, bail};
use minijinja::{
    Captured, Environment, Error, ErrorKind, HtmlEscape, State, UndefinedBehavior, Value, context, filters,
    value::{Kwargs, Serde},
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use punctual_shared::domain::{Invalid, NotificationId};

use crate::{Message, RenderBudget, numbers::Spellings, suggest::suggest};

const VARIABLES: [&str; 6] = ["id", "to", "title", "content", "data", "secrets"];
/// The variable that holds the [`Spellings`] of `data`. It is not among the variables that a template may use.
const SPELLINGS: &str = "spellings";
/// Bounds a loop over a caller's data.
const FUEL: u64 = 1_000_000;
const NOT_IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Clone, Copy)]
pub(crate) enum Escape {
    /// For text that an encoder takes next.
    None,
    Html,
    Url,
}

/// The fields of one notification.
pub(crate) struct Fields<'a> {
    values: Value,
    budget: Option<&'a RenderBudget>,
}

impl<'a> Fields<'a> {
    pub fn new(message: &Message<'a>, id: NotificationId, secrets: &BTreeMap<String, String>) -> Result<Self, Invalid> {
        let mut spellings = Spellings::default();
        let data = spellings.read(message.data.unwrap_or("{}"))?;
        message.budget.inspect(|budget| budget.allow_for_notification());
        let values = context! {
            id => id.to_string(),
            to => message.to.map(str::trim),
            title => message.title,
            content => message.content,
            data => data,
            spellings => Value::from_object(spellings),
            secrets => Value::from(Serde(secrets)),
        };
        Ok(Self { values, budget: message.budget })
    }
}

pub(crate) struct Template {
    /// Where the settings hold it, and its name in `environment`.
    key: String,
    environment: Environment<'static>,
    reads_to: bool,
    reads_data: bool,
}

impl Template {
    /// Errors never quote the source, which may hold a secret.
    pub fn new(key: &str, source: &str, escape: Escape) -> anyhow::Result<Self> {
        let mut environment = Environment::new();
        environment.set_debug(false);
        environment.set_fuel(Some(FUEL));
        environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        environment.set_auto_escape_callback(|_| minijinja::AutoEscape::None);
        environment.set_formatter(move |out, state, value| write(out, state, value, escape));
        environment.add_filter("tojson", to_json);
        environment.add_filter("string", to_string);
        environment.add_filter("escape_markdown", escape_markdown);
        let compiled = environment.add_template_owned(key.to_owned(), source.to_owned());
        compiled.map_err(|error| anyhow!("`{key}` is not a valid template: {error}"))?;
        let used = environment.get_template(key)?.undeclared_variables(false);
        let is_known = |name: &str| VARIABLES.contains(&name) || environment.globals().any(|global| global.0 == name);
        if let Some(name) = used.iter().find(|name| !is_known(name)) {
            bail!("`{key}` uses the unknown variable `{name}`; {}", suggest(name, &VARIABLES));
        }
        Ok(Self { key: key.to_owned(), reads_to: used.contains("to"), reads_data: used.contains("data"), environment })
    }

    pub fn check_secrets(&self, secrets: &BTreeMap<String, String>) -> anyhow::Result<()> {
        let used = self.environment.get_template(&self.key)?.undeclared_variables(true);
        let mut names = used.iter().filter_map(|path| path.strip_prefix("secrets.")?.split('.').next());
        match names.find(|name| !secrets.contains_key(*name)) {
            Some(name) => bail!("`{}` uses `secrets.{name}`, which is not in `secrets`", self.key),
            None => Ok(()),
        }
    }

    pub fn reads_to(&self) -> bool {
        self.reads_to
    }

    /// Whether a caller could pass a token through it.
    pub fn reads_to_or_data(&self) -> bool {
        self.reads_to || self.reads_data
    }

    pub fn render(&self, fields: &Fields<'_>) -> Result<String, Invalid> {
        if fields.budget.is_some_and(RenderBudget::is_spent) {
            let reason =
                "its templates take too long for the notifications of this request; send less data, or fewer at once";
            return Err(Invalid::new("channel", reason));
        }
        let template = self.environment.get_template(&self.key);
        let rendered = template.and_then(|template| template.render_captured(fields.values.clone()));
        // A rendering that fails does not tell how far it came, so it is charged a flat amount.
        let steps = match &rendered {
            Ok(rendered) => rendered.state().fuel_levels().map_or(0, |(consumed, _)| consumed),
            Err(error) if error.kind() == ErrorKind::OutOfFuel => FUEL,
            Err(_) => FUEL / 100,
        };
        fields.budget.inspect(|budget| budget.spend(steps));
        rendered.map(Captured::into_output).map_err(|error| match error.kind() {
            ErrorKind::UndefinedError => {
                let name = self.missing_field(fields).unwrap_or_else(|| "a field".into());
                Invalid::new("data", format!("lacks {name}, which the channel's `{}` template uses", self.key))
            }
            _ => Invalid::new("channel", format!("its `{}` template cannot take this message: {error}", self.key)),
        })
    }

    fn missing_field(&self, fields: &Fields<'_>) -> Option<String> {
        let used = self.environment.get_template(&self.key).ok()?.undeclared_variables(true);
        let is_missing = |path: &String| {
            let value = path.split('.').try_fold(fields.values.clone(), |value, name| value.get_attr(name));
            value.is_err() || value.is_ok_and(|value| value.is_undefined())
        };
        let first = used.into_iter().filter(|path| path.starts_with("data.")).filter(is_missing).min()?;
        Some(format!("`{}`", &first["data.".len()..]))
    }
}

/// `value` as text. A number from `data` has the digits that it was written with.
fn as_written(state: &State<'_, '_>, value: &Value) -> String {
    let spellings = state.lookup(SPELLINGS);
    let written = spellings.as_ref().and_then(|it| it.downcast_object_ref::<Spellings>()?.of(value));
    written.map_or_else(|| value.to_string(), String::from)
}

/// The built-in `string`, but with a number from `data` as it was written.
fn to_string(state: &State<'_, '_>, value: &Value) -> Result<Value, Error> {
    if value.is_number() { Ok(as_written(state, value).into()) } else { filters::string(state, value) }
}

/// The built-in `tojson`, but with the numbers from `data` as they were written.
fn to_json(state: &State<'_, '_>, value: &Value, indent: Option<Value>, options: Kwargs) -> Result<Value, Error> {
    let json = filters::tojson(value, indent, options)?;
    let restore = |it: &Value| Some(it.downcast_object_ref::<Spellings>()?.restore(json.as_str()?));
    Ok(state.lookup(SPELLINGS).as_ref().and_then(restore).map_or(json, Value::from_safe_string))
}

fn write(out: &mut impl Write, state: &State<'_, '_>, value: &Value, escape: Escape) -> Result<(), Error> {
    let text = if value.is_none() { String::new() } else { as_written(state, value) };
    match escape {
        Escape::Html if !value.is_safe() => write!(out, "{}", HtmlEscape(&text))?,
        // These climb the path however they are encoded.
        Escape::Url if text == "." || text == ".." => {
            return Err(Error::new(ErrorKind::InvalidOperation, "a value in a URL cannot be . or .."));
        }
        Escape::Url => out.write_str(&url_encoded(&text))?,
        Escape::None | Escape::Html => out.write_str(&text)?,
    }
    Ok(())
}

pub(crate) fn url_encoded(text: &str) -> String {
    utf8_percent_encode(text, NOT_IN_URL).to_string()
}

/// Puts a backslash before whatever could start Markdown. A bare link is left whole, so that it still opens.
fn escape_markdown(state: &State<'_, '_>, value: &Value) -> String {
    let text = if value.is_none() { String::new() } else { as_written(state, value) };
    let mut escaped = String::with_capacity(text.len());
    for word in text.split_inclusive(char::is_whitespace) {
        let is_link = ["https://", "http://"].iter().any(|scheme| word.starts_with(scheme));
        for c in word.chars() {
            if "\\*`|[]<>".contains(c) || (!is_link && "_~#-".contains(c)) {
                escaped.push('\\');
            }
            escaped.push(c);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    const DATA: &str =
        r#"{"n": 3, "price": 19.90, "id": 12345678901234567890123, "list": [1e3, "2.50", 0.10000000000000000001]}"#;

    fn render(source: &str, escape: Escape, content: &str) -> Result<String, Invalid> {
        let message = Message { content, data: Some(DATA), ..Message::default() };
        let fields = Fields::new(&message, NotificationId::default(), &BTreeMap::new())?;
        Template::new("body", source, escape).unwrap().render(&fields)
    }

    #[test]
    fn a_users_text_is_escaped_for_where_it_goes_and_is_never_a_template() {
        for (source, escape, content, rendered) in [
            ("<p>{{ content }}</p>", Escape::Html, "<b>&\"", "<p>&lt;b&gt;&amp;&quot;</p>"),
            ("{{ content | safe }}", Escape::Html, "<b>", "<b>"),
            ("/a/{{ content }}?n={{ data.n }}", Escape::Url, "../x?y=é#", "/a/..%2Fx%3Fy%3D%C3%A9%23?n=3"),
            ("{{ title }}{{ content }}", Escape::None, "{{ secrets }}", "{{ secrets }}"),
            ("{{ content | escape_markdown }}", Escape::None, "# _a_ http://a-b/c_d", r"\# \_a\_ http://a-b/c_d"),
        ] {
            assert_eq!(render(source, escape, content).unwrap(), rendered);
        }
    }

    #[test]
    fn a_number_is_printed_as_it_was_written_and_is_still_a_number() {
        for (source, rendered) in [
            ("{{ data.price }} {{ data.id }}", "19.90 12345678901234567890123"),
            ("{{ data.list | tojson }}", r#"[1e3, "2.50", 0.10000000000000000001]"#),
            ("{{ data.price | string ~ ' EUR' }}", "19.90 EUR"),
            ("{{ 'dear' if data.price > 10 }} {{ data.price * 2 }} {{ data.n + 1 }}", "dear 39.8 4"),
        ] {
            assert_eq!(render(source, Escape::None, "").unwrap(), rendered);
        }
    }

    #[test]
    fn a_missing_field_or_a_step_up_the_path_is_refused() {
        assert_eq!(render("{{ data.other }}", Escape::None, "").unwrap_err().field, "data");
        assert!(render("/a/{{ content }}/b", Escape::Url, "..").unwrap_err().reason.contains("cannot be . or .."));
    }
}
