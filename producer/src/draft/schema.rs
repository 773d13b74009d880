//! How the OpenAPI document describes a draft.

use punctual_shared::rules::Window;
use serde_json::json;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{ObjectBuilder, OneOfBuilder, Ref, RefOr, Schema, Type, schema::SchemaType},
};

use crate::limits;

/// Stands for a [`Draft`](super::Draft) in the document.
pub struct NotificationFields;

impl PartialSchema for NotificationFields {
    fn schema() -> RefOr<Schema> {
        // Null leaves a field out or, in a PATCH, clears it.
        let field = |types: &[Type], about: &str| {
            let types: SchemaType = types.iter().cloned().chain([Type::Null]).collect();
            ObjectBuilder::new().schema_type(types).description(Some(about))
        };
        let text = |most: usize, about: &str| field(&[Type::String], about).max_length(Some(most));
        let form = |example: &str, about: &str| field(&[Type::String], about).examples([example]);
        let time = "RFC 3339, a local time in `timeZone`, epoch seconds or milliseconds, or `now`.";
        let to = "A URL, e-mail address, chat id, device token or push subscription.";
        let attempts = field(&[Type::Integer], "The default is one more than the retry delays.");
        let fields = [
            ("content", text(limits::CONTENT_BYTES, "What is said.").min_length(Some(1))),
            ("triggerTime", field(&[Type::String, Type::Number], time).examples(["2027-03-01T09:00"])),
            ("delay", form("90s", "From now: `90s`, `1h30m`, `2 days`, `PT15M`.")),
            (
                "timeZone",
                form(
                    "Europe/Berlin",
                    "An IANA name, or an offset. The default is the one in `triggerTime`, else the server's.",
                ),
            ),
            ("channel", form("log", "The default is `webhook` if `to` is a URL, and `log` without `to`.")),
            ("to", field(&[Type::String, Type::Integer, Type::Object], to)),
            ("title", text(limits::TITLE_BYTES, "A subject or heading.")),
            ("data", field(&[Type::Object], "Passed on to the receiver.")),
            ("key", text(limits::NAME_BYTES, "The caller's own name for it, unique within an app and owner.")),
            ("group", text(limits::NAME_BYTES, "A label for listing, counting, moving and cancelling many.")),
            ("expiresAfter", form("15m", "This long after `triggerTime` it becomes EXPIRED and is not sent.")),
            ("maxAttempts", attempts.minimum(Some(1)).maximum(Some(limits::ATTEMPTS))),
            ("shared", field(&[Type::Boolean], "Lets its owner's browser tokens read, move and cancel it.")),
        ];
        let window = OneOfBuilder::new()
            .item(Ref::from_schema_name(Window::name()))
            .item(ObjectBuilder::new().schema_type(Type::Null))
            .description(Some("The hours in `timeZone` that every attempt waits for."));
        let object = ObjectBuilder::new()
            .description(Some("A new notification needs `content`, and one of `triggerTime` and `delay`."))
            .examples([json!({"content": "Stand up", "delay": "5s"})])
            .property("window", window);
        fields.into_iter().fold(object, |object, (name, field)| object.property(name, field)).into()
    }
}

impl ToSchema for NotificationFields {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        schemas.push((Window::name().into_owned(), Window::schema()));
        Window::schemas(schemas);
    }
}
