//! Sweeps the dead-letter queue by turning it round: each letter is taken from the front, and published to the back.
//!
//! To requeue them instead would hide all letters until the end, and count towards a policy's `delivery-limit`.

use anyhow::ensure;
use async_trait::async_trait;
use lapin::{
    Channel, Confirmation, Connection,
    message::Delivery,
    options::{BasicPublishOptions, QueueDeclareOptions},
    types::ShortString,
};
use uuid::Uuid;

use super::{names::Names, timeout::SETUP_LIMIT};
use crate::timer::{broker::DeadLetterQueue, timeout::with_timeout};

pub(super) struct Sweep {
    channel: Channel,
    names: Names,
    /// The correlation id of the letters that this sweep has put back.
    id: ShortString,
    taken: Vec<Delivery>,
    _connection: Connection,
}

impl Sweep {
    pub async fn open(connection: Connection, names: Names) -> anyhow::Result<Self> {
        let channel = connection.create_channel().await?;
        channel.confirm_select(Default::default()).await?;
        Ok(Self { channel, names, id: Uuid::now_v7().to_string().into(), taken: Vec::new(), _connection: connection })
    }
}

#[async_trait]
impl DeadLetterQueue for Sweep {
    async fn count_if_unused(&mut self) -> anyhow::Result<Option<usize>> {
        let passive = QueueDeclareOptions { passive: true, ..Default::default() };
        let look = self.channel.queue_declare(self.names.dead_queue().into(), passive, Default::default());
        let queue = with_timeout(SETUP_LIMIT, async { Ok(look.await?) }).await?;
        Ok((queue.consumer_count() == 0).then_some(queue.message_count() as usize))
    }

    async fn take(&mut self, count: usize) -> anyhow::Result<Vec<Vec<u8>>> {
        let take = async {
            while self.taken.len() < count
                && let Some(letter) = self.channel.basic_get(self.names.dead_queue().into(), Default::default()).await?
                && letter.properties.correlation_id().as_ref() != Some(&self.id)
            {
                self.taken.push(letter.delivery);
            }
            Ok(self.taken.iter().map(|letter| letter.data.clone()).collect())
        };
        with_timeout(SETUP_LIMIT, take).await
    }

    /// A letter is deleted only once its copy is confirmed. A fault in between doubles it, which the next sweep mends.
    async fn put_back(&mut self, keep: &[bool]) -> anyhow::Result<()> {
        let (letters, mandatory) =
            (std::mem::take(&mut self.taken), BasicPublishOptions { mandatory: true, ..Default::default() });
        let put_back = async {
            let mut confirms = Vec::new();
            for (letter, keep) in letters.iter().zip(keep) {
                if !keep {
                    letter.acker.ack(Default::default()).await?;
                    continue;
                }
                let (exchange, queue) = (self.names.direct_exchange().into(), self.names.dead_queue().into());
                let properties = letter.properties.clone().with_correlation_id(self.id.clone());
                confirms.push((
                    letter,
                    self.channel.basic_publish(exchange, queue, mandatory, &letter.data, properties).await?,
                ));
            }
            for (letter, confirm) in confirms {
                ensure!(
                    matches!(confirm.await?, Confirmation::Ack(None)),
                    "RabbitMQ would not take a dead letter back"
                );
                letter.acker.ack(Default::default()).await?;
            }
            // Its answer shows that the broker has read the acknowledgements, which a closing connection might drop.
            self.count_if_unused().await.map(drop)
        };
        with_timeout(SETUP_LIMIT, put_back).await
    }
}
