//! Checks the database, its schema, and the clock that decides what is due.

use std::time::Duration;

use punctual_shared::{
    domain::Moment,
    store::{Store, StoreError},
};

use super::Finding;
use crate::settings::Settings;

const MAX_SKEW: Duration = Duration::from_secs(1);
/// No clock that is set shows a time from before this program: 2026-01-01.
const EARLIEST_NOW: Moment = Moment(1_767_225_600_000);

pub async fn check(settings: &Settings) -> Vec<Finding> {
    let store = Store::new(settings.database_url.clone());
    let database = store.database();
    if let Some(file) = database.file().filter(|file| !file.exists()) {
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
        let finding = match folder.is_none_or(|folder| folder.is_dir()) {
            true => Finding::ok("database", format!("{database} will be made at the first start")),
            false => Finding::problem("database", format!("the folder of {database} does not exist"), "make it"),
        };
        return vec![finding, check_clock(&store)];
    }
    let pending = async {
        store.ping().await?;
        let pending = store.pending_migrations().await?;
        // The first ping included connecting, so it said little of the time.
        store.ping().await.map(|()| pending)
    };
    let findings = match pending.await {
        Ok(pending) if pending.is_empty() => {
            vec![Finding::ok("database", format!("{database} is up to date")), check_clock(&store)]
        }
        Ok(pending) => {
            let detail = format!("{database} lacks the migrations {}", pending.join(", "));
            vec![Finding::warning("database", detail, "start punctual, or run `punctual migrate`"), check_clock(&store)]
        }
        Err(error) => {
            let fix = match error {
                StoreError::Unavailable(_) => "start it, or correct the host and port in PUNCTUAL_DATABASE_URL",
                StoreError::Refused(ref cause) if cause.contains("; ") => "do that, and run this again",
                _ => "check the user, the password and the database's name in PUNCTUAL_DATABASE_URL",
            };
            vec![Finding::problem("database", format!("{database}: {error}"), fix)]
        }
    };
    store.close().await;
    findings
}

fn check_clock(store: &Store) -> Finding {
    let (deciding, here) = (store.clock().now(), Moment::system_now());
    let skew = deciding.since(here).max(here.since(deciding));
    if deciding < EARLIEST_NOW {
        Finding::problem("clock", format!("it shows {deciding}"), "set the clock of the database's machine, with NTP")
    } else if !store.database().has_server() {
        Finding::ok("clock", format!("this machine's decides what is due, and shows {here}"))
    } else if skew > MAX_SKEW {
        let detail = format!("the database's decides what is due and shows {deciding}, but this machine's {here}");
        Finding::warning("clock", detail, "turn on NTP on whichever is wrong")
    } else {
        Finding::ok("clock", format!("the database's is within {} ms of this machine's", skew.as_millis() + 1))
    }
}
