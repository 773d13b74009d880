//! The expression that tells a success from a refusal, for a provider that answers both with a 2xx.

use anyhow::{anyhow, bail};
use minijinja::{Environment, UndefinedBehavior, Value, context, value::Serde};

use crate::{
    Advice, SendError,
    config::{Author, suggest},
    net::Reply,
    plain_template,
};

const VARIABLES: [&str; 2] = ["status", "json"];
const FUEL: u64 = 100_000;

pub(super) struct Success {
    source: String,
    environment: Environment<'static>,
}

impl Success {
    pub fn new(source: String, author: Author) -> anyhow::Result<Self> {
        if author == Author::App {
            plain_template::count_operations("success", &format!("{{{{ {source} }}}}"))?;
        }
        let mut environment = Environment::new();
        environment.set_fuel(Some(FUEL));
        // A refusal seldom has the fields of a success.
        environment.set_undefined_behavior(UndefinedBehavior::Chainable);
        let expression = environment
            .compile_expression(&source)
            .map_err(|error| anyhow!("`success` is not a valid expression: {error}"))?;
        if let Some(name) =
            expression.undeclared_variables(false).iter().find(|name| !VARIABLES.contains(&name.as_str()))
        {
            bail!("`success` uses the unknown variable `{name}`; {}", suggest(name, &VARIABLES));
        }
        drop(expression);
        Ok(Self { source, environment })
    }

    /// An error is a 2xx that cannot be judged, and so may have been a success.
    pub fn holds_for(&self, reply: &Reply) -> Result<bool, SendError> {
        let json = reply.json();
        let values = context! { status => reply.status.as_u16(), json => Value::from(Serde(&json)) };
        match self.environment.compile_expression(&self.source).and_then(|expression| expression.eval(values)) {
            Ok(verdict) if verdict.is_true() => Ok(true),
            _ if !reply.status.is_success() => Ok(false),
            Ok(_) if json.is_null() && self.source.contains("json") => Err(reply.unreadable()),
            Ok(_) => Ok(false),
            Err(error) => Err(SendError::unknown(Advice::Retry, "bad_answer", format!("`success` fails: {error}"))),
        }
    }
}
