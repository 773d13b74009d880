//! Resolves a name once for all the connections that wait for it.
//!
//! The system's resolver blocks a thread and cannot be cancelled. With a lookup per connection, one name whose DNS
//! hangs would take every thread that other names need.

use std::{
    collections::BTreeMap,
    io,
    net::{SocketAddr, ToSocketAddrs},
    sync::Arc,
};

use parking_lot::Mutex;
use tokio::sync::watch;

type Answer = Result<Vec<SocketAddr>, Arc<io::Error>>;

/// Only lookups under way: how long an answer may be kept is for the system's resolver to say.
static UNDER_WAY: Mutex<BTreeMap<String, watch::Receiver<Option<Answer>>>> = Mutex::new(BTreeMap::new());

pub(super) async fn addresses(name: &str) -> Answer {
    let mut lookup = join(name);
    let answer = lookup.wait_for(Option::is_some).await.map_err(io::Error::other)?.clone();
    answer.unwrap_or(Ok(Vec::new()))
}

fn join(name: &str) -> watch::Receiver<Option<Answer>> {
    let mut under_way = UNDER_WAY.lock();
    // A closed one was dropped unstarted, by a runtime that has ended.
    if let Some(lookup) = under_way.get(name).filter(|lookup| lookup.has_changed().is_ok()) {
        return lookup.clone();
    }
    let (answer, lookup) = watch::channel(None);
    let name = name.to_owned();
    under_way.insert(name.clone(), lookup.clone());
    tokio::task::spawn_blocking(move || {
        let found = (name.as_str(), 0).to_socket_addrs().map(Iterator::collect).map_err(Arc::new);
        UNDER_WAY.lock().remove(&name);
        answer.send_replace(Some(found));
    });
    lookup
}
