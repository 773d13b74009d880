//! What the Web Push channel sends, read by Mozilla's `ece`, which shares no code with the library that encrypts it.

mod primitives;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use punctual_channels::{Channels, Outgoing, Settings, generate_vapid_keys};
use punctual_shared::domain::{JsonText, Moment, Notification, NotificationId};
use serde_json::{Value, json};
use testbed::Receiver;

#[tokio::test]
async fn firefoxs_library_decrypts_a_push_up_to_the_largest_that_is_accepted() {
    ece::crypto::set_cryptographer(&primitives::Primitives).unwrap();
    let service = Receiver::start().await;
    let key = generate_vapid_keys().private_key;
    let config = format!("push = {{ kind = 'webpush', private_key = '{key}', subject = 'mailto:ops@example.com' }}");
    let settings =
        Settings { webhook_allow: vec!["127.0.0.1".into()], channels: config.parse().unwrap(), ..Settings::default() };
    let channels = Channels::new(settings).unwrap();

    // A browser's pair is on the same curve as a server's.
    let (browser, auth) = (generate_vapid_keys(), [7; 16]);
    let keys = json!({ "p256dh": browser.public_key, "auth": URL_SAFE_NO_PAD.encode(auth) });
    let [private, public] = [browser.private_key, browser.public_key].map(|key| URL_SAFE_NO_PAD.decode(key).unwrap());
    let browser = ece::EcKeyComponents::new(private, public);
    let saying = |content: String| Notification {
        id: NotificationId::generate(),
        channel: "push".into(),
        to: Some(json!({ "endpoint": service.url("/push/1"), "keys": keys }).to_string()),
        title: Some("站起来".into()),
        content,
        data: Some(r#"{"url": "/today"}"#.into()),
        ..Notification::default()
    };
    let mut sized = (3800..4096).rev().map(|size| saying("x".repeat(size)));
    let largest = sized.find(|notification| channels.of_operator().route(&notification.into()).is_ok()).unwrap();

    for notification in [saying("Stand \"up\" 🙂".into()), largest] {
        let outgoing = Outgoing::new(&notification, 1, Moment::system_now(), &[]);
        channels.send(&outgoing).await.unwrap();
        let text = ece::decrypt(&browser, &auth, &service.arrivals().last().unwrap().body).unwrap();
        assert_eq!(
            serde_json::from_slice::<Value>(&text).unwrap(),
            json!({"id": notification.id, "title": "站起来", "content": notification.content, "data": {"url": "/today"}})
        );
    }
    assert_eq!(service.arrivals()[1].body.len(), 4096);

    let mut notification = saying("Stand up".into());
    let options = json!({"badge": 2, "image": "https://example.com/a.png", "link": "https://example.com/today"});
    notification.extras.options = JsonText::new(options.to_string());
    channels.of_operator().route(&(&notification).into()).unwrap();
    channels.send(&Outgoing::new(&notification, 1, Moment::system_now(), &[])).await.unwrap();
    let read: Value =
        serde_json::from_slice(&ece::decrypt(&browser, &auth, &service.arrivals()[2].body).unwrap()).unwrap();
    assert_eq!(json!({"badge": read["badge"], "image": read["image"], "link": read["link"]}), options);
}
