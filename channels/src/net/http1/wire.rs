//! Requests to bytes, and bytes to answers. No I/O.

use http::{Method, Uri, header::CONNECTION};
use ureq_proto::{
    client::{
        Call, MAX_RESPONSE_HEADERS, RecvResponseResult, SendRequestResult,
        state::{RecvBody, RecvResponse},
    },
    parser::try_parse_response,
};

use crate::{
    SendError,
    net::{
        reply::{Reply, not_http},
        request::Request,
    },
};

/// A request as it is sent. It is far smaller than its parts, which matters since a send holds it while it waits.
pub(in crate::net) struct Encoded {
    pub uri: Uri,
    pub bytes: Vec<u8>,
    pub asks_to_close: bool,
}

impl From<Request> for Encoded {
    /// The types of the URI and the headers admit no line break.
    fn from(request: Request) -> Self {
        let (head, body) = request.into_parts();
        let target = head.uri.path_and_query().map_or("/", |target| target.as_str());
        let mut bytes = Vec::with_capacity(384 + target.len() + body.len());
        let mut put = |parts: &[&[u8]]| parts.iter().for_each(|part| bytes.extend_from_slice(part));
        put(&[head.method.as_str().as_bytes(), b" ", target.as_bytes(), b" HTTP/1.1\r\n"]);
        for (name, value) in &head.headers {
            put(&[name.as_ref(), b": ", value.as_bytes(), b"\r\n"]);
        }
        if !body.is_empty() || ![Method::GET, Method::DELETE].contains(&head.method) {
            put(&[b"content-length: ", body.len().to_string().as_bytes(), b"\r\n"]);
        }
        put(&[b"\r\n", &body]);
        let mut options =
            head.headers.get(CONNECTION).into_iter().flat_map(|value| value.as_bytes().split(|&b| b == b','));
        let asks_to_close = options.any(|option| option.trim_ascii().eq_ignore_ascii_case(b"close"));
        Self { uri: head.uri, bytes, asks_to_close }
    }
}

/// What follows an answer's head.
pub(super) enum Rest {
    Nothing { stays_open: bool },
    Body(Box<Call<RecvBody>>),
}

/// Takes an answer's head off the front of `input`, with any 1xx before it. `None` until all of it is there.
pub(super) fn take_head(input: &mut Vec<u8>) -> Result<Option<(Reply, Rest)>, SendError> {
    let mut call = awaiting_answer();
    let head = loop {
        let Ok((used, head)) = call.try_response(input, false) else { return without_body(input) };
        input.drain(..used);
        match head {
            Some(head) => break head,
            None if used == 0 => return Ok(None),
            None => {}
        }
    };
    let rest = match call.proceed() {
        Some(RecvResponseResult::RecvBody(call)) => Rest::Body(call.into()),
        Some(RecvResponseResult::Redirect(call)) => Rest::Nothing { stays_open: !call.must_close_connection() },
        Some(RecvResponseResult::Cleanup(call)) => Rest::Nothing { stays_open: !call.must_close_connection() },
        None => Rest::Nothing { stays_open: false },
    };
    Ok(Some((Reply::new(&head), rest)))
}

/// A status is an answer even if the length of its body makes no sense.
fn without_body(input: &[u8]) -> Result<Option<(Reply, Rest)>, SendError> {
    match try_parse_response::<MAX_RESPONSE_HEADERS>(input).map_err(|error| not_http(&error))? {
        Some((_, head)) if !head.status().is_informational() => {
            Ok(Some((Reply::new(&head), Rest::Nothing { stays_open: false })))
        }
        _ => Err(not_http(&"it has no final status")),
    }
}

/// `ureq-proto` reads an answer only after a request. Ours are never HEAD or CONNECT, so a GET stands for them all.
fn awaiting_answer() -> Call<RecvResponse> {
    let sent = Call::new(http::Request::new(())).map(|call| call.proceed()).and_then(|mut call| {
        call.write(&mut [0; 32])?;
        call.proceed()
    });
    match sent {
        Ok(Some(SendRequestResult::RecvResponse(call))) => call,
        _ => unreachable!("a bare GET is valid, and has no body"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::{JSON, post};

    #[test]
    fn a_request_has_a_length_unless_its_method_needs_none_and_it_has_no_body() {
        for (method, body, end) in [
            (Method::POST, "{}", "json\r\ncontent-length: 2\r\n\r\n{}"),
            (Method::POST, "", "json\r\ncontent-length: 0\r\n\r\n"),
            (Method::PUT, "", "json\r\ncontent-length: 0\r\n\r\n"),
            (Method::DELETE, "é", "json\r\ncontent-length: 2\r\n\r\né"),
            (Method::DELETE, "", "json\r\n\r\n"),
            (Method::GET, "", "json\r\n\r\n"),
        ] {
            let mut request = post(&"http://example.com:81/a b?c=d e#f".parse().unwrap(), JSON, body).unwrap();
            *request.method_mut() = method.clone();
            let wire = String::from_utf8(Encoded::from(request).bytes).unwrap();
            let start = format!("{method} /a%20b?c=d%20e HTTP/1.1\r\nhost: example.com:81\r\n");
            assert!(wire.starts_with(&start) && wire.ends_with(end), "{wire}");
        }
    }

    #[test]
    fn a_request_that_asks_to_close_is_known() {
        for (value, asks) in [("close", true), ("TE, Close", true), ("keep-alive", false)] {
            let mut request = post(&"http://example.com/".parse().unwrap(), JSON, "").unwrap();
            request.headers_mut().insert(CONNECTION, value.parse().unwrap());
            assert_eq!(Encoded::from(request).asks_to_close, asks, "{value}");
        }
    }
}
