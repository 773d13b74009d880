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
    /// For an answer that is not JSON: any use of `json` is then an error.
    strict: Environment<'static>,
    reads_status: bool,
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
        let used = expression.undeclared_variables(false);
        if let Some(name) = used.iter().find(|name| !VARIABLES.contains(&name.as_str())) {
            bail!("`success` uses the unknown variable `{name}`; {}", suggest(name, &VARIABLES));
        }
        drop(expression);
        let mut strict = environment.clone();
        strict.set_undefined_behavior(UndefinedBehavior::Strict);
        Ok(Self { source, environment, strict, reads_status: used.contains("status") })
    }

    /// An error is a 2xx that cannot be judged, and so may have been a success.
    pub fn holds_for(&self, reply: &Reply) -> Result<bool, SendError> {
        if !reply.status.is_success() && !self.reads_status {
            return Ok(false);
        }
        let (status, json) = (reply.status.as_u16(), reply.json());
        let (environment, values) = match json.is_null() {
            true => (&self.strict, context! { status }),
            false => (&self.environment, context! { status, json => Value::from(Serde(&json)) }),
        };
        match environment.compile_expression(&self.source).and_then(|expression| expression.eval(values)) {
            Ok(verdict) if verdict.is_true() => Ok(true),
            _ if !reply.status.is_success() => Ok(false),
            Err(_) if json.is_null() => Err(reply.unreadable()),
            Ok(_) => Ok(false),
            Err(error) => Err(SendError::unknown(Advice::Retry, "bad_answer", format!("`success` fails: {error}"))),
        }
    }
}
