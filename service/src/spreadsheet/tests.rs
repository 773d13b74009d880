//! The reader as a whole, on files in memory. The `csv` crate is the independent writer and reader.

use std::{
    io::{BufReader, Cursor},
    ops::ControlFlow,
    sync::{Arc, LazyLock},
};

use encoding_rs::{BIG5, EUC_KR, GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
use proptest::{prelude::*, test_runner::RngSeed};
use punctual_channels::Channels;
use punctual_shared::domain::{DateOrder, Moment, Priority, Zone};

use super::{
    export::write_row,
    formula::{guard, unguard},
    options::Options,
    records::{Record, Records},
    sheet::Sheet,
};
use crate::{Error, notifications::context::Context};

static CHANNELS: LazyLock<Arc<Channels>> = LazyLock::new(|| Channels::new(Default::default()).unwrap().into());

/// Each row's line, content and time; or the refusal's detail.
fn read_with(bytes: impl AsRef<[u8]>, options: Options) -> Result<Vec<(u64, String, String)>, String> {
    let context = Context {
        channels: CHANNELS.clone(),
        zone: Zone::UTC,
        now: Moment(1_800_000_000_000),
        app: "default".into(),
        owner: String::new(),
        traceparent: None,
        priority: Priority::Bulk,
        render_budget: Arc::default(),
        templates: None,
        has_public_url: false,
        takes_digest: false,
        by_token: false,
    };
    let detail = |error: Error| error.to_string();
    let mut sheet = Sheet::open(Cursor::new(bytes), options, context).map_err(detail)?;
    sheet.check().map_err(detail)?;
    let mut rows = Vec::new();
    let read = sheet.for_each(|line, row| {
        let notification = row.unwrap();
        rows.push((line, notification.content, notification.trigger_time.to_string()));
        ControlFlow::Continue(())
    });
    Ok(read.map(|_| rows).unwrap())
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<(u64, String, String)>, String> {
    read_with(bytes, Options::default())
}

fn utf_16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn every_usual_layout_reads_like_a_clean_file() {
    for (text, line) in [
        ("content,triggerTime\n\"Tea, now\",2037-03-01 09:00\n", 2),
        ("\u{feff}Content;Trigger Time\r\nTea, now;2037-03-01 09:00", 2),
        ("TRIGGER_TIME\tcontent \r2037/3/1 9:00\tTea, now\r\u{1a}", 2),
        ("content, trigger-time\n \"Tea, now\" , \"2037-03-01 09:00\"\n", 2),
        ("sep=;\ncontent;triggerTime;;\n;;;\n  \n\nTea, now;2037-03-01 09:00;;\n;;;\n", 6),
        ("March: content, by time\r\n\r\nTitle,Export\r\ncontent|triggerTime\r\nTea, now|2037-03-01 09:00\r\n", 5),
        (",content,triggerTime,Notes,status\n0,\"Tea, now\",2037-03-01 09:00,call first,Sent\n", 2),
        ("Exported,2026-12-01 08:00\ncontent,triggerTime\n\"Tea, now\",2037-03-01 09:00\n", 3),
        ("content,triggerTime,title\n\"Tea, now\",2037-03-01 09:00\n", 2),
    ] {
        assert_eq!(read(text), Ok(vec![(line, "Tea, now".into(), "2037-03-01T09:00:00.000Z".into())]), "{text:?}");
    }
}

#[test]
fn a_legacy_encoding_is_refused_by_line_until_it_is_named() {
    for (encoding, content) in [
        (WINDOWS_1252, "Café für zwei, à bientôt"),
        (WINDOWS_1251, "Напоминание о встрече"),
        (GBK, "明天上午九点开会"),
        (GBK, "提醒"),
        (BIG5, "明天上午九點開會"),
        (SHIFT_JIS, "明日の会議をお忘れなく"),
        (EUC_KR, "내일 회의가 있습니다"),
    ] {
        let text = format!("content;delay\r\n{content};1h\r\n");
        let bytes = encoding.encode(&text).0;
        let error = read(&bytes).unwrap_err();
        assert!(error.contains("line 2, content: has bytes") && error.contains("encoding="), "{error}");
        let named = Options { encoding: Some(encoding), ..Options::default() };
        assert_eq!(read_with(&bytes, named).unwrap()[0].1, content);
    }
}

#[test]
fn a_refusal_names_its_line_and_cause() {
    let wide = format!("content,delay\na,1h{}\n", ",".repeat(20_000));
    let long = format!("content,delay\n\"{}", "a,1h\n".repeat(300_000));
    for (bytes, cause) in [
        (&b""[..], "the file is empty"),
        (b"PK\x03\x04", "a workbook"),
        (b"a,1h\nb,2h\n", "is a header"),
        (b"content,delay\n", "no rows below its header on line 1"),
        (b"content,title\na,b\n", "no column triggerTime or delay"),
        (b"content,delay,Content\n", "the column content twice"),
        (b"content,delay,E-mail\n", "rename it to to if it means that, or leave it out with the option ignore="),
        (b"content,delay,timezon\n", "rename it to timeZone"),
        (b"content,delay\r\n\"a\r\nb\",1h\r\n\r\n,1h\r\n", "line 5, content: is empty"),
        (b"a,1h\ncontent,delay\nz,1h\n", "line 1, row: looks like a notification, but is above the header on line 2"),
        (b"content,delay\ra,1h\rb,soon\r", "line 3, delay:"),
        (b"delay,content\n1h,a, b\n", "line 2, row: has more cells"),
        (b"delay,content\n1h,\"a\n1h,b\n", "line 2, row: opens a quote that is never closed"),
        (b"delay,content\n1h,\"a\n1h,\"b\"\n", "line 2, row: has text after a closing quote"),
        (b"content,delay,group\na,1h,g\nb,1h", "line 3, row: ends the file after 2 of 3 cells"),
        (b"content,delay\nCaf\xc3\xa9,1h\nCaf\xe9,1h\n", "line 3, content: has bytes that are not text"),
        (b"content,delay\na\0,1h\n", "line 2, content: contains a NUL"),
        (b"content,triggerTime\na,03/04/2037 09:00\n", "dateOrder=dmy (day first) or dateOrder=mdy"),
        (b"content;triggerTime\na;50103,375\n", "a spreadsheet's day number"),
        (b"content,triggerTime\na,2.11948E+12\n", "a spreadsheet has rounded"),
        (b"content,delay,key\na,1h,4.91512E+12\n", "a spreadsheet has rounded"),
        (b"c\0o\0n\0t\0e\0n\0t\0,\0d\0e\0l\0a\0y\0", "encoding=utf-16le"),
        (b"content,delay,\xca\xd5\xbc\xfe\xc8\xcb\na,1h,b\n", "the header on line 1 has bytes that are not text"),
        (b"content,delay,to\na,1h,https://example.com/\nb,1h,\n", "line 3, to: is empty"),
        (b"content,delay,Webhook URL\na,1h,\n", "line 2, to: seems to be in the column \"Webhook URL\""),
        (b"content,delay,Kunde\na,1h,ann@example.com\n", "line 2, to: seems to be in the column \"Kunde\""),
        (b"content,triggerTime,Ort\na,2037-03-01 09:00,Asia/Tokyo\n", "line 2, timeZone: seems to be in the column"),
        (
            b"content,triggerTime\na,2026-03-01 09:00\n",
            "line 2, triggerTime: 2026-03-01T09:00:00.000Z is over 24 hours",
        ),
        (wide.as_bytes(), "line 2, row: has more than the limit of 16384 cells"),
        (long.as_bytes(), "line 2, row: is over the limit of 1 MiB"),
    ] {
        let error = read(bytes).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_options_settle_what_was_refused() {
    let text = "content,triggerTime,Email\na,03/04/2037 09:00,a@example.com\n";
    for (order, time) in [(DateOrder::DayFirst, "2037-04-03"), (DateOrder::MonthFirst, "2037-03-04")] {
        let options = Options { date_order: Some(order), ignore: vec!["email".into()], ..Options::default() };
        assert_eq!(read_with(text, options).unwrap()[0].2, format!("{time}T09:00:00.000Z"));
    }
}

/// Text with all that means something to a CSV reader or a spreadsheet.
const AWKWARD: &str = "[a-cé中😀,;|\t\r\n \"'=+@-]{0,12}";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_table_reads_back_however_it_was_saved(
        contents in prop::collection::vec("[a-c][a-cé中😀,;|\t\r\n \"=]{0,12}[a-c]", 1..6),
        separator in prop::sample::select(&b",;\t|"[..]),
        line_end in prop::sample::select(&["\n", "\r\n", "\r"][..]),
        (quotes_all, has_title, has_mark) in any::<(bool, bool, bool)>(),
        encoding in 0..3,
    ) {
        let style = if quotes_all { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary };
        let row = |cells: [&str; 2]| {
            let mut builder = csv::WriterBuilder::new();
            let mut writer = builder.delimiter(separator).quote_style(style).terminator(csv::Terminator::CRLF).from_writer(Vec::new());
            writer.write_record(cells).unwrap();
            String::from_utf8(writer.into_inner().unwrap()).unwrap().trim_end().to_owned() + line_end
        };
        let mut text = if has_mark || encoding > 0 { "\u{feff}" } else { "" }.to_owned();
        if has_title {
            text += &(row(["Reminders, March", ""]) + line_end);
        }
        text += &row(["Content", "Trigger Time"]);
        let mut expected = Vec::new();
        for content in contents {
            let line = text.replace("\r\n", "\n").matches(['\r', '\n']).count() as u64 + 1;
            text += &row([&content, "2037-03-01 09:00"]);
            expected.push((line, content, "2037-03-01T09:00:00.000Z".to_owned()));
        }
        let bytes = match encoding {
            0 => text.into_bytes(),
            1 => utf_16(&text, u16::to_le_bytes),
            _ => utf_16(&text, u16::to_be_bytes),
        };
        prop_assert_eq!(read(bytes), Ok(expected));
    }

    #[test]
    fn rows_do_not_depend_on_where_the_blocks_end(text in "[ab,\r\n \"]{0,40}", size in 1..5_usize) {
        let split = |size| {
            let mut records = Records::new(BufReader::with_capacity(size, text.as_bytes()), b',');
            let (mut record, mut rows) = (Record::default(), Vec::new());
            loop {
                match records.read(&mut record) {
                    Ok(true) => rows.push(format!("{} {:?}", record.line, record.cells().collect::<Vec<_>>())),
                    end => return (rows, format!("{end:?}")),
                }
            }
        };
        prop_assert_eq!(split(size), split(1000));
    }

    #[test]
    fn any_bytes_are_refused_or_give_no_more_rows_than_lines(bytes in prop::collection::vec(any::<u8>(), 0..60)) {
        let lines = bytes.iter().filter(|byte| matches!(byte, b'\r' | b'\n')).count() + 1;
        let rows = read([&b"delay,content\n1h,"[..], &bytes].concat());
        prop_assert!(rows.is_err() || rows.is_ok_and(|rows| (1..=lines).contains(&rows.len())));
    }

    #[test]
    fn an_exported_text_is_no_formula_under_any_separator_and_imports_unchanged(text in AWKWARD) {
        prop_assert_eq!(unguard(&guard(&text)).into_owned(), text.clone());
        let mut row = String::new();
        write_row(&[Some("1h".into()), Some(text.clone())], &mut row);
        for separator in *b",;\t" {
            let mut builder = csv::ReaderBuilder::new();
            let mut reader = builder.has_headers(false).flexible(true).delimiter(separator).from_reader(row.as_bytes());
            for record in reader.records() {
                prop_assert!(record.unwrap().iter().all(|cell| !cell.trim_start().starts_with(['=', '+', '-', '@'])));
            }
        }
        if !text.is_empty() {
            prop_assert_eq!(&read(format!("delay,content\r\n{row}")).unwrap()[0].1, &text);
        }
    }
}
