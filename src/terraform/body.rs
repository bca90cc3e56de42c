//! Evaluates the arguments and the nested blocks of a resource.

use std::collections::BTreeMap;

use hcl_edit::structure::{Block, Body};

use super::fault::HclResult;
use super::scope::Scope;
use super::value::{Entries, HclData, Value};

/// These say how Terraform handles a resource, and are no part of it.
const META_ARGUMENTS: &[&str] = &["count", "for_each", "depends_on", "provider", "providers"];
const META_BLOCKS: &[&str] = &["lifecycle", "provisioner", "connection"];

impl Scope<'_, '_> {
    pub fn arguments(&self, body: &Body, address: &str) -> Entries {
        self.entries(body, address, META_ARGUMENTS)
    }

    /// The blocks of one type become a list. A dynamic block whose elements are not known is one
    /// unknown item of it.
    fn entries(&self, body: &Body, address: &str, left_out: &[&str]) -> Entries {
        let mut entries = Entries::new();
        for attribute in body.attributes() {
            let name = attribute.key.as_str();
            if left_out.contains(&name) {
                continue;
            }

            let value = self.evaluate(&attribute.value).unwrap_or_else(|fault| {
                let place = self.place_of(&attribute.value);
                self.evaluator
                    .excuse(fault, place, &format!("{address}.{name}"))
            });
            entries.insert(name.into(), value);
        }

        let mut lists: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
        for block in body.blocks() {
            let name = match (block.ident.as_str(), block.labels.first()) {
                ("dynamic", Some(label)) => label.as_str(),
                (name, _) if META_BLOCKS.contains(&name) && !left_out.is_empty() => continue,
                (name, _) => name,
            };
            let list = lists.entry(name).or_default();
            if !block.has_ident("dynamic") {
                list.push(self.nested_block(block, &format!("{address}.{name}.{}", list.len())));
                continue;
            }

            let address = format!("{address}.{name}");
            if let Err(fault) = self.add_dynamic(block, name, &address, list) {
                list.push(
                    self.evaluator
                        .excuse(fault, self.place_of(&block.ident), &address),
                );
            }
        }

        for (name, blocks) in lists {
            let place = blocks.first().and_then(|first| first.place.clone());
            entries.insert(name.into(), Value::from_iter(blocks).at(place));
        }
        entries
    }

    fn nested_block(&self, block: &Block, address: &str) -> Value {
        let entries = self.entries(&block.body, address, &[]);
        Value::from(HclData::Open(entries.into(), address.into()))
            .at(Some(self.place_of(&block.ident)))
    }

    fn add_dynamic(
        &self,
        block: &Block,
        name: &str,
        address: &str,
        list: &mut Vec<Value>,
    ) -> HclResult<()> {
        let (Some(for_each), Some(content)) = (
            block.body.get_attribute("for_each"),
            block.body.get_blocks("content").next(),
        ) else {
            return Ok(());
        };
        let iterator = block.body.get_attribute("iterator");
        let iterator = iterator.and_then(|attribute| attribute.value.as_variable());

        let collection = self.evaluate(&for_each.value)?;
        let Some(elements) = self.elements(&collection)? else {
            let unknown = Value::derived(name, &[collection]);
            list.push(unknown.at(Some(self.place_of(&for_each.value))));
            return Ok(());
        };

        for (key, value) in elements {
            let element = Value::map([("key", key), ("value", value)]);
            let binding = self.bind(iterator.map_or(name, |own| own.as_str()), element);
            let address = format!("{address}.{}", list.len());
            list.push(self.with(&binding).nested_block(content, &address));
        }
        Ok(())
    }
}
