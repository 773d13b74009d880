//! Checks the outbox of each source.

use futures_util::future::join_all;
use punctual_consumer::Source;
use punctual_shared::store::outbox::{OutboxTable, SourceError};

use super::Finding;
use crate::{commands::output::counted, settings::Settings};

pub async fn check(settings: &Settings) -> Vec<Finding> {
    join_all(settings.outbox_sources().into_iter().map(|source| check_source(source, settings))).await
}

async fn check_source(source: Source, settings: &Settings) -> Finding {
    let check = format!("source {}", source.name);
    let url = match source.settings {
        Ok((url, _)) => url,
        Err(fault) => return Finding::problem(&check, fault.to_string(), "correct it; see docs/outbox.md"),
    };
    match OutboxTable::new(url.clone()).check().await {
        Err(fault) => {
            let fix = match fault {
                SourceError::Unavailable(_) => "start it, or correct the host and port in its url",
                SourceError::Misconfigured(_) => {
                    "check its url, make the table with `punctual outbox schema`, and grant SELECT, UPDATE and DELETE"
                }
            };
            Finding::problem(&check, format!("{url}: {fault}"), fix)
        }
        Ok(counts) if counts.oldest > settings.alert_late => {
            let detail = format!("{url}: a row has waited for {} s", counts.oldest.as_secs());
            Finding::warning(&check, detail, "run a consumer that has this source in its settings, and read its log")
        }
        Ok(counts) if counts.refused > 0 => {
            let detail = format!("{url} has {}", counted(&counts.refused.into(), "refused row"));
            Finding::warning(&check, detail, "read the column `error` of punctual_outbox, and then delete them")
        }
        Ok(_) => Finding::ok(&check, format!("{url} has its outbox")),
    }
}
