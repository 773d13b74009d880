//! PostgreSQL keeps a statement's plan while the tables grow, so no plan may count on their being empty.

use serde_json::json;
use testbed::{Stack, eventually};

use super::*;

const ROWS: i64 = 2000;

#[tokio::test(flavor = "multi_thread")]
async fn reads_that_were_planned_on_empty_tables_scan_none_once_they_are_full() {
    let stack = Stack::table().await;
    let (database, mut punctual) = (stack.database(), launch(&stack).start().await);
    let keep_statistics = "ALTER TABLE notification SET (autovacuum_enabled = off);
                           ALTER TABLE delivery SET (autovacuum_enabled = off); ANALYZE";
    database.execute(keep_statistics).await;
    let reads = ["/api/notifications?order=desc&limit=1000", "/api/groups", "/api/groups/news", "/api/failures"];
    for read in reads.iter().cycle().take(400) {
        assert!(punctual.get(read).await.status < 500);
    }

    let groups = (0..ROWS).map(|n| json!({"group": if n % 2 == 0 { "news".into() } else { format!("other-{n}") }}));
    create_all(&punctual, json!({}), groups).await;
    for read in reads {
        punctual.get(read).await.expect(200);
    }

    // A connection reports its counts when it ends.
    assert!(punctual.stop().await.success());
    let open =
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'punctual'";
    eventually("its connections have ended", async || database.number(open).await == 0).await;
    let entries = database.number("SELECT sum(idx_tup_read)::bigint FROM pg_stat_user_indexes").await;
    assert!((ROWS..20 * ROWS).contains(&entries), "{entries} index entries were read");
}
