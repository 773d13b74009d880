//! Reads e-mail addresses.

use lettre::{Address, message::Mailbox};

pub(crate) const ADDRESS: &str = "one e-mail address, like \"ann@example.com\" or \"Ann <ann@example.com>\"";
const MAX_MAILBOX: usize = 512;

/// An international domain comes back in its ASCII form, which every server takes.
pub(crate) fn mailbox(text: &str) -> Option<Mailbox> {
    let Mailbox { name, email } = (text.len() <= MAX_MAILBOX && !text.contains(char::is_control))
        .then(|| text.parse().ok().or_else(|| with_unquoted_name(text)))??;
    let mailbox = Mailbox::new(name, Address::new(email.user(), ascii_domain(email.domain())?).ok()?);
    // Servers quote an address between angle brackets, and lettre reads its own From header again.
    (!email.user().contains(['<', '>']) && mailbox.to_string().parse::<Mailbox>().is_ok()).then_some(mailbox)
}

/// People and programs leave out the quotes that a name with a comma or brackets needs. A name with an @ in it may be the
/// start of a list.
fn with_unquoted_name(text: &str) -> Option<Mailbox> {
    let (name, address) =
        text.strip_suffix('>')?.split_once('<').filter(|(name, _)| !name.contains(['@', '>', '"']))?;
    Some(Mailbox::new(Some(name.trim().into()), address.parse().ok()?))
}

pub(crate) fn ascii_domain(domain: &str) -> Option<String> {
    if domain.is_ascii() { Some(domain.into()) } else { idna::domain_to_ascii_strict(domain).ok() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_domain_of_an_address_is_changed() {
        for (text, address) in [
            ("Ann@Example.com", Some("Ann@Example.com")),
            ("\"Änn, B.\" <änn@Bücher.example>", Some("änn@xn--bcher-kva.example")),
            ("Lee, Ann <ann@example.com>", Some("ann@example.com")),
            ("Ann Lee (Sales) <ann@example.com>", Some("ann@example.com")),
            ("bob@example.com, Ann <ann@example.com>", None),
            ("Bob <bob@example.com>, Ann <ann@example.com>", None),
            ("ann@faß.example", Some("ann@xn--fa-hia.example")),
            ("ann@bücher＞.example", None),
            ("\"\\\"a>b\\\"\"@example.com", None),
        ] {
            assert_eq!(mailbox(text).map(|it| it.email.to_string()).as_deref(), address, "{text}");
        }
    }
}
