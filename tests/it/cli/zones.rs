//! A local time is read in the zone of whoever wrote it, and a zone that cannot be told stops the start.

use serde_json::json;
use testbed::{Launch, Stack};

use crate::api::create;

testbed::on_both_databases!(the_systems_zone_is_heeded_and_shown_or_stops_the_start, a_command_sends_its_own_zone);

fn in_zone(stack: &Stack, zone: &str) -> Launch {
    stack.punctual(env!("CARGO_BIN_EXE_punctual")).env("TZ", zone)
}

/// A zone file in the first version of its format, for a zone that is always eight hours ahead of UTC.
fn zone_file() -> Vec<u8> {
    let counts = [0_u32, 0, 0, 0, 1, 4].map(u32::to_be_bytes).concat();
    [&b"TZif"[..], &[0; 16], &counts, &(8 * 3600_i32).to_be_bytes(), &[0, 0], b"CST\0"].concat()
}

async fn the_systems_zone_is_heeded_and_shown_or_stops_the_start(stack: Stack) {
    for (variable, shown) in [("CST-8", "+08:00"), (":./copied", "+08:00"), ("Asia/Shanghai", "Asia/Shanghai")] {
        let punctual = in_zone(&stack, variable).file("copied", zone_file()).start().await;
        punctual.wait_for_log(&format!("zone     {shown}")).await;
        let row = create(&punctual, json!({"triggerTime": "2037-03-01T09:00:00"})).await;
        assert_eq!(row["triggerTime"], "2037-03-01T01:00:00.000Z", "{variable}");
    }
    for variable in ["Asia/Shanghi", "CET-1CEST,M3.5.0,M10.5.0/3"] {
        let error = in_zone(&stack, variable).run(&["serve"]).await.expect_failure();
        assert!(error.contains(variable) && error.contains("PUNCTUAL_TIME_ZONE"), "{error}");
        in_zone(&stack, variable).set("time_zone", "UTC").start().await;
    }
}

async fn a_command_sends_its_own_zone(stack: Stack) {
    let punctual = in_zone(&stack, "America/New_York").start().await;
    let in_tokyo = in_zone(&stack, "Asia/Tokyo").set("url", punctual.url(""));
    let sent = in_tokyo.run(&["send", "Stand up", "--at", "2037-03-01 09:00", "--json"]).await.json();
    assert_eq!((&sent["triggerTime"], &sent["timeZone"]), (&json!("2037-03-01T00:00:00.000Z"), &json!("Asia/Tokyo")));
    let written = in_tokyo.run(&["send", "Stand up", "--at", "2037-04-01 09:00+02:00", "--json"]).await.json();
    assert_eq!(written["timeZone"], "+02:00");

    let file = in_tokyo.clone().file("rows.csv", "content,triggerTime\nStand up,2037-03-01 09:30\n");
    file.run(&["import", "rows.csv"]).await.expect_success();
    let listed = in_tokyo.run(&["list", "--after", "2037-03-01 09:15", "--before", "2037-03-01 10:00", "--json"]).await;
    assert_eq!(listed.json()["items"][0]["triggerTime"], "2037-03-01T00:30:00.000Z");
}
