//! Finds notifications by a text, without being told what kind of name it is.

use punctual_shared::{domain::Invalid, store::Filter};
use serde::Deserialize;
use utoipa::IntoParams;

use super::list::{ListFilter, NotificationPage, Paging};
use crate::{caller::Caller, error::Result, input::read, service::Service};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SearchText {
    /// A whole id, key, group, contact, owner or recipient. Of a URL, the host or the host and path are enough.
    #[serde(default, deserialize_with = "read::recipient")]
    #[param(required = true, value_type = String)]
    q: Option<String>,
}

impl Service {
    pub async fn search_notifications(
        &self,
        caller: &Caller,
        SearchText { q }: SearchText,
        filter: ListFilter,
        paging: Paging,
    ) -> Result<NotificationPage> {
        let text = q.ok_or_else(|| Invalid::new("q", "is required: an id, key, group, contact, owner or recipient"))?;
        self.list_any(caller, filter, paging, |filter| readings(&text, &filter)).await
    }
}

/// Narrows `filter` once for each thing that `text` may be.
fn readings(text: &str, filter: &Filter) -> Vec<Filter> {
    type Field = fn(&mut Filter) -> &mut Option<String>;
    // A reading that contradicts the filter matches nothing, and is left out.
    let narrowed = |field: Field, value: &str| {
        let mut filter = filter.clone();
        let given = field(&mut filter).replace(value.into());
        given.is_none_or(|given| given == value).then_some(filter)
    };
    let names: [Field; 5] =
        [|it| &mut it.key, |it| &mut it.group, |it| &mut it.contact, |it| &mut it.owner, |it| &mut it.to];
    let UrlForms { whole, prefixes } = UrlForms::of(text);
    let by_id = text.parse().ok().map(|id| Filter { id: Some(id), ..filter.clone() });
    let by_name = names.into_iter().filter_map(|field| narrowed(field, text));
    let by_url = whole.iter().filter_map(|url| narrowed(|it| &mut it.to, url));
    let by_prefix = prefixes.iter().filter_map(|prefix| narrowed(|it| &mut it.to_prefix, prefix));
    by_id.into_iter().chain(by_name).chain(by_url).chain(by_prefix).collect()
}

/// The recipients that a shortened URL may stand for. Lists leave out a URL's scheme, and put `…` for what may be secret.
#[derive(Default)]
struct UrlForms {
    whole: Vec<String>,
    prefixes: Vec<String>,
}

impl UrlForms {
    fn of(text: &str) -> Self {
        let (schemes, rest) = match text.split_once("://") {
            Some((scheme, rest)) => (vec![scheme], rest),
            None => (vec!["https", "http"], text),
        };
        let mut forms = Self::default();
        for scheme in schemes {
            let url = format!("{scheme}://{rest}");
            match url.split_once('…') {
                Some((start, _)) if start.ends_with(['/', '?']) => forms.add_start(start),
                Some(_) => {}
                None if rest.contains('/') => forms.prefixes.push(format!("{url}?")),
                None => forms.add_start(&format!("{url}/")),
            }
            // A browser shows `https://example.com` with the path `/`.
            forms.whole.extend(url.strip_suffix('/').map(String::from));
            forms.whole.push(url);
        }
        forms
    }

    /// A push subscription is stored as JSON, and shown as the host of its endpoint.
    fn add_start(&mut self, start: &str) {
        self.prefixes.extend([start.to_owned(), format!(r#"{{"endpoint":"{start}"#)]);
    }
}
