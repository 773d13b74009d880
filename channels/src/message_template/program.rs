//! One text of a template, compiled with its guards.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, LazyLock},
};

use minijinja::{
    AutoEscape, Environment, Error, UndefinedBehavior, Value,
    machinery::{CodeGenerator, Instructions, eval, make_string_output, parse},
};
use punctual_shared::domain::Invalid;
use self_cell::self_cell;

use super::{
    Effort, RenderError,
    error::Refusal,
    guards, outline,
    part::Part,
    rendering::Rendering,
    rewrite::{Facts, rewrite},
};

/// The name by which the engine knows every text. Errors name the field instead.
const NAME: &str = "text";
/// The engine's fuel is a second line of defence, set so high that the meter runs out first.
const FUEL_PER_STEP: u64 = 4;

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_debug(false);
    environment.set_fuel(Some(Effort::Full.steps() as u64 * FUEL_PER_STEP));
    // The guards refuse undefined values, so the engine can let `data.order.total | default(0)` do without an order.
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    guards::register(&mut environment);
    environment
});

self_cell!(
    /// Instructions borrow their names from the source.
    struct Code {
        owner: String,
        #[covariant]
        dependent: Instructions,
    }
);

pub(super) struct Program {
    /// Where the template holds the text, such as `locales.de.content`.
    field: String,
    part: Part,
    code: Code,
    facts: Facts,
}

impl Program {
    pub fn compile(field: String, part: Part, source: &str, tokens_left: &mut usize) -> Result<Self, Invalid> {
        let mut facts = Facts::default();
        let code = Code::try_new(source.into(), |source| {
            outline::check(source, tokens_left)?;
            let tree;
            (tree, facts) = rewrite(&parse(source, NAME, Default::default())?, source)?;
            let mut generator = CodeGenerator::new(NAME, source);
            generator.compile_stmt(&tree);
            Ok::<_, Refusal>(generator.finish().0)
        });
        let code = code.map_err(|refusal| Invalid::new(&field, refusal.to_string()))?;
        Ok(Self { field, part, code, facts })
    }

    pub fn variables(&self) -> &BTreeSet<&'static str> {
        &self.facts.variables
    }

    pub fn run(&self, rendering: &Arc<Rendering>) -> Result<String, RenderError> {
        let field = &self.field;
        let output = self.evaluate(rendering).map_err(|error| RenderError::in_text(field, &error))?;
        // The guards count text before it is escaped, so the output may still be too long.
        if output.len() > self.part.max_bytes() {
            return Err(RenderError::TooCostly(format!("{field}: the text grows too long")));
        }
        let output = self.part.clean(output);
        if self.part == Part::Content && output.trim().is_empty() {
            return Err(RenderError::Other(format!("{field}: the text is empty")));
        }
        Ok(output)
    }

    fn evaluate(&self, rendering: &Arc<Rendering>) -> Result<String, Error> {
        rendering.meter.spend(self.facts.steps)?;
        rendering.begin_part(self.part.max_bytes());
        let escape = if self.part == Part::Html { AutoEscape::Html } else { AutoEscape::None };
        let (root, blocks) = (Value::from_dyn_object(rendering.clone()), BTreeMap::new());
        let mut output = String::new();
        eval(&ENVIRONMENT, self.code.borrow_dependent(), root, &blocks, &mut make_string_output(&mut output), escape)?;
        Ok(output)
    }
}
