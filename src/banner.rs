//! What a process says of itself once it is ready.

use std::{io::Write, net::SocketAddr};

use punctual_shared::{
    domain::Zone,
    timer::{BrokerState, Timer},
};

use crate::{
    logging::LogFormat,
    role::{Role, reachable},
    settings::Settings,
};

/// `zone` is that of times which come without one. A consumer has none, and no API to try.
pub fn show(role: Role, address: SocketAddr, settings: &Settings, timer: &Timer, zone: Option<&Zone>) {
    let (version, url, store) =
        (env!("CARGO_PKG_VERSION"), format!("http://{}", reachable(address)), &settings.database_url);
    let timer = match (settings.broker_address(), timer.broker_state()) {
        (Some(broker), BrokerState::Connected) => format!("{}, with {broker}", timer.kind()),
        (Some(broker), _) => format!("table, until {broker} is ready"),
        (None, _) => timer.kind().to_string(),
    };
    if settings.log_format == LogFormat::Json {
        return tracing::info!(version, role = role.name(), url, %store, timer, zone = zone.map(Zone::name), "ready");
    }
    // The service runs whether or not anyone reads this.
    let mut out = std::io::stdout();
    let _ =
        writeln!(out, "punctual {version} ({})\n  address  {url}\n  store    {store}\n  timer    {timer}", role.name());
    if let Some(zone) = zone {
        let key = if settings.admin_key.is_some() { r#" -H "Authorization: Bearer $PUNCTUAL_ADMIN_KEY""# } else { "" };
        let _ = writeln!(
            out,
            "  zone     {zone}\n\nTry it:\n  curl {url}/api/notifications{key} --json '{{\"content\": \"Stand up\", \"delay\": \"5s\"}}'\n"
        );
    }
}
