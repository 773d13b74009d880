//! Reads the dead letters of a run, as an operator's program would.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use lapin::options::{BasicAckOptions, BasicGetOptions};
use lapin::{Connection, ConnectionProperties};
use serde_json::Value;
use testbed::promises::{Letter, Millis, Span};
use testbed::{Broker, Topics, eventually};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::{now, pause, text};

const DEAD_QUEUE: &str = "punctual.dead";

const ANSWER_LIMIT: Duration = Duration::from_secs(5);
const NOT_FOUND: u16 = 404;

pub struct Letters {
    tray: Arc<Mutex<Tray>>,
    source: Source,
}

enum Source {
    /// A task takes the letters out of RabbitMQ's queue all through the run.
    Queue(JoinHandle<()>),
    /// RocketMQ keeps its letters and the time of each, so they are read only when they are needed.
    Topic(Topics),
}

#[derive(Default)]
struct Tray {
    letters: Vec<Letter>,
    /// When it last began a look that found nothing.
    found_empty: Millis,
    /// The ids of the messages that have been read from the topic.
    read: HashSet<String>,
}

impl Letters {
    pub fn from_queue(broker: Broker) -> Self {
        let tray = Arc::new(Mutex::new(Tray::default()));
        let filling = tray.clone();
        let reading = tokio::spawn(async move {
            loop {
                let _ = read_until_fault(broker.url(), &filling).await;
                pause(200).await;
            }
        });
        Self { tray, source: Source::Queue(reading) }
    }

    pub fn from_topic(topics: Topics) -> Self {
        Self { tray: Arc::default(), source: Source::Topic(topics) }
    }

    /// Waits until all that the broker holds has been read.
    pub async fn catch_up(&self) {
        if let Source::Topic(topics) = &self.source {
            return read_topic(topics, &self.tray).await;
        }
        // What the broker has confirmed is in the queue, so a look that begins after this finds it.
        let asked = now();
        eventually("the dead letters are read", async || self.tray.lock().unwrap().found_empty > asked).await;
    }

    pub fn all(&self) -> Vec<Letter> {
        self.tray.lock().unwrap().letters.clone()
    }
}

impl Drop for Letters {
    fn drop(&mut self) {
        if let Source::Queue(reading) = &self.source {
            reading.abort();
        }
    }
}

async fn read_topic(topics: &Topics, tray: &Mutex<Tray>) {
    let messages = topics.read(&topics.name("dead")).await;
    let Tray { letters, read, .. } = &mut *tray.lock().unwrap();
    for message in messages.iter().filter(|message| read.insert(message.id.clone())) {
        letters.push(Letter { id: text(&message.json()["id"]), posted: Span::at(message.store_time) });
    }
}

async fn read_until_fault(url: &str, tray: &Mutex<Tray>) -> Result<()> {
    let connection = timeout(ANSWER_LIMIT, Connection::connect(url, ConnectionProperties::default())).await??;
    let channel = timeout(ANSWER_LIMIT, connection.create_channel()).await??;
    loop {
        let asked = now();
        let got = timeout(ANSWER_LIMIT, channel.basic_get(DEAD_QUEUE.into(), BasicGetOptions::default())).await?;
        if got.as_ref().map_or_else(is_not_found, Option::is_none) {
            tray.lock().unwrap().found_empty = asked;
            pause(100).await;
        }
        let Some(message) = got? else { continue };
        let id = text(&serde_json::from_slice::<Value>(&message.data).unwrap_or_default()["id"]);
        {
            // A letter that comes again because this reader's own ack was lost is not a second letter.
            let Tray { letters, found_empty, .. } = &mut *tray.lock().unwrap();
            if !(message.redelivered && letters.iter().any(|letter| letter.id == id)) {
                letters.push(Letter { id, posted: Span { start: *found_empty, end: now() } });
            }
        }
        timeout(ANSWER_LIMIT, message.ack(BasicAckOptions::default())).await??;
    }
}

fn is_not_found(error: &lapin::Error) -> bool {
    matches!(error.kind(), lapin::ErrorKind::ProtocolError(error) if error.get_id() == NOT_FOUND)
}
