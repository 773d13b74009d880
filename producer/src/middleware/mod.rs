//! What happens around every handler, from the outside in: `check_origin`, `authorize`, `finish_write`, `answer_once`.

mod answer_once;
mod authorize;
mod check_origin;
mod finish_write;

pub use answer_once::answer_once;
pub use authorize::authorize;
pub use check_origin::check_origin;
pub use finish_write::finish_write;
