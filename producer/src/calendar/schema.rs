//! How the OpenAPI document describes the bodies of schedules and events.

use serde_json::{Value, json};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, Schema},
};

use crate::draft::NotificationFields;

/// Declares a type that stands for a body in the document.
macro_rules! body {
    ($name:ident, $schema:expr) => {
        pub struct $name;

        impl PartialSchema for $name {
            fn schema() -> RefOr<Schema> {
                serde_json::from_value($schema).expect("a JSON schema")
            }
        }

        impl ToSchema for $name {
            fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
                NotificationFields::schemas(schemas);
            }
        }
    };
}

body!(ScheduleFields, schedule());
body!(PreviewFields, preview());
body!(EventFields, event());

fn schedule() -> Value {
    let own = json!({
        "misfire": {"type": "string", "enum": ["once", "skip", "all"], "description": "What is sent after downtime."},
    });
    json!({
        "type": "object",
        "description": "A new schedule needs `content`, and one of `cron` and `every`.",
        "examples": [{"content": "Stand up", "cron": "30 9 * * MON-FRI", "timeZone": "Europe/Berlin"}],
        "properties": merged([timing(), own, notification(|name| !["triggerTime", "delay"].contains(&name))]),
    })
}

fn preview() -> Value {
    let own = json!({
        "after": time("The default is now."),
        "count": {"type": "integer", "minimum": 1, "maximum": 1000, "default": 5},
    });
    json!({
        "type": "object",
        "examples": [{"cron": "30 9 * * MON-FRI", "timeZone": "Europe/Berlin"}],
        "properties": merged([timing(), own, notification(|name| ["timeZone", "window"].contains(&name))]),
    })
}

fn event() -> Value {
    let fields = || notification(|name| !["triggerTime", "delay", "key"].contains(&name));
    let when = json!({
        "before": text("1d", "How long before `time`."),
        "at": text("18:00", "The time of day, on the date that `before` comes to."),
    });
    json!({
        "type": "object",
        "required": ["time", "reminders"],
        "examples": [{"time": "2037-06-01T10:30", "reminders": [{"before": "2h", "content": "Your visit is near."}]}],
        "properties": {
            "time": time("No reminder is sent or retried after it."),
            "timeZone": text("Europe/Berlin", "An IANA name, or an offset. The default is that of `defaults`, of `time` or of the server."),
            "version": {"type": "integer", "minimum": 0, "description": "The highest stands. Required once given."},
            "defaults": {"type": "object", "properties": fields()},
            "reminders": {
                "type": "array",
                "maxItems": 100,
                "items": {"type": "object", "required": ["before"], "properties": merged([when, fields()])},
            },
        },
    })
}

fn timing() -> Value {
    json!({
        "cron": text("30 9 * * MON-FRI", "Five fields (Unix), or six or seven with seconds first (Spring, Quartz)."),
        "dialect": {
            "type": "string",
            "enum": ["unix", "spring", "quartz"],
            "description": "Needed for a numeric weekday among six or seven fields.",
        },
        "every": text("15m", "A second or more, counted from `startTime` or from now."),
        "startTime": time("No firing is earlier."),
        "endTime": time("No firing is later."),
        "skipDates": {"type": "array", "maxItems": 1000, "items": {"type": "string", "format": "date"}},
    })
}

fn notification(wanted: impl Fn(&str) -> bool) -> Value {
    let schema = json!(NotificationFields::schema());
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties.filter(|(name, _)| wanted(name)).map(|(name, schema)| (name.clone(), schema.clone())).collect()
}

fn merged<const N: usize>(objects: [Value; N]) -> Value {
    objects.iter().filter_map(Value::as_object).flatten().map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn text(example: &str, about: &str) -> Value {
    json!({"type": "string", "examples": [example], "description": about})
}

fn time(about: &str) -> Value {
    let description = format!("In any form of `triggerTime`. {about}");
    json!({"type": ["string", "number"], "examples": ["2037-03-01T09:00"], "description": description})
}
