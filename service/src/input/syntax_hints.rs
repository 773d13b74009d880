//! Names what people write in JSON out of habit from other languages. The parser only says what it expected.

/// A hint about the habit at which the parser stopped reading `text`, if it is a known one.
pub fn syntax_hint(text: &str, error: &serde_json::Error) -> Option<&'static str> {
    if !error.is_syntax() {
        return None;
    }
    // The parser counts lines and bytes from 1.
    let line_start: usize = text.split_inclusive('\n').take(error.line().checked_sub(1)?).map(str::len).sum();
    let (before, rest) = text.split_at_checked(line_start + error.column().checked_sub(1)?)?;
    if rest.starts_with("//") || rest.starts_with("/*") {
        Some("a comment is not allowed; remove it")
    } else if rest.starts_with(['}', ']']) && before.trim_end().ends_with(',') {
        Some("a trailing comma is not allowed; remove the comma after the last item")
    } else if rest.starts_with(['\'', '‘', '’', '“', '”']) {
        Some("single and curly quotes are not allowed; use plain double quotes (\")")
    } else if rest.starts_with("NaN") {
        Some("NaN is not a number in JSON; write null, or leave the field out")
    } else if rest.starts_with("Infinity") {
        Some("Infinity is not a number in JSON; write null, or leave the field out")
    } else if ["True", "False", "None"].iter().any(|word| rest.starts_with(word)) {
        Some("True, False and None are Python's words; write true, false and null")
    } else {
        None
    }
}

/// An error's cause alone. A position inside one value would mislead, and serde quotes values at any length.
pub fn without_position(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").filter(|_| error.line() > 0).map_or(text.as_str(), |(cause, _)| cause);
    cause.chars().take(if error.line() > 0 { 300 } else { usize::MAX }).collect()
}

#[cfg(test)]
mod tests {
    use serde::de::IgnoredAny;
    use serde_json::{Value, from_str};

    use super::*;

    #[test]
    fn a_habit_is_named_only_where_it_is_the_fault() {
        for (text, cause) in [
            (r#"{"a": 1,}"#, Some("trailing comma")),
            ("{\r\n\"站\": [1, 2,\r\n]}", Some("trailing comma")),
            ("// mine\n{}", Some("comment")),
            (r#"{"a": 1 /* one */}"#, Some("comment")),
            ("{\"a\": 1, // one\n\"b\": 2}", Some("comment")),
            ("{} // mine", Some("comment")),
            ("{'a': 1}", Some("double quotes")),
            ("{\"a\": “b”}", Some("double quotes")),
            (r#"{"a": "// ,}" "b"}"#, None),
            (r#"{"a": http://example.com}"#, None),
            (r#"{"a": NaN}"#, Some("NaN is")),
            (r#"{"a": [-Infinity]}"#, Some("Infinity is")),
            (r#"{"a": None}"#, Some("Python's")),
            (r#"{"a": }"#, None),
            (r#"{"a": "it's"#, None),
            ("{\n", None),
            ("", None),
        ] {
            for error in [from_str::<IgnoredAny>(text).unwrap_err(), from_str::<Value>(text).unwrap_err()] {
                match (syntax_hint(text, &error), cause) {
                    (Some(hint), Some(cause)) => assert!(hint.contains(cause), "{text}: {hint}"),
                    (hint, cause) => assert_eq!(hint, cause, "{text}"),
                }
            }
        }
    }
}
