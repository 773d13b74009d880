//! An expression over an answer, for a provider whose status alone does not say what has happened.

use anyhow::{anyhow, bail};
use minijinja::{Environment, UndefinedBehavior, Value, context, value::Serde};

use crate::{
    Advice, SendError,
    config::{Author, Config},
    net::Reply,
    plain_template,
    suggest::suggest,
};

const VARIABLES: [&str; 2] = ["status", "json"];
const FUEL: u64 = 100_000;

pub(super) struct Condition {
    /// The setting that holds it.
    key: &'static str,
    pub source: String,
    environment: Environment<'static>,
    /// For an answer that is not JSON: any use of `json` is then an error.
    strict: Environment<'static>,
    reads_status: bool,
}

impl Condition {
    pub fn read(config: &mut Config<'_>, key: &'static str) -> anyhow::Result<Option<Self>> {
        config.text(key)?.map(|source| Self::new(key, source, config.author)).transpose()
    }

    fn new(key: &'static str, source: String, author: Author) -> anyhow::Result<Self> {
        let advice = r#"write it like "status == 200 and json.code == 0""#;
        if author == Author::App {
            // This comes before the compiler, which an unbounded expression could overflow.
            plain_template::count_operations(key, &format!("{{{{ {source} }}}}"))
                .map_err(|error| anyhow!("{error}; {advice}"))?;
        }
        let mut environment = Environment::new();
        environment.set_fuel(Some(FUEL));
        // A refusal seldom has the fields of a success.
        environment.set_undefined_behavior(UndefinedBehavior::Chainable);
        let expression = environment
            .compile_expression(&source)
            .map_err(|error| anyhow!("`{key}` is not a valid expression: {error}; {advice}"))?;
        let used = expression.undeclared_variables(false);
        if let Some(name) = used.iter().find(|name| !VARIABLES.contains(&name.as_str())) {
            bail!("`{key}` uses the unknown variable `{name}`; {}", suggest(name, &VARIABLES));
        }
        drop(expression);
        let mut strict = environment.clone();
        strict.set_undefined_behavior(UndefinedBehavior::Strict);
        Ok(Self { key, source, environment, strict, reads_status: used.contains("status") })
    }

    /// False also if it cannot be worked out.
    pub fn holds_for(&self, reply: &Reply) -> bool {
        self.evaluate(reply).is_ok_and(|verdict| verdict.is_true())
    }

    /// An error is a 2xx that cannot be judged, and so may have been a success.
    pub fn finds_success_in(&self, reply: &Reply) -> Result<bool, SendError> {
        if !reply.status.is_success() && !self.reads_status {
            return Ok(false);
        }
        match self.evaluate(reply) {
            Ok(verdict) if verdict.is_true() => Ok(true),
            _ if !reply.status.is_success() => Ok(false),
            Err(_) if reply.json().is_null() => Err(reply.unreadable()),
            Ok(_) => Ok(false),
            Err(error) => {
                Err(SendError::unknown(Advice::Retry, "bad_answer", format!("`{}` fails: {error}", self.key)))
            }
        }
    }

    fn evaluate(&self, reply: &Reply) -> Result<Value, minijinja::Error> {
        let (status, json) = (reply.status.as_u16(), reply.json());
        let (environment, values) = match json.is_null() {
            true => (&self.strict, context! { status }),
            false => (&self.environment, context! { status, json => Value::from(Serde(&json)) }),
        };
        environment.compile_expression(&self.source)?.eval(values)
    }
}
