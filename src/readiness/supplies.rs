//! What a namespace supplies to its pods.

use rustc_hash::FxHashMap;
use rustc_hash::FxHashSet;

use super::references::Reference;
use super::secret_makers::{MadeSecret, secrets_made_for};
use crate::guesses::{CONFIG_FILLERS, contains_any};
use crate::model::{Namespace, Object};
use crate::yaml::{Lookup, YamlNode};

/// The fields in which a ConfigMap or a Secret holds its keys.
pub const CONFIG_FIELDS: [&str; 3] = ["data", "binaryData", "stringData"];

/// A namespace's objects, and the Secrets that controllers will make in it.
pub struct Supplies<'a> {
    namespace: &'a Namespace<'a>,
    /// For the name of each such Secret, the object that asks for it.
    pub produced_secrets: FxHashMap<&'a str, &'a Object<'a>>,
    /// Those of them that may have more keys than their makers state.
    open_secrets: FxHashSet<&'a str>,
}

impl<'a> Supplies<'a> {
    pub fn new(namespace: &'a Namespace<'a>) -> Self {
        let mut produced_secrets = FxHashMap::default();
        let mut open_secrets = FxHashSet::default();
        for object in namespace.objects.iter() {
            for MadeSecret { name, keys } in secrets_made_for(object.meta.kind, object.meta.yaml) {
                let has_another_maker = produced_secrets.insert(name.text(), object).is_some();
                if has_another_maker || keys.is_none() {
                    open_secrets.insert(name.text());
                }
            }
        }
        Self {
            namespace,
            produced_secrets,
            open_secrets,
        }
    }

    pub fn is_produced(&self, reference: &Reference) -> bool {
        reference.kind == "Secret" && self.produced_secrets.contains_key(reference.name.text())
    }

    /// The ConfigMap or Secret that a reference names, or the object that has it made, if what is
    /// written is all that it will hold, unless a Job adds to it.
    pub(super) fn fixed_config(&self, reference: &Reference) -> Option<&'a Object<'a>> {
        let name = reference.name.text();
        let written = self.namespace.objects.find(reference.kind, name);

        match written {
            Some(holder) if !self.is_produced(reference) && !may_get_more_keys(holder) => {
                Some(holder)
            }
            None if self.is_produced(reference) && !self.open_secrets.contains(name) => {
                Some(self.produced_secrets[name])
            }
            _ => None,
        }
    }

    /// A Job may write to an object whose name it is told, or that a Role lets be changed.
    pub(super) fn may_be_written_by_a_job(&self, reference: &Reference) -> bool {
        let objects = &self.namespace.objects;
        let mut jobs = objects
            .of_kind("Job")
            .chain(objects.of_kind("CronJob"))
            .peekable();
        if jobs.peek().is_none() {
            return false;
        }

        let name = reference.name.text();
        let is_told_the_name = |value: YamlNode| {
            let arguments = value
                .get("command")
                .items()
                .chain(value.get("args").items());
            let mut texts = arguments.chain(
                value
                    .get("env")
                    .items()
                    .filter_map(|variable| variable.get("value")),
            );
            texts.any(|text| {
                text.text()
                    .split([' ', '\n', '=', '/', '"', '\''])
                    .any(|word| word == name)
            })
        };

        jobs.any(|job| job.meta.yaml.find(&is_told_the_name).is_some())
            || self.some_role_allows(&["update", "patch"], reference)
    }

    /// A pod of the namespace may make the object, as an operator or a chart's setup Job does.
    pub fn may_be_created_by_a_pod(&self, reference: &Reference) -> bool {
        self.some_role_allows(&["create"], reference)
    }

    fn some_role_allows(&self, verbs: &[&str], reference: &Reference) -> bool {
        let resource = format!("{}s", reference.kind.to_lowercase());
        let allows = |rule: YamlNode| {
            let has = |field, wanted: &[&str]| {
                let mut items = rule.get(field).items();
                items.any(|item| item.text() == "*" || wanted.contains(&item.text()))
            };
            has("resources", &[&resource])
                && has("verbs", verbs)
                && (!rule.get("resourceNames").has_items()
                    || has("resourceNames", &[reference.name.text()]))
        };

        let roles = self.namespace.objects.of_kind("Role");
        roles
            .flat_map(|role| role.meta.yaml.get("rules").items())
            .any(allows)
    }
}

fn may_get_more_keys(holder: &Object) -> bool {
    let meta = &holder.meta;
    let is_marked_for_a_controller = meta
        .annotations()
        .keys()
        .chain(meta.metadata().get("labels").keys())
        .filter(|key| !key.starts_with("argocd.argoproj.io/"))
        .any(|key| contains_any(key, CONFIG_FILLERS));
    let is_managed = meta.metadata().has("ownerReferences")
        || meta.yaml.str("type") == "kubernetes.io/service-account-token";

    // An empty Secret is there to be filled, by a controller or by hand.
    let is_empty_secret = meta.kind == "Secret" && config_keys(holder).next().is_none();
    let has_unread_data = ["data", "stringData"]
        .iter()
        .filter_map(|field| meta.yaml.get(field))
        .any(|data| !data.is_mapping());

    is_marked_for_a_controller || is_managed || is_empty_secret || has_unread_data
}

pub fn config_keys<'a>(holder: &Object<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let yaml = holder.meta.yaml;
    CONFIG_FIELDS
        .into_iter()
        .flat_map(move |field| yaml.get(field).keys())
        .chain(
            secrets_made_for(holder.meta.kind, yaml)
                .into_iter()
                .filter_map(|made| made.keys)
                .flatten(),
        )
}
