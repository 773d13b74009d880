//! What happens around every handler, from the outside in: `check_origin`, `authorize`, `hold_bytes`, `run_to_end`,
//! `answer_once`.

mod answer_once;
mod authorize;
mod check_origin;
mod hold_bytes;
mod run_to_end;

pub use answer_once::answer_once;
pub use authorize::authorize;
pub use check_origin::check_origin;
pub use hold_bytes::hold_bytes;
pub use run_to_end::run_to_end;
