//! The check at a notification's submission.

use super::*;
use crate::RenderBudget;

#[test]
fn nothing_about_the_contact_fails_the_check() {
    for content in [
        "{{ contact.data.a.b[0] | upper }}",
        "{{ contact.data.n + 1 }}",
        "{{ contact.data.list | first }}{{ contact.data.born | datetime }}",
        "{{ data[contact.locale] }}",
        "{{ data['hello_' ~ contact.locale | lower] }}",
        "{% for x in contact.data.list %}{{ x.y }}{% endfor %}",
    ] {
        compile(content).check(&TemplateValues { contact: None, ..values() }, &RenderBudget::default()).unwrap();
    }
}

#[test]
fn a_value_that_any_language_lacks_fails_the_check() {
    let mut source = source("a");
    source
        .locales
        .insert("de".into(), text(Some("{{ contact.n + 1 }}"), Some("{{ contact.id | upper }}{{ data.x }}"), None));
    let error = MessageTemplate::compile(&source).unwrap().check(&values(), &RenderBudget::default()).unwrap_err();
    assert_eq!(error.to_string(), "locales.de.content, line 1: `data.x` is undefined");
}

#[test]
fn costly_checks_spend_the_budget_even_when_they_end_in_an_error_that_passes() {
    let (budget, costly) = (RenderBudget::default(), compile("{% set r = range(100000) %}{{ contact.n + 1 }}"));
    costly.check(&values(), &budget).unwrap();
    assert!((0..20).any(|_| costly.check(&values(), &budget).is_err()));
    assert!(matches!(compile("a").check(&values(), &budget), Err(RenderError::TooCostly(_))));
}
