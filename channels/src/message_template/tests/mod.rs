//! Tests of templates as an app meets them, through the public interface.

mod checking;
mod compiling;
mod costs;
mod languages;
mod output;

use punctual_shared::domain::{Moment, Zone};

use super::*;

static UTC: Zone = Zone::UTC;
/// Monday, 2 March 2026, at 09:30 UTC.
const MONDAY: Moment = Moment(1_772_443_800_000);
const DATA: &str = r#"{"name": "<Ann>", "price": 19.90, "n": 3, "tags": ["b", "a"], "prices": [1.50, 2],
    "rows": [{"n": 2}, {"n": 1}], "nothing": null, "nul": "a\u0000b", "at": "2026-03-02T10:30:00+01:00"}"#;

fn values() -> TemplateValues<'static> {
    TemplateValues {
        data: Some(DATA),
        items: vec![],
        contact: Some(ContactValues { id: "ann", data: Some(r#"{"name": "Ann"}"#) }),
        event: Some(("visit-7", MONDAY)),
        trigger_time: MONDAY,
        ack_url: None,
        unsubscribe_url: Some("https://example.com/u"),
        zone: &UTC,
        locale: None,
    }
}

fn text(title: Option<&str>, content: Option<&str>, html: Option<&str>) -> TemplateText {
    TemplateText { title: title.map(String::from), content: content.map(String::from), html: html.map(String::from) }
}

fn source(content: &str) -> TemplateSource {
    TemplateSource { default: text(None, Some(content), None), ..TemplateSource::default() }
}

fn compile(content: &str) -> MessageTemplate {
    MessageTemplate::compile(&source(content)).unwrap_or_else(|error| panic!("{content:.200}: {error}"))
}

fn render(content: &str) -> Result<String, RenderError> {
    compile(content).render(&values(), Effort::Quick).map(|rendered| rendered.content)
}
