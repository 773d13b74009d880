//! Finds each setting's text among the flags, the variables and the file, and remembers where it came from.

use std::collections::HashMap;

use anyhow::{anyhow, bail};
use clap::{Arg, ArgMatches};
use punctual_shared::domain::nearest_name;

use super::{
    DEFINITIONS, Definition,
    file::{ConfigFile, Tables, advice},
};

const PREFIX: &str = "PUNCTUAL_";
/// People put these in the `.env` of Compose, which passes all of that file on.
const NAMING_THE_IMAGE: [&str; 3] = ["PUNCTUAL_VERSION", "PUNCTUAL_IMAGE", "PUNCTUAL_TAG"];
const CONFIG: Definition =
    Definition { name: "config", default: "", help: "The TOML file [default: punctual.toml, if present]" };

pub fn definitions() -> impl Iterator<Item = &'static Definition> {
    [&CONFIG].into_iter().chain(DEFINITIONS)
}

fn flag_name(name: &str) -> String {
    name.replace('_', "-")
}

fn variable_name(name: &str) -> String {
    format!("{PREFIX}{}", name.to_uppercase())
}

/// Apart from the ids of the commands' own flags, which may have the same name.
fn flag_id(name: &str) -> String {
    format!("setting {name}")
}

pub fn flag(Definition { name, default, help }: &Definition) -> Arg {
    let help = if default.is_empty() { help.to_string() } else { format!("{help} [default: {default}]") };
    let heading = "Settings (each is also a PUNCTUAL_* variable and a key in the file)";
    let value = match name.rsplit('_').next() {
        Some("config") => "FILE",
        Some("url") => "URL",
        Some("key") => "KEY",
        _ => "VALUE",
    };
    Arg::new(flag_id(name)).long(flag_name(name)).value_name(value).help(help).help_heading(heading)
}

/// A flag may stand before the command or after it, where it wins.
fn find_flag<'a>(matches: &'a ArgMatches, name: &str) -> Option<&'a String> {
    let after = matches.subcommand().and_then(|(_, matches)| find_flag(matches, name));
    after.or_else(|| matches.try_get_one(&flag_id(name)).ok()?)
}

struct Given {
    text: String,
    /// What the user would look for: `--lease`, `PUNCTUAL_LEASE` or `lease in punctual.toml`.
    origin: String,
}

pub struct Sources {
    given: HashMap<&'static str, Given>,
    tables: Tables,
}

impl Sources {
    pub fn gather(matches: &ArgMatches, variables: impl Iterator<Item = (String, String)>) -> anyhow::Result<Self> {
        let mut variables: HashMap<String, String> = variables.filter(|(name, _)| name.starts_with(PREFIX)).collect();
        let mut given = HashMap::new();
        for &Definition { name, .. } in definitions() {
            let flag = find_flag(matches, name).map(|text| (text.clone(), format!("--{}", flag_name(name))));
            // An empty variable is how Compose and systemd pass on one that is not set.
            let variable = variables.remove_entry(&variable_name(name)).filter(|(_, text)| !text.trim().is_empty());
            if let Some((text, origin)) = flag.or(variable.map(|(origin, text)| (text, origin))) {
                given.insert(name, Given { text, origin });
            }
        }
        let file = ConfigFile::read(given.get(CONFIG.name).map(|path| path.text.as_str()))?;
        for (name, text) in file.values {
            given.entry(name).or_insert_with(|| Given { text, origin: format!("{name} in {}", file.path) });
        }
        // A channel may take a secret from a variable of any name.
        let is_ours = |(name, value): &(String, String)| {
            !NAMING_THE_IMAGE.contains(&name.as_str())
                && !is_from_kubernetes(name, value)
                && !file.text.contains(name.as_str())
        };
        if let Some((name, _)) = variables.into_iter().filter(is_ours).min() {
            let nearest = nearest_name(&name[PREFIX.len()..], definitions().map(|definition| definition.name));
            bail!("{name} is not a setting; {}", advice(nearest.map(variable_name)));
        }
        Ok(Self { given, tables: file.tables })
    }

    pub fn read<T>(&self, name: &str, default: &str, read: impl Fn(&str) -> Result<T, String>) -> anyhow::Result<T> {
        let (text, origin) = self.given.get(name).map_or((default, name), |given| (&given.text, &given.origin));
        read(text.trim()).map_err(|reason| anyhow!("{origin}: {reason}"))
    }

    pub fn into_tables(self) -> Tables {
        self.tables
    }
}

/// Kubernetes describes a Service named `punctual` or `punctual-…` to every pod, in variables with our prefix.
fn is_from_kubernetes(name: &str, value: &str) -> bool {
    ["_SERVICE_HOST", "_SERVICE_PORT", "_TCP"].iter().any(|part| name.contains(part)) || value.starts_with("tcp://")
}
