//! The pages behind the links that acknowledge and unsubscribe. The link is the only credential, so they are outside the
//! API's middleware.
//!
//! Mail scanners follow links, so a GET only shows a button. A POST acts, whatever its body, as RFC 8058 wants.

use actix_web::{
    HttpResponse, ResponseError, get,
    http::{StatusCode, header},
    post,
    web::{Data, Path, ServiceConfig},
};
use minijinja::{Environment, context};
use punctual_service::{
    Error, Result, Service,
    links::{AckLink, UnsubscribeLink},
};

use crate::problem::Problem;

/// The page runs no script, and its form can post only to itself.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'";

struct Page {
    heading: &'static str,
    text: String,
    button: Option<&'static str>,
}

pub fn register(config: &mut ServiceConfig) {
    config.service(offer_ack).service(ack).service(offer_unsubscribe).service(unsubscribe);
}

#[get("/ack/{code}")]
async fn offer_ack(service: Data<Service>, code: Path<String>) -> HttpResponse {
    show(service.read_link::<AckLink>(&code).await.map(|_| Page {
        heading: "Have you seen it?",
        text: "Confirm that this message has reached you.".into(),
        button: Some("Confirm"),
    }))
}

#[post("/ack/{code}")]
async fn ack(service: Data<Service>, code: Path<String>) -> HttpResponse {
    let acknowledged = async { service.acknowledge_by_link(service.read_link(&code).await?).await };
    show(acknowledged.await.map(|()| Page {
        heading: "Confirmed",
        text: "You can close this page.".into(),
        button: None,
    }))
}

#[get("/unsubscribe/{code}")]
async fn offer_unsubscribe(service: Data<Service>, code: Path<String>) -> HttpResponse {
    show(service.read_link::<UnsubscribeLink>(&code).await.map(|link| Page {
        heading: "Unsubscribe?",
        text: format!("You will get no more messages of the kind “{}”.", link.category()),
        button: Some("Unsubscribe"),
    }))
}

#[post("/unsubscribe/{code}")]
async fn unsubscribe(service: Data<Service>, code: Path<String>) -> HttpResponse {
    let unsubscribed = async {
        let link: UnsubscribeLink = service.read_link(&code).await?;
        let text = format!("You will get no more messages of the kind “{}”.", link.category());
        service.unsubscribe(link).await.map(|()| Page { heading: "You are unsubscribed", text, button: None })
    };
    show(unsubscribed.await)
}

fn show(page: Result<Page>) -> HttpResponse {
    let (status, Page { heading, text, button }) = page.map_or_else(refusal, |page| (StatusCode::OK, page));
    // The name's ending turns on the escaping of values.
    let html =
        Environment::new().render_named_str("link.html", include_str!("link.html"), context! { heading, text, button });
    let html = match html {
        Ok(html) => html,
        Err(error) => return Problem::from(Error::internal(error)).error_response(),
    };
    HttpResponse::build(status)
        .content_type("text/html; charset=utf-8")
        .insert_header((header::CONTENT_SECURITY_POLICY, POLICY))
        .insert_header((header::REFERRER_POLICY, "no-referrer"))
        .insert_header((header::CACHE_CONTROL, "no-store"))
        .body(html)
}

fn refusal(error: Error) -> (StatusCode, Page) {
    let status = Problem::from(error).status_code();
    let (heading, text) = match status {
        StatusCode::NOT_FOUND => {
            ("This link does not work", "It may be too old, or a part of it may have been cut off.")
        }
        _ => ("That did not work", "Please try again in a moment."),
    };
    (status, Page { heading, text: text.into(), button: None })
}
