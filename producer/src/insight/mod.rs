//! The routes that tell an operator how things stand. The console and the command line are built on them.

mod activity;
mod channels;
mod failures;
mod groups;
mod status;

use punctual_shared::store::insight::Whose;

use crate::{access::Caller, route::Route};

pub fn routes() -> Vec<Route> {
    let files = [status::routes, activity::routes, failures::routes, groups::routes, channels::routes];
    files.into_iter().flat_map(|routes| routes()).collect()
}

/// The rows that `caller` sees.
fn whose(caller: &Caller) -> Whose<'_> {
    Whose { app: (!caller.spans_apps).then_some(&caller.app), owner: caller.owner_filter() }
}
