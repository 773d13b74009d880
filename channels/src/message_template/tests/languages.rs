//! The choice of a language, and times in the contact's zone and language.

use super::*;

#[test]
fn each_part_falls_back_but_html_stays_with_its_content() {
    let locales = [("de", text(None, Some("Inhalt"), None)), ("de-AT", text(Some("Servus"), None, None))];
    let source = TemplateSource {
        default: text(Some("Hello"), Some("Content"), Some("<p>")),
        locales: locales.map(|(tag, text)| (tag.into(), text)).into(),
    };
    let template = MessageTemplate::compile(&source).unwrap();
    for (locale, expected) in [
        (Some("DE-at"), (Some("Servus"), "Inhalt", None, Some("de"))),
        (Some("de-CH"), (Some("Hello"), "Inhalt", None, Some("de"))),
        (Some("fr"), (Some("Hello"), "Content", Some("<p>"), None)),
        (None, (Some("Hello"), "Content", Some("<p>"), None)),
    ] {
        let it = template.render(&TemplateValues { locale, ..values() }, Effort::Quick).unwrap();
        assert_eq!((it.title.as_deref(), it.content.as_str(), it.html.as_deref(), it.locale.as_deref()), expected);
    }
}

#[test]
fn a_time_is_written_in_the_contacts_zone_and_language() {
    let template = compile("{{ event.time | datetime('%A %B %H:%M %Z') }}");
    let zone = Zone::named("Europe/Berlin").unwrap();
    for (locale, names) in [
        ("de", "Montag März"),
        ("fr", "lundi mars"),
        ("pt-BR", "segunda março"),
        ("zh", "星期一 三月"),
        ("zh-Hans-CN", "星期一 三月"),
        ("tlh", "Monday March"),
    ] {
        let values = TemplateValues { zone: &zone, locale: Some(locale), ..values() };
        assert_eq!(template.render(&values, Effort::Quick).unwrap().content, format!("{names} 10:30 CET"));
    }
}

#[test]
fn datetime_takes_rfc_3339_or_milliseconds_and_has_a_default_format() {
    for time in ["triggerTime", "data.at", "1772443800000"] {
        assert_eq!(render(&format!("{{{{ {time} | datetime }}}}")).unwrap(), "2026-03-02 09:30");
    }
}

#[test]
fn a_bad_format_or_time_is_an_error() {
    for usage in
        ["data.at | datetime('%Q')", "data.at | datetime('%')", "data.at | datetime('%#z')", "(10 ** 18) | datetime"]
    {
        assert!(matches!(render(&format!("{{{{ {usage} }}}}")), Err(RenderError::Other(_))), "{usage}");
    }
}
