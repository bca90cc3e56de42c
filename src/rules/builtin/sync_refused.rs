use std::ops::Range;

use crate::applier::{Applier, ApplierName, DeployTool};
use crate::config::Severity;
use crate::finding::Findings;
use crate::model::hooks::Hook;
use crate::model::{Duplicate, Header, Meta, applying};
use crate::phrase::short_list;
use crate::rules::context::TargetContext;
use crate::rules::dependencies;
use crate::sync_fault::{SyncFault, SyncFaultCause};
use crate::yaml::Origin;
use crate::yaml::{Lookup, YamlNode};

/// `TotalAnnotationSizeLimitB`.
const MOST_ANNOTATION_BYTES: usize = 256 << 10;

/// The groups of files that configure a program, and that no API server serves.
const UNSERVED_GROUPS: &[&str] = &[
    "apiserver.config.k8s.io",
    "apiserver.k8s.io",
    "audit.k8s.io",
    "eksctl.io",
    "k3d.io",
    "kind.x-k8s.io",
    "kubeadm.k8s.io",
    "kubelet.config.k8s.io",
    "kubeproxy.config.k8s.io",
    "kubescheduler.config.k8s.io",
    "skaffold",
];

/// The kinds that surely need a namespace, beyond those of the table of kinds.
const NAMESPACED_KINDS: &[&str] = &[
    "HelmRelease",
    "HelmRepository",
    "Ingress",
    "NetworkPolicy",
    "Role",
];

struct Refused<'a> {
    applier: &'a ApplierName,
    cause: SyncFaultCause,
    at: YamlNode<'a>,
    /// The object at fault, or else the declaration.
    object: Option<&'a Meta<'a>>,
    is_certain: bool,
}

/// The tool builds or dry-runs all of a unit before it applies any, so one fault stops every workload.
pub(super) fn check<'a>(context: &TargetContext<'a>, findings: &mut Findings<'a>) {
    let cluster = &context.target.desired;
    let mut all = Vec::new();

    for SyncFault {
        applier,
        cause,
        at,
        is_certain,
    } in context.faults
    {
        let mut declarations = cluster.objects().map(|object| &object.meta);
        all.push(Refused {
            applier,
            cause: cause.clone(),
            at: at.value(),
            object: declarations
                .find(|meta| dependencies::applier_name(meta).as_ref() == Some(applier)),
            is_certain: *is_certain,
        });
    }
    for meta in cluster.objects().map(|object| &object.meta) {
        if let Some(applier) = meta.applier
            && context.target.judges(meta)
        {
            all.extend(
                fault_of(meta, applier).map(|(cause, at)| of_object(meta, applier, cause, at)),
            );
        }
    }
    for Duplicate { earlier, later } in context.duplicates {
        if let Some((one, other)) = earlier.applier.zip(later.applier)
            && one.name == other.name
            && one.name.is_of_kind("Kustomization")
        {
            all.push(of_object(
                later,
                other,
                SyncFaultCause::RepeatedObject,
                later.at(),
            ));
        }
    }

    // One cause may be in every object of a unit, as a missing namespace often is.
    let mut told: Vec<&Refused> = Vec::new();
    for refused in &all {
        if !told
            .iter()
            .any(|other| other.applier == refused.applier && other.cause == refused.cause)
        {
            told.push(refused);
            report(refused, context, findings);
        }
    }
}

fn of_object<'a>(
    meta: &'a Meta<'a>,
    applier: &'a Applier,
    cause: SyncFaultCause,
    at: YamlNode<'a>,
) -> Refused<'a> {
    // A Kustomization with no namespace of its own is changed by something that was not seen.
    let is_unfinished =
        matches!(&applier.name, ApplierName::Object { namespace, .. } if namespace.is_empty());

    Refused {
        applier: &applier.name,
        is_certain: !(is_unfinished && applier.tool == DeployTool::Flux),
        cause,
        at,
        object: Some(meta),
    }
}

fn fault_of<'a>(meta: &Meta<'a>, applier: &Applier) -> Option<(SyncFaultCause, YamlNode<'a>)> {
    if UNSERVED_GROUPS.contains(&meta.group) {
        return Some((SyncFaultCause::UnservedKind, meta.yaml.get("kind")?));
    }

    // Helm 3 gives hooks to no post-renderer.
    if applier.name.is_of_kind("HelmRelease") && Hook::of(meta).is_none() {
        let key = meta.yaml.document().repeated_key()?;
        return Some((SyncFaultCause::RepeatedKey(key.text().into()), key));
    }

    // Flux has kustomize read a folder's files, and that refuses what kubectl lets pass.
    if applier.name.is_of_kind("Kustomization")
        && meta.yaml.source().origin == Origin::File
        && let Some(key) = meta.yaml.document().repeated_key()
    {
        return Some((SyncFaultCause::RepeatedKeyInFile(key.text().into()), key));
    }

    let is_of_argo = applier.name.is_of_kind("Application");
    let is_namespaced = match meta.facts() {
        Some(facts) => !facts.is_cluster_scoped,
        None => NAMESPACED_KINDS.contains(&meta.kind) && !meta.namespace.is_empty(),
    };
    let lacks_a_namespace = meta.metadata().str("namespace").is_empty()
        && Header::namespace_of(meta.yaml, meta.kind, meta.applier).is_none();
    if (is_of_argo || applier.tool == DeployTool::Flux) && is_namespaced && lacks_a_namespace {
        return Some((SyncFaultCause::NoNamespace, meta.at()));
    }

    // JSON is seldom twice as long as YAML, so most objects are spared the conversion.
    if is_of_argo
        && meta.yaml.written().len() > MOST_ANNOTATION_BYTES / 2
        && applying::is_client_side(meta)
    {
        let bytes = meta.yaml.to_json().to_string().len();
        if bytes > MOST_ANNOTATION_BYTES {
            return Some((SyncFaultCause::TooLarge(bytes), meta.at()));
        }
    }
    None
}

fn report<'a>(refused: &Refused<'a>, context: &TargetContext<'a>, findings: &mut Findings<'a>) {
    let object = refused.object.map(ToString::to_string).unwrap_or_default();
    let Words {
        id,
        claim,
        label,
        cure,
    } = Words::of(&refused.cause, refused.at, &object);
    let (severity, verb) = if refused.is_certain {
        (Severity::Error, "cannot be")
    } else {
        (Severity::Warning, "may never be")
    };

    let workloads = context
        .target
        .desired
        .namespaces
        .iter()
        .flat_map(|namespace| &namespace.workloads);
    let own = workloads.filter(|workload| {
        workload.rolls()
            && workload
                .meta
                .applier
                .is_some_and(|applier| applier.name == *refused.applier)
    });
    let names = Vec::from_iter(own.map(|workload| workload.meta.name));
    let consequence = match names.as_slice() {
        [] => "What it deploys stays as it is on the cluster.".to_owned(),
        names => format!(
            "The deploy stops there, so {} will not roll.",
            short_list(names)
        ),
    };

    let title = format!("{} {verb} deployed: {claim}", refused.applier);
    let finding = findings.add(severity, refused.object, title);
    match variable_among_lines(refused) {
        Some(span) => finding.at_part(refused.at, span, label),
        None => finding.at(refused.at, label),
    };
    finding.about(id).note(consequence).help(cure);
}

/// Where the variable at fault stands in a file's value of many lines, such as a script.
fn variable_among_lines(refused: &Refused) -> Option<Range<usize>> {
    let variable = match &refused.cause {
        SyncFaultCause::BadSubstitution(start) => start.clone(),
        SyncFaultCause::UnsetVariable(name) => format!("${{{name}}}"),
        _ => return None,
    };
    let written = refused.at.written();
    if !written.contains('\n') || refused.at.source().origin != Origin::File {
        return None;
    }

    let mut starts = written.match_indices(&variable).map(|(start, _)| start);
    let unescaped = starts.find(|&start| !written[..start].ends_with('$'))?;
    let start = refused.at.span().start + unescaped;
    Some(start..start + variable.len())
}

struct Words {
    /// Baselines store it.
    id: &'static str,
    claim: String,
    label: String,
    cure: String,
}

impl Words {
    fn new(
        id: &'static str,
        claim: impl Into<String>,
        label: impl Into<String>,
        cure: impl Into<String>,
    ) -> Self {
        Self {
            id,
            claim: claim.into(),
            label: label.into(),
            cure: cure.into(),
        }
    }

    fn of(cause: &SyncFaultCause, at: YamlNode, object: &str) -> Self {
        match cause {
            SyncFaultCause::BadSubstitution(start) => Self::new(
                "substitution",
                format!("Flux cannot parse the variable that starts with `{start}`"),
                "postBuild reads every `${` as a variable of its own",
                "write `$${` for a literal `${`, or annotate the object with \
                 kustomize.toolkit.fluxcd.io/substitute: disabled",
            ),
            SyncFaultCause::UnsetVariable(name) => Self::new(
                "unset variable",
                format!("nothing sets the variable {name}"),
                format!("Flux 2.9 stops at `${{{name}}}`, and earlier versions leave it empty"),
                format!(
                    "write `$${{{name}}}` if it is meant for a script or a program, or set it under \
                     postBuild.substitute"
                ),
            ),
            SyncFaultCause::BadVariableName => Self::new(
                "variable",
                format!("{} is no name for a variable", at.text()),
                "Flux says: var name is invalid",
                "use only letters, digits and `_`, and start with no digit",
            ),
            SyncFaultCause::NoManifest => Self::new(
                "file",
                "its folder has a YAML file that is no manifest",
                "this has no `kind`, and Flux applies each YAML file of a folder with no kustomization",
                "move the file, list it in .sourceignore, or give the folder a kustomization.yaml",
            ),
            SyncFaultCause::HelmGenerator => Self::new(
                "helmCharts",
                "Flux does not enable kustomize's Helm generator",
                "kustomize says: must specify --enable-helm",
                "deploy the chart with a HelmRelease",
            ),
            SyncFaultCause::NoKustomization => Self::new(
                "kustomize",
                "it has options for kustomize, and its folder has no kustomization",
                "this makes Argo CD run kustomize",
                "add a kustomization.yaml to the folder, or remove these options",
            ),
            SyncFaultCause::MissingField(field) => Self::new(
                "generator",
                format!("its {} generator has no {field}", at.text()),
                "the API server refuses the ApplicationSet for this",
                format!("add {field}, in just that spelling"),
            ),
            SyncFaultCause::MissingKey(key) => Self::new(
                "key",
                format!("its template uses the key {key}, which a generator does not give"),
                "under missingkey=error, no Application is made or updated",
                format!(
                    "correct the key, give it in every element, or write `dig \"{key}\" DEFAULT .`"
                ),
            ),
            SyncFaultCause::NoNamespace => Self::new(
                "namespace",
                "an object has no namespace",
                "nothing gives this a namespace, and the tool has no default",
                "set metadata.namespace, or Flux's targetNamespace, or Argo CD's destination.namespace",
            ),
            SyncFaultCause::RepeatedObject => Self::new(
                "repeat",
                format!("its folder defines {object} twice"),
                "kustomize says: may not add resource with an already registered id",
                "remove one of the two",
            ),
            SyncFaultCause::RepeatedKey(key) => Self::new(
                "repeated key",
                format!("its chart renders {object} with the key {key} twice"),
                "helm takes the last one, but Flux says: mapping key already defined",
                "remove one of the two, from the template or from the values",
            ),
            SyncFaultCause::RepeatedKeyInFile(key) => Self::new(
                "repeated key",
                format!("{object} has the key {key} twice"),
                "kubectl takes the last one, but Flux says: mapping key already defined",
                "remove one of the two, or put a `---` on a line of its own between two objects",
            ),
            SyncFaultCause::TooLarge(bytes) => Self::new(
                "size",
                format!("{object} is too large for a client-side apply"),
                format!(
                    "its {bytes} bytes are copied into an annotation, which may hold {MOST_ANNOTATION_BYTES}"
                ),
                "annotate it with argocd.argoproj.io/sync-options: ServerSideApply=true",
            ),
            SyncFaultCause::UnservedKind => Self::new(
                "kind",
                format!("{object} is a program's settings, and no API server serves its kind"),
                "the dry run fails on this",
                "move the file out of what is synced",
            ),
        }
    }
}
