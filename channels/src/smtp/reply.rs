//! What an SMTP server answers.

use std::{fmt, io};

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

/// Microsoft's refusals have a few kilobytes of diagnostics.
const MAX_REPLY: u64 = 32 * 1024;

#[derive(Debug)]
pub(super) struct Reply {
    pub code: u16,
    /// Without the code. There is at least one.
    pub lines: Vec<String>,
}

impl Reply {
    pub async fn read(stream: impl AsyncBufRead + Unpin) -> io::Result<Self> {
        let (mut stream, mut lines) = (stream.take(MAX_REPLY), Vec::new());
        let not_smtp = || io::Error::new(io::ErrorKind::InvalidData, "the answer is not SMTP");
        loop {
            let mut bytes = Vec::new();
            stream.read_until(b'\n', &mut bytes).await?;
            if !bytes.ends_with(b"\n") {
                let closed = io::Error::new(io::ErrorKind::UnexpectedEof, "the server has closed the connection");
                return Err(if stream.limit() == 0 { not_smtp() } else { closed });
            }
            let line = String::from_utf8_lossy(&bytes);
            let (code, rest) = line.trim_end().split_at_checked(3).ok_or_else(not_smtp)?;
            let code = code.parse().ok().filter(|code| (200..600).contains(code)).ok_or_else(not_smtp)?;
            lines.push(rest.get(1..).unwrap_or_default().to_owned());
            if !rest.starts_with('-') {
                return Ok(Self { code, lines });
            }
        }
    }

    pub fn is_success(&self) -> bool {
        self.code < 300
    }

    /// The enhanced status code of the first line (RFC 3463), which may be empty, and the words after it.
    pub fn status_and_words(&self) -> (&str, &str) {
        let line = &self.lines[0];
        let (first, words) = line.split_once(' ').unwrap_or((line, ""));
        let is_status = first.split('.').count() == 3 && first.split('.').all(|part| part.parse::<u16>().is_ok());
        if is_status { (first, words.trim_start()) } else { ("", line) }
    }

    /// The server's name for a mail that it has accepted. No standard says how to give one.
    pub fn queue_id(&self) -> Option<&str> {
        match self.status_and_words().1.split_whitespace().collect::<Vec<_>>()[..] {
            // Postfix, and the many that imitate it.
            [.., "queued", "as", id] => Some(id),
            // Exim.
            ["OK", id] => id.strip_prefix("id="),
            _ => None,
        }
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.code, self.lines.join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_reply_may_have_many_lines_or_no_words_but_is_never_endless() {
        for (text, read) in [
            ("250-one\r\n250-\r\n250 two\r\n221 next\r\n", Ok("250 one  two")),
            ("250\r\n", Ok("250 ")),
            ("250-one\r\n", Err(io::ErrorKind::UnexpectedEof)),
            ("HTTP/1.1 400 Bad Request\r\n", Err(io::ErrorKind::InvalidData)),
            ("2ü\r\n", Err(io::ErrorKind::InvalidData)),
            (&"250-more\r\n".repeat(10_000), Err(io::ErrorKind::InvalidData)),
            (&"2".repeat(100_000), Err(io::ErrorKind::InvalidData)),
        ] {
            let reply = Reply::read(text.as_bytes()).await;
            assert_eq!(reply.map(|reply| reply.to_string()).map_err(|error| error.kind()), read.map(String::from));
        }
    }

    #[test]
    fn a_queue_id_is_read_only_where_it_is_named() {
        for (words, id) in [
            ("2.0.0 Ok: queued as 4Xk1Z92", Some("4Xk1Z92")),
            ("OK id=1tAbCd-0007Xy-2b", Some("1tAbCd-0007Xy-2b")),
            ("2.0.0 OK  1798577543 a1-20020.5 - gsmtp", None),
            ("OK thanks", None),
        ] {
            assert_eq!(Reply { code: 250, lines: vec![words.into()] }.queue_id(), id, "{words}");
        }
    }
}
