//! A mail's `options`, against Mailpit. Invitations are read back by the `ical` crate.

use std::{collections::HashMap, time::Duration};

use base64::{Engine, engine::general_purpose::STANDARD};
use punctual_channels::Outgoing;
use punctual_shared::domain::{EventFacts, JsonText, Moment, NotificationId};
use serde_json::{Value, json};
use testbed::Mailpit;

use super::{Direct, config, keys, launch, part, refused, sent};

fn mail_with(options: Value) -> Value {
    json!({"channel": "mail", "to": "ann@example.com", "content": "x", "options": options})
}

/// The properties of a mail's one event, with the calendar's own. Their values are unfolded, but still escaped.
async fn invitation(mailpit: &Mailpit, mail: &Value) -> HashMap<String, String> {
    let raw = mailpit.raw(mail).await;
    // Mailpit does not list an alternative that it cannot show.
    let (_, part) = raw.split_once("Content-Type: text/calendar; charset=utf-8; method=REQUEST\r\n").expect(&raw);
    let encoded: String =
        part.split_once("\r\n\r\n").unwrap().1.lines().take_while(|line| !line.starts_with("--")).collect();
    let text = String::from_utf8(STANDARD.decode(encoded).unwrap()).unwrap();
    assert!(text.lines().all(|line| line.len() <= 75), "{text}");
    let mut calendar = ical::IcalParser::new(text.as_bytes()).next().unwrap().unwrap();
    assert_eq!(calendar.events.len(), 1);
    let properties = calendar.events.remove(0).properties.into_iter().chain(calendar.properties);
    properties.map(|property| (property.name, property.value.unwrap())).collect()
}

#[tokio::test]
async fn the_options_set_the_sender_the_copies_and_headers() {
    let mailpit = Mailpit::start().await.unwrap();
    let settings = "reply_to = 'help@example.com'\nfrom_domains = ['bücher.example']";
    let punctual = launch(&(config(&mailpit) + settings)).await.start().await;
    let url = format!("<https://example.com/{}>", "a".repeat(100));
    let options = json!({
        "from": "Bücher <shop@bücher.example>", "replyTo": "Cy <cy@example.com>",
        "cc": ["\"Bob, B.\" <bob@example.com>", "eve@example.com"], "bcc": ["archive@example.com"],
        "headers": {"X-Campaign": "Größe 9", "List-Help": url},
    });
    sent(&punctual, mail_with(options)).await;

    let mail = &mailpit.wait_for(1).await[0];
    assert_eq!(mail["From"], json!({"Name": "Bücher", "Address": "shop@xn--bcher-kva.example"}));
    assert_eq!(mail["ReturnPath"], "shop@xn--bcher-kva.example");
    assert_eq!(mail["ReplyTo"], json!([{"Name": "Cy", "Address": "cy@example.com"}]));
    let cc = json!([{"Name": "Bob, B.", "Address": "bob@example.com"}, {"Name": "", "Address": "eve@example.com"}]);
    assert_eq!((&mail["Cc"], &mail["Bcc"][0]["Address"]), (&cc, &json!("archive@example.com")));
    // Mailpit writes a header for the recipients that the mail does not name, above what it was sent.
    let raw = mailpit.raw(mail).await;
    let as_sent = &raw[raw.find("\r\nFrom: ").unwrap()..];
    assert!(!as_sent.contains("archive@") && as_sent.contains(&format!("\r\nList-Help: {url}\r\n")), "{raw}");
    assert!(as_sent.contains("\r\nX-Campaign: =?utf-8?b?R3LDtsOfZQ==?= 9\r\n"), "{raw}");
}

#[tokio::test]
async fn a_bad_option_is_a_400_also_for_a_contact() {
    let mailpit = Mailpit::start().await.unwrap();
    let punctual = launch(&(config(&mailpit) + "from_domains = ['shop.example']")).await.start().await;
    for (options, cause) in [
        (json!({"from": "boss@example.com"}), "one at shop.example"),
        (json!({"from": "boss@my.shop.example"}), "one at shop.example"),
        (json!({"replyTo": "a@example.com\r\nBcc: b@example.com"}), "options.replyTo"),
        (json!({"cc": ["a@example.com, b@example.com"]}), "options.cc"),
        (json!({"bcc": vec!["a@example.com"; 21]}), "limit of 20"),
        (json!({"headers": {"X-A": "b\r\nBcc: c@example.com"}}), "one line"),
        (json!({"headers": {"X-A\r\nBcc": "c@example.com"}}), "not the name of a header"),
        (json!({"headers": {"fRoM": "boss@example.com"}}), "punctual's to set"),
        (json!({"headers": {"Content-Type": "text/html"}}), "punctual's to set"),
        (json!({"calendar": true}), "only for a reminder"),
        (json!({"calendar": {"duration": "-1h"}}), "options.calendar.duration"),
        (json!({"calendar": {"place": "Room 1"}}), "unknown field `place`"),
    ] {
        refused(&punctual, mail_with(options.clone()), cause).await;
        refused(&punctual, json!({"channel": "mail", "contact": "ann", "content": "x", "options": options}), cause)
            .await;
    }
}

#[tokio::test]
async fn a_reminder_invites_to_its_event_and_a_move_sends_the_new_time() {
    let mailpit = Mailpit::start().await.unwrap();
    let punctual = launch(&config(&mailpit)).await.start().await;
    let book = async |time: &str| {
        let calendar = json!({"duration": "45m", "location": format!("Raum 1; {}", "会议室".repeat(20))});
        let reminder = json!({
            "before": "9000d", "ifPast": "send", "channel": "mail", "to": "Ann <ann@example.com>", "title": "Teeth, again",
            "content": "Bring\\this\r\nEND:VEVENT", "data": {"html": "<b>Hi</b>"}, "options": {"calendar": calendar},
        });
        punctual.put("/api/events/visit", json!({"time": time, "reminders": [reminder]})).await
    };
    book("2037-06-01T10:30+02:00").await.expect(201);
    let mail = &mailpit.wait_for(1).await[0];
    assert_eq!([part(mail, "Text"), part(mail, "HTML")], ["Bring\\this\nEND:VEVENT", "<b>Hi</b>"]);
    let first = invitation(&mailpit, mail).await;
    for (name, value) in [
        ("METHOD", "REQUEST"),
        ("DTSTART", "20370601T083000Z"),
        ("DTEND", "20370601T091500Z"),
        ("SUMMARY", "Teeth\\, again"),
        ("DESCRIPTION", "Bring\\\\this\\nEND:VEVENT"),
        ("LOCATION", &format!("Raum 1\\; {}", "会议室".repeat(20))),
        ("ORGANIZER", "mailto:reminders@example.com"),
        ("ATTENDEE", "mailto:ann@example.com"),
    ] {
        assert_eq!(first[name], value);
    }

    book("2037-05-31T09:00Z").await.expect(200);
    let second = invitation(&mailpit, &mailpit.wait_for(2).await[1]).await;
    assert_eq!((&second["UID"], &*second["DTSTART"]), (&first["UID"], "20370531T090000Z"));
}

#[tokio::test]
async fn an_invitation_has_one_uid_for_its_app_owner_and_event_and_a_sequence_that_rises() {
    let mailpit = Mailpit::start().await.unwrap();
    let mut direct = Direct::new(&keys(&mailpit.smtp_url()), Some("ann@example.com"));
    let (start, mut seen) = (Moment::system_now(), Vec::new());
    for (second, (app, owner, key, days_ahead)) in (0..).zip([
        ("shop", "ann", "visit", 9),
        ("shop", "ann", "visit", 2),
        ("clinic", "ann", "visit", 2),
        ("shop", "bob", "visit", 2),
        ("shop", "ann", "call", 2),
    ]) {
        let about = &mut direct.notification;
        (about.id, about.app, about.owner) = (NotificationId::generate(), app.into(), owner.into());
        about.extras.options = JsonText::new(json!({"calendar": true}).to_string());
        about.extras.event = Some(EventFacts { key: key.into(), time: start + Duration::from_hours(24 * days_ahead) });
        direct.channels.send(&Outgoing::new(about, 1, start + Duration::from_secs(second), &[])).await.unwrap();
        let (mails, id) = (mailpit.wait_for(seen.len() + 1).await, format!("{}@example.com", about.id));
        let read = invitation(&mailpit, mails.iter().find(|mail| mail["MessageID"] == id).unwrap()).await;
        seen.push((read["UID"].clone(), read["SEQUENCE"].parse::<i32>().unwrap()));
    }
    assert!(seen[1].0 == seen[0].0 && seen[1].1 > seen[0].1, "{seen:?}");
    assert!(seen[2..].iter().all(|(uid, _)| *uid != seen[0].0), "{seen:?}");
}
