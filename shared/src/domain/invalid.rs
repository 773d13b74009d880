//! A refusal of a caller's input.

/// Names the field at fault; `reason` gives the cause and a right example.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {reason}")]
pub struct Invalid {
    pub field: String,
    pub reason: String,
}

impl Invalid {
    pub fn new(field: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { field: field.into(), reason: reason.into() }
    }

    /// The same refusal, for a field of the object that is at `place` in the request.
    pub fn inside(self, place: &str) -> Self {
        Self::new(format!("{place}.{}", self.field), self.reason)
    }
}

/// A caller's text as it appears in a refusal: quoted, on one line and cut short.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Spring's names for our fields. The ones that are spelt most like them mean something else.
const SYNONYMS: [(&str, &str); 3] = [("fixedrate", "every"), ("zone", "timeZone"), ("initialdelay", "startTime")];

/// The known name that `given` is most likely a misspelling of, whatever its case and separators.
pub fn nearest_name<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |name: &str| -> String {
        name.chars().take(64).filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
    };
    let given = fold(given);
    let known: Vec<&str> = known.into_iter().collect();
    if let Some((_, ours)) = SYNONYMS.into_iter().find(|(theirs, ours)| *theirs == given && known.contains(ours)) {
        return Some(ours);
    }
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&given, &fold(name)), name))
        .filter(|(likeness, _)| *likeness > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelling_finds_its_name_and_a_stranger_finds_none() {
        let known = ["triggerTime", "timeZone", "content"];
        assert_eq!(nearest_name("trigger_time", known), Some("triggerTime"));
        assert_eq!(nearest_name("CONTNET", known), Some("content"));
        assert_eq!(nearest_name("fixedRate", ["fixedDelay", "every"]), Some("every"));
        assert_eq!(nearest_name("zzz", known), None);
    }
}
