//! Holds an object to the API's types. A field that the table lacks is passed over, since a newer
//! cluster may know it.

use super::{combinations, forms};
use crate::model::header::Meta;
use crate::model::reader::Reader;
use crate::model::schema::{self, SchemaField};
use crate::spelling;
use crate::yaml::{EditValue, Lookup, Scalar, YamlNode};

/// The OpenAPI calls these required, and validation does not, or a check of its own has better
/// words.
const MAY_BE_LEFT_OUT: &[(&str, &str)] = &[
    ("Container", "name"),
    ("DaemonSetSpec", "selector"),
    ("DaemonSetSpec", "template"),
    ("DeploymentSpec", "selector"),
    ("DeploymentSpec", "template"),
    ("HTTPHeader", "value"),
    ("ISCSIVolumeSource", "lun"),
    ("JobSpec", "template"),
    ("LimitRangeSpec", "limits"),
    ("PodAffinityTerm", "topologyKey"),
    ("PodFailurePolicy", "rules"),
    ("PodSpec", "containers"),
    ("PreferredSchedulingTerm", "preference"),
    ("SleepAction", "seconds"),
    ("StatefulSetSpec", "selector"),
    ("StatefulSetSpec", "template"),
    ("Sysctl", "value"),
];

pub fn check<'a>(meta: &Meta<'a>, reader: &mut Reader<'a>) {
    let is_current = meta
        .facts()
        .is_some_and(|facts| facts.api_version() == meta.api_version());

    reader.inessential(|reader| match (meta.kind, meta.api_version()) {
        ("HorizontalPodAutoscaler", "autoscaling/v1") => {
            of_struct("HorizontalPodAutoscalerV1", meta.yaml, reader)
        }
        ("Namespace", "v1") => combinations::check("Namespace", meta.yaml, reader),
        // A claim is in the table only as part of a StatefulSet.
        ("PersistentVolumeClaim", _) => {}
        (kind, _) if is_current => of_struct(kind, meta.yaml, reader),
        _ => {}
    });
}

fn of_struct<'a>(type_name: &str, mapping: YamlNode<'a>, reader: &mut Reader<'a>) {
    let fields = schema::fields_of(type_name);
    let mut has_a_placeholder_key = false;
    for (key, value) in mapping.entries() {
        match fields.iter().find(|field| field.name == key.text()) {
            Some(field) => of_value(field.type_name, (type_name, field), value, reader),
            None => has_a_placeholder_key |= key.is_placeholder(),
        }
    }

    let is_missing = |field: &&SchemaField| {
        field.is_required
            && !combinations::is_given(mapping, field.name)
            && !MAY_BE_LEFT_OUT.contains(&(type_name, field.name))
    };

    // A placeholder may stand for whatever seems to be missing.
    if has_a_placeholder_key {
        return;
    }
    for field in fields.iter().filter(is_missing) {
        reader.refuse(
            mapping.get(field.name).unwrap_or(mapping),
            format!("{} is required here", field.name),
            "give it a value",
        );
    }
    combinations::check(type_name, mapping, reader);
}

/// `place` is the field that holds the value, with the type that has that field.
fn of_value<'a>(
    type_name: &str,
    place: (&str, &SchemaField),
    value: YamlNode<'a>,
    reader: &mut Reader<'a>,
) {
    if value.is_null() || value.is_placeholder() {
        return;
    }

    if let Some(item_type) = type_name.strip_prefix("[]") {
        for item in reader.list(Some(value)).items() {
            of_value(item_type, place, item, reader);
        }
    } else if let Some(entry_type) = type_name.strip_prefix("{}") {
        for (key, entry) in reader.mapping(Some(value)).entries() {
            forms::check_key(place.1.name, key, reader);
            of_value(entry_type, place, entry, reader);
        }
    } else if is_file_mode(type_name, place.1) && value.scalar() == Some(Scalar::Text) {
        reader.quoted_mode(value);
    } else if schema::fields_of(type_name).is_empty() {
        of_scalar(type_name, value, reader);
        of_enum(place, value, reader);
        forms::check(place.0, place.1.name, value, reader);
    } else if reader.mapping(Some(value)).is_some() {
        of_struct(type_name, value, reader);
    }
}

fn is_file_mode(type_name: &str, field: &SchemaField) -> bool {
    type_name == "int32" && matches!(field.name, "mode" | "defaultMode")
}

fn of_scalar<'a>(type_name: &str, value: YamlNode<'a>, reader: &mut Reader<'a>) {
    match (type_name, value.scalar()) {
        ("string", _) => _ = reader.text(Some(value)),
        ("boolean", _) => _ = reader.flag(Some(value)),
        ("Quantity", _) => _ = reader.quantity(value),
        ("int64", Some(Scalar::Int(_))) | ("IntOrString", Some(Scalar::Text)) => {}
        (_, Some(Scalar::Int(number))) if i32::try_from(number).is_ok() => {}
        // kubectl sends 2.0 as 2.
        (_, Some(Scalar::Float(number))) if number.fract() == 0.0 => {}
        ("int32" | "int64" | "IntOrString", _) => _ = reader.count(Some(value)),
        _ => {}
    }
}

fn of_enum<'a>((owner, field): (&str, &SchemaField), value: YamlNode<'a>, reader: &mut Reader<'a>) {
    let written = value.text();
    let mut values = field.values.split(',');
    let is_of_a_later_version = owner == "Toleration" && matches!(written, "Lt" | "Gt");
    if field.values.is_empty()
        || written.is_empty()
        || is_of_a_later_version
        || values.clone().any(|known| known == written)
    {
        return;
    }

    let problem = format!("`{written}` is not a value of {}", field.name);
    let cure = format!(
        "write one of {}{}",
        field.values.replace(',', ", "),
        spelling::suggestion(written, values.clone())
    );
    match values.find(|known| known.eq_ignore_ascii_case(written)) {
        Some(intended) => reader.refuse_spelling(
            value,
            problem,
            format!("write {intended}"),
            EditValue::Text(intended.into()),
        ),
        None => reader.refuse(value, problem, cure),
    }
}
