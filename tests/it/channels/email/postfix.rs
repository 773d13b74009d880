//! A strict Postfix without SMTPUTF8, which relays to Mailpit.

use punctual_channels::Advice::{Permanent, SenderRefused};
use punctual_shared::domain::JsonText;
use serde_json::json;
use testbed::{Mailpit, Postfix, eventually};

use super::{Direct, keys, launch, part, sent};

const STRICT: &str = "
smtputf8_enable = no
strict_rfc821_envelopes = yes
message_size_limit = 20000
smtpd_helo_required = yes
smtpd_helo_restrictions = reject_invalid_helo_hostname, reject_non_fqdn_helo_hostname
smtpd_sender_restrictions = check_sender_access inline:{ banned@example.com=REJECT }
smtpd_restriction_classes = closed_list
closed_list = check_sender_access static:REJECT
smtpd_recipient_restrictions = check_recipient_access inline:{
    staff@example.com=closed_list, { gone@example.com = 550 5.1.1 No such user } }
";

async fn start() -> (Postfix, Mailpit) {
    let mailpit = Mailpit::start().await.unwrap();
    (Postfix::start(mailpit.smtp_port(), STRICT).await.unwrap(), mailpit)
}

#[tokio::test]
async fn a_mail_to_an_international_domain_is_relayed_without_its_refused_copies_and_has_the_queue_id() {
    let (postfix, mailpit) = start().await;
    let punctual = launch(&format!("[channels.mail]\n{}", keys(&postfix.smtp_url()))).await.start().await;
    let options = json!({"bcc": ["gone@example.com", "staff@example.com", "bob@example.com"]});
    let request =
        json!({"channel": "mail", "to": "ann@bücher.example", "content": "Hi\n.\n..\nQUIT", "options": options});
    let row = sent(&punctual, request).await;

    let logged = format!("{}: to=<ann@xn--bcher-kva.example>", row["providerId"].as_str().unwrap());
    eventually("Postfix logs the queue id", async || postfix.log().contains(&logged)).await;
    let mail = &mailpit.wait_for(1).await[0];
    assert_eq!(
        (&mail["To"][0]["Address"], part(mail, "Text")),
        (&json!("ann@xn--bcher-kva.example"), "Hi\n.\n..\nQUIT".into())
    );
    assert_eq!(mail["Bcc"], json!([{"Name": "", "Address": "bob@example.com"}]));
}

#[tokio::test]
async fn only_what_no_caller_can_cause_refuses_the_sender() {
    let (postfix, _mailpit) = start().await;
    let usual = keys(&postfix.smtp_url()) + "from_domains = ['example.com']\n";
    let to_ann = |keys: &str| Direct::new(keys, Some("ann@example.com"));

    to_ann(&(usual.clone() + "ehlo_name = 'container'")).fails("smtp_504", SenderRefused).await;
    to_ann(&usual.replace("reminders@", "banned@")).fails("smtp_554", SenderRefused).await;

    Direct::new(&usual, Some("gone@example.com")).fails("recipient_refused", Permanent).await;
    let to_closed_list = Direct::new(&usual, Some("staff@example.com")).fails("smtp_554", Permanent).await;
    assert!(to_closed_list.failure.message.contains("Sender address rejected"), "{to_closed_list}");
    let mut direct = to_ann(&usual);
    direct.notification.content = "long ".repeat(5000);
    direct.fails("smtp_552", Permanent).await;
    direct.notification.extras.options = JsonText::new(json!({"from": "banned@example.com"}).to_string());
    direct.fails("smtp_554", Permanent).await;
}
