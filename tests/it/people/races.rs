//! Each pair of things that can meet is raced a thousand times. Either may win, so only invariants are asserted.

use std::collections::HashMap;

use futures_util::future::join_all;
use jiff::Timestamp;
use serde_json::json;
use testbed::{Answer, Receiver, Stack, eventually_none_left};

use super::{
    erasure::traces,
    waves::{Raced, Round, in_waves, now},
    *,
};
use crate::{
    api::{create_all, id, millis},
    delivery::steps::{expect_delivered, id_of},
};

testbed::on_both_databases!(
    no_step_waits_is_made_or_begins_after_an_ack,
    every_item_of_a_digest_arrives_once_however_it_meets_the_claim,
    consumers_together_send_a_contact_exactly_its_cap,
    a_change_of_zone_either_moves_a_notification_or_finds_it_claimed,
    a_send_that_meets_an_erasure_leaves_no_trace,
);

const CONSUMERS: usize = 3;
const HOUR: i64 = 3_600_000;

/// The receiver answers with the status in the path, and with a body that an erasure must not leave behind.
async fn start(stack: &Stack, launch: Launch) -> (Pool, Receiver) {
    let phone = Receiver::answering(|it| Answer::status(it.path[1..].parse().unwrap()).body("annika")).await;
    (Pool::start(stack, launch, CONSUMERS).await, phone)
}

/// Schedules one webhook for each round's contact, and returns the ids. It is due with its round unless `fields` differ.
async fn schedule(api: &Api, wave: &[Round], fields: impl Fn(Round) -> Value) -> Vec<String> {
    let item = |&round: &Round| {
        let mut item = json!({"contact": round.contact(), "triggerTime": round.due});
        item.as_object_mut().unwrap().extend(fields(round).as_object().unwrap().clone());
        item
    };
    create_all(api, json!({"channel": "webhook", "triggerTime": "now"}), wave.iter().map(item)).await
}

async fn put_contacts(api: &Api, wave: &[Round], fields: impl Fn(Round) -> Value) {
    let contact = |&round: &Round| {
        let mut contact = fields(round);
        contact["id"] = json!(round.contact());
        contact
    };
    api.post("/api/contacts/batch", json!({"contacts": wave.iter().map(contact).collect::<Value>()})).await.expect(200);
}

/// One statement sees one moment, so it cannot miss a step that is made as the one before it ends.
async fn until_at_rest(stack: &Stack) {
    let open = "SELECT count(*) FROM delivery WHERE status IN ('PENDING', 'SENDING')";
    eventually_none_left("every notification has ended", async || stack.database().number(open).await as usize).await;
}

/// Every notification, grouped by one of its fields.
async fn rows_by(api: &Api, field: &str) -> HashMap<String, Vec<Value>> {
    let mut groups: HashMap<String, Vec<Value>> = HashMap::new();
    for row in list(api, "limit=1000").await {
        groups.entry(text(&row[field])).or_default().push(row);
    }
    groups
}

/// How many requests have arrived, for each value of one of their fields.
fn arrivals_by(phone: &Receiver, field: &str) -> HashMap<String, u64> {
    let mut counts = HashMap::new();
    for arrival in phone.arrivals() {
        *counts.entry(text(&arrival.json()[field])).or_default() += 1;
    }
    counts
}

async fn no_step_waits_is_made_or_begins_after_an_ack(stack: Stack) {
    let (pool, phone) = start(&stack, launch(&stack)).await;
    let api = pool.producer();
    // Half of the chains escalate from a success, and half fall back from a failure.
    let chain = |round: Round| {
        let then = json!([{"after": "0s", "to": phone.url("/200")}, {"after": "0s"}]);
        json!({"to": phone.url(["/200", "/400"][round.number % 2]), "then": then})
    };
    let ack = async |round: Round, first: String| {
        let acked = act(api, &first, "ack", json!({})).await.expect(200);
        let (answered, just_after) = (now(), list(api, &format!("contact={}", round.contact())).await);
        Raced { was_first: just_after.len() == 1, result: (round, acked, answered, just_after) }
    };
    let rounds = in_waves(async |wave| schedule(api, wave, chain).await, ack).await;
    until_at_rest(&stack).await;

    let (chains, arrivals) = (rows_by(api, "contact").await, arrivals_by(&phone, "id"));
    for (round, acked, answered, just_after) in rounds {
        let chain = &chains[&round.contact()];
        let story = format!("acked as {acked} by {answered}, then {just_after:?}, and at last {chain:?}");
        let steps_after = |parent: &Value| chain.iter().filter(|row| row["parentId"] == parent["id"]).count();
        let had_ended = acked["status"] == "SENT" || acked["status"] == "FAILED";
        assert_eq!(steps_after(&acked), usize::from(had_ended), "{story}");
        for row in chain {
            let seen = just_after.iter().find(|seen| seen["id"] == row["id"]);
            let seen = seen.unwrap_or_else(|| panic!("a step was made after the ack: {story}"));
            assert!(millis(&row["createTime"]) <= answered, "a step was made after the ack: {story}");
            assert!(steps_after(row) <= 1, "a step was made twice: {story}");
            assert_ne!(seen["status"], "PENDING", "{story}");
            let sends = arrivals.get(id(row)).copied().unwrap_or(0);
            assert!(sends <= seen["attempts"].as_u64().unwrap(), "a step began after the ack: {story}");
        }
    }
}

async fn every_item_of_a_digest_arrives_once_however_it_meets_the_claim(stack: Stack) {
    let (pool, phone) = start(&stack, launch(&stack)).await;
    let api = pool.producer();
    let template = json!({"content": "{{ items | map(attribute='name') | join(',') }}"});
    api.put("/api/templates/comments", template).await.expect(201);
    // It returns the id of the notification that has taken the item, and the item's name.
    let add = async |round: Round, place: &str| {
        let name = format!("{}-{place}", round.number);
        let item = json!({
            "contact": round.contact(), "to": phone.url("/200"), "triggerTime": round.due,
            "template": "comments", "digest": "task", "data": {"name": name},
        });
        let reply = api.post(NOTIFICATIONS, item).await;
        assert!([200, 201].contains(&reply.status), "{}", reply.text);
        (text(&reply.json["id"]), name)
    };
    let open = async |wave: &[Round]| join_all(wave.iter().map(|&round| add(round, "first"))).await;
    let add_two = async |round, first: (String, String)| {
        let (second, third) = tokio::join!(add(round, "second"), add(round, "third"));
        Raced { was_first: second.0 == first.0, result: [first, second, third] }
    };
    let mut taken = in_waves(open, add_two).await.concat();
    until_at_rest(&stack).await;

    let mut arrived = Vec::new();
    for arrival in phone.arrivals() {
        arrived.extend(text(&arrival.json()["content"]).split(',').map(|name| (id_of(&arrival), name.to_owned())));
    }
    taken.sort();
    arrived.sort();
    let lost: Vec<_> = taken.iter().filter(|item| arrived.binary_search(item).is_err()).collect();
    assert!(lost.is_empty(), "these items did not arrive in the digests that took them: {lost:?}");
    assert_eq!(arrived.len(), taken.len(), "some items arrived twice");
}

async fn consumers_together_send_a_contact_exactly_its_cap(stack: Stack) {
    const CAP: usize = 2;
    // A consumer has too few slots to claim all that is due for one contact, so the others take the rest.
    let (pool, phone) = start(&stack, launch(&stack).set("concurrency", 2)).await;
    let api = pool.producer();
    api.patch("/api/app", json!({"caps": {"ads": format!("{CAP}/7d")}})).await.expect(200);
    let due_for = |round: Round| CAP + round.number % 3;
    let (rounds, ad) = (Round::all_due_at(now()), |_| json!({"to": phone.url("/200"), "category": "ads"}));
    schedule(api, &rounds.iter().flat_map(|&round| vec![round; due_for(round)]).collect::<Vec<_>>(), ad).await;
    until_at_rest(&stack).await;

    let (rows, arrivals) = (rows_by(api, "contact").await, arrivals_by(&phone, "contact"));
    for round in rounds {
        let ads = &rows[&round.contact()];
        let count = |field: &str, value: &str| ads.iter().filter(|row| row[field] == value).count();
        assert_eq!(arrivals.get(&round.contact()), Some(&(CAP as u64)), "{ads:?}");
        assert_eq!((count("status", "SENT"), count("reason", "capped")), (CAP, due_for(round) - CAP), "{ads:?}");
    }
}

async fn a_change_of_zone_either_moves_a_notification_or_finds_it_claimed(stack: Stack) {
    // These are an hour behind UTC and an hour ahead of it, all year.
    const WEST: &str = "Atlantic/Cape_Verde";
    const EAST: &str = "Africa/Lagos";
    let (pool, phone) = start(&stack, launch(&stack)).await;
    let api = pool.producer();
    let local_time = |round: Round| Timestamp::from_millisecond(round.due).unwrap().strftime("%FT%T%.3f").to_string();
    let prepare = async |wave: &[Round]| {
        put_contacts(api, wave, |_| json!({"to": {"webhook": phone.url("/200")}, "timeZone": "UTC"})).await;
        schedule(api, wave, |round| json!({"triggerTime": local_time(round)})).await
    };
    let travel = async |round: Round, id: String| {
        let zone = [WEST, EAST][round.number % 2];
        api.patch(&round.contact_path(), json!({"timeZone": zone})).await.expect(200);
        let answered = now();
        Raced { was_first: read(api, &id).await["timeZone"] == zone, result: (round, id, zone, answered) }
    };
    let rounds = in_waves(prepare, travel).await;

    let (rows, mut put_off) = (rows_by(api, "id").await, Vec::new());
    for (round, id, zone, answered) in &rounds {
        let row = &rows[id][0];
        let (time, story) = (millis(&row["triggerTime"]), format!("{round:?} moved to {zone} by {answered}: {row}"));
        if row["timeZone"] != *zone {
            assert!(*answered >= round.due && row["attempts"] == 1 && time == round.due, "{story}");
        } else if *zone == WEST {
            assert!(row["status"] == "PENDING" && row["attempts"] == 0 && time == round.due + HOUR, "{story}");
            put_off.push(*round);
        } else {
            assert!(time <= round.due.min(*answered), "{story}");
        }
    }

    // Those that were put off for an hour go at once when their contacts come back.
    if !put_off.is_empty() {
        put_contacts(api, &put_off, |_| json!({"to": {"webhook": phone.url("/200")}, "timeZone": "UTC"})).await;
    }
    expect_delivered(&stack, &phone, &rounds.into_iter().map(|(_, id, ..)| id).collect::<Vec<_>>()).await;
    let rows = rows_by(api, "id").await;
    for arrival in phone.arrivals() {
        let row = &rows[&id_of(&arrival)][0];
        assert!(arrival.millis() >= millis(&row["triggerTime"]), "it came at {}: {row}", arrival.millis());
    }
}

async fn a_send_that_meets_an_erasure_leaves_no_trace(stack: Stack) {
    let (pool, phone) = start(&stack, launch(&stack).set("retry_delays", "1ms")).await;
    let api = pool.producer();
    api.patch("/api/app", json!({"callbackUrl": phone.url("/200"), "caps": {"ads": "9/7d"}})).await.expect(200);
    let template = json!({"title": "{{ contact.data.name }}", "content": "Hi {{ contact.id }}"});
    api.put("/api/templates/hello", template).await.expect(201);
    // Between them the sends write an address, a title, an error, a retry, a callback, a step and an inbox item.
    let person = |round: Round| {
        let url = phone.url(["/200?annika", "/400?annika", "/500?annika"][round.number % 3]);
        json!({"to": {"webhook": url}, "data": {"name": "Annika"}})
    };
    let then = json!([{"after": "0s", "channel": "inbox"}]);
    let prepare = async |wave: &[Round]| {
        put_contacts(api, wave, person).await;
        schedule(api, wave, |_| json!({"template": "hello", "content": null, "category": "ads", "then": then})).await
    };
    let erase = async |round: Round, _| {
        let erased = api.delete(&round.contact_path()).await.expect(200);
        assert_ne!(erased["notifications"], 0);
        Raced { was_first: erased["notifications"] == 1 && erased["cancelled"] == 1, result: () }
    };
    in_waves(prepare, erase).await;
    until_at_rest(&stack).await;

    assert_eq!(traces(&stack, &pool).await, [""; 0]);
}
