//! The answer to a PUT, whose own URL is where the result can be read.

use actix_web::HttpResponse;
use punctual_service::notifications::Written;
use serde::Serialize;

pub(super) fn created_or_ok(Written { view, is_new }: Written<impl Serialize>) -> HttpResponse {
    if is_new { HttpResponse::Created() } else { HttpResponse::Ok() }.json(view)
}
