//! Injects one fault, and undoes it.

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use testbed::promises::{Fault, Millis, Span};
use testbed::{Punctual, Rabbit, eventually};
use tokio::sync::Mutex;

use crate::dice::Dice;
use crate::plan::Kind::{self, *};
use crate::receiver::Mood;
use crate::system::{CONSUMERS, System};
use crate::{now, pause};

/// The queues that hold alarms on either timer, and the busiest rungs of the ladder.
const ALARM_QUEUES: [&str; 5] =
    ["punctual.due", "punctual.due.bulk", "punctual.wait.1s", "punctual.wait.2s", "punctual.wait.4s"];

pub struct Strike {
    pub kind: Kind,
    pub dice: Dice,
    pub lease: Millis,
}

impl Strike {
    /// Waits until its target is free. An error means that the target was not as it should be.
    pub async fn run(mut self, system: &System) -> Result<Fault> {
        let consumer = &system.consumers[self.dice.index(CONSUMERS)];
        let start = match self.kind {
            ProducerKilled | ProducerFrozen | ProducerStopped => self.at_process(&system.producer).await,
            ConsumerKilled | ConsumerFrozen | ConsumerStopped => self.at_process(consumer).await,
            ClockOff => self.at_clock(system).await,
            DatabaseCrashed | DatabaseFrozen | DatabaseCut | DatabaseSilent => self.at_database(system).await,
            ReceiverHangs => self.at_receiver(system, Mood::Hanging).await,
            ReceiverResets => self.at_receiver(system, Mood::Resetting).await,
            ReceiverEndless => self.at_receiver(system, Mood::Endless).await,
            _ => self.at_broker(system).await,
        };
        let name = self.kind.name();
        Ok(Fault { span: Span { start: start.context(name.clone())?, end: now() }, harm: self.kind.harm(), name })
    }

    async fn at_process(&mut self, process: &Mutex<Punctual>) -> Result<Millis> {
        let mut process = process.lock().await;
        let (start, ended) = (now(), process.process().exit_status());
        match self.kind {
            ProducerFrozen | ConsumerFrozen => {
                process.freeze();
                let start = now();
                pause(self.lease + self.dice.within(100..1500)).await;
                process.thaw();
                ensure!(ended.is_none(), "it had ended by itself: {ended:?}");
                return Ok(start);
            }
            ProducerKilled | ConsumerKilled => process.kill(),
            _ => {
                let status = process.stop().await;
                if !status.success() {
                    process.restart().await;
                    anyhow::bail!("SIGTERM ended it with {status}");
                }
            }
        }
        pause(self.dice.within(0..500)).await;
        process.restart().await;
        ensure!(ended.is_none(), "it had ended by itself: {ended:?}");
        Ok(start)
    }

    /// The clock stays off afterwards, also over restarts.
    async fn at_clock(&mut self, system: &System) -> Result<Millis> {
        let consumer = system.consumers[0].lock().await;
        let (start, minutes) = (now(), self.dice.within(3..15) * if self.dice.percent(50) { 1 } else { -1 });
        system.set_clock(minutes)?;
        eventually("the consumer's Date header shows the false time", async || {
            let reply = consumer.get("/healthz").try_send().await.ok();
            let shown = reply.and_then(|reply| reply.header("date")?.split(':').nth(1)?.parse().ok());
            shown == Some((now() / 60_000 + minutes) % 60)
        })
        .await;
        Ok(start)
    }

    async fn at_database(&mut self, system: &System) -> Result<Millis> {
        let database = &mut *system.database.lock().await;
        let start = now();
        match self.kind {
            DatabaseCrashed => {
                database.server.kill();
                pause(self.dice.within(0..self.lease / 2)).await;
                database.server.restart().await?;
            }
            DatabaseFrozen => {
                database.server.freeze();
                pause(self.outage()).await;
                database.server.thaw();
            }
            DatabaseCut => database.proxies.iter().for_each(testbed::Proxy::cut),
            _ => self.silence_one(&mut database.proxies).await,
        }
        Ok(start)
    }

    async fn at_broker(&mut self, system: &System) -> Result<Millis> {
        let broker = &mut *system.broker.as_ref().context("there is no broker")?.lock().await;
        if self.kind == BrokerKilled
            && let Ok(rabbit) = broker.server.rabbit()
        {
            wait_until_queues_are_old(rabbit).await;
        }
        let start = now();
        match self.kind {
            BrokerKilled => broker.server.restart().await?,
            BrokerWiped => {
                // Letters go with the queue. So that none has to be excused, the last ones are read behind shut doors.
                for proxy in &mut broker.proxies {
                    proxy.refuse().await;
                }
                system.letters.as_ref().context("there is no broker")?.catch_up().await;
                broker.server.process().kill();
                for proxy in &mut broker.proxies {
                    proxy.restore().await;
                }
                broker.server.restart_empty().await?;
            }
            BrokerFrozen => {
                broker.server.process().freeze();
                pause(self.outage()).await;
                broker.server.process().thaw();
            }
            BrokerAlarmed => {
                broker.server.rabbit()?.set_memory_alarm(true).await?;
                pause(self.dice.within(500..2000)).await;
                broker.server.rabbit()?.set_memory_alarm(false).await?;
            }
            BrokerSilent => self.silence_one(&mut broker.proxies).await,
            _ => {
                let (api, first) = (broker.server.rabbit()?.broker(), self.dice.index(ALARM_QUEUES.len()));
                let purge = self.kind == QueuePurged;
                eventually("a queue is struck", async || {
                    let mut struck = false;
                    for queue in ALARM_QUEUES.iter().cycle().skip(first).take(ALARM_QUEUES.len()) {
                        let path = format!("queues/{{vhost}}/{queue}{}", if purge { "/contents" } else { "" });
                        if purge || !struck {
                            struck |= api.try_manage(Method::DELETE, &path, None).await.is_ok();
                        }
                    }
                    struck
                })
                .await;
            }
        }
        Ok(start)
    }

    async fn at_receiver(&mut self, system: &System, mood: Mood) -> Result<Millis> {
        let _turn = system.recipients.moody_turn.lock().await;
        let start = now();
        system.recipients.set_mood(mood);
        pause(self.outage()).await;
        system.recipients.set_mood(Mood::Normal);
        Ok(start)
    }

    /// One process's packets are held up, and then either delivered late or lost with their connections.
    async fn silence_one(&mut self, proxies: &mut [testbed::Proxy]) {
        let proxy = &mut proxies[self.dice.index(CONSUMERS + 1)];
        if self.dice.percent(50) {
            proxy.silence()
        } else {
            proxy.silence_open_connections()
        }
        pause(self.outage()).await;
        if self.dice.percent(50) {
            proxy.cut();
        }
        proxy.restore().await;
    }

    /// Sometimes shorter than a lease, and sometimes longer.
    fn outage(&mut self) -> Millis {
        self.dice.within(self.lease / 4..self.lease * 3 / 2)
    }
}

/// RabbitMQ does not recover a quorum queue that it created just before a kill: see docs/guarantees.md.
async fn wait_until_queues_are_old(rabbit: &Rabbit) {
    let broker = rabbit.broker();
    let is_consumed = async |queue| broker.consumers(queue).await.is_ok_and(|count| count > 0);
    eventually("the queues are declared", async || {
        is_consumed(ALARM_QUEUES[0]).await && is_consumed(ALARM_QUEUES[1]).await
    })
    .await;
    pause(3000).await;
}
