use std::collections::BTreeSet;

use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use super::*;
use crate::domain::calendar::timing::tests::at;

fn times(expression: &str, dialect: Option<Dialect>, zone: &str, after: &str, count: usize) -> Vec<Moment> {
    let (cron, zone) = (Cron::new(expression, dialect).unwrap(), zone.parse().unwrap());
    std::iter::successors(cron.after(at(after), &zone), |time| cron.after(*time, &zone)).take(count).collect()
}

#[test]
fn each_dialect_reads_its_own_forms() {
    let (spring, quartz) = (Some(Dialect::Spring), Some(Dialect::Quartz));
    // 2027-01-01 is a Friday.
    for (expression, dialect, expected) in [
        ("0 9 * * 1", None, ["2027-01-04T09:00", "2027-01-11T09:00"]),
        ("0 0 9 * * 1", spring, ["2027-01-04T09:00", "2027-01-11T09:00"]),
        ("0 0 9 ? * 1", quartz, ["2027-01-03T09:00", "2027-01-10T09:00"]),
        ("0 0 9 * * */3", spring, ["2027-01-03T09:00", "2027-01-04T09:00"]),
        ("0 0 9 ? * L", quartz, ["2027-01-02T09:00", "2027-01-09T09:00"]),
        ("0 0 9 ? * sat-mon", None, ["2027-01-02T09:00", "2027-01-03T09:00"]),
        ("0 0 9 ? * FRI#3", None, ["2027-01-15T09:00", "2027-02-19T09:00"]),
        ("0 9 * * sat-mon/2", None, ["2027-01-02T09:00", "2027-01-04T09:00"]),
        ("0 9 * * 6-1", None, ["2027-01-02T09:00", "2027-01-03T09:00"]),
        ("0 9 13 * FRI", None, ["2027-01-01T09:00", "2027-01-08T09:00"]),
        ("0 0 9 13 * FRI", None, ["2027-08-13T09:00", "2028-10-13T09:00"]),
        ("0 0 9 L-2 * ?", None, ["2027-01-29T09:00", "2027-02-26T09:00"]),
        ("0 0 9 L-1W * ?", None, ["2027-01-29T09:00", "2027-02-26T09:00"]),
        ("0 0 9 L-30 * ?", None, ["2027-01-01T09:00", "2027-03-01T09:00"]),
        ("0 0 9 LW * ?", None, ["2027-01-29T09:00", "2027-02-26T09:00"]),
        ("0 0 23-1 * * ?", None, ["2027-01-01T01:00", "2027-01-01T23:00"]),
        ("0 0 9 1 DEC-JAN ?", None, ["2027-01-01T09:00", "2027-12-01T09:00"]),
        ("0 5/20 * * * ? 2030", None, ["2030-01-01T00:05", "2030-01-01T00:25"]),
        ("0 0 9 29 2 MON", None, ["2044-02-29T09:00", "2072-02-29T09:00"]),
        ("@daily", None, ["2027-01-02T00:00", "2027-01-03T00:00"]),
    ] {
        assert_eq!(times(expression, dialect, "UTC", "2027-01-01T00:00", 2), expected.map(at), "{expression}");
    }
}

#[test]
fn a_bad_expression_is_refused_by_cause() {
    for (expression, dialect, cause) in [
        ("0 0 30 2 *", None, "never fires"),
        ("0 0 0 L-30 2 ?", None, "never fires"),
        ("0 0 9 L-0W * SUN", None, "never fires"),
        ("0 0 9 ? * 2-6", None, "dialect: is needed"),
        ("0 9 * * 1", Some(Dialect::Quartz), "has 5 fields"),
        ("0 \u{1b}9 * * *", None, "in part '9'"),
        ("0 9 * *", None, "and has 4"),
        ("", None, "and has 0"),
        ("61 * * * *", None, "cannot be read"),
        ("0 0 0 L-31 * ?", None, "cannot be read"),
        ("*/90 * * * *", None, "longer than its field"),
        ("*/0 * * * *", None, "cannot be read"),
    ] {
        let refusal = Cron::new(expression, dialect).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{expression}: {refusal}");
    }
}

#[test]
fn no_search_is_made_for_a_length_of_month_in_which_it_cannot_fire() {
    let cron = Cron::new("0 0 9 L-1 * SAT#5", None).unwrap();
    assert!(cron.patterns.iter().map(|pattern| pattern.month_length).eq([Some(30), Some(31)]));
}

#[test]
fn a_day_from_the_end_is_told_in_words() {
    let words = Cron::new("0 0 9 L-3 * ?", None).unwrap().describe();
    assert_eq!(words, "At 09:00, 3 days before the last day of the month.");
}

/// Half-hour changes, changes at midnight, a skipped day, a two-hour change and winter time as the exception.
const AWKWARD_ZONES: [&str; 9] = [
    "America/New_York",
    "Australia/Lord_Howe",
    "America/Havana",
    "America/Santiago",
    "America/Nuuk",
    "Pacific/Apia",
    "Pacific/Chatham",
    "Antarctica/Troll",
    "Europe/Dublin",
];

fn field(values: &Option<BTreeSet<i8>>) -> String {
    values.as_ref().map_or("*".into(), |values| values.iter().map(i8::to_string).collect::<Vec<_>>().join(","))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn firings_agree_with_a_walk_of_the_clock_around_each_change(
        zone in select(&AWKWARD_ZONES[..]),
        change in 0..40_usize,
        minutes in prop::option::weighted(0.8, prop::collection::btree_set(select(vec![0_i8, 15, 30, 45, 59]), 1..3)),
        hours in prop::option::weighted(0.8, prop::collection::btree_set(select(vec![0_i8, 1, 2, 3, 23]), 1..4)),
        weekdays in prop::option::weighted(0.3, prop::collection::btree_set(select(vec![0_i8, 5, 6]), 1..3)),
    ) {
        const DAY_MS: i64 = 86_400_000;
        let zone: Zone = zone.parse().unwrap();
        let year_2011 = Timestamp::from_second(1_293_840_000).unwrap();
        let change = zone.as_jiff().following(year_2011).take(change + 1).last().unwrap().timestamp().as_millisecond();
        let has = |values: &Option<BTreeSet<i8>>, value: i8| values.as_ref().is_none_or(|values| values.contains(&value));
        let matches = |local: DateTime| {
            has(&minutes, local.minute()) && has(&hours, local.hour()) && has(&weekdays, local.weekday().to_sunday_zero_offset())
        };
        let walk = (change - 2 * DAY_MS..change + 2 * DAY_MS).step_by(60_000).map(Moment);
        let expected: BTreeSet<Moment> = if minutes.is_some() && hours.is_some() {
            let readings = walk.map(|time| Zone::UTC.local(time).unwrap());
            readings.filter(|local| matches(*local)).map(|local| zone.moment(local).unwrap()).collect()
        } else {
            walk.filter(|time| matches(zone.local(*time).unwrap())).collect()
        };

        let cron = Cron::new(&format!("{} {} * * {}", field(&minutes), field(&hours), field(&weekdays)), None).unwrap();
        let end = Moment(change + DAY_MS);
        for after in (change - DAY_MS..end.0).step_by(899_999).map(Moment) {
            let next = expected.range(Moment(after.0 + 1)..=end).next().copied();
            prop_assert_eq!(cron.after(after, &zone).filter(|time| *time <= end), next, "after {}", after);
        }
    }

    #[test]
    fn no_expression_causes_a_panic(expression in "(([0-9]{1,5}|[*?LW#/,é+-]|L-|MON|DEC){1,3} |\\* |\\* |\\* ){5,7}") {
        if let Ok(cron) = Cron::new(&expression, Some(Dialect::Quartz)).or_else(|_| Cron::new(&expression, None)) {
            prop_assert!(!cron.describe().is_empty());
            prop_assert!(cron.after(at("2027-01-01T00:00"), &Zone::UTC).is_none_or(|time| time > at("2027-01-01T00:00")));
        }
    }
}
