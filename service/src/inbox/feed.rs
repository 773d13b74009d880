//! Hands new items to the streams that this process holds.
//!
//! While there is a stream, one loop reads the end of the table for all of them. So a stream costs no query while nothing
//! comes for it, and items reach it from any consumer, also behind a pooler that passes on no notifications.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use punctual_shared::store::{InboxItem, Store, StoreError};
use tokio::{
    sync::{Notify, broadcast},
    time::sleep,
};

use crate::{
    error::{Error, ErrorKind, Result},
    limits,
};

const LOOK_EVERY: Duration = Duration::from_millis(20);
const TRY_AGAIN_AFTER: Duration = Duration::from_millis(500);
const NEWS_AT_ONCE: usize = 1000;
/// An item may have 128 KiB.
const ITEMS_AT_ONCE: usize = 128;
/// A stream that falls further behind catches up from the table, so that a slow reader holds little memory.
const BUFFERED_ITEMS: usize = 4;

#[derive(Default)]
pub(crate) struct Feed {
    state: Mutex<State>,
    has_begun: Notify,
}

#[derive(Default)]
struct State {
    /// The number of the last item that was handed out. `None` while there is no stream.
    cursor: Option<i64>,
    apps: HashMap<String, AppStreams>,
}

#[derive(Default)]
struct AppStreams {
    count: usize,
    by_contact: HashMap<String, broadcast::Sender<Arc<InboxItem>>>,
}

impl Feed {
    /// Each subscription must be ended with [`Self::unsubscribe`].
    pub(super) fn subscribe(&self, app: &str, contact: &str) -> Result<broadcast::Receiver<Arc<InboxItem>>> {
        let mut state = self.state.lock();
        let streams = state.apps.entry(app.into()).or_default();
        let of_contact = streams.by_contact.get(contact).map_or(0, broadcast::Sender::receiver_count);
        if streams.count >= limits::STREAMS_PER_APP || of_contact >= limits::STREAMS_PER_CONTACT {
            let (per_contact, per_app) = (limits::STREAMS_PER_CONTACT, limits::STREAMS_PER_APP);
            let detail = format!("a producer holds {per_contact} streams for a contact, and {per_app} for an app");
            return Err(Error::new(ErrorKind::TooMany, "too_many_streams", detail).retry_after(Duration::from_secs(15)));
        }
        streams.count += 1;
        Ok(streams
            .by_contact
            .entry(contact.into())
            .or_insert_with(|| broadcast::Sender::new(BUFFERED_ITEMS))
            .subscribe())
    }

    pub(super) fn unsubscribe(&self, app: &str, contact: &str, receiver: broadcast::Receiver<Arc<InboxItem>>) {
        let mut state = self.state.lock();
        drop(receiver);
        let Some(streams) = state.apps.get_mut(app) else { return };
        streams.count -= 1;
        if streams.count == 0 {
            state.apps.remove(app);
        } else if streams.by_contact.get(contact).is_some_and(|sender| sender.receiver_count() == 0) {
            streams.by_contact.remove(contact);
        }
    }

    /// Starts the loop after the item with `number`, unless it runs already.
    pub(super) fn begin_after(&self, number: i64) {
        self.state.lock().cursor.get_or_insert(number);
        self.has_begun.notify_one();
    }

    fn cursor(&self) -> Option<i64> {
        let mut state = self.state.lock();
        state.cursor = state.cursor.filter(|_| !state.apps.is_empty());
        state.cursor
    }

    fn sender(&self, app: &str, contact: &str) -> Option<broadcast::Sender<Arc<InboxItem>>> {
        self.state.lock().apps.get(app)?.by_contact.get(contact).cloned()
    }

    pub(super) async fn run(&self, store: &Store) {
        loop {
            let Some(cursor) = self.cursor() else {
                self.has_begun.notified().await;
                continue;
            };
            match self.hand_out_after(store, cursor).await {
                Ok(NEWS_AT_ONCE) => {}
                Ok(_) => sleep(LOOK_EVERY).await,
                Err(_) => sleep(TRY_AGAIN_AFTER).await,
            }
        }
    }

    /// Returns how many items of all inboxes it has passed. After an error it may hand some out twice.
    async fn hand_out_after(&self, store: &Store, cursor: i64) -> Result<usize, StoreError> {
        let session = store.reader();
        let news = session.inbox_news(cursor, NEWS_AT_ONCE).await?;
        let wanted = news.iter().filter(|news| self.sender(&news.app, &news.contact).is_some());
        for numbers in wanted.map(|news| news.number).collect::<Vec<i64>>().chunks(ITEMS_AT_ONCE) {
            for item in session.inbox_items(numbers).await? {
                if let Some(sender) = self.sender(&item.app, &item.contact) {
                    let _ = sender.send(Arc::new(item));
                }
            }
        }
        self.state.lock().cursor = Some(news.last().map_or(cursor, |last| last.number));
        Ok(news.len())
    }
}
