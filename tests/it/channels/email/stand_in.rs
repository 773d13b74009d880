//! An SMTP server for what no real one does on demand: XOAUTH2, a provider's refusals, and a late answer.

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::STANDARD};
use parking_lot::Mutex;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    sync::watch,
    task::JoinHandle,
};

#[derive(Default)]
pub struct State {
    /// If there is one, a client must log in with exactly this XOAUTH2 response.
    pub login: Option<String>,
    /// The answer to a final dot, in place of a 250.
    pub refusal: Option<&'static str>,
    pub connections: usize,
    /// Counted at their final dots, before they are answered.
    pub mails: usize,
    /// How many of them wait for their answers now, and how many ever have at once.
    pub waiting: usize,
    pub most_waiting: usize,
    pub commands: Vec<String>,
}

pub struct StandIn {
    pub url: String,
    pub state: Arc<Mutex<State>>,
    /// While this is false, no final dot is answered.
    pub answers: watch::Sender<bool>,
    accepting: JoinHandle<()>,
}

impl StandIn {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("smtp://{}", listener.local_addr().unwrap());
        let (state, (answers, gate)) = (Arc::<Mutex<State>>::default(), watch::channel(true));
        let shared = state.clone();
        let accepting = tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                shared.lock().connections += 1;
                tokio::spawn(serve(socket, shared.clone(), gate.clone()));
            }
        });
        Self { url, state, answers, accepting }
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}

struct Client(BufReader<TcpStream>);

impl Client {
    async fn line(&mut self) -> Option<String> {
        let mut line = String::new();
        self.0.read_line(&mut line).await.ok()?;
        line.strip_suffix("\r\n").map(String::from)
    }

    async fn ask(&mut self, reply: &str) -> Option<String> {
        self.0.write_all(format!("{reply}\r\n").as_bytes()).await.ok()?;
        self.line().await
    }
}

async fn serve(socket: TcpStream, state: Arc<Mutex<State>>, mut answers: watch::Receiver<bool>) -> Option<()> {
    let (mut client, mut reply, mut login) = (Client(BufReader::new(socket)), "220 stand-in", None);
    loop {
        let command = client.ask(reply).await?;
        state.lock().commands.push(command.clone());
        reply = match command.split(' ').collect::<Vec<_>>()[..] {
            _ if command.len() > 510 => "500 5.5.6 Line too long",
            ["EHLO", _] => "250-stand-in\r\n250 AUTH XOAUTH2",
            ["AUTH", "XOAUTH2", ref first @ ..] => {
                let response = match first {
                    [response] => response.to_string(),
                    _ => client.ask("334").await?,
                };
                login = String::from_utf8(STANDARD.decode(response).ok()?).ok();
                if login == state.lock().login {
                    "235 2.7.0 Accepted"
                } else {
                    client.ask("334 e30=").await.filter(String::is_empty)?;
                    "535 5.7.8 Not accepted"
                }
            }
            ["MAIL", ..] if login != state.lock().login => "530 5.7.0 Log in first",
            ["MAIL" | "RCPT", ..] => "250 2.1.0 OK",
            ["DATA"] => {
                let mut line = client.ask("354 Go on").await?;
                while line != "." {
                    line = client.line().await?;
                }
                {
                    let mut state = state.lock();
                    (state.mails, state.waiting) = (state.mails + 1, state.waiting + 1);
                    state.most_waiting = state.most_waiting.max(state.waiting);
                }
                answers.wait_for(|answers| *answers).await.ok()?;
                let mut state = state.lock();
                state.waiting -= 1;
                state.refusal.unwrap_or("250 2.0.0 OK")
            }
            _ => return None,
        };
    }
}
