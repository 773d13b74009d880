//! Rewrites variables, literals and operators. A guarded operand is no constant, so the compiler folds nothing.

use minijinja::machinery::{
    Span,
    ast::{
        BinOp, BinOpKind, CallArg, Compare, CompareOp, Expr, GetAttr, GetItem, IfExpr, List, Map, Slice, Spanned,
        UnaryOp, UnaryOpKind, Var,
    },
};

use super::{
    Refusal, Rewriter,
    nodes::{constant, filter, written},
};
use crate::{
    message_template::{
        guards::{APPLY, COLLECT, DEFINED, KEY, MULTIPLY, OPERAND, SLICED},
        values::VARIABLES,
    },
    suggest::suggest,
};

pub(super) type Rewritten<'s> = Result<Expr<'s>, Refusal>;

impl<'s> Rewriter<'s> {
    /// The value of the result may be undefined, as that of a condition may.
    pub(super) fn expression(&mut self, expression: &Expr<'s>) -> Rewritten<'s> {
        self.facts.steps += 1;
        let span = expression.span();
        match expression {
            Expr::Const(it) => Ok(constant(it.value.clone(), span)),
            Expr::Var(it) => self.variable(it.id, span),
            Expr::GetAttr(it) => {
                self.expression(&it.expr).map(|expr| Expr::GetAttr(Spanned::new(GetAttr { expr, name: it.name }, span)))
            }
            Expr::GetItem(it) => self.item(it, span),
            Expr::Slice(it) => self.slice(it, span),
            Expr::UnaryOp(it) => self.unary(it, span),
            Expr::BinOp(it) => self.binary(it, expression),
            Expr::Compare(it) => self.comparison(it, span),
            Expr::IfExpr(it) => self.choice(it, span),
            Expr::List(it) => self.list(&it.items, span),
            Expr::Tuple(it) => self.list(&it.items, span),
            Expr::Map(it) => self.map(it, span),
            Expr::Filter(it) => self.filter(it, span),
            Expr::Test(it) => self.test(it, span),
            Expr::Call(it) => self.call(it, span),
        }
    }

    pub(super) fn guarded(&mut self, guard: &'static str, expression: &Expr<'s>) -> Rewritten<'s> {
        self.facts.steps += 1;
        let span = expression.span();
        let quoted = constant(written(expression, self.source), span);
        Ok(filter(guard, self.expression(expression)?, vec![CallArg::Pos(quoted)], span))
    }

    pub(super) fn operand(&mut self, expression: &Expr<'s>) -> Rewritten<'s> {
        self.guarded(OPERAND, expression)
    }

    pub(super) fn optional(
        &mut self,
        expression: Option<&Expr<'s>>,
        rewrite: fn(&mut Self, &Expr<'s>) -> Rewritten<'s>,
    ) -> Result<Option<Expr<'s>>, Refusal> {
        expression.map(|expression| rewrite(self, expression)).transpose()
    }

    fn operands(&mut self, expressions: &[Expr<'s>]) -> Result<Vec<Expr<'s>>, Refusal> {
        expressions.iter().map(|expression| self.operand(expression)).collect()
    }

    fn variable(&mut self, id: &'s str, span: Span) -> Rewritten<'s> {
        if let Some(name) = VARIABLES.into_iter().find(|name| *name == id) {
            self.facts.variables.insert(name);
        } else if !self.locals.contains(id) {
            return Err(Refusal::new(
                span.start_line,
                format!("the variable `{id}` is unknown; {}", suggest(id, &VARIABLES)),
            ));
        }
        Ok(Expr::Var(Spanned::new(Var { id }, span)))
    }

    fn item(&mut self, it: &GetItem<'s>, span: Span) -> Rewritten<'s> {
        let (expr, subscript_expr) = (self.guarded(DEFINED, &it.expr)?, self.guarded(KEY, &it.subscript_expr)?);
        Ok(Expr::GetItem(Spanned::new(GetItem { expr, subscript_expr }, span)))
    }

    fn slice(&mut self, it: &Slice<'s>, span: Span) -> Rewritten<'s> {
        let slice = Slice {
            expr: self.guarded(SLICED, &it.expr)?,
            start: self.optional(it.start.as_ref(), Self::operand)?,
            stop: self.optional(it.stop.as_ref(), Self::operand)?,
            step: self.optional(it.step.as_ref(), Self::operand)?,
        };
        Ok(filter(COLLECT, Expr::Slice(Spanned::new(slice, span)), vec![], span))
    }

    fn unary(&mut self, it: &UnaryOp<'s>, span: Span) -> Rewritten<'s> {
        let (op, expr) = match it.op {
            UnaryOpKind::Not => (UnaryOpKind::Not, self.expression(&it.expr)?),
            UnaryOpKind::Neg => (UnaryOpKind::Neg, self.operand(&it.expr)?),
        };
        Ok(Expr::UnaryOp(Spanned::new(UnaryOp { op, expr }, span)))
    }

    fn binary(&mut self, it: &BinOp<'s>, whole: &Expr<'s>) -> Rewritten<'s> {
        let span = whole.span();
        let (left, right) = match it.op {
            BinOpKind::ScAnd | BinOpKind::ScOr => (self.expression(&it.left)?, self.expression(&it.right)?),
            BinOpKind::Concat => (self.guarded(DEFINED, &it.left)?, self.guarded(DEFINED, &it.right)?),
            _ => (self.operand(&it.left)?, self.operand(&it.right)?),
        };
        let operation = |left, right| Expr::BinOp(Spanned::new(BinOp { op: it.op, left, right }, span));
        Ok(match it.op {
            BinOpKind::Add => filter(COLLECT, operation(left, right), vec![], span),
            BinOpKind::Mul => filter(MULTIPLY, left, vec![CallArg::Pos(right)], span),
            // Unlike the engine's `~`, `join` keeps the digits of a number as they were written.
            BinOpKind::Concat => {
                let both = Expr::List(Spanned::new(List { items: vec![left, right] }, span));
                let arguments = ["join".into(), written(whole, self.source)].map(|it| CallArg::Pos(constant(it, span)));
                filter(APPLY, both, arguments.into(), span)
            }
            _ => operation(left, right),
        })
    }

    fn comparison(&mut self, it: &Compare<'s>, span: Span) -> Rewritten<'s> {
        let expr = self.operand(&it.expr)?;
        let ops = it.ops.iter().map(|next| self.operand(&next.expr).map(|expr| CompareOp { op: next.op, expr }));
        Ok(Expr::Compare(Spanned::new(Compare { expr, ops: ops.collect::<Result<_, _>>()? }, span)))
    }

    /// Without an `else` the value would be undefined, but `{{ 's' if plural }}` is meant to print nothing.
    fn choice(&mut self, it: &IfExpr<'s>, span: Span) -> Rewritten<'s> {
        let (test_expr, true_expr) = (self.expression(&it.test_expr)?, self.expression(&it.true_expr)?);
        let false_expr = self.optional(it.false_expr.as_ref(), Self::expression)?.or_else(|| Some(constant("", span)));
        Ok(Expr::IfExpr(Spanned::new(IfExpr { test_expr, true_expr, false_expr }, span)))
    }

    fn list(&mut self, items: &[Expr<'s>], span: Span) -> Rewritten<'s> {
        Ok(Expr::List(Spanned::new(List { items: self.operands(items)? }, span)))
    }

    fn map(&mut self, it: &Map<'s>, span: Span) -> Rewritten<'s> {
        Ok(Expr::Map(Spanned::new(Map { keys: self.operands(&it.keys)?, values: self.operands(&it.values)? }, span)))
    }
}
