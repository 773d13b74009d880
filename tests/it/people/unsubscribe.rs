//! One-click unsubscribing, against Mailpit.

use serde_json::json;
use testbed::{Mailpit, Stack};

use super::*;

#[tokio::test]
async fn a_mails_link_mutes_its_category_by_a_post_and_never_by_a_get() {
    let (stack, mailpit) = (Stack::sqlite().await, Mailpit::start().await.unwrap());
    let admin = with_mail(&stack, &mailpit).set("admin_key", "4f1c9d0e7b2a48c6").start().await;
    let mail = |category: Value| json!({"channel": "mail", "to": "ann@example.com", "category": category});
    for category in [json!(null), json!("<i>news</i>")] {
        assert_eq!(ending(&admin, mail(category)).await, "SENT");
    }
    let mails = mailpit.wait_for(2).await;
    assert!(!mailpit.raw(&mails[0]).await.contains("List-Unsubscribe"));
    let raw = mailpit.raw(&mails[1]).await;
    assert!(raw.contains("List-Unsubscribe-Post: List-Unsubscribe=One-Click\r\n"), "{raw}");
    let link = raw.split_once(&format!("List-Unsubscribe: <{PUBLIC_URL}")).unwrap().1.split_once(">\r\n").unwrap().0;

    let reader = admin.without_key();
    let page = reader.get(link).await;
    assert!(page.status == 200 && page.text.contains("&lt;i&gt;news") && !page.text.contains("<i>"), "{}", page.text);
    problem(admin.get(ANN).await, 404, "not_found");
    let click = async |link: &str| {
        reader.request("POST", link).header("origin", "null").body("List-Unsubscribe=One-Click").await.status
    };
    assert_eq!([click(&link[..link.len() - 4]).await, click(&link.replace("unsubscribe", "ack")).await], [404; 2]);
    assert_eq!([click(link).await, click(link).await], [200; 2]);

    admin.put(ANN, json!({"locale": "de"})).await.expect(200);
    assert_eq!(
        [ending(&admin, mail(json!("<i>news</i>"))).await, ending(&admin, mail(json!(null))).await],
        ["muted", "SENT"]
    );
    admin.delete(ANN).await.expect(200);
    assert_eq!(click(link).await, 200);
    problem(admin.get(ANN).await, 404, "not_found");
    stack.database().execute("DELETE FROM delivery; DELETE FROM notification").await;
    assert_eq!((click(link).await, admin.get(ANN).await.json["muted"].take()), (200, json!(["<i>news</i>"])));
}
