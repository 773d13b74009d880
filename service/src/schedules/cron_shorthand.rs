//! Reads what Go's and Kubernetes' cron expressions hold beside a pattern, into the fields that punctual has for it.

use punctual_shared::domain::{Invalid, Zone};

use crate::input::Object;

/// Moves a leading `CRON_TZ=Asia/Tokyo` into `timeZone`, and turns `@every 1h30m` into `every`.
pub(super) fn expand(body: &mut Object<'_>) -> Result<(), Invalid> {
    let Some(written) = body.text("cron").map(|text| text.trim().to_owned()) else { return Ok(()) };
    let zoned = ["CRON_TZ=", "TZ="].into_iter().find_map(|prefix| written.strip_prefix(prefix));
    let mut pattern = written.as_str();
    if let Some((name, rest)) = zoned.and_then(|text| text.split_once(char::is_whitespace)) {
        let zone: Zone = name.parse().map_err(|reason| Invalid::new("cron", reason))?;
        if body.text("timeZone").is_some_and(|given| given.parse().ok().as_ref() != Some(&zone)) {
            return Err(Invalid::new("cron", format!("is in {zone}, and timeZone names another zone; keep one")));
        }
        pattern = rest.trim_start();
        body.set_text("timeZone", zone.name());
        body.set_text("cron", pattern);
    }
    if let Some(period) = pattern.strip_prefix("@every ").filter(|_| !body.has("every")) {
        body.remove("cron");
        body.set_text("every", period);
    }
    Ok(())
}
