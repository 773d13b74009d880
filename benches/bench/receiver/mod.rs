//! Where notifications arrive: an HTTP and an SMTP server that keep only each one's number and lateness.

mod http;
mod smtp;
mod tally;

use std::{net::SocketAddr, sync::Arc};

use anyhow::Result;
use tokio::{
    net::{TcpListener, TcpSocket, TcpStream},
    runtime::{Builder, Runtime},
};

pub use smtp::SLOW_MAIL;
use tally::Tally;
pub use tally::{Mark, Stream};

/// It has a thread of its own, so that making load never delays the reading of the clock.
pub struct Receiver {
    http: SocketAddr,
    smtp: SocketAddr,
    tally: Arc<Tally>,
    runtime: Option<Runtime>,
}

impl Receiver {
    pub fn start() -> Result<Self> {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let tally = Arc::default();
        let addresses = {
            let _inside = runtime.enter();
            listen(&tally, http::serve).and_then(|http| Ok((http, listen(&tally, smtp::serve)?)))
        };
        match addresses {
            Ok((http, smtp)) => Ok(Self { http, smtp, tally, runtime: Some(runtime) }),
            Err(error) => {
                runtime.shutdown_background();
                Err(error)
            }
        }
    }

    /// `/slow` answers after 100 ms, `/hang` never, `/down` with 503, `/token` as Google's login does, and any other path
    /// at once. `/hang-7` is another path like `/hang`. A query `?down=` gets 503, and `?throttled=` gets 429.
    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.http)
    }

    /// The URL of `path` on a new port, which punctual takes for another host.
    pub fn url_on_new_host(&self, path: &str) -> Result<String> {
        let _inside = self.runtime.as_ref().map(Runtime::enter);
        Ok(format!("http://{}{path}", listen(&self.tally, http::serve)?))
    }

    pub fn smtp_url(&self) -> String {
        format!("smtp://{}", self.smtp)
    }

    /// The URL of another SMTP server, which takes [`SLOW_MAIL`] for each mail.
    pub fn slow_smtp_url(&self) -> Result<String> {
        let _inside = self.runtime.as_ref().map(Runtime::enter);
        Ok(format!("smtp://{}", listen(&self.tally, smtp::serve_slowly)?))
    }

    /// Webhooks to `path`, each with a query of its own, as if to different people.
    pub fn webhooks(&self, path: &str) -> Stream {
        self.stream("webhook", &self.url(&format!("{path}?n=")), "")
    }

    /// Notifications on `channel`, to recipients that are a number between two texts.
    pub fn stream(&self, channel: &str, before: &str, after: &str) -> Stream {
        let [channel, before, after] = [channel, before, after].map(String::from);
        self.stream_of(move |mark| {
            let (to, content) = (format!("{before}{}{after}", mark.number), "Your appointment starts in one hour.");
            format!(r#""channel":"{channel}","to":"{to}","content":"{content} {mark}""#)
        })
    }

    /// Notifications of any shape. `members` gives all of one but its time, as the members of a JSON object.
    pub fn stream_of(&self, members: impl Fn(Mark) -> String + Send + Sync + 'static) -> Stream {
        self.tally.stream(Arc::new(members))
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

fn listen<F>(tally: &Arc<Tally>, serve: fn(TcpStream, Arc<Tally>) -> F) -> Result<SocketAddr>
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let socket = TcpSocket::new_v4()?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    let listener: TcpListener = socket.listen(4096)?;
    let (address, tally) = (listener.local_addr()?, tally.clone());
    tokio::spawn(async move {
        loop {
            match listener.accept().await {
                // A connection ends in an error when its client leaves. Anything worse shows as `missing`.
                Ok((socket, _)) => drop(tokio::spawn(serve(socket, tally.clone()))),
                Err(error) => return eprintln!("the receiver cannot accept connections: {error}"),
            }
        }
    });
    Ok(address)
}
