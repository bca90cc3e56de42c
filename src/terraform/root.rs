//! Evaluates a root module for one environment, and gives the resources that are asked for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hcl_edit::expr::{Expression, ObjectKey};
use rustc_hash::FxHashSet;

use super::fault::{HclFault, LocatedFault};
use super::instances;
use super::module::{Declaration, Module, Modules};
use super::place::HclPlace;
use super::scope::{Evaluator, Instance, Repetition, Watch};
use super::value::{Entries, HclData, Value};
use super::variables::{self, Overrides, VariableSet};
use crate::files::Files;
use crate::problem::Problem;
use crate::yaml::SourceId;

pub struct Root<'r> {
    pub module: &'r Module,
    pub modules: &'r Modules,
    pub overrides: &'r Overrides,
    pub files: &'r Files,
    /// The top of the repository.
    pub top: &'r Path,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Resource,
    Data,
    /// It is the call of a module that is not in the repository.
    RemoteModule,
}

/// One instance of a resource.
pub struct Resource {
    pub role: Role,
    /// Its type, such as `helm_release`, or the `source` of a module.
    pub kind: String,
    pub address: String,
    pub arguments: Value,
    pub place: HclPlace,
    /// The position of its provider's configuration, if that is written anywhere.
    pub provider: Option<usize>,
    /// The unknown value that decides whether it is made, and how often.
    pub depends_on_unknown: Option<String>,
    /// The text of its `ignore_changes`.
    pub ignored_changes: String,
}

pub struct ProviderConfiguration {
    /// It is as in `helm.east`, or `helm` for a default one.
    pub name: String,
    /// The address of the module that has it, which is empty for the root.
    pub module: String,
    pub arguments: Value,
}

#[derive(Default)]
pub struct Evaluation {
    pub resources: Vec<Resource>,
    pub providers: Vec<ProviderConfiguration>,
    pub faults: Vec<LocatedFault>,
    /// What `file` and its kin read.
    pub files_read: BTreeSet<PathBuf>,
    /// The places of the values that other resources use too.
    pub shared: FxHashSet<(SourceId, usize)>,
}

impl<'r> Root<'r> {
    /// `is_wanted` is asked about each type of resource, and about each remote module's source.
    pub fn evaluate(
        &self,
        environment: &VariableSet,
        is_wanted: fn(&str) -> bool,
    ) -> Result<Evaluation, Problem> {
        let given = variables::given(
            environment,
            self.overrides,
            &self.evaluator(&Entries::new()),
        )?;
        let evaluator = self.evaluator(&given);

        // A sensitive value may stand next to a line that a report quotes, even if nothing uses it.
        for variable in self.module.declarations("variable") {
            let sensitive = variable.block.body.get_attribute("sensitive");
            if sensitive.is_some_and(|flag| flag.value.as_bool() == Some(true)) {
                _ = evaluator.named(0, variable.address().unwrap_or_default());
            }
        }

        let mut walk = Walk {
            evaluator: &evaluator,
            is_wanted,
            found: Evaluation::default(),
            unwanted: Vec::new(),
        };
        walk.visit(0, None);

        let mut found = walk.found;
        found.faults = evaluator.faults.take();
        found.files_read = evaluator.files_read.take();
        if let Some(limit) = found
            .faults
            .iter()
            .find(|one| matches!(one.fault, HclFault::Limit(_)))
        {
            let place = &limit.place;
            return Err(Problem::at(
                place.source(),
                place.span().start,
                limit.fault.to_string(),
            ));
        }

        if !found.resources.is_empty() {
            found.shared = places_used_by(&walk.unwanted, is_wanted, &evaluator);
        }
        Ok(found)
    }

    fn evaluator<'e>(&'e self, given: &'e Entries) -> Evaluator<'e> {
        let root = Instance {
            module: self.module,
            prefix: String::new(),
            caller: None,
            values: Default::default(),
            children: Default::default(),
        };

        Evaluator {
            files: self.files,
            modules: self.modules,
            folder: &self.module.folder,
            top: self.top,
            given,
            instances: vec![Rc::new(root)].into(),
            faults: Default::default(),
            files_read: Default::default(),
            watch: Default::default(),
            steps: Default::default(),
            depth: Default::default(),
        }
    }
}

/// An edit of a value that a database uses too, say, would change more than was played.
fn places_used_by<'e>(
    resources: &[(usize, Declaration<'e>)],
    is_closed: fn(&str) -> bool,
    evaluator: &Evaluator<'e>,
) -> FxHashSet<(SourceId, usize)> {
    for instance in evaluator.instances.borrow().iter() {
        instance.values.take();
    }
    evaluator.steps.set(0);
    evaluator.watch.replace(Some(Watch {
        is_closed,
        places: FxHashSet::default(),
    }));

    for &(position, declaration) in resources {
        evaluator.resource(position, declaration, "");
    }
    evaluator
        .watch
        .take()
        .map(|watch| watch.places)
        .unwrap_or_default()
}

struct Walk<'w, 'e> {
    evaluator: &'w Evaluator<'e>,
    is_wanted: fn(&str) -> bool,
    found: Evaluation,
    /// Each with the position of its module's instance.
    unwanted: Vec<(usize, Declaration<'e>)>,
}

impl<'e> Walk<'_, 'e> {
    /// `unknown` is the value that decides whether this instance is there, if that is not known.
    fn visit(&mut self, position: usize, unknown: Option<&str>) {
        let module = self.evaluator.instance(position).module;

        for (word, role) in [("resource", Role::Resource), ("data", Role::Data)] {
            for declaration in module.declarations(word) {
                self.add(position, declaration, role, unknown);
            }
        }

        for call in module.declarations("module") {
            let folder = module.folder_called_by(call);
            if folder.is_none_or(|folder| self.evaluator.modules.get(&folder).is_none()) {
                self.add(position, call, Role::RemoteModule, unknown);
                continue;
            }

            match self.evaluator.children(position, call.label(0)) {
                Ok(children) => {
                    let own = children.unknown.as_ref().and_then(Value::first_unknown);
                    for (_, child) in &children.instances {
                        self.visit(*child, unknown.or(own));
                    }
                }
                Err(fault) => _ = self.evaluator.excuse(fault, call.place(), ""),
            }
        }
    }

    fn add(
        &mut self,
        position: usize,
        declaration: Declaration<'e>,
        role: Role,
        unknown: Option<&str>,
    ) {
        let kind = match role {
            Role::RemoteModule => declaration.constant("source").unwrap_or_default(),
            _ => declaration.label(0),
        };
        if !(self.is_wanted)(kind) {
            self.unwanted.push((position, declaration));
            return;
        }

        let prefix = &self.evaluator.instance(position).prefix;
        let address = format!("{prefix}{}", declaration.address().unwrap_or_default());
        let expansion = self.evaluator.resource(position, declaration, &address);
        let own = expansion.unknown.as_ref().and_then(Value::first_unknown);

        let body = &declaration.block.body;
        let provider = match body.get_attribute("provider") {
            Some(attribute) => provider_name(&attribute.value),
            None => kind.split('_').next().unwrap_or_default().into(),
        };
        let provider = self.configuration(position, &provider);
        let ignored = body.get_blocks("lifecycle").find_map(|lifecycle| {
            Some(
                lifecycle
                    .body
                    .get_attribute("ignore_changes")?
                    .value
                    .to_string(),
            )
        });

        for (repetition, arguments) in &expansion.instances {
            self.found.resources.push(Resource {
                role,
                kind: kind.into(),
                address: format!("{address}{}", repetition.suffix()),
                arguments: arguments.clone(),
                place: declaration.place(),
                provider,
                depends_on_unknown: unknown.or(own).map(String::from),
                ignored_changes: ignored.clone().unwrap_or_default(),
            });
        }
    }

    /// A module has a configuration of its own, or one that its caller hands it, or else its caller's.
    fn configuration(&mut self, position: usize, name: &str) -> Option<usize> {
        let instance = self.evaluator.instance(position);
        let is_it = |provider: &Declaration| match name.split_once('.') {
            Some((own, alias)) => {
                provider.label(0) == own && provider.constant("alias") == Some(alias)
            }
            None => provider.label(0) == name && provider.constant("alias").is_none(),
        };
        // In older modules, a block with nothing but an alias asks the caller for a configuration.
        let is_proxy = |provider: &Declaration| {
            instance.caller.is_some()
                && provider.block.body.len() == usize::from(provider.constant("alias").is_some())
        };

        let mut own = instance.module.declarations("provider");
        if let Some(provider) = own.find(|provider| is_it(provider) && !is_proxy(provider)) {
            return Some(self.note_configuration(position, provider, name));
        }

        let caller = instance.caller.as_ref()?;
        let handed = caller.call.block.body.get_attribute("providers");
        let mut handed = handed
            .and_then(|map| map.value.as_object())
            .into_iter()
            .flatten();
        let outer = handed.find_map(|(key, value)| {
            let inner = match key {
                ObjectKey::Ident(inner) => inner.as_str().into(),
                ObjectKey::Expression(inner) => provider_name(inner),
            };
            (inner == name).then(|| provider_name(value.expr()))
        });
        self.configuration(caller.instance, outer.as_deref().unwrap_or(name))
    }

    fn note_configuration(
        &mut self,
        position: usize,
        provider: Declaration<'e>,
        name: &str,
    ) -> usize {
        let module = &self.evaluator.instance(position).prefix;
        let providers = &mut self.found.providers;
        if let Some(known) = providers
            .iter()
            .position(|one| one.name == name && one.module == *module)
        {
            return known;
        }

        // A fault in a provider's credentials is no gap in what is played.
        let faults = self.evaluator.faults.take();
        let scope = self
            .evaluator
            .scope(position, provider.source, &Repetition::Single);
        let arguments = scope.arguments(&provider.block.body, name);
        self.evaluator.faults.replace(faults);

        for key in ["token", "password", "client_key"] {
            if let Some(credential) = arguments.get(key) {
                instances::hidden(credential, key);
            }
        }
        providers.push(ProviderConfiguration {
            name: name.into(),
            module: module.clone(),
            arguments: HclData::Map(arguments.into()).into(),
        });
        providers.len() - 1
    }
}

/// `kubernetes.east`, which older code puts in quotes.
fn provider_name(reference: &Expression) -> String {
    match reference {
        Expression::String(name) => name.as_str().into(),
        Expression::Variable(name) => name.as_str().into(),
        Expression::Traversal(traversal) => {
            let mut name = provider_name(&traversal.expr);
            for step in &traversal.operators {
                if let hcl_edit::expr::TraversalOperator::GetAttr(part) = step.value() {
                    name = format!("{name}.{}", part.as_str());
                }
            }
            name
        }
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::{Origin, Source};

    #[test]
    fn each_expression_gives_what_tofu_gave() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/terraform/functions");
        let files = Files::default();
        let modules = Modules::read(vec![folder.clone()], &files);
        let root = Root {
            module: modules.get(&folder).unwrap(),
            modules: &modules,
            overrides: &Overrides::default(),
            files: &files,
            top: &folder,
        };
        let given = Entries::new();

        for row in files
            .read(&folder.join("recorded.jsonl"))
            .unwrap()
            .text
            .lines()
        {
            let (text, recorded): (String, serde_json::Value) = serde_json::from_str(row).unwrap();
            let source = Source::new(&folder, text.clone(), Origin::File);
            let evaluator = root.evaluator(&given);

            let expression = hcl_edit::parser::parse_expr(&text).unwrap();
            let value = evaluator
                .scope(0, &source, &Repetition::Single)
                .evaluate(&expression);

            assert_eq!(
                value.map_or("a fault".into(), |value| value.to_json()),
                recorded,
                "{text}"
            );
        }
    }
}
