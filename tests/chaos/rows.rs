//! Reads notifications through the API, in the form that the checker takes.

use testbed::promises::Row;

use crate::client::Client;
use crate::{instant, text};

/// `filter` is empty, or more of a query, such as `&group=sale`.
pub async fn read_rows(client: &Client, filter: &str) -> Vec<Row> {
    let (mut rows, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = client.get(&format!("/api/notifications?app=default&limit=1000{filter}{cursor}")).await;
        rows.extend(page["items"].as_array().into_iter().flatten().map(|item| Row {
            id: text(&item["id"]),
            status: text(&item["status"]),
            attempts: item["attempts"].as_i64().unwrap_or_default(),
            trigger_time: instant(&item["triggerTime"]).unwrap_or_default(),
            created: instant(&item["createTime"]).unwrap_or_default(),
            finished: instant(&item["finishTime"]).unwrap_or_default(),
            schedule: item["scheduleId"].as_str().map(String::from),
            parent: item["parentId"].as_str().map(String::from),
        }));
        let Some(next) = page["next"].as_str() else { return rows };
        cursor = format!("&cursor={next}");
    }
}
