//! Assign, AssignMetadata and ModifySet.

use serde_json::{Value, json};

use super::selection;
use crate::expressions::Fault;
use crate::model::Meta;
use crate::policy::engine::{self, Answer, Engine};
use crate::policy::reach::Reach;
use crate::policy::request::{Request, items, place, printed, text};
use crate::yaml::YamlNode;

/// One step of a `location`.
#[derive(Debug, PartialEq, Eq)]
pub enum LocationStep<'l> {
    Field(&'l str),
    /// The items of a list whose key has a value, or all of them for `*`.
    Item(&'l str, &'l str),
}

/// Reads a path such as `spec.containers[name: *].resources."a.b"`.
pub fn parse_location(mut rest: &str) -> Option<Vec<LocationStep<'_>>> {
    let mut steps = Vec::new();

    while let Some(first) = rest.chars().next() {
        let (step, after) = match first {
            '[' => {
                let (inside, after) = rest[1..].split_once(']')?;
                let (key, value) = inside.split_once(':')?;
                (
                    LocationStep::Item(key.trim(), value.trim().trim_matches(['"', '\''])),
                    after,
                )
            }
            '"' | '\'' => rest[1..]
                .split_once(first)
                .map(|(name, after)| (LocationStep::Field(name), after))?,
            _ => {
                let (name, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
                (
                    LocationStep::Field(Some(name.trim()).filter(|name| !name.is_empty())?),
                    after,
                )
            }
        };
        steps.push(step);
        rest = after.strip_prefix('.').unwrap_or(after);
    }
    Some(steps)
}

pub struct Mutator {
    kind: String,
    spec: Value,
}

impl Mutator {
    pub fn new(meta: &Meta) -> Self {
        Self {
            kind: meta.kind.into(),
            spec: meta.spec().map(YamlNode::to_json).unwrap_or_default(),
        }
    }

    pub(super) fn apply(
        &self,
        request: &Request,
        is_generated: bool,
    ) -> Result<Option<Value>, Fault> {
        let applies =
            self.kind == "AssignMetadata" || selection::applies_to(&self.spec["applyTo"], request);
        if !applies || !selection::selects(&self.spec["match"], request, is_generated)? {
            return Ok(None);
        }

        let parameters = &self.spec["parameters"];
        let value = match (
            self.kind.as_str(),
            parameters["assign"]["fromMetadata"]["field"].as_str(),
        ) {
            ("ModifySet", _) => &parameters["values"]["fromList"],
            ("Assign" | "AssignMetadata", Some(field)) => &request.object()["metadata"][field],
            ("Assign" | "AssignMetadata", None) => parameters["assign"]
                .get("value")
                .ok_or_else(|| Fault::needs("external data"))?,
            (kind, _) => return Err(Fault::lacks(kind)),
        };

        let unreadable = || Fault::needs("a location that rolllint cannot read");
        let steps = parse_location(text(&self.spec["location"])).ok_or_else(unreadable)?;
        let mut tests = Vec::new();
        for test in items(&parameters["pathTests"]) {
            tests.push((
                parse_location(text(&test["subPath"]))
                    .ok_or_else(unreadable)?
                    .len(),
                test["condition"] == "MustExist",
            ));
        }
        if self.kind == "AssignMetadata" {
            tests.push((steps.len(), false));
        }

        Ok(Assignment {
            mutator: self,
            steps: &steps,
            tests,
            value,
        }
        .below(request.object(), 0))
    }
}

struct Assignment<'m> {
    mutator: &'m Mutator,
    steps: &'m [LocationStep<'m>],
    /// Each as a number of steps, and whether something must be there or must not.
    tests: Vec<(usize, bool)>,
    value: &'m Value,
}

impl Assignment<'_> {
    /// The new value for what is at some depth. It is `None` if a test keeps it as it is.
    fn below(&self, current: &Value, depth: usize) -> Option<Value> {
        if self.tests.contains(&(depth, current.is_null())) {
            return None;
        }

        match self.steps.get(depth) {
            None => Some(self.new_value(current)),
            Some(LocationStep::Field(name)) => {
                let inner = self.below(&current[name], depth + 1)?;
                let mut changed = current.clone();
                *place(&mut changed, &[name]) = inner;
                Some(changed)
            }
            Some(LocationStep::Item(key, wanted)) => {
                let is_meant = |item: &Value| *wanted == "*" || printed(&item[key]) == *wanted;
                let mut list: Vec<_> = items(current)
                    .iter()
                    .map(|item| match self.below(item, depth + 1) {
                        Some(changed) if is_meant(item) => changed,
                        _ => item.clone(),
                    })
                    .collect();

                if *wanted != "*" && !list.iter().any(is_meant) {
                    let mut added = self.below(&Value::Null, depth + 1)?;
                    *place(&mut added, &[key]) = json!(wanted);
                    list.push(added);
                }
                if list.is_empty() {
                    None
                } else {
                    Some(list.into())
                }
            }
        }
    }

    fn new_value(&self, current: &Value) -> Value {
        if self.mutator.kind != "ModifySet" {
            return self.value.clone();
        }

        let [own, given] = [current, self.value].map(items);
        if self.mutator.spec["parameters"]["operation"] == "prune" {
            own.iter()
                .filter(|item| !given.contains(item))
                .cloned()
                .collect()
        } else {
            own.iter()
                .chain(given.iter().filter(|item| !own.contains(item)))
                .cloned()
                .collect()
        }
    }
}

impl Engine for Mutator {
    fn reach(&self) -> Reach {
        selection::reach(&self.spec["match"])
    }

    fn mutate(&self, request: &Request) -> Answer<Option<Value>> {
        self.apply(request, false)
            .or_else(|fault| engine::answer(Err(fault), &Value::Null).map(|()| None))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_has_fields_items_and_quotes() {
        use LocationStep::{Field, Item};
        assert_eq!(
            parse_location(r#"spec.containers[name: *]."a.b""#).unwrap(),
            [
                Field("spec"),
                Field("containers"),
                Item("name", "*"),
                Field("a.b")
            ]
        );
        assert_eq!(parse_location("spec..x"), None);
    }
}
