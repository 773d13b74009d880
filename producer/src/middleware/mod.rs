//! What happens around every handler, from the outside in: `check_origin`, `authorize`, `pace_answer`, `run_to_end`,
//! `answer_once`.

mod answer_once;
mod authorize;
mod check_origin;
mod pace_answer;
mod run_to_end;

pub use answer_once::answer_once;
pub use authorize::authorize;
pub use check_origin::check_origin;
pub use pace_answer::pace_answer;
pub use run_to_end::run_to_end;
