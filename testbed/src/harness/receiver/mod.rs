//! An HTTP server that records what arrives and answers by script. It speaks HTTP/1.1 and cleartext HTTP/2.

mod answer;
mod arrival;
mod connection;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use tokio::net::TcpSocket;
use tokio::task::JoinHandle;

pub use answer::{Answer, Gate};
pub use arrival::Arrival;

use crate::wait::eventually_none_left;

const BACKLOG: u32 = 4096;

type Script = Box<dyn Fn(&Arrival) -> Answer + Send + Sync>;

/// Closes its port and its connections on drop.
pub struct Receiver {
    address: SocketAddr,
    recorder: Arc<Recorder>,
    accepting: JoinHandle<()>,
}

struct Recorder {
    arrivals: Mutex<Vec<Arc<Arrival>>>,
    script: RwLock<Script>,
}

impl Receiver {
    /// One that answers 200 to everything.
    pub async fn start() -> Self {
        Self::answering(|_| Answer::ok()).await
    }

    /// One that asks `script` how to answer each request.
    pub async fn answering(script: impl Fn(&Arrival) -> Answer + Send + Sync + 'static) -> Self {
        // The usual limit of 1,024 open files is too low for thousands of hanging requests.
        rlimit::increase_nofile_limit(u64::MAX).ok();
        let socket = TcpSocket::new_v4().expect("a socket");
        socket.bind((Ipv4Addr::LOCALHOST, 0).into()).expect("a free port");
        let listener = socket.listen(BACKLOG).expect("a listener");
        let address = listener.local_addr().expect("the listener's address");
        let recorder = Arc::new(Recorder { arrivals: Mutex::default(), script: RwLock::new(Box::new(script)) });
        Self { address, recorder: recorder.clone(), accepting: tokio::spawn(connection::accept(listener, recorder)) }
    }

    /// Replaces the script.
    pub fn answer_with(&self, script: impl Fn(&Arrival) -> Answer + Send + Sync + 'static) {
        *self.recorder.script.write() = Box::new(script);
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The full URL of `path`, which is empty or starts with a slash.
    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn count(&self) -> usize {
        self.recorder.arrivals.lock().len()
    }

    /// Every request so far, answered or not, in order.
    pub fn arrivals(&self) -> Vec<Arc<Arrival>> {
        self.recorder.arrivals.lock().clone()
    }

    /// Waits for at least `count` requests, and returns all so far. It gives up only when they stop coming.
    pub async fn wait_for(&self, count: usize) -> Vec<Arc<Arrival>> {
        eventually_none_left(&format!("{count} requests arrive"), async || count.saturating_sub(self.count())).await;
        self.arrivals()
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}
