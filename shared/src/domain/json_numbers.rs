//! Finds the numbers in a notification's `data` as they were written. A JSON parser would round them to 64 bits.

use std::iter;

/// A 64-bit float tells apart any two decimal numbers of up to this many digits.
const EXACT_DIGITS: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonPiece {
    Number,
    /// Layout, outside of any text.
    Space,
    Other,
}

/// Splits valid JSON text into pieces that join up to it again.
pub fn split_json(json: &str) -> impl Iterator<Item = (JsonPiece, &str)> {
    let kind_at = |byte: u8| match byte {
        b'-' | b'0'..=b'9' => JsonPiece::Number,
        b' ' | b'\t' | b'\r' | b'\n' => JsonPiece::Space,
        _ => JsonPiece::Other,
    };
    let mut rest = json;
    iter::from_fn(move || {
        let kind = kind_at(rest.bytes().next()?);
        let (mut in_text, mut is_escaped) = (false, false);
        let end = rest.bytes().position(|byte| match kind {
            JsonPiece::Number => kind_at(byte) != kind && !matches!(byte, b'.' | b'e' | b'E' | b'+'),
            JsonPiece::Space => kind_at(byte) != kind,
            JsonPiece::Other => {
                in_text ^= byte == b'"' && !is_escaped;
                is_escaped = byte == b'\\' && !is_escaped;
                !in_text && kind_at(byte) != kind
            }
        });
        let piece;
        (piece, rest) = rest.split_at(end.unwrap_or(rest.len()));
        Some((kind, piece))
    })
}

/// The numbers in valid JSON text that would lose digits by being parsed.
pub fn long_numbers(json: &str) -> impl Iterator<Item = &str> {
    let is_long = |number: &&str| {
        number.bytes().filter(u8::is_ascii_digit).count() > EXACT_DIGITS
            && number.parse::<i64>().is_err()
            && number.parse::<u64>().is_err()
            && !(number.contains('.') && number.parse::<f64>().is_ok_and(|float| float.to_string() == *number))
    };
    split_json(json).filter(|(kind, _)| *kind == JsonPiece::Number).map(|(_, number)| number).filter(is_long)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_found_outside_of_text_and_nothing_is_lost() {
        let json = r#"{"a1": 19.90, "b\"2": ["3 \\", -1E+2, true], "é": {"c":0}}"#;
        let numbers: Vec<&str> =
            split_json(json).filter(|piece| piece.0 == JsonPiece::Number).map(|piece| piece.1).collect();
        assert_eq!(numbers, ["19.90", "-1E+2", "0"]);
        assert_eq!(split_json(json).map(|piece| piece.1).collect::<String>(), json);
    }

    #[test]
    fn a_number_is_long_only_if_parsing_would_change_it() {
        let json =
            "[19.90, 18446744073709551615, 0.30000000000000004, 12345678901234567890123, 0.10000000000000000001]";
        assert_eq!(long_numbers(json).collect::<Vec<_>>(), ["12345678901234567890123", "0.10000000000000000001"]);
    }
}
