//! Keeps a request's body in a temporary file, so that a slow upload holds neither memory nor a transaction.

use std::{
    fs::File,
    io::{self, Read, Seek, Write},
};

use actix_web::{
    HttpRequest,
    dev::Payload,
    http::{StatusCode, header},
};
use punctual_service::{
    Error, ErrorKind,
    limits::{BATCH_BYTES, BODY_BYTES},
    spreadsheet::limits::FILE_BYTES,
};
use tokio::io::{AsyncWriteExt, BufWriter};

use super::body::{announced_length, declared_encoding, decode, next_chunk, receive};
use crate::problem::Problem;

/// The file has no name, so it goes with its handle, or with the process.
pub async fn save_upload(request: &HttpRequest, mut payload: Payload) -> Result<File, Problem> {
    let content_type = request.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    if content_type.is_some_and(|kind| kind.to_ascii_lowercase().starts_with("multipart/")) {
        let detail = "send the file itself as the body, as curl --data-binary @FILE does";
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "multipart_body", detail));
    }
    let too_large =
        || Error::too_large(format!("the file is over the limit of {} GiB; split it", FILE_BYTES >> 30)).into();
    if announced_length(request)? > FILE_BYTES {
        return Err(too_large());
    }
    let file = tokio::fs::File::from_std(tempfile::tempfile().map_err(no_room)?);
    let (mut file, mut bytes) = (BufWriter::with_capacity(256 << 10, file), 0);
    while let Some(chunk) = next_chunk(&mut payload).await? {
        bytes += chunk.len() as u64;
        if bytes > FILE_BYTES {
            return Err(too_large());
        }
        file.write_all(&chunk).await.map_err(no_room)?;
    }
    file.flush().await.map_err(no_room)?;
    Ok(file.into_inner().into_std().await)
}

/// Receives a batch's body, which stays in memory only if it has the usual size. Returns its length, and what loads it.
pub async fn save_batch(
    request: &HttpRequest,
    mut payload: Payload,
) -> Result<(usize, impl FnOnce() -> Result<String, Error> + use<>), Problem> {
    let (mut file, encoding) = (tempfile::spooled_tempfile(BODY_BYTES), declared_encoding(request)?);
    let length = receive(request, &mut payload, BATCH_BYTES, |chunk| file.write_all(chunk).map_err(no_room)).await?;
    let load = move || {
        let mut bytes = Vec::with_capacity(length);
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map_err(Error::internal)?;
        decode(&bytes, encoding)
    };
    Ok((length, load))
}

fn no_room(error: io::Error) -> Error {
    tracing::error!(%error, folder = %std::env::temp_dir().display(), "cannot keep an upload in a temporary file");
    let detail = format!("the server cannot write a temporary file ({}); give it a TMPDIR with room", error.kind());
    Error::new(ErrorKind::Unavailable, "no_temporary_space", detail)
}
