//! A persistent message to an exchange of the user's own RabbitMQ. `to` is its routing key.

use anyhow::{Context, anyhow, ensure};
use async_trait::async_trait;
use lapin::{
    BasicProperties,
    types::{AMQPValue, FieldTable, ShortString},
    uri::AMQPUri,
};
use punctual_shared::domain::{DestinationId, Invalid};
use url::Url;

use super::Kind;
use crate::{
    Message, Outgoing, Receipt, SendError, amqp::Publisher, channel::Channel, config::Config, net::Network,
    signed_request::webhook_body,
};

pub(super) const KIND: Kind = Kind::new("amqp", &["url", "exchange"], build).public(&["exchange"]);

const EXAMPLE: &str = "\"amqps://user:password@rabbit.example.com/vhost\"";
const PERSISTENT: u8 = 2;
/// RabbitMQ reads the rest of such a key as the address of a process, and reaches no queue by it.
const DIRECT_REPLY: &str = "amq.rabbitmq.reply-to";

struct Amqp {
    exchange: ShortString,
    publisher: Publisher,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let text = config.required(Config::secret, "url", EXAMPLE)?;
    let malformed = || anyhow!("`url` is malformed; write one like {EXAMPLE}, and percent-encode the password");
    let url = Url::parse(&text).ok().filter(Url::has_host).ok_or_else(malformed)?;
    let mut uri: AMQPUri = text.parse().map_err(|_| malformed())?;
    // Other clients read certificate files and TLS settings from these, and to ignore them would mislead.
    ensure!(url.query().is_none(), "`url` takes no parameters; leave out the ? and what follows it");
    // By the letter a lone slash names the virtual host "", which no one means.
    if uri.vhost.is_empty() {
        uri.vhost = "/".into();
    }
    config.hide(url.password().into_iter().flat_map(|it| [it.to_owned(), uri.authority.userinfo.password.clone()]));
    let exchange = short_string(&config.text("exchange")?.unwrap_or_default());
    let exchange = exchange.context("`exchange` must be up to 255 bytes, with no control characters")?;
    Ok(Box::new(Amqp { exchange, publisher: Publisher::new(uri, network.dialer()) }))
}

fn short_string(text: &str) -> Option<ShortString> {
    ShortString::try_new(text).ok().filter(|_| !text.contains(char::is_control))
}

fn routing_key(message: &Message<'_>) -> Result<ShortString, Invalid> {
    match message.required_to("a routing key, like \"orders.timeout\"")? {
        key if key.starts_with(DIRECT_REPLY) => Err(Invalid::new("to", "must not be a direct reply-to address")),
        key => short_string(key)
            .ok_or_else(|| Invalid::new("to", "must be a routing key of up to 255 bytes, with no control characters")),
    }
}

fn properties(outgoing: &Outgoing<'_>) -> BasicProperties {
    let properties = BasicProperties::default()
        .with_content_type("application/json".into())
        .with_delivery_mode(PERSISTENT)
        .with_message_id(outgoing.notification.id.to_string().into())
        .with_timestamp(outgoing.epoch_seconds().try_into().unwrap_or_default());
    let Some(traceparent) = outgoing.notification.traceparent.as_deref() else { return properties };
    let mut headers = FieldTable::default();
    headers.insert("traceparent".into(), AMQPValue::LongString(traceparent.into()));
    properties.with_headers(headers)
}

#[async_trait]
impl Channel for Amqp {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        routing_key(message).map(|_| None)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        let (key, body) = (routing_key(&outgoing.message())?, webhook_body(outgoing)?);
        self.publisher.publish(&self.exchange, key, &body, properties(outgoing)).await.map(|()| Receipt::default())
    }

    async fn check(&self) -> Result<(), SendError> {
        self.publisher.check(&self.exchange).await
    }
}
