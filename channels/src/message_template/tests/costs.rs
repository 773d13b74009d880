//! Templates that loop or grow are cut off, and large honest ones are not.

use super::*;

/// Binds `s` to a text of 100 kB, and `l` to a list of 1,000 numbers.
const LARGE: &str = "{% set s = 'x' * 100000 %}{% set l = range(1000) %}";

#[track_caller]
fn assert_cut_off(content: &str) {
    let template = compile(content);
    for effort in [Effort::Quick, Effort::Full] {
        let result = template.render(&values(), effort).map(|rendered| rendered.content.len());
        assert!(matches!(result, Err(RenderError::TooCostly(_))), "{content:.200}: {result:?}");
    }
}

#[test]
fn a_value_that_grows_again_and_again_is_cut_off() {
    for (first, next) in [
        ("'x'", "a ~ a"),
        ("'x'", "a + a"),
        ("'x'", "a * 2"),
        ("'xx'", "a | replace('x', a)"),
        ("'xx'", "a | join(a)"),
        ("'x'", "'%s%s' | format(a, a)"),
        ("'\"'", "a | tojson"),
        ("[1]", "a + a"),
        ("[1]", "[a, a]"),
        ("[1]", "(a, a)"),
        ("[1]", "{'x': a, 'y': a}"),
        ("[1]", "[a]"),
    ] {
        assert_cut_off(&format!("{{% set a = {first} %}}{}a", format!("{{% set a = {next} %}}").repeat(100)));
    }
}

#[test]
fn one_operation_with_a_huge_result_is_cut_off() {
    for expression in [
        "'x' * 100000000",
        "100000000 * 'x'",
        "s | replace('', s)",
        "('<' * 100000) | replace(';', s | safe)",
        "l | join(s)",
        "l | map(attribute='x', default=s) | join",
        "l | select('in', l)",
        "s | trim(s)",
        "([s] + ('a' * 5000) | list) | max",
        "([s] + ('a' * 5000) | list) | sort",
        "(s * 10) | list",
        "(s * 10) | split('x')",
        "'%999999999d' | format(1)",
        "'%.999999999f' | format(1.5)",
        "l | tojson(1000000000)",
        "l | tojson(indent=1000000000)",
        "1.5 | round(1000)",
        "triggerTime | datetime('%c' * 200000)",
    ] {
        assert_cut_off(&format!("{LARGE}{{% set a = {expression} %}}a"));
    }
}

#[test]
fn a_list_cannot_be_repeated_and_a_range_cannot_be_huge() {
    for content in ["{{ [1] * 100000000 == [1] * 100000000 }}", "{{ [] * 10 ** 18 }}", "{{ range(10 ** 12) }}"] {
        assert!(render(content).is_err(), "{content}");
    }
}

#[test]
fn nested_loops_are_cut_off_whatever_they_do() {
    for body in [
        "",
        "text",
        "{{ s }}",
        "{% for k in l if false %}{% endfor %}",
        "{% if l == l %}{% endif %}",
        "{% if 'y' in s %}{% endif %}",
        "{% set a = s[99999] %}",
        "{% set a = s[::-1] %}",
        "{% set a = l[999:] %}",
        "{% set a = l | last %}",
        "{% set a = s | length %}",
        "{% set a = s | title %}",
        "{% set a = l | sort %}",
        "{% set a = data | tojson %}",
        "{% set a = i ~ 1.5 %}",
        "{% set a = triggerTime | datetime %}",
    ] {
        assert_cut_off(&format!("{LARGE}{{% for i in l %}}{{% for j in l %}}{body}{{% endfor %}}{{% endfor %}}"));
    }
}

#[test]
fn slices_of_slices_do_not_pile_up() {
    let content = format!("{{% set a = [1] %}}{}{{{{ a[0] }}}}", "{% set a = a[:] %}".repeat(5000));
    assert_eq!(compile(&content).render(&values(), Effort::Full).unwrap().content, "1");
}

#[test]
fn data_cannot_hide_its_size_in_digits_or_in_depth() {
    let digits = format!(r#"{{"n": 1.{}}}"#, "0".repeat(100_000));
    let template = compile("{% set a = range(1000) | map(attribute='x', default=data.n) | join %}a");
    let result = template.render(&TemplateValues { data: Some(&digits), ..values() }, Effort::Full);
    assert!(matches!(result, Err(RenderError::TooCostly(_))));
    let deep = format!(r#"{{"n": {}{}}}"#, "[".repeat(20_000), "]".repeat(20_000));
    let error = template.render(&TemplateValues { data: Some(&deep), ..values() }, Effort::Full).unwrap_err();
    assert_eq!(error.to_string(), "`data` is nested too deeply");
}

#[test]
fn each_part_has_a_limit_which_counts_escaped_text() {
    let fits = |default| {
        let template = MessageTemplate::compile(&TemplateSource { default, ..TemplateSource::default() }).unwrap();
        !matches!(template.render(&values(), Effort::Full), Err(RenderError::TooCostly(_)))
    };
    for over in [0, 1] {
        let repeated = |times: usize| format!("{{{{ '<' * {} }}}}", times + over);
        assert_eq!(fits(text(Some(&repeated(1024)), Some("a"), None)), over == 0);
        assert_eq!(fits(text(None, Some(&repeated(65_536)), None)), over == 0);
        assert_eq!(fits(text(None, Some("a"), Some(&repeated(65_536)))), over == 0);
    }
}

#[test]
fn a_digest_of_a_thousand_items_needs_full_effort_and_fits_it() {
    let item = format!(r#"{{"who": "ann", "at": 1772443800000, "price": 1.50, "text": "{}"}}"#, "x".repeat(195));
    let content = "{% for i in items %}{{ loop.index }}/{{ items | length }} {{ i.who | title }}: {{ i.text[:30] }}\n{% endfor %}";
    let html = "{% for i in items %}<li>{{ i.at | datetime('%a %H:%M') }} {{ i.who ~ ' ' ~ i.price }} \
        {{ i.text | replace('\n', '<br>' | safe) }}</li>{% endfor %}";
    let source = TemplateSource { default: text(None, Some(content), Some(html)), ..TemplateSource::default() };
    let template = MessageTemplate::compile(&source).unwrap();
    let values = TemplateValues { items: vec![&item; 1000], ..values() };
    assert!(matches!(template.render(&values, Effort::Quick), Err(RenderError::TooCostly(_))));
    assert_eq!(template.render(&values, Effort::Full).unwrap().content.lines().count(), 1000);
}
