//! Copies a syntax tree with guards around its values, and refuses whatever the guards could not bound.

mod calls;
mod expressions;
mod nodes;
mod statements;

use std::collections::{BTreeSet, HashSet};

use minijinja::machinery::ast::Stmt;

use super::error::Refusal;

/// What the rewriting has learnt about a text.
#[derive(Default)]
pub(super) struct Facts {
    /// The top-level variables that it reads.
    pub variables: BTreeSet<&'static str>,
    /// The operations outside its loops. A loop pays for its own in each round.
    pub steps: usize,
}

struct Rewriter<'s> {
    source: &'s str,
    /// The names that `set` and `for` have bound so far. One that is read outside its scope is merely undefined.
    locals: HashSet<&'s str>,
    facts: Facts,
}

pub(super) fn rewrite<'s>(tree: &Stmt<'s>, source: &'s str) -> Result<(Stmt<'s>, Facts), Refusal> {
    let mut rewriter = Rewriter { source, locals: HashSet::new(), facts: Facts::default() };
    Ok((rewriter.statement(tree)?, rewriter.facts))
}
