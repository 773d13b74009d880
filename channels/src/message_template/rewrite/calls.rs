//! Rewrites filters, tests and `range()`, which is the only function.

use minijinja::machinery::{
    Span,
    ast::{Call, CallArg, Expr, Filter, Spanned, Test, Var},
};

use super::{
    Refusal, Rewriter,
    expressions::Rewritten,
    nodes::{constant, filter, written},
};
use crate::{
    message_template::{
        filters::FILTERS,
        guards::{APPLY, COLLECT, DEFINED},
    },
    suggest::suggest,
};

/// These look only at the type of a value, and so they take an undefined one.
const TYPE_TESTS: [&str; 12] = [
    "defined",
    "undefined",
    "none",
    "boolean",
    "true",
    "false",
    "number",
    "integer",
    "float",
    "string",
    "sequence",
    "mapping",
];
const VALUE_TESTS: [&str; 13] =
    ["odd", "even", "divisibleby", "startingwith", "endingwith", "in", "eq", "equalto", "ne", "lt", "le", "gt", "ge"];

impl<'s> Rewriter<'s> {
    pub(super) fn filter(&mut self, it: &Filter<'s>, span: Span) -> Rewritten<'s> {
        let name = it.name;
        let refuse = |cause: String| Err(Refusal::new(span.start_line, cause));
        let Some(input) = it.expr.as_ref().filter(|_| FILTERS.contains(&name)) else {
            return refuse(format!("the filter `{name}` is unknown; {}", suggest(name, &FILTERS)));
        };
        // `map('name')` would run a filter that nothing has paid for, and `sum(start=[])` would add up lists.
        let picks_attribute = |argument: &CallArg<'_>| matches!(argument, CallArg::Kwarg("attribute" | "default", _));
        if matches!(name, "map" | "sum") && !it.args.iter().all(picks_attribute) {
            return refuse(format!("`{name}` takes only an attribute, as in `{name}(attribute='price')`"));
        }
        if name == "replace" && !it.args.iter().all(|argument| matches!(argument, CallArg::Pos(_))) {
            return refuse("`replace` takes its arguments without names, as in `replace('a', 'b')`".into());
        }
        self.facts.steps += 2;
        // `default` only chooses between its values, and any of them may be undefined.
        if matches!(name, "default" | "d") {
            return Ok(filter(name, self.expression(input)?, self.arguments(&it.args, Self::expression)?, span));
        }
        let mut arguments =
            Vec::from([name.into(), written(input, self.source)].map(|it| CallArg::Pos(constant(it, span))));
        arguments.extend(self.arguments(&it.args, |this, argument| this.guarded(DEFINED, argument))?);
        Ok(filter(APPLY, self.guarded(DEFINED, input)?, arguments, span))
    }

    pub(super) fn test(&mut self, it: &Test<'s>, span: Span) -> Rewritten<'s> {
        let name = it.name;
        let expr = if TYPE_TESTS.contains(&name) {
            self.expression(&it.expr)?
        } else if VALUE_TESTS.contains(&name) {
            self.operand(&it.expr)?
        } else {
            let hint = suggest(name, &[TYPE_TESTS.as_slice(), &VALUE_TESTS].concat());
            return Err(Refusal::new(span.start_line, format!("the test `{name}` is unknown; {hint}")));
        };
        Ok(Expr::Test(Spanned::new(Test { name, expr, args: self.arguments(&it.args, Self::operand)? }, span)))
    }

    pub(super) fn call(&mut self, it: &Call<'s>, span: Span) -> Rewritten<'s> {
        if !matches!(&it.expr, Expr::Var(function) if function.id == "range") {
            let cause = format!("`{}` cannot be called; the only function is `range`", written(&it.expr, self.source));
            return Err(Refusal::new(span.start_line, cause));
        }
        let expr = Expr::Var(Spanned::new(Var { id: "range" }, span));
        let call = Call { expr, args: self.arguments(&it.args, Self::operand)? };
        Ok(filter(COLLECT, Expr::Call(Spanned::new(call, span)), vec![], span))
    }

    fn arguments(
        &mut self,
        arguments: &[CallArg<'s>],
        rewrite: fn(&mut Self, &Expr<'s>) -> Rewritten<'s>,
    ) -> Result<Vec<CallArg<'s>>, Refusal> {
        let rewritten = arguments.iter().map(|argument| match argument {
            CallArg::Pos(value) => Ok(CallArg::Pos(rewrite(self, value)?)),
            CallArg::Kwarg(name, value) => Ok(CallArg::Kwarg(name, rewrite(self, value)?)),
            CallArg::PosSplat(value) | CallArg::KwargSplat(value) => {
                Err(Refusal::new(value.span().start_line, "arguments cannot be spread with `*` or `**`"))
            }
        });
        rewritten.collect()
    }
}
