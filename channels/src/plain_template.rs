//! Holds the templates of an app's own channel to what cannot be costly: values, a few filters, and conditions on them.
//!
//! With no loop, no variable and no operator that builds a value, each part is worked out once, from a bounded input.

use anyhow::{anyhow, bail};
use minijinja::machinery::{
    Token,
    ast::{BinOpKind, CallArg, Expr, Stmt},
    parse, tokenize,
};

/// Bounds the time, and the size of what is printed, for all templates of one channel together.
pub(crate) const MAX_OPERATIONS: usize = 64;
const MAX_SOURCE: usize = 32 * 1024;
/// The parser recurses, and chains of operators nest without bound.
const MAX_EXPRESSION_TOKENS: usize = 100;
const HARMLESS_FILTERS: [&str; 7] = ["default", "int", "lower", "safe", "string", "trim", "upper"];
/// Each of these may double a text, so only one may be applied to it.
const ESCAPING_FILTERS: [&str; 3] = ["escape_markdown", "tojson", "urlencode"];

/// How many values and filters `source` has. It is refused if it has anything that an app may not use.
pub(crate) fn count_operations(key: &str, source: &str) -> anyhow::Result<usize> {
    let refusal = || {
        anyhow!(
            "`{key}`: an app's own channel may print and compare values, with the filters {} and one of {}; for more, \
             word the message with a stored template",
            HARMLESS_FILTERS.join(", "),
            ESCAPING_FILTERS.join(", ")
        )
    };
    if source.len() > MAX_SOURCE {
        bail!("`{key}` is over the limit of {MAX_SOURCE} bytes");
    } else if source.contains("{%") || !has_short_expressions(source) {
        return Err(refusal());
    }
    let tree =
        parse(source, key, Default::default()).map_err(|error| anyhow!("`{key}` cannot be read: {}", error.kind()))?;
    let Stmt::Template(template) = tree else { return Err(refusal()) };
    let counts = template.children.iter().map(|statement| match statement {
        Stmt::EmitRaw(_) => Some(0),
        Stmt::EmitExpr(emit) => operations(&emit.expr, true),
        _ => None,
    });
    counts.sum::<Option<usize>>().filter(|count| *count <= MAX_OPERATIONS).ok_or_else(refusal)
}

fn has_short_expressions(source: &str) -> bool {
    let mut length = 0;
    // What cannot be read is left to the parser, which says why.
    tokenize(source, false, Default::default()).map_while(Result::ok).all(|(token, _)| {
        length = if matches!(token, Token::VariableStart) { 0 } else { length + 1 };
        length <= MAX_EXPRESSION_TOKENS
    })
}

/// `None` if the expression is not allowed.
fn operations(expression: &Expr<'_>, may_escape: bool) -> Option<usize> {
    let sum = |parts: &mut dyn Iterator<Item = &Expr<'_>>| {
        parts.map(|part| operations(part, may_escape)).sum::<Option<usize>>()
    };
    match expression {
        Expr::Const(_) => Some(0),
        Expr::Var(_) => Some(1),
        Expr::GetAttr(get) => operations(&get.expr, may_escape),
        Expr::GetItem(get) => sum(&mut [&get.expr, &get.subscript_expr].into_iter()),
        Expr::List(list) => list.items.iter().all(|item| matches!(item, Expr::Const(_))).then_some(0),
        Expr::UnaryOp(operation) => operations(&operation.expr, may_escape),
        Expr::IfExpr(choice) => sum(&mut [&choice.test_expr, &choice.true_expr].into_iter().chain(&choice.false_expr)),
        Expr::BinOp(operation) => {
            use BinOpKind::{Eq, Gt, Gte, In, Lt, Lte, Ne, ScAnd, ScOr};
            matches!(operation.op, Eq | Ne | Lt | Lte | Gt | Gte | ScAnd | ScOr | In).then_some(())?;
            sum(&mut [&operation.left, &operation.right].into_iter())
        }
        Expr::Filter(filter) => {
            let is_escaping = may_escape && ESCAPING_FILTERS.contains(&filter.name);
            let is_constant = |argument: &CallArg<'_>| matches!(argument, CallArg::Pos(Expr::Const(_)));
            let has_fit_arguments =
                filter.args.iter().all(|argument| filter.name == "default" && is_constant(argument));
            (has_fit_arguments && (is_escaping || HARMLESS_FILTERS.contains(&filter.name))).then_some(())?;
            Some(1 + operations(filter.expr.as_ref()?, may_escape && !is_escaping)?)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_filters_and_conditions_are_allowed() {
        for (source, count) in [
            ("Hello", 0),
            ("{{ data.a['b'] | default('x') | tojson }} {{ content }}", 4),
            ("{{ title if title else content }}", 3),
            ("{{ status in [200, 201] and not json.error }}", 2),
        ] {
            assert_eq!(count_operations("text", source).unwrap(), count, "{source}");
        }
    }

    #[test]
    fn whatever_could_loop_or_grow_is_refused() {
        let (chain, many) = (format!("{{{{ data{} }}}}", ".a".repeat(10_000)), "{{ content }}".repeat(65));
        for source in [
            "{% for x in data %}{% endfor %}",
            "{{ 'a' * 1000000000 }}",
            "{{ content ~ content }}",
            "{{ range(100000) }}",
            "{{ [content, content] }}",
            "{{ content | tojson | string | tojson }}",
            "{{ data | tojson(1000000000) }}",
            "{{ content | replace('', content) }}",
            &chain,
            &many,
        ] {
            assert!(count_operations("text", source).is_err(), "{source}");
        }
    }
}
