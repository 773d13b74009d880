//! What a template prints, and how it fails.

use super::*;

fn render_parts(title: &str, html: &str) -> Rendered {
    let source = TemplateSource { default: text(Some(title), Some(html), Some(html)), ..TemplateSource::default() };
    MessageTemplate::compile(&source).unwrap().render(&values(), Effort::Quick).unwrap()
}

#[test]
fn ordinary_templates_render_with_quick_effort() {
    for (content, expected) in [
        ("{{ contact.id }} {{ contact.data.name }} {{ contact.timeZone }} {{ event.key }}", "ann Ann UTC visit-7"),
        ("{{ triggerTime }} {{ unsubscribeUrl }}", "2026-03-02T09:30:00.000Z https://example.com/u"),
        ("{% set n = data.n * 2 + 1 %}{% if n > 9 %}a{% elif 1 < n < 8 %}{{ -n }}{% endif %}", "-7"),
        ("{% for t in data.tags + ['c'] if t != 'a' %}{{ loop.index }}{{ t | upper }}{% endfor %}", "1B2C"),
        ("{% for i in items[:5] %}x{% else %}{{ items | length }}{% endfor %}", "0"),
        ("{% for k, v in {'a': 1} | items %}{{ k }}={{ v }}{% endfor %}{{ range(3) | join }}", "a=1012"),
        ("{{ data.tags | sort | join(', ') }} {{ data.tags[0] }} {{ data.name[1:4] }}", "a, b b Ann"),
        ("{{ data.rows | map(attribute='n') | max }} {{ data.rows | sum(attribute='n') }}", "2 3"),
        ("{{ data.rows | selectattr('n', 'gt', 1) | length }} {{ 'yes' if 'a' in data.tags }}", "1 yes"),
        ("{{ (data.price * 1.234) | round(2) }} {{ '%.2f%%' | format(data.n) }} {{ '-' * 3 }}", "24.56 3.00% ---"),
        ("{{ data.name | replace('<', '[') | urlencode }}{{ data.nothing }}{{ 's' if false }}", "%5BAnn%3E"),
        ("{% raw %}{{ x }}{% endraw %}{# a comment #}", "{{ x }}"),
    ] {
        assert_eq!(render(content).unwrap(), expected, "{content}");
    }
}

#[test]
fn a_number_keeps_the_digits_that_it_was_written_with() {
    let content = "{{ data.price }} {{ data.price ~ '€' }} {{ data.prices | join('/') }} {{ data.prices | tojson }}";
    assert_eq!(render(content).unwrap(), "19.90 19.90€ 1.50/2 [1.50, 2]");
}

#[test]
fn an_undefined_value_is_an_error_that_names_the_expression() {
    for usage in [
        "{{ X }}",
        "{{ X | upper }}",
        "{{ X | join }}",
        "{{ X | length }}",
        "{{ X | tojson }}",
        "{{ X | datetime }}",
        "{{ 'a' ~ X }}",
        "{{ X + 1 }}",
        "{{ X * 2 }}",
        "{{ [X] | join }}",
        "{{ X[:2] }}",
        "{{ data.tags | join(X) }}",
        "{% for x in X %}{% endfor %}",
        "{% if X > 1 %}{% endif %}",
    ] {
        let error = render(&format!("a\n{}", usage.replace('X', "data.order.total"))).unwrap_err();
        assert!(matches!(error, RenderError::Undefined(_)), "{usage}");
        assert_eq!(error.to_string(), "content, line 2: `data.order.total` is undefined", "{usage}");
    }
}

#[test]
fn an_undefined_value_cannot_slip_through_a_filter_as_empty_text() {
    for content in [
        "a{{ data.rows | map(attribute='x') | join }}",
        "a{{ data.rows | join(',', attribute='x') }}",
        "a{{ items | first }}",
        "a{{ data.x | default(data.y) }}",
        "a{{ ackUrl }}",
    ] {
        assert!(matches!(render(content), Err(RenderError::Undefined(_))), "{content}");
    }
}

#[test]
fn a_template_may_ask_whether_a_value_is_defined() {
    let content = "{% if data.x or data.x.y is defined %}a{% endif %}{{ data.x.y | default('b') }}{{ ackUrl or 'c' }}";
    assert_eq!(render(content).unwrap(), "bc");
}

#[test]
fn an_error_never_quotes_a_value() {
    for content in ["{{ data.name | int }}", "{{ data.tags | select(data.name) }}", "{{ data.name | datetime }}"] {
        let error = render(content).unwrap_err();
        assert!(matches!(&error, RenderError::Other(message) if !message.contains("Ann")), "{error}");
    }
}

#[test]
fn values_are_escaped_in_html_only() {
    let rendered =
        render_parts("{{ data.name }}", "<p>{{ data.name }}{{ data.name | safe }}{{ '<i>' | safe ~ data.name }}");
    assert_eq!(rendered.title.unwrap(), "<Ann>");
    assert_eq!(rendered.content, "<p><Ann><Ann><i><Ann>");
    assert_eq!(rendered.html.unwrap(), "<p>&lt;Ann&gt;<Ann><i>&lt;Ann&gt;");
}

#[test]
fn a_title_is_one_line_and_no_part_holds_a_nul() {
    let rendered = render_parts("x\n{{ data.nul }}", "{{ data.nul }}");
    assert_eq!(
        (rendered.title.unwrap(), rendered.content, rendered.html.unwrap()),
        ("x a b".into(), "ab".into(), "ab".into())
    );
}

#[test]
fn content_that_renders_empty_is_an_error() {
    assert_eq!(render(" {{ data.nothing }} ").unwrap_err().to_string(), "content: the text is empty");
}

#[test]
fn the_json_of_an_unused_variable_is_not_parsed() {
    let values = TemplateValues { items: vec!["{broken"], ..values() };
    assert!(compile("{{ data.n }}").render(&values, Effort::Quick).is_ok());
}
