//! Builds the nodes that the rewriting adds, and finds the source of those that it is given.

use minijinja::{
    Value,
    machinery::{
        Span,
        ast::{CallArg, Const, Expr, Filter, Spanned},
    },
};

const MAX_QUOTED_CHARS: usize = 100;

pub(super) fn constant<'s>(value: impl Into<Value>, span: Span) -> Expr<'s> {
    Expr::Const(Spanned::new(Const { value: value.into() }, span))
}

pub(super) fn filter<'s>(name: &'s str, input: Expr<'s>, args: Vec<CallArg<'s>>, span: Span) -> Expr<'s> {
    Expr::Filter(Spanned::new(Filter { name, expr: Some(input), args }, span))
}

/// `expression` as it is written in `source`, on one line, for an error to quote.
pub(super) fn written(expression: &Expr<'_>, source: &str) -> String {
    let text = source.get(start(expression)..expression.span().end_offset as usize).unwrap_or_default();
    text.chars().take(MAX_QUOTED_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// The span of a node such as `.total` or `| upper` leaves out the operand before it.
fn start(expression: &Expr<'_>) -> usize {
    match expression {
        Expr::GetAttr(it) => start(&it.expr),
        Expr::GetItem(it) => start(&it.expr),
        Expr::Slice(it) => start(&it.expr),
        Expr::Call(it) => start(&it.expr),
        Expr::Test(it) => start(&it.expr),
        Expr::Compare(it) => start(&it.expr),
        Expr::BinOp(it) => start(&it.left),
        Expr::IfExpr(it) => start(&it.true_expr),
        Expr::Filter(it) => it.expr.as_ref().map_or(it.span().start_offset as usize, start),
        _ => expression.span().start_offset as usize,
    }
}
