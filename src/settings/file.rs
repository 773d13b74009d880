//! Reads the TOML file. An error names the line, and never quotes it: it may hold a secret.

use std::{collections::HashMap, io::ErrorKind};

use anyhow::{Context, anyhow, bail, ensure};
use punctual_shared::domain::{DestinationId, Limits, nearest_name};
use toml::{Table, Value};
use url::Url;

use super::DEFINITIONS;

const DEFAULT_PATH: &str = "punctual.toml";

/// What only the file can hold.
#[derive(Default)]
pub struct Tables {
    pub channels: Table,
    pub destinations: HashMap<DestinationId, Limits>,
    pub sources: Table,
}

#[derive(Default)]
pub struct ConfigFile {
    pub path: String,
    pub text: String,
    pub values: Vec<(&'static str, String)>,
    pub tables: Tables,
}

impl ConfigFile {
    pub fn read(path: Option<&str>) -> anyhow::Result<Self> {
        let name = path.unwrap_or(DEFAULT_PATH);
        let bytes = match std::fs::read(name) {
            Err(error) if path.is_none() && error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            read => read.with_context(|| format!("cannot read the config file {name}"))?,
        };
        let file = Self::parse(&bytes).context(name.to_owned())?;
        Ok(Self { path: name.into(), ..file })
    }

    fn parse(bytes: &[u8]) -> anyhow::Result<Self> {
        // A byte order mark selects UTF-16, as Windows tools write it.
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        ensure!(!is_malformed && !text.contains('\0'), "the file is not UTF-8; save it as UTF-8");
        // TOML refuses a CR that is alone, wherever it stands.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let table: Table = text.parse().map_err(|error: toml::de::Error| {
            let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
            let index = before.matches('\n').count();
            anyhow!(
                "line {}: {}{}",
                index + 1,
                error.message(),
                look_alike(text.lines().nth(index).unwrap_or_default())
            )
        })?;
        let mut file = Self { text, ..Self::default() };
        let names = || DEFINITIONS.iter().map(|definition| definition.name);
        for (key, value) in table {
            match (key.as_str(), value) {
                ("channels", Value::Table(channels)) => file.tables.channels = channels,
                ("destinations", Value::Table(destinations)) => {
                    file.tables.destinations = read_destinations(destinations)?
                }
                ("sources", Value::Table(sources)) => file.tables.sources = sources,
                ("channels" | "destinations" | "sources", _) => {
                    bail!("{key} must hold tables, each headed like [{key}.\"NAME\"]")
                }
                (_, value) => match names().find(|name| *name == key) {
                    Some(name) => file.values.push((
                        name,
                        as_text(value).with_context(|| format!("{name} must be a text, a number or a list"))?,
                    )),
                    None => {
                        let nearest = nearest_name(&key, names().chain(["channels", "destinations", "sources"]));
                        bail!("{key:?} is not a setting; {}", advice(nearest.map(String::from)))
                    }
                },
            }
        }
        Ok(file)
    }
}

/// For a name that is not a setting.
pub fn advice(nearest: Option<String>) -> String {
    nearest.map_or("`punctual serve --help` lists them".into(), |name| format!("did you mean {name}?"))
}

/// Text that is copied from a page or a word processor can look right, and not be.
fn look_alike(line: &str) -> &'static str {
    if line.contains(['“', '”', '„', '‘', '’']) {
        "; the line has curly quotes, so type them again as \""
    } else if line.contains(|c: char| (c.is_whitespace() && !c.is_ascii()) || matches!(c, '\u{200b}' | '\u{feff}')) {
        "; the line has a no-break or invisible space, so type it again"
    } else {
        ""
    }
}

/// A value as it would be written in a variable.
fn as_text(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        Value::Array(items) => Some(items.into_iter().map(as_text).collect::<Option<Vec<_>>>()?.join(",")),
        Value::Table(_) => None,
        other => Some(other.to_string()),
    }
}

fn read_destinations(table: Table) -> anyhow::Result<HashMap<DestinationId, Limits>> {
    let read = |(url, limits): (String, Value)| {
        let name = format!("destination {}", punctual_channels::public_recipient(&url));
        let url = Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url =
            url.with_context(|| format!("{name} is not a URL; write [destinations.\"https://example.com/hook\"]"))?;
        let limits = limits.try_into().map_err(|error: toml::de::Error| anyhow!("{name}: {}", error.message()))?;
        Ok((DestinationId::of_url(&url), limits))
    };
    table.into_iter().map(read).collect()
}
