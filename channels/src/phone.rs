//! Phone numbers.

/// Completes "must be …".
pub(crate) const E164: &str = "a phone number in E.164 form, like \"+14155550123\"";

pub(crate) fn is_e164(number: &str) -> bool {
    let digits = number.strip_prefix('+').unwrap_or_default();
    (7..=15).contains(&digits.len()) && !digits.starts_with('0') && digits.bytes().all(|b| b.is_ascii_digit())
}

/// The eleven digits of a mobile number in mainland China, which is written with or without +86.
pub(crate) fn mainland_mobile(number: &str) -> Option<&str> {
    let digits = number.strip_prefix("+86").unwrap_or(number);
    (digits.len() == 11 && digits.starts_with('1') && digits.bytes().all(|b| b.is_ascii_digit())).then_some(digits)
}
