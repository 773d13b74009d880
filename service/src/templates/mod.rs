//! An app's templates: storing them, keeping them compiled, and rendering them.

pub(crate) mod cache;
mod fields;
mod preview;
pub(crate) mod rendering;
mod requests;

pub use fields::{TemplateFields, TemplateView};
pub use preview::{TemplatePreview, TemplatePreviewFields};
pub use requests::TemplatePage;
