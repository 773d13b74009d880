//! The `datetime` filter, which writes a time in the contact's zone and language.

use chrono::{
    DateTime, FixedOffset, Locale,
    format::{Fixed, Item, StrftimeItems},
};
use jiff::Timestamp;
use minijinja::{Error, Value};
use punctual_shared::domain::Zone;

use super::error::invalid;

/// It is read the same way in every country.
const DEFAULT_FORMAT: &str = "%Y-%m-%d %H:%M";
/// The names of days and months are filed by language and country. These are the countries for the languages whose
/// code, unlike that of `de_DE`, is not also their country's.
#[rustfmt::skip]
const MAIN_LOCALES: [&str; 45] = [
    "af_ZA", "am_ET", "ar_EG", "be_BY", "bn_BD", "bs_BA", "ca_ES", "cs_CZ", "cy_GB", "da_DK", "el_GR", "en_US",
    "et_EE", "eu_ES", "fa_IR", "fil_PH", "ga_IE", "gl_ES", "gu_IN", "he_IL", "hi_IN", "hy_AM", "ja_JP", "ka_GE",
    "kk_KZ", "km_KH", "kn_IN", "ko_KR", "ml_IN", "mr_IN", "ms_MY", "nb_NO", "ne_NP", "nn_NO", "sl_SI", "sq_AL",
    "sr_RS", "sv_SE", "sw_KE", "ta_IN", "te_IN", "uk_UA", "ur_PK", "vi_VN", "zh_CN",
];

pub(super) fn format(time: &Value, arguments: &[Value], zone: &Zone, tag: Option<&str>) -> Result<Value, Error> {
    let bad_format = || invalid("`datetime` takes one format of strftime codes, such as '%A %H:%M'");
    let format = match arguments {
        [] => DEFAULT_FORMAT,
        [format] => format.as_str().ok_or_else(bad_format)?,
        _ => return Err(bad_format()),
    };
    let bad_time = || invalid("`datetime` takes an RFC 3339 time, or milliseconds since 1970");
    let timestamp = timestamp(time).ok_or_else(bad_time)?;
    let clocks = zone.as_jiff().to_offset_info(timestamp);
    let offset = FixedOffset::east_opt(clocks.offset().seconds()).ok_or_else(bad_time)?;
    let time = DateTime::from_timestamp_millis(timestamp.as_millisecond()).ok_or_else(bad_time)?;
    let locale = tag.and_then(locale).unwrap_or(Locale::en_US);
    // Chrono is given only the offset, so the name for `%Z` comes from the zone.
    let items = StrftimeItems::new_with_locale(format, locale).map(|item| match item {
        Item::Fixed(Fixed::TimezoneName) => Item::OwnedLiteral(clocks.abbreviation().into()),
        other => other,
    });
    let mut text = String::new();
    time.with_timezone(&offset)
        .format_localized_with_items(items, locale)
        .write_to(&mut text)
        .map_err(|_| bad_format())?;
    Ok(text.into())
}

fn timestamp(time: &Value) -> Option<Timestamp> {
    let milliseconds = match time.as_str() {
        Some(text) => DateTime::parse_from_rfc3339(text).ok()?.timestamp_millis(),
        None => time.as_i64().filter(|_| time.is_number())?,
    };
    Timestamp::from_millisecond(milliseconds).ok()
}

/// The locale that is nearest to a language tag such as `de`, `pt-BR` or `zh-Hans-CN`.
fn locale(tag: &str) -> Option<Locale> {
    let mut subtags = tag.split(['-', '_']).take(3);
    let language = subtags.next()?.to_ascii_lowercase();
    let language = if language == "no" { "nb" } else { &language };
    let in_country = |country: &str| format!("{language}_{}", country.to_ascii_uppercase()).parse().ok();
    let main = || MAIN_LOCALES.iter().filter_map(|name| name.split_once('_')).find(|(main, _)| *main == language);
    subtags
        .find_map(|subtag| in_country(if subtag.eq_ignore_ascii_case("hant") { "TW" } else { subtag }))
        .or_else(|| in_country(main().map_or(language, |(_, country)| country)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_in_the_table_finds_its_main_locale() {
        for name in MAIN_LOCALES {
            let (language, _) = name.split_once('_').unwrap();
            assert_eq!(locale(language).map(|locale| locale.to_string()).as_deref(), Some(name));
        }
    }
}
