//! Reads one `[channels.NAME]` table. No error here quotes a value, since any may be a secret.

use std::{num::NonZeroU32, str::FromStr};

use anyhow::{Context, Result, anyhow, bail, ensure};
use punctual_shared::domain::{Limits, RetryDelays};
use toml::{Table, Value};
use url::Url;

use crate::{
    net,
    plain_template::{self, MAX_OPERATIONS},
    redact,
    suggest::suggest,
    template::{Escape, Template},
};

pub(crate) const SHARED_KEYS: [&str; 5] = ["kind", "rate", "concurrency", "timeout", "retry_delays"];

/// Who has written a channel's settings. An app is not trusted with the machine's files, variables, network or time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Author {
    Operator,
    App,
}

pub(crate) struct Config<'a> {
    pub author: Author,
    table: &'a Table,
    secrets: Vec<String>,
    /// Of the templates of an app so far.
    operations: usize,
}

impl<'a> Config<'a> {
    pub fn new(table: &'a Table, author: Author) -> Self {
        Self { author, table, secrets: Vec::new(), operations: 0 }
    }

    /// Every text of a channel is read here.
    fn resolve(&self, value: &Value) -> Result<String> {
        ensure!(
            self.author == Author::Operator || !value.is_table(),
            "must be text; an app's own channel cannot read `env` or `file`"
        );
        resolve_setting(value)
    }

    /// A list of texts, or one.
    pub fn list(&self, key: &str) -> Result<Option<Vec<String>>> {
        let Some(value) = self.table.get(key) else { return Ok(None) };
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().map(|item| self.resolve(item)).collect::<Result<_>>().map(Some).with_context(|| format!("`{key}`"))
    }

    /// `key` is where the settings hold its `source`.
    pub fn template(&mut self, key: &str, source: &str, escape: Escape) -> Result<Template> {
        if self.author == Author::App {
            self.operations += plain_template::count_operations(key, source)?.max(1);
            ensure!(
                self.operations <= MAX_OPERATIONS,
                "`{key}`: an app's own channel may have {MAX_OPERATIONS} texts, values and filters in all"
            );
        }
        Template::new(key, source, escape)
    }

    pub fn allow_only(&self, keys: &[&str]) -> Result<()> {
        let of_operator = (self.author == Author::Operator).then_some("apps");
        let known: Vec<_> = keys.iter().chain(&SHARED_KEYS).copied().chain(of_operator).collect();
        match self.table.keys().find(|key| !known.contains(&key.as_str())) {
            Some(key) => bail!("unknown key `{key}`; {}", suggest(key, &known)),
            None => Ok(()),
        }
    }

    pub fn text(&mut self, key: &str) -> Result<Option<String>> {
        self.table.get(key).map(|value| self.resolve(value).with_context(|| format!("`{key}`"))).transpose()
    }

    /// Text that is struck from every failure's message.
    pub fn secret(&mut self, key: &str) -> Result<Option<String>> {
        let secret = self.text(key)?;
        self.secrets.extend(secret.clone());
        Ok(secret)
    }

    pub fn http_url(&mut self, key: &str) -> Result<Option<Url>> {
        let Some(text) = self.text(key)? else { return Ok(None) };
        let url = net::http_url(&text).map_err(|reason| anyhow!("`{key}` {reason}"))?;
        self.secrets.extend(redact::secrets_in(&url));
        Ok(Some(url))
    }

    /// Fails with an example of what to write.
    pub fn required<T>(
        &mut self,
        read: fn(&mut Self, &str) -> Result<Option<T>>,
        key: &str,
        example: &str,
    ) -> Result<T> {
        read(self, key)?.with_context(|| format!("`{key}` is missing; write {key} = {example}"))
    }

    /// The provider's address, or the one that `endpoint` puts in its place, with `path` added.
    pub fn endpoint(&mut self, default: &str, path: &str) -> Result<Url> {
        let base = self.http_url("endpoint")?;
        Ok(Url::parse(&format!("{}/{path}", base.as_ref().map_or(default, Url::as_str).trim_end_matches('/')))?)
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        self.table
            .get(key)
            .map_or(Some(false), Value::as_bool)
            .with_context(|| format!("`{key}` must be true or false"))
    }

    pub fn count(&self, key: &str) -> Result<Option<NonZeroU32>> {
        let count = |value: &Value| u32::try_from(value.as_integer()?).ok().and_then(NonZeroU32::new);
        let counted =
            |value| count(value).with_context(|| format!("`{key}` must be a whole number above zero, without quotes"));
        self.table.get(key).map(counted).transpose()
    }

    pub fn table(&self, key: &str) -> Result<Option<&'a Table>> {
        self.table
            .get(key)
            .map(|value| value.as_table().with_context(|| format!("`{key}` must be a table")))
            .transpose()
    }

    /// A table whose values are each read like `text`.
    pub fn texts(&self, key: &str) -> Result<Vec<(String, String)>> {
        let entries = self.table(key)?.into_iter().flatten();
        entries
            .map(|(name, value)| Ok((name.clone(), self.resolve(value).context(format!("`{key}.{name}`"))?)))
            .collect()
    }

    pub fn hide(&mut self, secrets: impl IntoIterator<Item = String>) {
        self.secrets.extend(secrets);
    }

    pub fn limits(&self, default: Limits) -> Result<Limits> {
        let rate = match self.table.get("rate").map(Value::as_str) {
            None => default.rate,
            Some(Some("none")) => None,
            Some(Some(rate)) => Some(rate.parse().map_err(|reason| anyhow!("`rate`: {reason}"))?),
            Some(None) => bail!("`rate` must be text like \"20/m\", or \"none\""),
        };
        Ok(Limits { rate, concurrency: self.count("concurrency")?.or(default.concurrency) })
    }

    /// For a value that is no secret, since the error may quote it.
    pub fn parsed<T: FromStr<Err = String>>(&mut self, key: &str) -> Result<Option<T>> {
        self.text(key)?.map(|text| text.parse().map_err(|reason| anyhow!("`{key}`: {reason}"))).transpose()
    }

    /// A list, or text with commas, as the setting of the same name.
    pub fn retry_delays(&mut self) -> Result<Option<RetryDelays>> {
        const KEY: &str = "retry_delays";
        if !self.table.get(KEY).is_some_and(Value::is_array) {
            return self.parsed(KEY);
        }
        let items = self.list(KEY)?.unwrap_or_default();
        RetryDelays::of(&items).map(Some).map_err(|reason| anyhow!("`{KEY}`: {reason}"))
    }

    pub fn into_secrets(self) -> Vec<String> {
        self.secrets
    }
}

/// The text of a setting that is written in place, or as `{ env = "NAME" }` or `{ file = "path" }`.
pub fn resolve_setting(value: &Value) -> Result<String> {
    let source = value.as_table().filter(|table| table.len() == 1).and_then(|table| table.iter().next());
    let text = match (value, source.map(|(source, name)| (source.as_str(), name.as_str()))) {
        (Value::String(text), _) => text.clone(),
        (Value::Integer(number), _) => number.to_string(),
        // The error for a variable that is not Unicode would quote it.
        (_, Some(("env", Some(name)))) => {
            std::env::var(name).map_err(|_| anyhow!("the variable {name} is not set, or is not UTF-8"))?
        }
        (_, Some(("file", Some(path)))) => {
            std::fs::read_to_string(path).with_context(|| format!("cannot read the file {path} as UTF-8 text"))?
        }
        _ => bail!("must be text, {{ env = \"NAME\" }} or {{ file = \"path\" }}"),
    };
    // Editors add a byte-order mark or a last line break.
    match text.trim_start_matches('\u{feff}').trim() {
        "" => bail!("is empty"),
        text => Ok(text.to_owned()),
    }
}
