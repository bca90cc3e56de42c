//! Follows references, such as `var.sizes["web"].cpu`, to their values.

use hcl_edit::Decorated;
use hcl_edit::expr::{Expression, Traversal, TraversalOperator};

use super::fault::{HclFault, HclResult};
use super::scope::{Repetition, Scope};
use super::value::{HclData, Value};
use crate::paths;

type Steps<'t> = &'t [Decorated<TraversalOperator>];

fn attribute_at(steps: Steps<'_>, position: usize) -> Option<&str> {
    match steps.get(position)?.value() {
        TraversalOperator::GetAttr(name) => Some(name.as_str()),
        _ => None,
    }
}

impl Scope<'_, '_> {
    pub fn traversal(&self, traversal: &Traversal) -> HclResult<Value> {
        let value = match &traversal.expr {
            Expression::Variable(name) => self.reference(name.as_str(), &traversal.operators)?,
            start => self.follow(self.evaluate(start)?, &traversal.operators)?,
        };

        if let Some(watch) = &mut *self.evaluator.watch.borrow_mut() {
            self.evaluator.spend_on(&value)?;
            value.walk(&mut |part| watch.places.extend(part.place.as_ref().map(|at| at.id())));
        }
        Ok(value)
    }

    pub fn reference(&self, root: &str, steps: Steps) -> HclResult<Value> {
        if let Some(value) = self.bound(root) {
            return self.follow(value.clone(), steps);
        }
        if let Some(variables) = self.template_variables {
            return self.follow(element(variables, &root.into())?, steps);
        }

        let undeclared = || HclFault::Undeclared(root.into());
        let name = attribute_at(steps, 0).ok_or_else(undeclared)?;
        let rest = &steps[1..];

        let value = match (root, name, self.repetition) {
            ("count", "index", Repetition::Count(index)) => index.clone(),
            ("each", "key", Repetition::Each { key, .. }) => key.clone(),
            ("each", "value", Repetition::Each { value, .. }) => value.clone(),
            ("path", "root" | "cwd", _) => ".".into(),
            ("path", "module", _) => {
                let own = &self.evaluator.instance(self.instance).module.folder;
                paths::text(&paths::normalize(&paths::route(own, self.evaluator.folder))).into()
            }
            ("terraform" | "tofu" | "self", ..) => Value::unknown(&format!("{root}.{name}")),
            ("module", ..) => return self.module_reference(name, rest),
            ("data" | "ephemeral", ..) => {
                let own = attribute_at(rest, 0).ok_or_else(undeclared)?;
                let value = self.named(format!("{root}.{name}.{own}"))?;
                return self.follow(value, &rest[1..]);
            }
            ("var" | "local", ..) => self.named(format!("{root}.{name}"))?,
            // The line of another resource's argument is that resource's own.
            _ => {
                return Ok(self
                    .follow(self.named(format!("{root}.{name}"))?, rest)?
                    .at(None));
            }
        };
        self.follow(value, rest)
    }

    fn named(&self, address: String) -> HclResult<Value> {
        self.evaluator.named(self.instance, address)
    }

    /// Only the output that is named is worked out, since two modules may each use one of the other.
    fn module_reference(&self, name: &str, steps: Steps) -> HclResult<Value> {
        let evaluator = self.evaluator;
        let children = evaluator.children(self.instance, name)?;

        if let ([(Repetition::Single, child)], Some(output)) =
            (children.instances.as_slice(), attribute_at(steps, 0))
        {
            let value = evaluator.named(*child, format!("output.{output}"))?;
            return self.follow(value, &steps[1..]);
        }

        let address = format!("{}module.{name}", evaluator.instance(self.instance).prefix);
        let value = children.collect(&address, |&child| evaluator.outputs(child));
        self.follow(value, steps)
    }

    fn follow(&self, mut value: Value, steps: Steps) -> HclResult<Value> {
        for (position, step) in steps.iter().enumerate() {
            let key = match step.value() {
                TraversalOperator::GetAttr(name) => name.as_str().into(),
                TraversalOperator::Index(index) => self.evaluate(index)?,
                TraversalOperator::LegacyIndex(index) => (*index.value() as usize).into(),
                splat => return self.splat(&value, splat, &steps[position + 1..]),
            };
            value = element(&value, &key)?;
        }
        Ok(value)
    }

    fn splat(&self, value: &Value, splat: &TraversalOperator, after: Steps) -> HclResult<Value> {
        let items = match &value.data {
            HclData::Unknown(name) => {
                return self.follow(Value::unknown(&format!("{name}.all")), after);
            }
            HclData::Null => &[],
            _ => value.items().unwrap_or(std::slice::from_ref(value)),
        };
        self.evaluator.spend(items.len())?;

        // In the older form, `a.*.b[0]`, brackets index the resulting list.
        let is_outside = |step: &Decorated<TraversalOperator>| {
            matches!(splat, TraversalOperator::AttrSplat(_))
                && matches!(step.value(), TraversalOperator::Index(_))
        };
        let (inside, outside) =
            after.split_at(after.iter().position(is_outside).unwrap_or(after.len()));

        let each = items.iter().map(|item| self.follow(item.clone(), inside));
        self.follow(each.collect::<HclResult<Value>>()?, outside)
    }
}

pub(super) fn element(collection: &Value, key: &Value) -> HclResult<Value> {
    if key.is_unknown() {
        return Ok(Value::derived("index", &[key.clone(), collection.clone()]));
    }
    let name = key.text()?;

    let found = match &collection.data {
        HclData::Map(entries) => entries.get(&*name),
        HclData::List(items) => usize::try_from(key.whole_number()?)
            .ok()
            .and_then(|index| items.get(index)),
        HclData::Open(..) if let Some(value) = collection.get(&name) => Some(value),
        HclData::Open(_, address) | HclData::Unknown(address) => {
            return Ok(Value::unknown(&format!("{address}.{name}")));
        }
        _ => None,
    };
    found
        .cloned()
        .ok_or_else(|| HclFault::NoSuchElement(name.into()))
}
