//! Every route against every kind of caller.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use testbed::{Answer, Api, Receiver, Reply, Stack, eventually};

use super::*;

/// The least that a route asks for. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Level {
    Nothing,
    Token,
    AppKey,
    AdminKey,
}
use Level::*;

/// A route, what it asks for, and its status for a caller who has that and names the owner's things.
const ROUTES: &[(&str, Level, u16)] = &[
    ("GET /healthz", Nothing, 200),
    ("GET /readyz", Nothing, 200),
    ("GET /metrics", Nothing, 200),
    ("GET /openapi.json", Nothing, 200),
    ("GET /docs", Nothing, 200),
    ("GET /", Nothing, 200),
    ("GET /console/index.html", Nothing, 200),
    ("POST /api/notifications", Token, 201),
    ("GET /api/notifications", Token, 200),
    ("POST /api/notifications/batch", AppKey, 201),
    ("POST /api/notifications/import", AppKey, 201),
    ("GET /api/notifications/export", AppKey, 200),
    ("GET /api/notifications/search", AppKey, 200),
    ("GET /api/notifications/{id}/chain", AppKey, 200),
    ("GET /api/notifications/{id}", Token, 200),
    ("PATCH /api/notifications/{id}", Token, 200),
    ("DELETE /api/notifications/{id}", Token, 200),
    ("GET /api/notifications/{id}/attempts", Token, 200),
    ("POST /api/notifications/{id}/retry", AppKey, 200),
    ("GET /api/notifications/by-key/{key}", Token, 200),
    ("PUT /api/notifications/by-key/{key}", Token, 200),
    ("PATCH /api/notifications/by-key/{key}", Token, 200),
    ("DELETE /api/notifications/by-key/{key}", Token, 200),
    ("GET /api/groups/{group}", Token, 200),
    ("PATCH /api/groups/{group}", AppKey, 200),
    ("POST /api/groups/{group}/pause", AppKey, 200),
    ("POST /api/groups/{group}/resume", AppKey, 200),
    ("POST /api/groups/{group}/cancel", AppKey, 200),
    ("POST /api/groups/{group}/shift", AppKey, 200),
    ("POST /api/groups/{group}/retry", AppKey, 200),
    ("GET /api/groups", AppKey, 200),
    ("PUT /api/events/{key}", AppKey, 200),
    ("GET /api/events/{key}", AppKey, 200),
    ("DELETE /api/events/{key}", AppKey, 200),
    ("POST /api/schedules", AppKey, 201),
    ("GET /api/schedules", AppKey, 200),
    ("POST /api/schedules/preview", AppKey, 200),
    ("GET /api/schedules/{id}", AppKey, 200),
    ("PATCH /api/schedules/{id}", AppKey, 200),
    ("DELETE /api/schedules/{id}", AppKey, 200),
    ("POST /api/schedules/{id}/pause", AppKey, 200),
    ("POST /api/schedules/{id}/resume", AppKey, 200),
    ("POST /api/schedules/{id}/run", AppKey, 201),
    ("POST /api/notifications/{id}/ack", Token, 200),
    ("POST /api/notifications/{id}/snooze", Token, 200),
    ("POST /api/notifications/{id}/bounce", AppKey, 409),
    ("POST /api/notifications/{id}/complete", AppKey, 409),
    ("PUT /api/schedules/by-key/{key}", AppKey, 200),
    ("GET /api/schedules/by-key/{key}", AppKey, 200),
    ("PATCH /api/schedules/by-key/{key}", AppKey, 200),
    ("DELETE /api/schedules/by-key/{key}", AppKey, 200),
    ("GET /api/contacts", AppKey, 200),
    ("POST /api/contacts/batch", AppKey, 200),
    ("PUT /api/contacts/{id}", AppKey, 200),
    ("GET /api/contacts/{id}", Token, 200),
    ("PATCH /api/contacts/{id}", Token, 200),
    ("DELETE /api/contacts/{id}", AppKey, 200),
    ("GET /api/templates", AppKey, 200),
    ("PUT /api/templates/{name}", AppKey, 200),
    ("GET /api/templates/{name}", AppKey, 200),
    ("DELETE /api/templates/{name}", AppKey, 200),
    ("POST /api/templates/{name}/preview", AppKey, 200),
    ("GET /api/inbox", Token, 200),
    ("GET /api/inbox/stream", Token, 400),
    ("GET /api/channels", AppKey, 200),
    ("PUT /api/channels/{name}", AppKey, 200),
    ("GET /api/channels/{name}", AppKey, 200),
    ("DELETE /api/channels/{name}", AppKey, 200),
    ("POST /api/channels/{name}/test", AppKey, 200),
    ("GET /api/failures", AppKey, 200),
    ("POST /api/failures/retry", AppKey, 200),
    ("POST /api/failures/cancel", AppKey, 200),
    ("GET /api/apps", AdminKey, 200),
    ("GET /api/status", AdminKey, 200),
    ("GET /api/activity", AdminKey, 200),
    ("GET /api/app", AppKey, 200),
    ("PATCH /api/app", AppKey, 200),
    ("POST /api/app/rotate-secret", AppKey, 200),
    ("POST /api/tokens", AppKey, 201),
    ("POST /api/keys", AdminKey, 201),
    ("GET /api/keys", AdminKey, 200),
    ("DELETE /api/keys/{id}", AdminKey, 200),
];

/// In every thing of the owner's, and so in no answer to a stranger.
const PRIVATE: &str = "for-ann-alone";

fn event(content: &str) -> Value {
    json!({"time": "2037-06-01T10:30", "defaults": {"content": content}, "reminders": [{"before": "1d"}]})
}

fn schedule(content: &str) -> Value {
    json!({"content": content, "every": "1d", "startTime": "2037-06-01T10:30"})
}

fn body_of(route: &str) -> String {
    let body = match route {
        "POST /api/notifications/import" => return "content,delay\nStand up,1d\n".into(),
        "POST /api/notifications/batch" => json!({"notifications": [request(json!({}))]}),
        "PATCH /api/groups/{group}" => json!({"rate": null}),
        "POST /api/groups/{group}/shift" => json!({"by": "1h"}),
        "POST /api/notifications/{id}/snooze" => json!({"delay": "1h"}),
        "POST /api/notifications/{id}/bounce" => json!({"error": "mailbox full"}),
        "POST /api/notifications/{id}/complete" => json!({"attempt": 1}),
        "PUT /api/schedules/by-key/{key}" | "PATCH /api/schedules/by-key/{key}" => schedule("Stand up"),
        "POST /api/contacts/batch" => json!({"contacts": [{"id": "ann"}]}),
        "PUT /api/contacts/{id}" | "PATCH /api/contacts/{id}" => json!({"locale": "de"}),
        "PUT /api/channels/{name}" => json!({"kind": "log"}),
        "POST /api/channels/{name}/test" => json!({}),
        "PUT /api/templates/{name}" => json!({"content": "Stand up"}),
        "PATCH /api/app" => json!({"callbackUrl": null}),
        "POST /api/tokens" => json!({"owner": "ann"}),
        "POST /api/keys" => json!({"app": "spare"}),
        "PUT /api/events/{key}" => event("Stand up"),
        "POST /api/schedules/preview" => json!({"every": "1d"}),
        "POST /api/schedules" | "PATCH /api/schedules/{id}" => schedule("Stand up"),
        _ if ["/cancel", "/retry", "/pause", "/resume", "/run", "/rotate-secret", "/ack", "/preview"]
            .iter()
            .any(|end| route.ends_with(end)) =>
        {
            json!({})
        }
        "PATCH /api/notifications/{id}" | "PATCH /api/notifications/by-key/{key}" => json!({"delay": "2d"}),
        _ => request(json!({})),
    };
    body.to_string()
}

async fn call(api: &Api, route: &str, path: &str, query: &str) -> Reply {
    let method = route.split(' ').next().unwrap();
    // A stream would never end, so it is asked for what it refuses once the caller has been let in.
    let mut request = api.request(method, &format!("{path}{query}")).header("last-event-id", "none");
    if path.starts_with("/api/inbox") && !query.is_empty() {
        request = request.query("contact", "ann");
    }
    if path.ends_with("/search") {
        request = request.query("q", "ann");
    }
    if ["GET", "DELETE"].contains(&method) { request.await } else { request.body(body_of(route)).await }
}

/// Makes a thing of ann's for `route` to act on. Returns the route's path to it, and where it is read.
async fn prepare(admin: &Api, shop: &Api, ann: &Api, refuser: &Receiver, route: &str, name: &str) -> (String, String) {
    let pattern = route.split(' ').nth(1).unwrap();
    let put = async |home: String, body: Value| {
        assert!(shop.put(&home, body).await.status < 300);
        (pattern.replace("{id}", "ann").replace("{name}", name), home)
    };
    match pattern.split('/').nth(2) {
        Some("contacts") => return put("/api/contacts/ann".into(), json!({"muted": [PRIVATE]})).await,
        Some("channels") => {
            return put(format!("/api/channels/{name}"), json!({"kind": "log"})).await;
        }
        Some("templates") => return put(format!("/api/templates/{name}"), json!({"content": PRIVATE})).await,
        Some("inbox") => _ = crate::people::ending(shop, json!({"channel": "inbox", "content": PRIVATE})).await,
        _ => {}
    }
    let must_fail = pattern.contains("retry") || pattern.contains("failures");
    let (making, home) = match pattern.split('/').nth(2) {
        Some("events") => (shop.put(&format!("/api/events/{name}"), event(PRIVATE)), "/api/events/{key}"),
        Some("schedules") => {
            (shop.put(&format!("/api/schedules/by-key/{name}"), schedule(PRIVATE)), "/api/schedules/{id}")
        }
        _ => {
            let (to, delay) = (refuser.url("/"), if must_fail { "0s" } else { "1d" });
            let fields = json!({"content": PRIVATE, "key": name, "group": name, "to": to, "delay": delay});
            (ann.post(NOTIFICATIONS, request(fields)), "/api/notifications/{id}")
        }
    };
    let thing = making.query("owner", "ann").await.expect(201);
    if must_fail {
        eventually("it has failed", async || shop.get(&path(id(&thing))).await.json["status"] == "FAILED").await;
    }
    let target = if pattern == "/api/keys/{id}" { key(admin, "spare").await.1 } else { thing.clone() };
    let fill = |pattern: &str, id| pattern.replace("{id}", id).replace("{key}", name).replace("{group}", name);
    (fill(pattern, id(&target)), fill(home, id(&thing)) + "?owner=ann")
}

#[tokio::test]
async fn the_table_has_every_documented_route() {
    let punctual = guarded(&Stack::sqlite().await).start().await;
    let document = punctual.get("/openapi.json").await.expect(200);
    let methods = |(path, item): (&String, &Value)| -> Vec<String> {
        item.as_object().unwrap().keys().map(|method| format!("{} {path}", method.to_uppercase())).collect()
    };
    let documented: BTreeSet<String> = document["paths"].as_object().unwrap().iter().flat_map(methods).collect();
    let listed: BTreeSet<String> = ROUTES.iter().filter(|row| row.1 > Nothing).map(|row| row.0.into()).collect();
    assert_eq!(documented.symmetric_difference(&listed).collect::<Vec<_>>(), [""; 0], "in only one of the two");
}

#[tokio::test]
async fn each_route_serves_its_own_callers_and_gives_others_nothing() {
    let refuser = Receiver::answering(|_| Answer::status(410).body(PRIVATE)).await;
    let admin = guarded(&Stack::sqlite().await)
        .set("token_quota", 1000)
        .config("[channels.inbox]\nkind = 'inbox'")
        .start()
        .await;
    let scope = ["schedule", "inbox", "preferences"];
    let browser = async |issuer: &Api, owner: &str| {
        issuer.with_key(&token(issuer, json!({"owner": owner, "scope": scope})).await)
    };
    let ((shop, shops_key), (rival, _)) = (key(&admin, "shop").await, key(&admin, "rival").await);
    let (revoked, revoked_key) = key(&admin, "shop").await;
    let ann = shop.with_key(&token(&shop, json!({"owner": "ann", "to": refuser.url("/"), "scope": scope})).await);
    let orphan = browser(&revoked, "ann").await;
    admin.delete(&format!("/api/keys/{}", id(&revoked_key))).await.expect(200);
    let expired = shop.with_key(&token(&shop, json!({"owner": "ann", "ttl": "1ms"})).await);
    eventually("the token has expired", async || expired.get(NOTIFICATIONS).await.status == 401).await;
    let guessed = shop.with_key(&format!("{}x", shops_key["secret"].as_str().unwrap()));

    let outsiders = [
        ("no key", admin.without_key(), Nothing),
        ("a wrong admin key", admin.with_key(&ADMIN_KEY[1..]), Nothing),
        ("a key's id with a wrong secret", guessed, Nothing),
        ("a revoked key", revoked, Nothing),
        ("a revoked key's token", orphan, Nothing),
        ("an expired token", expired, Nothing),
        ("another owner's token", browser(&shop, "bob").await, Token),
        ("a namesake's token in another app", browser(&rival, "ann").await, Token),
        ("another app's key", rival, AppKey),
    ];
    let insiders = [
        ("the owner's token", ann.clone(), Token),
        ("the app's key", shop.clone(), AppKey),
        ("the admin", admin.api(), AdminKey),
    ];

    for (index, &(route, needed, status)) in ROUTES.iter().enumerate() {
        let is_scoped = needed == Token || needed == AppKey;
        let as_ann = if is_scoped { "?app=shop&owner=ann" } else { "" };
        let refusal = |held: Level| (held < needed).then_some(if held == Nothing { 401 } else { 403 });

        let name = format!("thing-{index}");
        let (path, home) = prepare(&admin, &shop, &ann, &refuser, route, &name).await;
        let before = shop.get(&home).await.expect(200);
        for (who, api, held) in &outsiders {
            let reply = call(api, route, &path, as_ann).await;
            let expected = refusal(*held).unwrap_or(if is_scoped { 403 } else { status });
            assert_eq!(reply.status, expected, "{route} with {who}: {}", reply.text);
            if is_scoped && *held >= needed {
                // In a scope of their own they are served, as if ann's things did not exist.
                let reply = call(api, route, &path, if *held == AppKey { "?owner=ann" } else { "" }).await;
                let names_id = route.contains("{id}") && !route.contains("contacts");
                let allowed = if names_id { [404; 4] } else { [200, 201, 404, status] };
                assert!(allowed.contains(&reply.status), "{route} with {who}: {}", reply.text);
                let names_it = !path.contains(&name) && reply.text.contains(&format!("\"{name}\""));
                assert!(!names_it && !reply.text.contains(PRIVATE), "{route} shows ann's to {who}");
            }
        }
        assert_eq!(shop.get(&home).await.expect(200), before, "{route} let an outsider change it");

        for (who, api, held) in &insiders {
            let (path, _) = prepare(&admin, &shop, &ann, &refuser, route, &format!("{name}-{held:?}")).await;
            let reply = call(api, route, &path, as_ann).await;
            assert_eq!(reply.status, refusal(*held).unwrap_or(status), "{route} with {who}: {}", reply.text);
        }
    }
}
