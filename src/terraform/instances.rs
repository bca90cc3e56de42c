//! The named values of a module's instances: variables, locals, outputs, resources and calls.

use std::rc::Rc;

use hcl_edit::structure::Block;

use super::computed;
use super::fault::{HclFault, HclResult};
use super::module::Declaration;
use super::scope::{Caller, Evaluator, Expansion, Instance, Repetition, Scope};
use super::types;
use super::value::{Entries, HclData, Value};
use crate::limits;
use crate::secrets;

impl Repetition {
    /// What follows a block's name in the address of this instance.
    pub fn suffix(&self) -> String {
        match self {
            Self::Single => String::new(),
            Self::Count(key) | Self::Each { key, .. } => format!("[{}]", key.to_json()),
        }
    }
}

impl<T> Expansion<T> {
    fn none(unknown: Value) -> Self {
        Self {
            instances: Vec::new(),
            has_count: false,
            unknown: Some(unknown),
        }
    }

    /// What a reference to the whole block gives: its one instance, a list or a map.
    pub fn collect(&self, address: &str, value_of: impl Fn(&T) -> Value) -> Value {
        if self.unknown.is_some() {
            return Value::unknown(address);
        }

        let mut entries = Entries::new();
        let mut items = Vec::new();
        for (repetition, instance) in &self.instances {
            match repetition {
                Repetition::Single => return value_of(instance),
                Repetition::Count(_) => items.push(value_of(instance)),
                Repetition::Each { key, .. } => {
                    entries.insert(key.shown().unwrap_or_default().into(), value_of(instance));
                }
            }
        }

        if self.has_count {
            items.into_iter().collect()
        } else {
            entries.into()
        }
    }
}

impl Scope<'_, '_> {
    /// Makes something of each instance that a block's `count` or `for_each` asks for.
    pub fn expand<T>(&self, block: &Block, mut make: impl FnMut(&Repetition) -> T) -> Expansion<T> {
        let count = block.body.get_attribute("count");
        let mut expansion = Expansion {
            instances: Vec::new(),
            has_count: count.is_some(),
            unknown: None,
        };

        let mut repetitions = vec![Repetition::Single];
        if let Some(attribute) = count.or(block.body.get_attribute("for_each")) {
            let name = attribute.key.as_str();
            let value = self.evaluate_or_excuse(&attribute.value, name);

            let known = self.repetitions(&value, expansion.has_count);
            let unknown = match known {
                Ok(Some(known)) => {
                    repetitions = known;
                    None
                }
                Ok(None) => Some(value),
                Err(fault) => Some(self.evaluator.excuse(fault, self.place_of(attribute), name)),
            };
            if let Some(unknown) = unknown {
                repetitions = vec![stand_in(&unknown, expansion.has_count)];
                expansion.unknown = Some(unknown);
            }
        }

        for repetition in repetitions {
            let made = make(&repetition);
            expansion.instances.push((repetition, made));
        }
        expansion
    }

    fn repetitions(&self, value: &Value, is_count: bool) -> HclResult<Option<Vec<Repetition>>> {
        if value.is_unknown() {
            return Ok(None);
        }
        if !is_count {
            let each = |(key, value)| Repetition::Each { key, value };
            let elements = self.elements(value)?;
            return Ok(elements.map(|elements| elements.into_iter().map(each).collect()));
        }

        let count = usize::try_from(value.whole_number()?)
            .map_err(|_| HclFault::NotOfType("a count that is not negative"))?;
        if count > limits::TERRAFORM_INSTANCES {
            return Err(HclFault::Limit("the instances of one root"));
        }
        self.evaluator.spend(count)?;
        Ok(Some(
            (0..count)
                .map(|index| Repetition::Count(index.into()))
                .collect(),
        ))
    }
}

/// The instance that stands for all, where their number is not known.
fn stand_in(unknown: &Value, is_count: bool) -> Repetition {
    if is_count {
        return Repetition::Count(0_usize.into());
    }

    let name = unknown.first_unknown().unwrap_or_default();
    Repetition::Each {
        key: Value::unknown(&format!("{name}.key")),
        value: Value::unknown(&format!("{name}.value")),
    }
}

impl<'e> Evaluator<'e> {
    /// The value of a variable, a local, an output or a resource, by its address in a module.
    pub fn named(&self, position: usize, address: String) -> HclResult<Value> {
        let instance = self.instance(position);
        let full_address = || format!("{}{address}", instance.prefix);

        match instance.values.borrow().get(&address) {
            Some(Some(value)) => return Ok(value.clone()),
            // It refers to itself, if only by way of a module's other outputs.
            Some(None) => return Ok(Value::unknown(&full_address())),
            None => {}
        }
        let Some(declaration) = instance.module.find(&address) else {
            // A file that was not read may declare it.
            if instance.module.unread.is_empty() && instance.module.problems.is_empty() {
                return Err(HclFault::Undeclared(address));
            }
            return Ok(Value::unknown(&full_address()));
        };

        instance.values.borrow_mut().insert(address.clone(), None);
        let value = self.declared_value(position, declaration, &address, &full_address());
        instance
            .values
            .borrow_mut()
            .insert(address, Some(value.clone()));
        Ok(value)
    }

    fn declared_value(
        &self,
        position: usize,
        declaration: Declaration<'e>,
        address: &str,
        full_address: &str,
    ) -> Value {
        let scope = self.scope(position, declaration.source, &Repetition::Single);
        let argument = |name: &str| match declaration.block.body.get_attribute(name) {
            Some(attribute) => scope.evaluate_or_excuse(&attribute.value, full_address),
            None => Value::null(),
        };
        let is_closed = || {
            let watch = self.watch.borrow();
            watch
                .as_ref()
                .is_some_and(|watch| (watch.is_closed)(declaration.label(0)))
        };

        match declaration.block.ident.as_str() {
            "variable" => self.variable(position, declaration, full_address),
            "locals" => argument(address.trim_start_matches("local.")),
            "output" => hidden_if_sensitive(argument("value"), declaration, full_address),
            _ if is_closed() => Value::unknown(full_address),
            _ => self
                .resource(position, declaration, full_address)
                .collect(full_address, Value::clone),
        }
    }

    fn variable(&self, position: usize, declaration: Declaration<'e>, address: &str) -> Value {
        let name = declaration.label(0);
        let body = &declaration.block.body;
        let scope = self.scope(position, declaration.source, &Repetition::Single);

        let mut given = match &self.instance(position).caller {
            None => self.given.get(name).cloned(),
            Some(caller) => caller.call.block.body.get_attribute(name).map(|argument| {
                self.scope(caller.instance, caller.call.source, &caller.repetition)
                    .evaluate_or_excuse(&argument.value, address)
            }),
        };
        if switch(declaration, "nullable") == Some(false) {
            given.take_if(|value| value.is_null());
        }

        let default = body.get_attribute("default");
        let Some(mut value) = given
            .or_else(|| default.map(|default| scope.evaluate_or_excuse(&default.value, address)))
        else {
            return Value::unknown(address);
        };

        if let Some(constraint) = body.get_attribute("type") {
            value = types::convert(value, &constraint.value, &scope)
                .unwrap_or_else(|fault| self.excuse(fault, declaration.place(), address));
        }
        hidden_if_sensitive(value, declaration, address)
    }

    /// The instances of a resource, of a data source, or of the arguments of a module call.
    pub fn resource(
        &self,
        position: usize,
        declaration: Declaration<'e>,
        address: &str,
    ) -> Expansion<Value> {
        let outer = self.scope(position, declaration.source, &Repetition::Single);

        outer.expand(declaration.block, |repetition| {
            let address = format!("{address}{}", repetition.suffix());
            let scope = self.scope(position, declaration.source, repetition);

            let mut arguments = scope.arguments(&declaration.block.body, &address);
            if let Err(fault) = computed::add(declaration, &mut arguments, &scope) {
                self.excuse(fault, declaration.place(), &address);
            }
            Value::from(HclData::Open(arguments.into(), address.into()))
                .at(Some(declaration.place()))
        })
    }

    /// The instances of a module call. One that is not in the repository has none, and is unknown.
    pub fn children(&self, position: usize, name: &str) -> HclResult<Rc<Expansion<usize>>> {
        let instance = self.instance(position);
        if let Some(children) = instance.children.borrow().get(name) {
            return Ok(Rc::clone(children));
        }

        let address = format!("module.{name}");
        let call = instance.module.find(&address);
        let call = call.ok_or_else(|| HclFault::Undeclared(address.clone()))?;

        // This also stands while the call's own `count` is worked out, which may refer to it.
        let unknown = Rc::new(Expansion::none(Value::unknown(&address)));
        instance
            .children
            .borrow_mut()
            .insert(name.into(), Rc::clone(&unknown));
        let folder = instance.module.folder_called_by(call);
        let Some(module) = folder.and_then(|folder| self.modules.get(&folder)) else {
            return Ok(unknown);
        };

        let depth = instance.caller.as_ref().map_or(0, |caller| caller.depth) + 1;
        if depth > limits::TERRAFORM_MODULE_DEPTH {
            return Err(HclFault::Limit("the depth of module calls"));
        }
        if self.instances.borrow().len() > limits::TERRAFORM_INSTANCES {
            return Err(HclFault::Limit("the instances of one root"));
        }

        let scope = self.scope(position, call.source, &Repetition::Single);
        let children = Rc::new(scope.expand(call.block, |repetition| {
            let mut instances = self.instances.borrow_mut();
            instances.push(Rc::new(Instance {
                module,
                prefix: format!("{}{address}{}.", instance.prefix, repetition.suffix()),
                caller: Some(Caller {
                    instance: position,
                    call,
                    repetition: repetition.clone(),
                    depth,
                }),
                values: Default::default(),
                children: Default::default(),
            }));
            instances.len() - 1
        }));
        instance
            .children
            .borrow_mut()
            .insert(name.into(), Rc::clone(&children));
        Ok(children)
    }

    pub fn outputs(&self, position: usize) -> Value {
        let module = self.instance(position).module;

        Value::map(module.declarations("output").filter_map(|output| {
            let value = self.named(position, output.address()?).ok()?;
            Some((output.label(0), value))
        }))
    }
}

fn switch(declaration: Declaration, name: &str) -> Option<bool> {
    declaration.block.body.get_attribute(name)?.value.as_bool()
}

fn hidden_if_sensitive(value: Value, declaration: Declaration, address: &str) -> Value {
    let is_on = |name| switch(declaration, name) == Some(true);

    if is_on("sensitive") || is_on("ephemeral") {
        hidden(&value, address)
    } else {
        value
    }
}

/// A sensitive value is never shown. It goes no further than this, and is taken out of every line
/// of the source that a report quotes.
pub(super) fn hidden(value: &Value, name: &str) -> Value {
    if value.is_null() {
        return value.clone();
    }

    value.walk(&mut |part| {
        if let HclData::Text(..) | HclData::Number(_) = part.data {
            secrets::record_value(&part.text().unwrap_or_default());
        }
    });
    Value::unknown(name)
}
