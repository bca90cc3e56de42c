//! A rule's `context`, and the `{{ }}` that read it.

use std::collections::BTreeMap;
use std::rc::Rc;

use jmespath::{Rcvar, Variable};
use serde_json::{Value, json};

use super::query;
use crate::expressions::Fault;
use crate::expressions::budget::{self, Overrun};
use crate::policy::request::{Request, UNKNOWN_USER, items, printed, text};

#[derive(Clone)]
pub(super) struct RuleContext {
    names: BTreeMap<String, Rcvar>,
    /// Each word that stands for something which is not known, with what that needs.
    unknown: Vec<(String, Rc<Fault>)>,
}

fn variable(value: &Value) -> Rcvar {
    Rcvar::new(Variable::try_from(value).unwrap_or(Variable::Null))
}

impl RuleContext {
    pub fn new(request: &Request) -> Self {
        let root = request.query_root.get_or_init(|| {
            let mut root =
                json!({"request": request.whole(), "images": images(&request.object()["spec"])});
            if let Some(controller) = request.controller {
                (root["serviceAccountName"], root["serviceAccountNamespace"]) =
                    (controller.into(), "kube-system".into());
            }
            if let Some(workload) = &request.workload {
                root["request"]["workload"] = workload.clone();
            }
            variable(&root)
        });

        let mut unknown = Vec::from(
            ["request.roles", "request.clusterRoles"]
                .map(|word| (word.into(), Fault::needs("the user's roles").into())),
        );
        if request.controller.is_none() {
            unknown.extend(
                ["userInfo", "serviceAccountNamespace", "{serviceAccountName"]
                    .map(|word| (word.into(), Fault::needs(UNKNOWN_USER).into())),
            );
        }
        Self {
            names: root.as_object().cloned().unwrap_or_default(),
            unknown,
        }
    }

    /// A copy for one element of a `foreach`.
    pub fn with_element(&self, element: &Value, index: usize, depth: usize) -> Result<Self, Fault> {
        self.pay_for_names()?;
        budget::spend_on(element)?;

        let mut context = self.clone();
        let element = variable(element);
        for suffix in [String::new(), depth.to_string()] {
            context
                .names
                .insert(format!("element{suffix}"), Rcvar::clone(&element));
            context.set(&format!("elementIndex{suffix}"), &index.into());
        }
        Ok(context)
    }

    /// The names are copied for each element and each search.
    fn pay_for_names(&self) -> Result<(), Overrun> {
        let unknown = self.unknown.iter().map(|(name, _)| name);
        self.names.keys().chain(unknown).try_for_each(|name| {
            budget::spend(1)?;
            budget::spend_on_bytes(name.len())
        })
    }

    fn set(&mut self, name: &str, value: &Value) {
        self.names.insert(name.into(), variable(value));
    }

    /// Kyverno loads an entry only once it is used, so one that is not known is no fault before
    /// that.
    pub fn load(&mut self, entries: &Value, request: &Request) {
        for entry in items(entries) {
            let name = text(&entry["name"]);
            match self.value_of(entry, request) {
                Ok(value) => self.set(name, &value),
                Err(Fault::Error(error)) => self.unknown.push((
                    name.into(),
                    Fault::needs(format!("{name}, which fails here: {error}")).into(),
                )),
                Err(unknown) => self.unknown.push((name.into(), unknown.into())),
            }
        }
    }

    fn value_of(&self, entry: &Value, request: &Request) -> Result<Value, Fault> {
        if entry["configMap"].is_object() {
            let reference = self.substitute(&entry["configMap"])?;
            let found = request.around.objects(
                "ConfigMap",
                reference["namespace"].as_str().unwrap_or("default"),
            );
            let object = found
                .iter()
                .find(|object| reference["name"] == object.meta.name);
            let Some(object) = object else {
                return Err(Fault::needs(format!(
                    "the ConfigMap {}, which is not in the input",
                    text(&reference["name"])
                )));
            };

            let config_map = object.meta.yaml.to_json();
            budget::spend_on(&config_map)?;
            return Ok(config_map);
        }

        let Some(definition) = entry.get("variable") else {
            let kind = ["apiCall", "imageRegistry", "globalReference"]
                .into_iter()
                .find(|kind| entry.get(kind).is_some());
            return Err(Fault::needs(format!(
                "the answer to its {}",
                kind.unwrap_or("context")
            )));
        };

        let value = self.substitute(&definition["value"])?;
        let found = match definition["jmesPath"]
            .as_str()
            .map(|path| self.substitute_in(path).map(|path| printed(&path)))
            .transpose()?
        {
            Some(path) if value.is_null() => self.search(&path)?,
            Some(path) => query::search(&path, &variable(&value))?,
            None => value,
        };
        if found.is_null() {
            self.substitute(&definition["default"])
        } else {
            Ok(found)
        }
    }

    /// It is null for a key that is missing.
    pub fn search(&self, expression: &str) -> Result<Value, Fault> {
        self.pay_for_names()?;

        let marked = format!("{{{}", expression.trim());
        let mentions = |word: &str| {
            marked.match_indices(word).any(|(at, _)| {
                !marked[at + word.len()..].starts_with(char::is_alphanumeric)
                    && !marked[..at].ends_with(char::is_alphanumeric)
            })
        };
        if let Some((_, fault)) = self.unknown.iter().find(|(word, _)| mentions(word)) {
            return Err(Fault::clone(fault));
        }
        // Autogen rewrites a rule's text, and so misses a quoted name. Authors use that to reach
        // the workload itself.
        let expression =
            expression.replace("request.\"object\"", "(request.workload || request.object)");
        query::search(
            &expression,
            &Rcvar::new(Variable::Object(self.names.clone())),
        )
    }

    pub fn substitute(&self, tree: &Value) -> Result<Value, Fault> {
        budget::spend(1)?;

        match tree {
            Value::String(text) => self.substitute_in(text),
            Value::Array(items) => items.iter().map(|item| self.substitute(item)).collect(),
            Value::Object(entries) => entries
                .iter()
                .map(|(key, value)| {
                    Ok((printed(&self.substitute_in(key)?), self.substitute(value)?))
                })
                .collect(),
            other => Ok(other.clone()),
        }
    }

    /// Text that is one variable and no more takes that variable's type. Inner variables come
    /// first.
    pub fn substitute_in(&self, written: &str) -> Result<Value, Fault> {
        if written.contains("$(.") {
            return Err(Fault::lacks("a reference to another part of the policy"));
        }

        let mut text = written.replace("\\{{", "\u{1}");
        loop {
            budget::spend_on_bytes(text.len())?;

            let Some(start) = text.rfind("{{") else {
                break;
            };
            let Some(end) = closing(&text[start + 2..]).map(|length| start + 2 + length) else {
                break;
            };

            let value = self.required(text[start + 2..end].trim_start_matches('-'))?;
            if start == 0 && end + 2 == text.len() {
                return Ok(value);
            }
            text.replace_range(start..end + 2, &printed(&value).replace("{{", "\u{1}"));
        }
        Ok(text.replace('\u{1}', "{{").into())
    }

    /// Kyverno fails on a plain path that leads nowhere.
    fn required(&self, expression: &str) -> Result<Value, Fault> {
        let value = self.search(expression)?;
        let is_path = query::is_plain_path(expression);

        match value {
            Value::Null if is_path && !expression.contains("oldObject") => Err(Fault::Error(
                format!("the variable {} has no value", expression.trim()),
            )),
            value => Ok(value),
        }
    }
}

/// Where the `}}` of a variable is, past any braces of its own.
fn closing(text: &str) -> Option<usize> {
    let mut open = 0_usize;

    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'}' if open == 0 && text[at..].starts_with("}}") => return Some(at),
            b'}' => open = open.saturating_sub(1),
            b'{' => open += 1,
            _ => {}
        }
    }
    None
}

/// Each container's image, taken apart.
fn images(spec: &Value) -> Value {
    let lists = ["containers", "initContainers", "ephemeralContainers"]
        .into_iter()
        .filter(|list| spec[list].is_array());
    lists
        .map(|list| {
            (
                list,
                items(&spec[list])
                    .iter()
                    .map(|container| (text(&container["name"]), image(text(&container["image"]))))
                    .collect::<Value>(),
            )
        })
        .collect()
}

fn image(written: &str) -> Value {
    let (rest, digest) = written.split_once('@').unwrap_or((written, ""));
    let (rest, tag) = rest
        .rsplit_once(':')
        .filter(|(_, tag)| !tag.contains('/'))
        .unwrap_or((rest, if digest.is_empty() { "latest" } else { "" }));
    let (registry, path) = rest
        .split_once('/')
        .filter(|(host, _)| host.contains(['.', ':']) || *host == "localhost")
        .unwrap_or(("docker.io", rest));

    let with_tag = format!("{registry}/{path}:{tag}");
    let reference = if digest.is_empty() {
        with_tag.clone()
    } else {
        format!("{registry}/{path}@{digest}")
    };
    let parts = [
        ("registry", registry),
        ("path", path),
        ("name", path.rsplit('/').next().unwrap_or(path)),
        ("tag", tag),
        ("digest", digest),
        ("reference", &reference),
        ("referenceWithTag", &with_tag),
    ];
    parts
        .into_iter()
        .filter(|(_, part)| !part.is_empty())
        .collect()
}
