//! The routes that take and give CSV files.

use actix_web::{
    HttpRequest, HttpResponse, get,
    http::header,
    post,
    web::{Bytes, Data, Payload},
};
use futures_util::{StreamExt, TryStreamExt, stream};
use punctual_service::{
    Service,
    notifications::{BatchOptions, ListFilter},
    spreadsheet::{Export, ImportDefaults, ImportOptions, Imported},
};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::extract::{declared_encoding, read_query, save_upload};

use crate::{
    extract::{Caller, Parameters},
    openapi::{AnyOwner, IdempotencyKey},
    problem::Result,
};

pub fn register(config: &mut ServiceConfig) {
    config.service(import).service(export);
}

/// Schedule each row of a CSV file whose columns are the fields, all or none.
#[utoipa::path(
    security(("bearer" = ["app"])),
    params(IdempotencyKey, BatchOptions, ImportOptions, ImportDefaults),
    request_body(content = String, content_type = "text/csv", example = "content,delay\nStand up,1h\n"),
    responses((status = 201, body = Imported), (status = 200, body = Imported)),
)]
#[post("/api/notifications/import")]
async fn import(
    service: Data<Service>,
    caller: Caller,
    request: HttpRequest,
    payload: Payload,
) -> Result<HttpResponse> {
    let import = service.begin_import(&caller, &read_query(&request)?, || declared_encoding(&request))?;
    let imported = service.import(&caller, import, save_upload(&request, payload.into_inner()).await?).await?;
    Ok(if imported.preview.is_some() { HttpResponse::Ok() } else { HttpResponse::Created() }.json(imported))
}

/// The whole list as a CSV file, which can be imported again.
#[utoipa::path(
    security(("bearer" = ["app"])),
    params(AnyOwner, ListFilter),
    responses((status = 200, body = String, content_type = "text/csv")),
)]
#[get("/api/notifications/export")]
async fn export(service: Data<Service>, caller: Caller, filter: Parameters<ListFilter>) -> Result<HttpResponse> {
    // The first page is read while a fault can still be a status. A later one breaks the connection off.
    let (first, rest) = service.begin_export(&caller, filter.0).await?;
    let rest = stream::try_unfold((service, rest), async |(service, rest): (Data<Service>, Option<Export>)| {
        let Some(rest) = rest else { return Ok(None) };
        service.continue_export(rest).await.map(|(page, rest)| Some((page, (service, rest))))
    });
    Ok(HttpResponse::Ok()
        .content_type("text/csv; charset=utf-8")
        .insert_header((header::CONTENT_DISPOSITION, "attachment; filename=\"notifications.csv\""))
        .streaming(stream::iter([Ok(first)]).chain(rest).map_ok(Bytes::from)))
}
