//! OAuth2, against stand-ins for the SMTP servers and the token services of Microsoft 365 and Gmail.

use punctual_channels::Advice::{SenderRefused, Unreachable};
use punctual_shared::domain::Outcome;
use serde_json::json;
use testbed::{Answer, Receiver};

use super::{Direct, documented, keys, launch, sent, stand_in::StandIn};
use crate::channels::form_field;

fn login(token: &str) -> Option<String> {
    Some(format!("user=reminders@example.com\x01auth=Bearer {token}\x01\x01"))
}

fn grant(token: &str) -> Answer {
    Answer::ok().json(json!({"access_token": token, "token_type": "Bearer", "expires_in": 3599}))
}

fn gmail(server: &StandIn, tokens: &Receiver) -> Direct {
    let oauth =
        "username = 'reminders@example.com'\nclient_id = 'id'\nclient_secret = 'S3CRET'\nrefresh_token = '1//R3FRESH'";
    Direct::new(&format!("{}{oauth}\nendpoint = '{}'", keys(&server.url), tokens.url("")), Some("ann@example.com"))
}

#[tokio::test]
async fn the_manuals_settings_fetch_a_token_and_log_in_with_it() {
    let microsoft = [("grant_type", "client_credentials"), ("scope", "https://outlook.office365.com/.default")];
    let google = [("grant_type", "refresh_token"), ("refresh_token", "1//a+b")];
    for (name, url, path, fields, token) in [
        // Microsoft's tokens are too long for the line of a command.
        (
            "microsoft",
            "smtp://smtp.office365.com:587",
            "/example.onmicrosoft.com/oauth2/v2.0/token",
            microsoft,
            "e".repeat(1500),
        ),
        ("gmail", "smtps://smtp.gmail.com", "/token", google, "ya29.short".into()),
    ] {
        let (server, answer) = (StandIn::start().await, grant(&token));
        server.state.lock().login = login(&token);
        let tokens = Receiver::answering(move |_| answer.clone()).await;
        assert!(documented(name).contains(url));
        let config = documented(name).replace(url, &server.url) + &format!("endpoint = '{}'", tokens.url(""));
        let launch = launch(&config).await.env("SMTP_CLIENT_SECRET", "a&b=c").env("SMTP_REFRESH_TOKEN", "1//a+b");
        sent(&launch.start().await, json!({"channel": name, "to": "ann@example.com", "content": "x"})).await;

        let request = &tokens.arrivals()[0];
        assert_eq!((&*request.path, request.header("content-type")), (path, Some("application/x-www-form-urlencoded")));
        assert!(form_field(&request.text(), "client_id").is_some_and(|id| config.contains(&id)));
        for (field, value) in fields.into_iter().chain([("client_secret", "a&b=c")]) {
            assert_eq!(form_field(&request.text(), field).as_deref(), Some(value), "{name}");
        }
    }
}

#[tokio::test]
async fn a_token_serves_many_logins_and_is_replaced_once_when_it_is_turned_down() {
    let (server, tokens) =
        (StandIn::start().await, Receiver::answering(|it| grant(&format!("token{}", it.index))).await);
    let direct = gmail(&server, &tokens);
    server.state.lock().login = login("token0");
    direct.channels.of_operator().check("test").await.unwrap();
    direct.send().await.unwrap();
    assert_eq!((server.state.lock().connections, tokens.count()), (2, 1));

    server.state.lock().login = login("token1");
    direct.send().await.unwrap();
    assert_eq!(tokens.count(), 2);

    server.state.lock().login = login("none of them");
    assert!(direct.fails("login_refused", SenderRefused).await.failure.message.starts_with("535"));
    assert_eq!(tokens.count(), 3);
}

#[tokio::test]
async fn a_refused_grant_refuses_the_sender_and_a_broken_token_service_does_not() {
    let (server, tokens) = (StandIn::start().await, Receiver::start().await);
    let refusal = Answer::status(400).json(json!({"error": "invalid_grant", "got": "S3CRET 1%2F%2FR3FRESH"}));
    let message = gmail(&server, &tokens).reads(&tokens, refusal, "login_refused", SenderRefused).await.failure.message;
    assert!(
        message.contains("invalid_grant") && !message.contains("S3CRET") && !message.contains("R3FRESH"),
        "{message}"
    );
    for (answer, code) in [(Answer::status(500), "http_500"), (Answer::ok().body("{}"), "bad_answer")] {
        let error = gmail(&server, &tokens).reads(&tokens, answer, code, Unreachable).await;
        assert_eq!(error.failure.outcome, Outcome::Refused);
    }
    assert_eq!(server.state.lock().connections, 0);
}
