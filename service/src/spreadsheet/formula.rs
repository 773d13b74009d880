//! Keeps a spreadsheet from running a user's text, with an apostrophe that an import takes off again.
//!
//! A spreadsheet that expects semicolons or tabs does not see our quotes, and starts a cell after each of those and
//! after each line break. So every such piece of a text is guarded, and not only the first.

use std::borrow::Cow;

const CELL_BREAKS: [char; 4] = [';', '\t', '\r', '\n'];
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub fn guard(text: &str) -> Cow<'_, str> {
    rewrite(text, needs_guard, |piece, out| out.extend(["'", piece]))
}

pub fn unguard(text: &str) -> Cow<'_, str> {
    if !text.contains('\'') {
        return text.into();
    }
    let is_guarded = |piece: &str, is_first| piece.starts_with('\'') && needs_guard(piece, is_first);
    rewrite(text, is_guarded, |piece, out| out.push_str(&piece[1..]))
}

/// Apostrophes are looked past, so that text which has its own gets one more, and reads back unchanged.
fn needs_guard(piece: &str, is_first: bool) -> bool {
    piece.trim_start_matches(|c: char| matches!(c, '\'' | '"') || c.is_whitespace()).starts_with(FORMULA_STARTS)
        || (is_first && piece.trim_start_matches('\'').starts_with(['\t', '\r']))
}

fn rewrite(text: &str, applies: impl Fn(&str, bool) -> bool, write: impl Fn(&str, &mut String)) -> Cow<'_, str> {
    let pieces = || text.split_inclusive(CELL_BREAKS).enumerate().map(|(at, piece)| (piece, applies(piece, at == 0)));
    if !pieces().any(|(_, applies)| applies) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len() + 1);
    for (piece, applies) in pieces() {
        if applies { write(piece, &mut out) } else { out.push_str(piece) }
    }
    out.into()
}
