//! One reader's stream of the new items of an inbox: in order, each once, and with no gap.

use std::{collections::VecDeque, sync::Arc};

use punctual_shared::{
    domain::Invalid,
    store::{InboxItem, InboxRange},
};
use tokio::sync::broadcast;

use super::list::{InboxItemView, InboxOwner};
use crate::{admission::RequestKind, caller::Caller, error::Result, service::Service};

const ITEMS_AT_ONCE: usize = 8;

pub struct InboxStream {
    service: Arc<Service>,
    app: String,
    contact: String,
    /// Absent only while this is dropped.
    live: Option<broadcast::Receiver<Arc<InboxItem>>>,
    /// The number of the last item that it has given, or after which it began.
    last: i64,
    /// Whether the table may have items that `live` will not bring.
    is_behind: bool,
    caught_up: VecDeque<InboxItem>,
}

impl InboxStream {
    /// It subscribes before it reads the table, so whatever the one misses the other has.
    pub async fn open(
        service: Arc<Service>,
        caller: &Caller,
        owner: InboxOwner,
        last_event_id: Option<&str>,
    ) -> Result<Self> {
        let refuse = |_| Invalid::new("Last-Event-ID", "is not the id of an event of this stream; leave it out");
        let resumed: Option<i64> = last_event_id.map(str::parse).transpose().map_err(refuse)?;
        let (app, contact) = (caller.app.clone(), owner.for_caller(caller)?);
        let live = Some(service.inbox_feed.subscribe(&app, &contact)?);
        let mut stream = Self { service, app, contact, live, last: 0, is_behind: true, caught_up: VecDeque::new() };
        let _permit = stream.service.admit(&caller.app, RequestKind::Read).await?;
        let newest = stream.service.store.reader().last_inbox_number().await?;
        stream.service.inbox_feed.begin_after(newest);
        stream.last = resumed.map_or(newest, |resumed| resumed.min(newest));
        Ok(stream)
    }

    /// The id with which a stream that broke off now would be resumed.
    pub fn last_event_id(&self) -> i64 {
        self.last
    }

    /// Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Result<InboxItemView> {
        loop {
            let item = match (self.caught_up.pop_front(), &mut self.live) {
                (Some(item), _) => item,
                (None, Some(live)) if !self.is_behind => match live.recv().await {
                    Ok(item) => Arc::unwrap_or_clone(item),
                    Err(_) => {
                        self.is_behind = true;
                        continue;
                    }
                },
                (None, _) => {
                    self.catch_up().await?;
                    continue;
                }
            };
            if item.number > self.last {
                self.last = item.number;
                return Ok(item.into());
            }
        }
    }

    async fn catch_up(&mut self) -> Result<()> {
        let _permit = self.service.admission.wait(&self.app, RequestKind::Read).await;
        let items = self
            .service
            .store
            .reader()
            .inbox(&self.app, &self.contact, InboxRange::After(self.last), ITEMS_AT_ONCE)
            .await?;
        (self.is_behind, self.caught_up) = (items.len() == ITEMS_AT_ONCE, items.into());
        Ok(())
    }
}

impl Drop for InboxStream {
    fn drop(&mut self) {
        if let Some(live) = self.live.take() {
            self.service.inbox_feed.unsubscribe(&self.app, &self.contact, live);
        }
    }
}

impl Service {
    /// Runs for as long as streams are served.
    pub async fn feed_inbox_streams(&self) {
        self.inbox_feed.run(&self.store).await;
    }
}
