//! The state of one root's evaluation, and what an expression can see of it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use hcl_edit::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fault::{HclFault, HclResult, LocatedFault};
use super::module::{Declaration, Module, Modules};
use super::place::HclPlace;
use super::value::{Entries, Value};
use crate::files::Files;
use crate::limits;
use crate::yaml::{Source, SourceId};

/// Values are worked out when they are first asked for, so that what has no bearing on Kubernetes
/// costs nothing and cannot fail.
pub(super) struct Evaluator<'e> {
    pub files: &'e Files,
    pub modules: &'e Modules,
    /// The root module's folder, where relative paths start.
    pub folder: &'e Path,
    /// No file outside this folder is read, unless it is in a module.
    pub top: &'e Path,
    /// The values of the root's variables, as far as files give them.
    pub given: &'e Entries,
    /// The root's instance is the first.
    pub instances: RefCell<Vec<Rc<Instance<'e>>>>,
    pub faults: RefCell<Vec<LocatedFault>>,
    pub files_read: RefCell<BTreeSet<PathBuf>>,
    /// While this is given, it gathers the places of the values that are referred to.
    pub watch: RefCell<Option<Watch>>,
    pub steps: Cell<usize>,
    pub depth: Cell<usize>,
}

pub(super) struct Watch {
    /// The types of resource that references do not lead into meanwhile.
    pub is_closed: fn(&str) -> bool,
    pub places: FxHashSet<(SourceId, usize)>,
}

/// One use of a module.
pub(super) struct Instance<'e> {
    pub module: &'e Module,
    /// What the addresses in it start with, such as `module.shop["eu"].`.
    pub prefix: String,
    pub caller: Option<Caller<'e>>,
    /// By address. A value is `None` while it is being worked out.
    pub values: RefCell<FxHashMap<String, Option<Value>>>,
    /// By the name of each module call, the positions of its instances.
    pub children: RefCell<FxHashMap<String, Rc<Expansion<usize>>>>,
}

pub(super) struct Caller<'e> {
    pub instance: usize,
    pub call: Declaration<'e>,
    pub repetition: Repetition,
    /// How many calls lead here from the root.
    pub depth: usize,
}

/// Which of the instances of a block with `count` or `for_each` this is.
#[derive(Clone)]
pub(super) enum Repetition {
    Single,
    Count(Value),
    Each { key: Value, value: Value },
}

pub(super) struct Expansion<T> {
    pub instances: Vec<(Repetition, T)>,
    pub has_count: bool,
    /// The value that decides how many there are, if it is not known. One instance then stands for
    /// them all.
    pub unknown: Option<Value>,
}

/// A name that a `for`, a dynamic block or a template's caller gives a value.
pub(super) struct Binding<'s> {
    pub name: &'s str,
    pub value: Value,
    pub outer: Option<&'s Binding<'s>>,
}

#[derive(Clone, Copy)]
pub(super) struct Scope<'s, 'e> {
    pub evaluator: &'s Evaluator<'e>,
    pub instance: usize,
    pub source: &'s Arc<Source>,
    /// Where the text that was parsed starts in the source.
    pub offset: usize,
    pub repetition: &'s Repetition,
    pub bindings: Option<&'s Binding<'s>>,
    /// It is given in a template file, which sees these values and nothing of the module.
    pub template_variables: Option<&'s Value>,
}

impl<'e> Evaluator<'e> {
    pub fn instance(&self, position: usize) -> Rc<Instance<'e>> {
        Rc::clone(&self.instances.borrow()[position])
    }

    pub fn scope<'s>(
        &'s self,
        instance: usize,
        source: &'s Arc<Source>,
        repetition: &'s Repetition,
    ) -> Scope<'s, 'e> {
        Scope {
            evaluator: self,
            instance,
            source,
            offset: 0,
            repetition,
            bindings: None,
            template_variables: None,
        }
    }

    pub fn spend(&self, steps: usize) -> HclResult<()> {
        self.steps.set(self.steps.get().saturating_add(steps));
        if self.steps.get() > limits::TERRAFORM_STEPS {
            return Err(HclFault::Limit("the steps of one root"));
        }
        Ok(())
    }

    /// Pays for work that goes through all of a value.
    pub fn spend_on(&self, value: &Value) -> HclResult<()> {
        const BYTES_PER_STEP: usize = 64;
        self.spend(value.extent.bytes / BYTES_PER_STEP)
    }

    /// Runs a step that may lead to further ones.
    pub fn nested<T>(&self, step: impl FnOnce() -> HclResult<T>) -> HclResult<T> {
        self.spend(1)?;
        if self.depth.get() >= limits::TERRAFORM_DEPTH {
            return Err(HclFault::Limit("the depth of expressions and references"));
        }

        self.depth.set(self.depth.get() + 1);
        let result = step();
        self.depth.set(self.depth.get() - 1);
        result
    }

    /// Notes why a value cannot be worked out, and gives an unknown one in its place.
    pub fn excuse(&self, fault: HclFault, place: HclPlace, name: &str) -> Value {
        const MOST_NOTED: usize = 100;
        let value = Value::unknown(name).at(Some(place.clone()));

        let mut faults = self.faults.borrow_mut();
        let is_first_limit = matches!(fault, HclFault::Limit(_)) && faults.len() == MOST_NOTED;
        if faults.len() < MOST_NOTED || is_first_limit {
            faults.push(LocatedFault { fault, place });
        }
        value
    }
}

impl<'s, 'e> Scope<'s, 'e> {
    pub fn bind<'b>(&'b self, name: &'b str, value: Value) -> Binding<'b> {
        Binding {
            name,
            value,
            outer: self.bindings,
        }
    }

    pub fn with<'b>(&'b self, binding: &'b Binding<'b>) -> Scope<'b, 'e> {
        Scope {
            bindings: Some(binding),
            ..*self
        }
    }

    pub fn bound(&self, name: &str) -> Option<&'s Value> {
        std::iter::successors(self.bindings, |binding| binding.outer)
            .find(|binding| binding.name == name)
            .map(|binding| &binding.value)
    }

    pub fn place_of(&self, syntax: &impl Span) -> HclPlace {
        HclPlace::Expression(Arc::clone(self.source), self.span_of(syntax))
    }

    pub fn span_of(&self, syntax: &impl Span) -> std::ops::Range<usize> {
        let span = syntax.span().unwrap_or_default();
        span.start + self.offset..span.end + self.offset
    }
}
