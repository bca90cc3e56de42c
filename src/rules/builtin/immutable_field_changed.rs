use crate::finding::Findings;
use crate::model::refused_resize;
use crate::model::{ImmutableChange, immutable_change};
use crate::rules::TargetContext;
use crate::yaml::Lookup;
use crate::yaml::YamlNode;

/// The manifest is valid by itself. It is the update that the API server refuses.
pub(super) fn check<'a>(context: &TargetContext<'a>, findings: &mut Findings<'a>) {
    let desired = &context.target.desired;
    let Some(running) = &context.target.running else {
        return;
    };

    for object in desired.objects().filter(|object| object.is_valid()) {
        let meta = &object.meta;
        let index = match meta.namespace {
            "" => Some(&running.cluster_scoped),
            name => running.namespace(name).map(|namespace| &namespace.objects),
        };
        let earlier = index.and_then(|index| index.find(meta.kind, meta.name));
        let Some(earlier) =
            earlier.filter(|earlier| earlier.is_valid() && context.target.judges(meta))
        else {
            continue;
        };

        let mut change = immutable_change(&earlier.meta, meta);
        if meta.kind == "PersistentVolumeClaim" {
            let class =
                desired.storage_class(meta.spec().get("storageClassName").map(YamlNode::text));
            change = change.or(refused_resize(
                &earlier.meta,
                meta,
                class.map(|class| &class.meta),
            ));
        }
        let Some(ImmutableChange { field, at }) = change else {
            continue;
        };

        findings
            .error(
                meta,
                format!("{meta} changes {field}, which cannot be updated"),
            )
            .at(at, "this differs from the running revision")
            .note("The API server will refuse the apply, and the old version will keep running.")
            .help(cure(meta.kind, field));
    }
}

fn cure(kind: &str, field: &str) -> &'static str {
    match (kind, field) {
        ("Job", _) => {
            "give the Job a new name for each change, or make it a Helm or Argo CD hook, which is \
             recreated"
        }
        ("ConfigMap" | "Secret", _) => "give it a new name, and point the pods at that",
        ("PersistentVolumeClaim", "its size") => {
            "keep the old size; a claim never shrinks, and grows only if its StorageClass has \
             allowVolumeExpansion: true"
        }
        ("PersistentVolumeClaim", _) => "make a claim with a new name, and copy the data to it",
        (_, "selector") => {
            "keep the old selector (the pods may have more labels), or deploy under a new name"
        }
        ("StatefulSet", _) => {
            "keep the old value, or first run `kubectl delete statefulset NAME --cascade=orphan`"
        }
        _ => "keep the old value, give the object a new name, or delete it before the apply",
    }
}
