//! Posts the dead letters that the broker has not confirmed. A new failure takes this same path, at once.

use std::{collections::HashMap, time::Duration};

use punctual_channels::recipient_host;
use punctual_shared::{
    notification::{Entry, NotificationId},
    store::UnpostedLetter,
    timer::{BrokerState, DeadLetter, LastError},
};

use crate::Consumer;

const LETTERS_AT_ONCE: usize = 200;
/// Longer than publishing a batch and deleting it can take.
const LEASE: Duration = Duration::from_secs(15);

pub(super) async fn pass(consumer: &Consumer) -> anyhow::Result<usize> {
    let Consumer { store, timer, .. } = consumer;
    let mut posted = 0;
    while timer.broker_state() == BrokerState::Connected {
        let _holding = consumer.holding_claims.read().await;
        let unposted = store.claim_letters(LETTERS_AT_ONCE, LEASE).await?;
        if unposted.is_empty() {
            break;
        }
        let ids: Vec<NotificationId> = unposted.iter().map(|letter| letter.id).collect();
        let entries: HashMap<NotificationId, Entry> =
            store.find_all(&ids).await?.into_iter().map(|row| (row.entry.notification.id, row.entry)).collect();
        let letters: Vec<DeadLetter> =
            unposted.iter().filter_map(|letter| write(letter, entries.get(&letter.id)?)).collect();
        timer.post_letters(&letters).await?;
        store.delete_letters(&unposted).await?;
        posted += letters.len();
    }
    Ok(posted)
}

/// Waits for a new failure, or for the broker to come back.
pub(super) async fn wait(consumer: &Consumer) {
    tokio::select! {
        () = consumer.letters_waiting.notified() => {}
        () = consumer.timer.next_connection() => {}
        () = tokio::time::sleep(consumer.settings.reconcile_every) => {}
    }
}

fn write(letter: &UnpostedLetter, entry: &Entry) -> Option<DeadLetter> {
    let (notification, (failure, fail_time)) = (&entry.notification, letter.failure.clone()?);
    Some(DeadLetter {
        id: letter.id,
        app: notification.app.clone(),
        channel: notification.channel.clone(),
        host: notification.to.as_deref().and_then(recipient_host),
        attempts: letter.attempts,
        last_error: LastError { code: failure.code, outcome: failure.outcome },
        create_time: entry.create_time,
        trigger_time: notification.trigger_time,
        fail_time,
    })
}
