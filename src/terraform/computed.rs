//! The attributes that a provider computes, where they follow from the arguments alone.

use super::decode;
use super::fault::HclResult;
use super::functions::encoded;
use super::module::Declaration;
use super::scope::Scope;
use super::value::{Entries, Value};

pub(super) fn add(
    declaration: Declaration,
    arguments: &mut Entries,
    scope: &Scope,
) -> HclResult<()> {
    let written = Value::from(arguments.clone());
    let known = |name: &str| written.get(name).filter(|value| !value.is_unknown());
    let variables = written.get("vars").cloned().unwrap_or(Value::map([]));

    match (declaration.block.ident.as_str(), declaration.label(0)) {
        (_, "kubernetes_namespace" | "kubernetes_namespace_v1") => {
            if let Some(name) = written.block("metadata").and_then(|own| own.get("name")) {
                arguments.insert("id".into(), name.clone());
            }
        }
        ("data", "local_file") if let Some(path) = known("filename") => {
            arguments.insert("content".into(), scope.file(&path.text()?)?);
        }
        ("data", "template_file") if let Some(template) = known("template") => {
            arguments.insert("rendered".into(), scope.fill(template, &variables)?);
        }
        ("data", "kubectl_filename_list") if let Some(pattern) = known("pattern") => {
            let matches = scope.files_matching(&pattern.text()?)?;
            arguments.insert(
                "matches".into(),
                matches.into_iter().map(Value::from).collect(),
            );
        }
        ("data", "kubectl_file_documents") if let Some(content) = written.get("content") => {
            add_documents(std::slice::from_ref(content), arguments);
        }
        ("data", "kubectl_path_documents") if let Some(pattern) = known("pattern") => {
            let is_plain = written
                .get("disable_template")
                .is_some_and(|flag| flag.flag() == Ok(true));
            let variables = match written.get("sensitive_vars") {
                Some(_) => Value::unknown("sensitive_vars"),
                None => variables,
            };

            let mut texts = Vec::new();
            for path in scope.files_matching(&pattern.text()?)? {
                let text = scope.file(&path)?;
                texts.push(if is_plain {
                    text
                } else {
                    scope.fill(&text, &variables)?
                });
            }
            add_documents(&texts, arguments);
        }
        _ => {}
    }
    Ok(())
}

/// The kubectl provider's data sources give each document as a text of its own.
fn add_documents(texts: &[Value], arguments: &mut Entries) {
    let mut documents = Vec::new();
    for text in texts {
        match decode::documents_in(text) {
            Some(own) => documents.extend(own),
            None => return,
        }
    }

    let mut manifests = Entries::new();
    for document in &documents {
        let metadata = document.get("metadata");
        let parts = [
            metadata.and_then(|metadata| metadata.get("namespace")),
            document.get("kind"),
            metadata.and_then(|metadata| metadata.get("name")),
        ];
        let parts = parts.into_iter().flatten().flat_map(Value::shown);
        manifests.insert(Vec::from_iter(parts).join("/").into(), encoded(document));
    }

    arguments.insert("documents".into(), documents.iter().map(encoded).collect());
    arguments.insert("manifests".into(), manifests.into());
}
