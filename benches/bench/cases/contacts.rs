//! A campaign that is addressed and worded for each contact as it is sent, against a plain burst of the same size.

use anyhow::Result;
use serde_json::json;
use testbed::Punctual;

use super::burst;
use crate::{
    line::Line,
    load::{BATCHES, Load, Plan},
    receiver::{Mark, Stream},
    rig::Rig,
};

const CONTACTS: usize = 100_000;
/// The number in the mark comes from the contact, so a message that has someone else's data is counted as a fault.
const GREETING: &str = "Hello {{ contact.data.name }}, your appointment in {{ contact.data.city }} starts in one hour. \
                        #{{ data.stream }}:{{ contact.data.number }}#";

pub async fn run(rig: &Rig<'_>) -> Result<()> {
    let count = rig.count(CONTACTS);
    let plain = rig.receiver.webhooks("/hook");
    let mut punctual = rig.launch().try_start().await?;
    rig.report(Line::new("to", "urls").with("n", count).and(send(rig, &mut punctual, &plain, count).await?));
    punctual.stop().await;

    // The campaign has a new process, so that its peak of memory is its own.
    let mut punctual = rig.launch().try_start().await?;
    punctual.put("/api/templates/greeting", json!({"content": GREETING})).await.expect(201);
    let contact = |number: usize| {
        json!({
            "to": {"webhook": rig.receiver.url(&format!("/hook?n={number}"))},
            "data": {"name": format!("Customer {number}"), "city": "Berlin", "number": number},
        })
    };
    let put_per_second = Load::on(&punctual).put_contacts(count, contact).await?;
    let campaign = rig.receiver.stream_of(|Mark { stream, number }| {
        format!(r#""channel":"webhook","contact":"{number}","template":"greeting","data":{{"stream":{stream}}}"#)
    });
    let line = Line::new("to", "contacts").with("n", count).measured("put_per_s", put_per_second);
    let line = line.and(send(rig, &mut punctual, &campaign, count).await?);
    rig.report(line.measured("ratio_to_plain", campaign.sent_per_second() / plain.sent_per_second()));
    Ok(())
}

async fn send(rig: &Rig<'_>, punctual: &mut Punctual, stream: &Stream, count: usize) -> Result<Line> {
    let load = Load::on(punctual);
    let due = rig.time_to_schedule(load, stream, BATCHES, count).await?;
    let scheduling = load.ahead(stream, BATCHES, Plan::together(count, due)).await?;
    let line = Line::default().measured("scheduled_per_s", scheduling.per_second);
    Ok(line.and(burst::watch(rig, punctual, stream, due).await?))
}
