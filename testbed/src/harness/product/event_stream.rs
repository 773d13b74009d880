//! Reads server-sent events.

use serde_json::Value;

use super::api::Request;
use crate::wait::PATIENCE;

pub struct EventStream {
    response: reqwest::Response,
    unread: Vec<u8>,
}

impl EventStream {
    /// Panics unless the answer is an event stream.
    pub async fn open(request: Request) -> Self {
        let response = request.0.timeout(PATIENCE * 10).send().await.expect("the stream should open");
        assert_eq!(response.headers()["content-type"], "text/event-stream", "{}", response.status());
        Self { response, unread: Vec::new() }
    }

    /// The id and the data of the next event, or `None` if the stream ends in good order. It panics if it breaks off.
    pub async fn next(&mut self) -> Option<(String, Value)> {
        loop {
            while let Some(end) = self.unread.windows(2).position(|pair| pair == b"\n\n") {
                let block = String::from_utf8(self.unread.drain(..end + 2).collect()).expect("events are UTF-8");
                let field = |name: &str| block.lines().find_map(|line| line.strip_prefix(name));
                if let (Some(id), Some(data)) = (field("id: "), field("data: ")) {
                    return Some((id.into(), data.parse().expect("an event's data is JSON")));
                }
            }
            self.unread.extend(self.response.chunk().await.expect("the stream should not break off")?);
        }
    }
}
