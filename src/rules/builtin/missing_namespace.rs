//! The part of `missing-reference` that is about a workload's namespace.

use crate::finding::Findings;
use crate::rules::context::NamespaceContext;
use crate::spelling::is_near_miss;
use crate::yaml::Lookup;

/// Only a dump lists every namespace, and even then a new one may be made on the way.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    let name = context.namespace.name;
    if context.namespace.is_defined() {
        return;
    }
    let Some((workload, _)) = context.pods().next() else {
        return;
    };

    let mut known = context
        .target
        .desired
        .cluster_scoped
        .of_kind("Namespace")
        .map(|object| &object.meta)
        .filter(|meta| !meta.is_linted || meta.is_live);
    let Some(similar) = known.find(|meta| is_near_miss(name, meta.name)) else {
        return;
    };

    let meta = workload.meta;
    findings
        .warning(
            meta,
            format!("{meta} is in a namespace that the cluster lacks"),
        )
        .at(
            meta.metadata().get("namespace").unwrap_or(meta.at()),
            format!("did you mean {}?", similar.name),
        )
        .at(similar.at(), "this one")
        .about(format!("Namespace {name}"))
        .note(
            "Unless it is made elsewhere, the apply fails. No quota or policy of the other \
             namespace was checked.",
        )
        .help(format!(
            "use the name {}, or add the Namespace",
            similar.name
        ));
}
