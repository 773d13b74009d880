//! The parts of a request, as handlers take them.

mod body;
pub mod headers;
mod parameters;
mod path_name;
mod upload;
mod url_text;

use actix_web::web::ReqData;
pub use body::{Body, declared_encoding};
pub use parameters::{Parameters, read_query};
pub use path_name::PathName;
pub use upload::{save_batch, save_upload};

/// For whom the request acts. A handler that takes this cannot run unless the request has been authorized.
pub type Caller = ReqData<punctual_service::Caller>;
