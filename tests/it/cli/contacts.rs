use serde_json::json;
use testbed::Stack;

use super::{BINARY, assert_has, json_of, say};

#[tokio::test]
async fn a_contact_is_sent_to_in_their_own_zone_looked_up_and_erased() {
    let launch = Stack::sqlite().await.punctual(BINARY).set("time_zone", "Europe/Berlin");
    let punctual =
        launch.file("rows.csv", "contact,triggerTime\nann,2037-03-01 09:00\nbob,2037-03-01 09:00\n").start().await;
    punctual.put("/api/contacts/ann", json!({"timeZone": "Asia/Tokyo"})).await.expect(201);
    punctual.put("/api/templates/visit", json!({"content": "See you"})).await.expect(201);
    let message = ["--channel", "log", "--template", "visit"];
    let send = ["send", "--contact", "ann", "--at", "2037-03-01 09:00", "--then", r#"[{"after": "1h"}]"#];
    let made = json_of(&punctual, &[&send[..], &message].concat()).await;
    say(&punctual, &[&["import", "rows.csv"][..], &message].concat()).await;

    let rows = json_of(&punctual, &["list"]).await["items"].take();
    let hours: Vec<&str> =
        rows.as_array().unwrap().iter().map(|row| &row["triggerTime"].as_str().unwrap()[11..13]).collect();
    assert_eq!(hours, ["00", "00", "08"]);
    assert_has(&say(&punctual, &["list", "--contact", "bob"]).await, &["bob", "visit"]);
    assert_has(&say(&punctual, &["contacts", "show", "ann"]).await, &["Asia/Tokyo"]);

    assert_has(&punctual.run(&["contacts", "erase", "ann"]).await.expect_failure(), &["--yes"]);
    assert_has(&say(&punctual, &["contacts", "erase", "ann", "--yes"]).await, &["default", "2 cancelled"]);
    assert_has(&say(&punctual, &["show", made["id"].as_str().unwrap()]).await, &["erased", "cancelled by", "admin"]);
}
