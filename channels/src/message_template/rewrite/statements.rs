//! Rewrites text, `{{ }}`, `if`, `for` and `set`.

use std::mem;

use minijinja::{
    Value,
    machinery::{
        Span,
        ast::{BinOp, BinOpKind, CallArg, EmitExpr, Expr, ForLoop, IfCond, List, Set, Spanned, Stmt, Template, Var},
    },
};

use super::{
    Refusal, Rewriter,
    nodes::{constant, filter},
};
use crate::message_template::guards::{DEFINED, PRINT, SPEND};

/// What a round of a loop costs beside its body.
const STEPS_PER_ROUND: usize = 3;

impl<'s> Rewriter<'s> {
    pub(super) fn statement(&mut self, statement: &Stmt<'s>) -> Result<Stmt<'s>, Refusal> {
        self.facts.steps += 1;
        Ok(match statement {
            Stmt::Template(it) => {
                Stmt::Template(Spanned::new(Template { children: self.body(&it.children)? }, it.span()))
            }
            // Plain text goes through the guard as well, so that a loop cannot print it past the limit.
            Stmt::EmitRaw(it) => {
                let text = constant(Value::from_safe_string(it.raw.into()), it.span());
                let expr = filter(PRINT, text, vec![CallArg::Pos(constant("", it.span()))], it.span());
                Stmt::EmitExpr(Spanned::new(EmitExpr { expr }, it.span()))
            }
            Stmt::EmitExpr(it) => {
                Stmt::EmitExpr(Spanned::new(EmitExpr { expr: self.guarded(PRINT, &it.expr)? }, it.span()))
            }
            Stmt::IfCond(it) => {
                let expr = self.expression(&it.expr)?;
                let (true_body, false_body) = (self.body(&it.true_body)?, self.body(&it.false_body)?);
                Stmt::IfCond(Spanned::new(IfCond { expr, true_body, false_body }, it.span()))
            }
            Stmt::ForLoop(it) => Stmt::ForLoop(Spanned::new(self.for_loop(it, it.span())?, it.span())),
            Stmt::Set(it) => {
                let expr = self.expression(&it.expr)?;
                Stmt::Set(Spanned::new(Set { target: self.target(&it.target)?, expr }, it.span()))
            }
            // The outline has refused every other tag, and with it the `endset` that would close a block.
            _ => return Err(Refusal::new(1_usize, "only `if`, `for`, `set` and `raw` are available")),
        })
    }

    fn body(&mut self, statements: &[Stmt<'s>]) -> Result<Vec<Stmt<'s>>, Refusal> {
        statements.iter().map(|statement| self.statement(statement)).collect()
    }

    fn for_loop(&mut self, it: &ForLoop<'s>, span: Span) -> Result<ForLoop<'s>, Refusal> {
        if it.recursive {
            return Err(Refusal::new(span.start_line, "a `recursive` loop is not available"));
        }
        let iter = self.guarded(DEFINED, &it.iter)?;
        let outside = mem::take(&mut self.facts.steps);
        let target = self.target(&it.target)?;
        self.locals.insert("loop");
        let filter_expr = self.optional(it.filter_expr.as_ref(), Self::expression)?.map(|right| {
            let left = spend(self.facts.steps, span);
            Expr::BinOp(Spanned::new(BinOp { op: BinOpKind::ScAnd, left, right }, span))
        });
        let mut body = self.body(&it.body)?;
        let expr = spend(mem::replace(&mut self.facts.steps, outside), span);
        body.insert(0, Stmt::IfCond(Spanned::new(IfCond { expr, true_body: vec![], false_body: vec![] }, span)));
        Ok(ForLoop { target, iter, filter_expr, recursive: false, body, else_body: self.body(&it.else_body)? })
    }

    /// The name, or the list of names, that `set` or `for` binds.
    fn target(&mut self, target: &Expr<'s>) -> Result<Expr<'s>, Refusal> {
        self.facts.steps += 1;
        let names = match target {
            Expr::Var(it) => {
                self.locals.insert(it.id);
                return Ok(Expr::Var(Spanned::new(Var { id: it.id }, it.span())));
            }
            Expr::List(it) => &it.items,
            Expr::Tuple(it) => &it.items,
            _ => return Err(Refusal::new(target.span().start_line, "`set` takes a plain name, and not a field")),
        };
        let items = names.iter().map(|name| self.target(name)).collect::<Result<_, _>>()?;
        Ok(Expr::List(Spanned::new(List { items }, target.span())))
    }
}

fn spend<'s>(steps: usize, span: Span) -> Expr<'s> {
    filter(SPEND, constant(steps + STEPS_PER_ROUND, span), vec![], span)
}
