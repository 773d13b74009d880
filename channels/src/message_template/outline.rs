//! Checks the tokens of a text before it is parsed, since the parser recurses without a limit in some places.

use minijinja::machinery::{Token, tokenize};

use super::error::Refusal;

/// For all the texts of a template together. It bounds the time and the memory of compiling.
pub(super) const MAX_TOKENS: usize = 50_000;
/// A chain such as `a + b + c` is a tree as deep as it is long.
const MAX_TOKENS_IN_TAG: usize = 200;
const MAX_BRACKETS: usize = 16;
/// An `elif` counts as a level, since it is parsed as an `if` inside an `else`.
const MAX_NESTING: usize = 64;
/// Looking a name up compares it, and that is paid for as one step.
const MAX_NAME_BYTES: usize = 128;
const TAGS: [&str; 7] = ["if", "elif", "else", "endif", "for", "endfor", "set"];

/// Takes the text's tokens from `tokens_left`.
pub(super) fn check(source: &str, tokens_left: &mut usize) -> Result<(), Refusal> {
    let (mut in_tag, mut brackets, mut starts_block) = (0, 0_usize, false);
    // The level of nesting outside each block that is open.
    let mut outer_levels = Vec::new();
    let mut level = 0;
    for token in tokenize(source, false, Default::default()) {
        let (token, span) = token?;
        let refuse = |cause: String| Err(Refusal::new(span.start_line, cause));
        match token {
            Token::Ident(name) if name.len() > MAX_NAME_BYTES => {
                return refuse(format!("a name is longer than {MAX_NAME_BYTES} bytes"));
            }
            Token::Ident(tag) if starts_block && !TAGS.contains(&tag) => {
                return refuse(format!("`{tag}` is not available; the tags are `if`, `for`, `set` and `raw`"));
            }
            Token::Ident("if" | "for") if starts_block => {
                outer_levels.push(level);
                level += 1;
            }
            Token::Ident("elif") if starts_block => level += 1,
            Token::Ident("endif" | "endfor") if starts_block => level = outer_levels.pop().unwrap_or(0),
            Token::BracketOpen | Token::ParenOpen | Token::BraceOpen => brackets += 1,
            Token::BracketClose | Token::ParenClose | Token::BraceClose => brackets = brackets.saturating_sub(1),
            Token::BlockStart | Token::VariableStart => in_tag = 0,
            _ => {}
        }
        starts_block = matches!(token, Token::BlockStart);
        in_tag += 1;
        if level > MAX_NESTING {
            return refuse(format!("`if`, `elif` and `for` are nested more than {MAX_NESTING} deep"));
        }
        if brackets > MAX_BRACKETS {
            return refuse(format!("brackets are nested more than {MAX_BRACKETS} deep"));
        }
        if in_tag > MAX_TOKENS_IN_TAG {
            return refuse(format!("a tag has more than {MAX_TOKENS_IN_TAG} words and signs; split it with `set`"));
        }
        if *tokens_left == 0 {
            return refuse(format!("the template has more than {MAX_TOKENS} words and signs in its tags"));
        }
        *tokens_left -= 1;
    }
    Ok(())
}
