//! What is refused when a template is stored.

use super::*;

fn refusal(content: &str) -> String {
    MessageTemplate::compile(&source(content)).unwrap_err().reason
}

#[test]
fn a_refusal_names_the_text_the_line_and_the_cause() {
    let mut source = source("a");
    source.locales.insert("de".into(), text(None, Some("a\n{{ contct.id }}"), None));
    assert_eq!(
        MessageTemplate::compile(&source).unwrap_err().to_string(),
        "locales.de.content: line 2: the variable `contct` is unknown; did you mean `contact`?"
    );
    assert_eq!(MessageTemplate::compile(&TemplateSource::default()).unwrap_err().field, "content");
}

#[test]
fn whatever_is_outside_the_language_is_refused_by_cause() {
    for (content, cause) in [
        ("{{ data. }}", "syntax error"),
        ("{{ data | uper }}", "did you mean `upper`"),
        ("{{ data is defind }}", "did you mean `defined`"),
        ("{% macro m() %}{{ m() }}{% endmacro %}", "`macro` is not available"),
        ("{% include 'text' %}", "`include` is not available"),
        ("{% extends 'text' %}", "`extends` is not available"),
        ("{% filter upper %}a{% endfilter %}", "`filter` is not available"),
        ("{% set s %}a{% endset %}", "`endset` is not available"),
        ("{% set n = namespace(s='a') %}", "`namespace` cannot be called"),
        ("{% set data.s = 1 %}", "plain name"),
        ("{% for i in items recursive %}{% endfor %}", "`recursive`"),
        ("{{ 'a' | indent(1000000000) }}", "`indent` is unknown"),
        ("{{ items | batch(1000000000, 0) }}", "`batch` is unknown"),
        ("{{ items | slice(1000000000) }}", "`slice` is unknown"),
        ("{{ items | map('indent', 1000000000) }}", "only an attribute"),
        ("{{ items | sum(start=[]) }}", "only an attribute"),
        ("{{ range(*items) }}", "cannot be spread"),
    ] {
        assert!(refusal(content).contains(cause), "{content}: {}", refusal(content));
    }
}

#[test]
fn a_text_that_would_exhaust_the_compiler_is_refused() {
    for (content, cause) in [
        (format!("{{{{ 1{} }}}}", "+1".repeat(50_000)), "a tag has more"),
        (format!("{{{{ {}1 }}}}", "-".repeat(50_000)), "a tag has more"),
        (format!("{{{{ {} }}}}", "(".repeat(50_000)), "brackets"),
        (format!("{{% if 1 %}}{}{{% endif %}}", "{% elif 1 %}".repeat(10_000)), "nested"),
        ("{{1}}".repeat(50_000), "the template has more"),
        ("a".repeat(300_000), "longer than"),
    ] {
        assert!(refusal(&content).contains(cause), "{content:.40}");
    }
}

#[test]
fn the_deepest_and_longest_texts_that_are_allowed_compile() {
    for chain in ["1".to_owned() + &"+1".repeat(95), "-".repeat(190) + "1", "(".repeat(16) + "1" + &")".repeat(16)] {
        render(&format!("{}{{{{ {chain} }}}}{}", "{% if 1 %}".repeat(64), "{% endif %}".repeat(64))).unwrap();
    }
    compile(&("\n".repeat(100_000) + &" ".repeat(100_000) + "{{ 1 }}"));
}

#[test]
fn a_template_knows_its_variables_and_can_be_shared_between_threads() {
    fn shared<T: Send + Sync + 'static>(value: T) -> T {
        value
    }
    let template = shared(compile("{% if false %}{{ ackUrl }}{% endif %}"));
    assert!(template.uses("ackUrl") && !template.uses("unsubscribeUrl"));
}
