//! One run on one timer: the storm, the wait until all is at rest, and the judgement.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use testbed::promises::{Fault, History, Millis, Row, check};
use testbed::{PATIENCE, Timer};
use tokio::task::JoinSet;

use crate::client::Client;
use crate::dice::Dice;
use crate::faults::Strike;
use crate::load::{CAMPAIGN, Load};
use crate::options::Options;
use crate::plan::{Kind, deal, moments, span};
use crate::report::Report;
use crate::rows::read_rows;
use crate::stalls::Stalls;
use crate::system::{RETRY_DELAYS, System};
use crate::{now, pause, text};

/// RocketMQ answers a dead consumer's poll for five seconds, with alarms whose rows are due up to three seconds later.
const LAST_POLL: Millis = 8000;

/// Says whether every promise held.
pub async fn run(options: &Options, timer: Timer, seed: u64) -> Result<bool> {
    let (started, mut dice) = (now(), Dice(seed));
    let plan = deal(options, timer, &mut dice);
    println!("chaos on {}: seed {seed}, {} faults", timer.name(), plan.len());
    let system = Rc::new(System::start(options, timer).await?);
    let load = Arc::new(Load {
        client: Client::new(system.api.clone()),
        origin: system.recipients.origin(),
        shop: system.shop.clone(),
        asked: Mutex::default(),
        chains: Mutex::default(),
        contacts: Mutex::default(),
        items: Mutex::default(),
        faults_are_over: AtomicBool::new(false),
    });
    let stalls = Stalls::watch(system.database.lock().await.server.url());

    let (count, span) = (options.notifications.div_ceil(options.timer.len()), span(plan.len(), options));
    load.put_digest_template().await;
    let mut series = load.start_schedules().await;
    let loading = tokio::spawn(load.clone().run(count, span, dice.fork()));
    let noisy = load.clone();
    let noise = tokio::spawn(async move { noisy.make_noise().await });
    let (mut faults, mut complaints) = strike(&system, options, &plan, dice).await;
    load.faults_are_over.store(true, Ordering::Relaxed);
    let calm = now();
    series.iter_mut().for_each(|series| series.until = calm);
    tokio::time::timeout(PATIENCE + std::time::Duration::from_millis(span.unsigned_abs()), loading).await??;
    if noise.await? == 0 {
        complaints.push("no send went to the hosts that hang".into());
    }

    wait_for_rest(&load.client, &format!("&before={}", calm + 1)).await;
    load.delete_schedules(&series).await;
    wait_for_rest(&load.client, "").await;
    let stalls = stalls.finish(&faults);
    let stalled: Millis = stalls.iter().map(|stall| stall.span.end - stall.span.start).sum();
    // Stalls excuse so much that a run full of them would pass whatever happened.
    if options.faults.is_some() && stalled > (now() - started) / 4 {
        complaints.push("the machine stalled for over a quarter of the run, which so proves too little".into());
    }
    faults.extend(stalls);
    faults.sort_by_key(|fault| fault.span.start);
    let rows = read_rows(&load.client, "").await;
    wait_for_letters(&system, &rows).await;
    complaints.extend(wrong_counts(&load.client).await);
    complaints.extend(unrecovered(&system).await);
    complaints.append(&mut load.client.complaints.lock().unwrap());

    let history = History {
        asked: std::mem::take(&mut load.asked.lock().unwrap()),
        series,
        chains: std::mem::take(&mut load.chains.lock().unwrap()),
        contacts: std::mem::take(&mut load.contacts.lock().unwrap()),
        items: std::mem::take(&mut load.items.lock().unwrap()),
        webhooks: system.recipients.heard(),
        rows,
        letters: system.letters.as_ref().map(|letters| letters.all()),
        faults,
        lease: options.lease_millis(),
        reconcile_every: options.reconcile_every * 1000,
        horizon: options.horizon_millis(),
        dealt_after_kill: if timer == Timer::RocketMq { LAST_POLL } else { 0 },
        slack: options.slack(),
        attempts_allowed: RETRY_DELAYS.len() as i64 + 1,
    };
    let (verdict, posts) = (check(&history), load.client.posts.lock().unwrap().clone());
    let all_held = verdict.violations.is_empty() && complaints.is_empty();
    let report = Report { timer, history, verdict, complaints, posts, took: now() - started };
    report.print(options);
    if !all_held {
        let folder = system.keep_logs().await?;
        std::fs::write(folder.join("violations.log"), report.in_full())?;
        println!("  {}: the faults, all violations and the logs are in {}", timer.name(), folder.display());
    }
    Ok(all_held)
}

async fn strike(system: &Rc<System>, options: &Options, plan: &[Kind], mut dice: Dice) -> (Vec<Fault>, Vec<String>) {
    let (mut strikes, mut results) = (JoinSet::new(), Vec::new());
    // The first fault finds notifications at every stage.
    let begun = now() + options.pace;
    for (&kind, moment) in plan.iter().zip(moments(plan.len(), options, &mut dice)) {
        pause(if options.apart { options.pace } else { begun + moment - now() }).await;
        let (strike, system) = (Strike { kind, dice: dice.fork(), lease: options.lease_millis() }, system.clone());
        strikes.spawn_local(async move { strike.run(&system).await });
        if options.apart {
            results.extend(std::mem::take(&mut strikes).join_all().await);
        }
    }
    results.extend(strikes.join_all().await);
    pause(options.pace + options.calm).await;
    let complaints = results.iter().filter_map(|result| Some(format!("{:#}", result.as_ref().err()?))).collect();
    (results.into_iter().flatten().collect(), complaints)
}

/// Polls until `done`. It gives up, and leaves the judgement to others, once `progress` has long stood still.
async fn wait_until<T: PartialEq>(mut done: impl AsyncFnMut() -> bool, progress: impl Fn() -> T) -> bool {
    let (mut seen, mut since) = (progress(), now());
    while !done().await {
        if seen != progress() {
            (seen, since) = (progress(), now());
        }
        if now() - since > PATIENCE.as_millis() as i64 / 2 {
            return false;
        }
        pause(250).await;
    }
    true
}

/// Waits until no row that `filter` selects is open.
async fn wait_for_rest(client: &Client, filter: &str) {
    let first = async |status: &str| {
        text(
            &client.get(&format!("/api/notifications?app=default&status={status}&limit=1{filter}")).await["items"][0]["id"],
        )
    };
    let oldest = RefCell::new(String::new());
    let at_rest = async || {
        // A row can slip between two looks, but hardly between all of these.
        for status in ["PENDING", "SENDING"].repeat(3) {
            let id = first(status).await;
            if !id.is_empty() {
                oldest.replace(id);
                return false;
            }
        }
        true
    };
    wait_until(at_rest, || oldest.borrow().clone()).await;
}

async fn wait_for_letters(system: &System, rows: &[Row]) {
    let Some(letters) = &system.letters else { return };
    let all_came = async || {
        letters.catch_up().await;
        let read: HashSet<String> = letters.all().into_iter().map(|letter| letter.id).collect();
        rows.iter().all(|row| row.status != "FAILED" || read.contains(&row.id))
    };
    wait_until(all_came, || letters.all().len()).await;
    letters.catch_up().await;
}

/// The counts that are kept for the campaign must agree with its rows.
async fn wrong_counts(client: &Client) -> Option<String> {
    let (rows, group) =
        (read_rows(client, &format!("&group={CAMPAIGN}")).await, client.get(&format!("/api/groups/{CAMPAIGN}")).await);
    let mut counts: HashMap<&str, usize> = HashMap::new();
    rows.iter().for_each(|row| *counts.entry(&row.status).or_default() += 1);
    (group["total"] != rows.len() || counts.iter().any(|(status, count)| group["counts"][status] != *count))
        .then(|| format!("the campaign's {} rows are counted as {group}", rows.len()))
}

/// Nothing may need a restart: every process is ready and on its broker, and every consumer consumes.
async fn unrecovered(system: &System) -> Vec<String> {
    let mut complaints = Vec::new();
    for (index, process) in system.processes().enumerate() {
        let process = process.lock().await;
        let is_well = async || {
            let (ready, metrics) = (process.get("/readyz").try_send().await, process.get("/metrics").try_send().await);
            ready.is_ok_and(|ready| ready.status == 200)
                && metrics.is_ok_and(|metrics| metrics.text.contains("\npunctual_broker_away 0"))
        };
        if !wait_until(is_well, || ()).await {
            complaints.push(format!("process {index} did not recover"));
        }
        complaints.extend(process.log().lines().find(|line| line.contains("panicked")).map(String::from));
    }
    if let Some(broker) = &system.broker {
        let (broker, mut consumers) = (broker.lock().await, Vec::new());
        for consumer in &system.consumers {
            consumers.push(consumer.lock().await.process().id());
        }
        let all_consume = async || broker.server.has_consumers(&consumers).await;
        if !wait_until(all_consume, || ()).await {
            complaints.push("a consumer did not return to its queue".into());
        }
    }
    complaints
}
