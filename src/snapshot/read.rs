//! Reads a dump one object at a time, since a large cluster's does not fit in memory.

use std::fmt;
use std::io::{self, BufRead, Read};
use std::path::Path;
use std::time::SystemTime;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{header, trim};
use crate::limits;
use crate::model::Header;
use crate::problem::Problem;
use crate::yaml::{self, Origin, Source};

#[derive(Default)]
pub struct Snapshot {
    /// Each object as one line, after its kind, namespace and name.
    lines: Vec<([String; 3], String)>,
    /// The latest time at which a node reported, as it is written.
    last_heartbeat: String,
    pub objects_read: usize,
    /// The namespaces that it was narrowed to. If there are none, it has all.
    pub namespaces: Vec<String>,
    /// What its taker was not allowed to list.
    pub denied: Vec<String>,
}

impl Snapshot {
    pub fn read(path: &Path, input: impl BufRead, namespaces: &[String]) -> Result<Self, Problem> {
        let mut snapshot = Self {
            namespaces: namespaces.to_vec(),
            ..Self::default()
        };
        snapshot.add_dump(path, input)?;

        if snapshot.lines.is_empty() {
            return Err(Problem::new(
                path,
                "holds no objects of a cluster; `rolllint snapshot --command` shows how to get \
                 them",
            ));
        }
        snapshot.put_in_order();
        Ok(snapshot)
    }

    pub(super) fn add_dump(&mut self, path: &Path, mut input: impl BufRead) -> Result<(), Problem> {
        let start = input
            .fill_buf()
            .map_err(|error| Problem::unreadable(path, error))?;
        if !start.trim_ascii_start().starts_with(b"{") {
            return self.read_yaml(path, input);
        }

        self.read_json(input).map_err(|error| {
            Problem::new(path, format!("broken JSON: {error}")).on_line(Some(error.line()))
        })
    }

    pub(super) fn put_in_order(&mut self) {
        self.lines.sort();
        self.lines.dedup_by(|one, other| one.0 == other.0);
    }

    pub(super) fn has_namespaced_objects(&self) -> bool {
        self.lines
            .iter()
            .any(|([_, namespace, _], _)| !namespace.is_empty())
    }

    /// Several dumps may follow each other.
    fn read_json(&mut self, mut input: impl BufRead) -> serde_json::Result<()> {
        while skip_space(&mut input).map_err(serde_json::Error::io)? {
            serde_json::Deserializer::from_reader(&mut input).deserialize_map(Dump(self))?;
        }
        Ok(())
    }

    fn read_yaml(&mut self, path: &Path, input: impl Read) -> Result<(), Problem> {
        let mut bytes = Vec::new();
        input
            .take(limits::FILE_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| Problem::unreadable(path, error))?;
        if bytes.len() as u64 > limits::FILE_BYTES {
            return Err(Problem::new(
                path,
                format!(
                    "is larger than {} MiB, which is rolllint's limit for YAML; dump it as JSON \
                     in UTF-8",
                    limits::FILE_BYTES >> 20
                ),
            ));
        }

        let source = Source::decode(path, &bytes, Origin::Stream);
        for parsed in yaml::parse(&source) {
            let document = parsed.map_err(|error| {
                Problem::at(
                    &source,
                    error.offset,
                    format!("broken YAML: {}", error.message),
                )
            })?;
            for header in Header::all_in(&document) {
                let mut object = header.yaml.to_json();
                (object["apiVersion"], object["kind"]) =
                    (header.api_version.into(), header.kind.into());
                self.add(&object);
            }
        }
        Ok(())
    }

    fn add(&mut self, object: &Value) {
        self.objects_read += 1;

        let place = if object["kind"] == "Namespace" {
            "name"
        } else {
            "namespace"
        };
        if let Some(own) = object["metadata"][place].as_str()
            && !self.namespaces.is_empty()
            && !self.namespaces.iter().any(|wanted| wanted == own)
        {
            return;
        }
        for condition in object["status"]["conditions"]
            .as_array()
            .into_iter()
            .flatten()
        {
            if let Some(time) = condition["lastHeartbeatTime"]
                .as_str()
                .filter(|time| **time > *self.last_heartbeat)
            {
                self.last_heartbeat = time.into();
            }
        }

        if let Some(trimmed) = trim::trim(object) {
            let key = ["/kind", "/metadata/namespace", "/metadata/name"].map(|pointer| {
                trimmed
                    .pointer(pointer)
                    .and_then(Value::as_str)
                    .unwrap_or_default()
                    .to_owned()
            });
            self.lines.push((key, trimmed.to_string()));
        }
    }

    pub fn objects_kept(&self) -> usize {
        self.lines.len()
    }

    /// Nodes report every few minutes, so their last report dates a dump. `otherwise` stands in
    /// where there is none.
    pub fn text(&self, otherwise: SystemTime) -> String {
        let taken = humantime::parse_rfc3339(&self.last_heartbeat).unwrap_or(otherwise);
        let mut text = format!(
            "# `rolllint snapshot` made this from a cluster. In a repository, rolllint finds it by itself.\n---\n{}\n",
            header::header(taken, &self.namespaces, &self.denied)
        );

        for (_, line) in &self.lines {
            text += &format!("---\n{}\n", dated(line, taken));
        }
        text
    }
}

/// Says whether anything is left.
fn skip_space(input: &mut impl BufRead) -> io::Result<bool> {
    loop {
        match input.fill_buf()?.first() {
            Some(byte) if byte.is_ascii_whitespace() => input.consume(1),
            first => return Ok(first.is_some()),
        }
    }
}

/// One object, or a list of them.
struct Dump<'s>(&'s mut Snapshot);

impl<'de> Visitor<'de> for Dump<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object or a list of objects")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        let mut rest = Map::new();

        while let Some(key) = map.next_key::<String>()? {
            if key == "items" {
                map.next_value_seed(Items {
                    snapshot: self.0,
                    list: &rest,
                })?;
            } else {
                rest.insert(key, map.next_value()?);
            }
        }

        if !rest
            .get("kind")
            .and_then(Value::as_str)
            .unwrap_or("List")
            .ends_with("List")
        {
            self.0.add(&rest.into());
        }
        Ok(())
    }
}

struct Items<'i> {
    snapshot: &'i mut Snapshot,
    /// What came before them. The API server gives the kind of a typed list's items only there.
    list: &'i Map<String, Value>,
}

impl<'de> DeserializeSeed<'de> for Items<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Items<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a list of objects")
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut items: S) -> Result<(), S::Error> {
        while let Some(mut item) = items.next_element::<Map<String, Value>>()? {
            for key in ["apiVersion", "kind"] {
                if let Some(of_list) = self.list.get(key).and_then(Value::as_str) {
                    item.entry(key)
                        .or_insert(of_list.trim_end_matches("List").into());
                }
            }
            self.snapshot.add(&item.into());
        }
        Ok(())
    }
}

/// Gives each condition that has a start the time of the snapshot as its `lastProbeTime`, which says
/// how long a pod had been unready by then. Healthy objects have no such condition.
fn dated(line: &str, taken: SystemTime) -> String {
    let probed = format!(
        "\"lastProbeTime\":\"{}\",",
        humantime::format_rfc3339_seconds(taken)
    );
    line.replace(
        "\"lastTransitionTime\":",
        &(probed + "\"lastTransitionTime\":"),
    )
}
