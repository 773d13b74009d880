//! The three parts of a message, and what each may hold.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Title,
    Content,
    Html,
}

impl Part {
    pub fn name(self) -> &'static str {
        match self {
            Self::Title => "title",
            Self::Content => "content",
            Self::Html => "html",
        }
    }

    pub fn max_bytes(self) -> usize {
        match self {
            Self::Title => 1024,
            Self::Content => 64 * 1024,
            Self::Html => 256 * 1024,
        }
    }

    /// A title may become a header, which is one line. NUL is dropped elsewhere, since PostgreSQL cannot store it.
    pub fn clean(self, output: String) -> String {
        match self {
            Self::Title => output.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " "),
            Self::Content | Self::Html if output.contains('\0') => output.replace('\0', ""),
            Self::Content | Self::Html => output,
        }
    }
}
