//! Publishes with confirms, on one connection that is opened again when it is found closed.
//!
//! Each publish has an AMQP channel to itself until its confirm. A broker refuses a message by closing its channel, and
//! lapin hands a returned message to whichever confirm comes next, so on a shared one a bad message would fail others.

mod connect;
mod refusal;

use std::{sync::Arc, time::Instant};

use lapin::{
    BasicProperties, Channel, Confirmation, Connection, ExchangeKind,
    options::{BasicPublishOptions, ConfirmSelectOptions, ExchangeDeclareOptions},
    types::{FieldTable, ShortString},
    uri::AMQPUri,
};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::{Advice, SendError, net::Dialer};

/// The most publishes in flight on one connection, unless the broker allows fewer channels.
const MAX_CHANNELS: u16 = 64;

pub(crate) struct Publisher {
    uri: AMQPUri,
    dialer: Dialer,
    /// Locked while it connects, so that a burst opens one connection.
    state: tokio::sync::Mutex<State>,
}

enum State {
    Unused,
    Connected(Arc<ChannelPool>),
    Failed { at: Instant, error: SendError },
}

/// A connection and its confirming channels.
struct ChannelPool {
    connection: Connection,
    idle: Mutex<Vec<Channel>>,
    places: Semaphore,
}

impl Publisher {
    /// It connects when it is first used.
    pub fn new(uri: AMQPUri, dialer: Dialer) -> Self {
        Self { uri, dialer, state: State::Unused.into() }
    }

    pub async fn publish(
        &self,
        exchange: &ShortString,
        key: ShortString,
        body: &[u8],
        properties: BasicProperties,
    ) -> Result<(), SendError> {
        let pool = self.pool().await?;
        let _place = pool.places.acquire().await;
        let channel = pool.take().await?;
        let mandatory = BasicPublishOptions { mandatory: true, ..Default::default() };
        let confirm = channel.basic_publish(exchange.clone(), key, mandatory, body, properties).await;
        let confirmation = confirm.map_err(refusal::of_publish)?.await.map_err(refusal::of_publish)?;
        // A channel whose publish has failed or was given up is dropped, which closes it.
        pool.idle.lock().push(channel);
        match confirmation {
            Confirmation::Ack(None) => Ok(()),
            Confirmation::Ack(Some(returned)) => {
                let message = format!("{}: no queue is bound for this routing key", returned.reply_text);
                Err(SendError::refused(Advice::Permanent, "amqp_unroutable", message))
            }
            // One full queue is enough for this answer, so the others that are bound may have the message.
            Confirmation::Nack(_) | Confirmation::NotRequested => {
                Err(SendError::unknown(Advice::Retry, "amqp_nack", "a queue did not take the message; is it full?"))
            }
        }
    }

    /// Logs in, and looks for the exchange.
    pub async fn check(&self, exchange: &ShortString) -> Result<(), SendError> {
        let pool = self.pool().await?;
        let _place = pool.places.acquire().await;
        let channel = pool.take().await?;
        // The default exchange is always there, and cannot be asked for.
        if !exchange.is_empty() {
            let passive = ExchangeDeclareOptions { passive: true, ..Default::default() };
            let found =
                channel.exchange_declare(exchange.clone(), ExchangeKind::Direct, passive, FieldTable::default());
            found.await.map_err(refusal::of_publish)?;
        }
        pool.idle.lock().push(channel);
        Ok(())
    }

    async fn pool(&self) -> Result<Arc<ChannelPool>, SendError> {
        let asked = Instant::now();
        let mut state = self.state.lock().await;
        match &*state {
            State::Connected(pool) if pool.connection.status().connected() => return Ok(pool.clone()),
            // Those who waited for an attempt share its failure, or each would wait for the attempts of all before it.
            State::Failed { at, error } if *at > asked => return Err(error.clone()),
            _ => {}
        }
        let connected = connect::connect(&self.uri, &self.dialer).await.map(ChannelPool::new).map(Arc::new);
        *state = match &connected {
            Ok(pool) => State::Connected(pool.clone()),
            Err(error) => State::Failed { at: Instant::now(), error: error.clone() },
        };
        connected
    }
}

impl ChannelPool {
    fn new(connection: Connection) -> Self {
        let places = Semaphore::new(connection.configuration().channel_max().clamp(1, MAX_CHANNELS).into());
        Self { connection, idle: Mutex::default(), places }
    }

    async fn take(&self) -> Result<Channel, SendError> {
        if self.connection.status().blocked() {
            let message = "the broker blocks publishers; it is short of memory or disk";
            return Err(SendError::refused(Advice::Throttled, "amqp_blocked", message));
        }
        let idle = std::iter::from_fn(|| self.idle.lock().pop()).find(|channel| channel.status().connected());
        if let Some(channel) = idle {
            return Ok(channel);
        }
        let channel = self.connection.create_channel().await.map_err(refusal::of_connect)?;
        channel.confirm_select(ConfirmSelectOptions::default()).await.map_err(refusal::of_connect)?;
        Ok(channel)
    }
}
