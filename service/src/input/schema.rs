//! Describes a body that is read into several structs.

use utoipa::openapi::{Object, RefOr, Schema};

/// One object with the properties of all `parts`, apart from those named in `without`. The first part gives the rest.
pub(crate) fn merged_schema(parts: &[RefOr<Schema>], without: &[&str]) -> RefOr<Schema> {
    let mut objects = parts.iter().map(|part| match part {
        RefOr::T(Schema::Object(object)) => object.clone(),
        _ => unreachable!("each part is the schema of a struct"),
    });
    let mut merged: Object = objects.next().unwrap_or_default();
    merged.properties.extend(objects.flat_map(|object| object.properties));
    merged.properties.retain(|name, _| !without.contains(&name.as_str()));
    merged.into()
}
