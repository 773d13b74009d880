//! Posts the dead letters that the broker has not confirmed. A new failure takes this same path, at once.

use std::{collections::HashMap, time::Duration};

use punctual_channels::recipient_host;
use punctual_shared::{
    domain::{Notification, NotificationId},
    store::{Attempt, UnpostedLetter},
    timer::{BrokerState, DeadLetter, LastError},
};

use crate::Consumer;

const LETTERS_AT_ONCE: usize = 200;
/// Longer than publishing a batch and deleting it can take.
const LEASE: Duration = Duration::from_secs(15);

pub(crate) async fn pass(consumer: &Consumer) -> anyhow::Result<usize> {
    let (store, timer) = (&consumer.service.store, &consumer.service.timer);
    let mut posted = 0;
    while timer.broker_state() == BrokerState::Connected {
        let _holding = consumer.holding_claims.read().await;
        let transaction = store.begin().await?;
        let unposted = transaction.claim_dead_letters(LETTERS_AT_ONCE, LEASE).await?;
        transaction.commit().await?;
        if unposted.is_empty() {
            break;
        }
        let ids: Vec<NotificationId> = unposted.iter().map(|letter| letter.id).collect();
        let notifications: HashMap<NotificationId, Notification> = store
            .reader()
            .find_all(&ids)
            .await?
            .into_iter()
            .map(|row| (row.notification.id, row.notification))
            .collect();
        let letters: Vec<DeadLetter> =
            unposted.iter().filter_map(|letter| write(letter, notifications.get(&letter.id)?)).collect();
        timer.post_dead_letters(&letters).await?;
        store.writer().delete_dead_letters(&unposted).await?;
        posted += letters.len();
    }
    Ok(posted)
}

/// Waits for a new failure, or for the broker to come back.
pub(crate) async fn wait(consumer: &Consumer) {
    tokio::select! {
        () = consumer.letters_waiting.notified() => {}
        () = consumer.service.timer.next_connection() => {}
        () = tokio::time::sleep(consumer.settings.reconcile_every) => {}
    }
}

fn write(letter: &UnpostedLetter, notification: &Notification) -> Option<DeadLetter> {
    let Attempt { failure, time: fail_time, .. } = letter.attempt.clone()?;
    Some(DeadLetter {
        id: letter.id,
        app: notification.app.clone(),
        channel: notification.channel.clone(),
        host: notification.to.as_deref().and_then(recipient_host),
        attempts: letter.attempts,
        last_error: LastError { code: failure.code, outcome: failure.outcome },
        create_time: notification.create_time,
        trigger_time: notification.trigger_time,
        fail_time,
    })
}
