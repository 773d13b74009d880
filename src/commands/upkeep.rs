//! What a deployment runs beside the service.

use std::time::Duration;

use anyhow::{Context, ensure};
use punctual_shared::store::Store;

use super::output;
use crate::{
    role::{Role, reachable},
    settings::Settings,
};

pub async fn migrate(settings: Settings) -> anyhow::Result<()> {
    let store = Store::new(settings.database_url);
    let applied = store
        .migrate(&|progress| output::aside(&progress))
        .await
        .with_context(|| format!("cannot migrate {}", store.database()))?;
    store.close().await;
    applied.iter().try_for_each(|name| output::line(&format!("applied {name}")))?;
    output::line(&format!("{} is up to date", store.database()))
}

pub async fn ready(settings: &Settings) -> anyhow::Result<()> {
    let url = format!("http://{}/readyz", reachable(settings.listen_for(Role::Serve)));
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(Duration::from_secs(10)).build()?;
    let status = client.get(&url).send().await?.status();
    ensure!(status.is_success(), "{url} answered {status}");
    Ok(())
}
