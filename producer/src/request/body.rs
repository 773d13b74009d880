//! Reads a body as text, however it was saved and whatever its content type claims.

use actix_web::{
    HttpMessage, HttpRequest,
    http::{StatusCode, header},
    web,
};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use futures_util::StreamExt;
use tokio::time::timeout;

use crate::{limits, problem::Problem};

pub async fn read(request: &HttpRequest, payload: &mut web::Payload, limit: usize) -> Result<String, Problem> {
    let too_large = || Problem::too_large(format!("the body is over this route's limit of {} MiB", limit >> 20));
    let announced = announced_length(request)?;
    if announced > limit as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(limits::BODY_BYTES.min(announced as usize));
    while let Some(chunk) = next_chunk(payload).await? {
        if bytes.len() + chunk.len() > limit {
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    decode(bytes, || request.encoding().unwrap_or(UTF_8)).ok_or_else(|| {
        let detail = "the body is not valid UTF-8; save it as UTF-8, or name its encoding, \
                      as in Content-Type: application/json; charset=gbk";
        Problem::bad_request("malformed_body", detail)
    })
}

/// The body's length by its header, or zero. A compressed body is refused, as its length would say nothing.
pub fn announced_length(request: &HttpRequest) -> Result<u64, Problem> {
    let header = |name| request.headers().get(name).and_then(|value| value.to_str().ok());
    if header(header::CONTENT_ENCODING).is_some_and(|coding| !coding.eq_ignore_ascii_case("identity")) {
        let detail = "a compressed body is not read; send it without Content-Encoding";
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "compressed_body", detail));
    }
    Ok(header(header::CONTENT_LENGTH).and_then(|length| length.parse().ok()).unwrap_or(0))
}

/// `None` at the body's end.
pub async fn next_chunk(payload: &mut web::Payload) -> Result<Option<web::Bytes>, Problem> {
    let stalled = |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "body_stalled", "the rest of the body never came");
    let chunk = timeout(limits::BODY_PAUSE, payload.next()).await.map_err(stalled)?;
    chunk.transpose().map_err(|error| Problem::bad_request("malformed_body", format!("the body broke off: {error}")))
}

/// Valid UTF-8 outranks the declared charset, because some clients declare Latin-1 whatever they send.
fn decode(bytes: Vec<u8>, declared: impl FnOnce() -> &'static Encoding) -> Option<String> {
    let strictly = |encoding: &'static Encoding, bytes: &[u8]| {
        encoding.decode_without_bom_handling_and_without_replacement(bytes).map(String::from)
    };
    match (Encoding::for_bom(&bytes), bytes.as_slice()) {
        (Some((encoding, mark)), _) => strictly(encoding, &bytes[mark..]),
        // JSON starts with an ASCII character, which gives UTF-16 away.
        (None, [_, 0, ..]) => strictly(UTF_16LE, &bytes),
        (None, [0, _, ..]) => strictly(UTF_16BE, &bytes),
        (None, _) => String::from_utf8(bytes).map_or_else(|error| strictly(declared(), error.as_bytes()), Some),
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, WINDOWS_1252};

    use super::*;

    #[test]
    fn every_usual_way_of_saving_reads_the_same_and_nothing_is_guessed() {
        const TEXT: &str = r#"{"content": "开会"}"#;
        let marked = format!("\u{feff}{TEXT}");
        let little = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
        let big = |text: &str| text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
        for bytes in [TEXT.into(), marked.clone().into(), little(TEXT), little(&marked), big(TEXT), big(&marked)] {
            assert_eq!(decode(bytes, || WINDOWS_1252).as_deref(), Some(TEXT));
        }
        let legacy = GBK.encode(TEXT).0.into_owned();
        assert_eq!(decode(legacy.clone(), || GBK).as_deref(), Some(TEXT));
        assert_eq!(decode(legacy, || UTF_8), None);
    }
}
