//! The words for each kind of gap, and for each reason not to play something.

use crate::doubt::Doubt;
use crate::gap::{
    Absence, EarlierFault, Gap, GapCause, GapKind, GeneratorFault, ManifestMaker, TemplateForm,
    UnknownPart,
};
use crate::phrase::list;
use crate::rules::explain;
use crate::{limits, paths};

/// Says how many there are, as in "3 Helm releases".
pub(super) fn counted(kind: GapKind, number: usize) -> String {
    let (one, several) = match kind {
        GapKind::Release => ("Helm release", "Helm releases"),
        GapKind::Application => ("GitOps application", "GitOps applications"),
        GapKind::Template => ("OpenShift Template", "OpenShift Templates"),
        GapKind::UnbuiltRoot => (
            "source that was not rendered",
            "sources that were not rendered",
        ),
        GapKind::TemplateFile => ("template file", "template files"),
        GapKind::Program => (
            "program that makes manifests",
            "programs that make manifests",
        ),
        GapKind::EncryptedFile => ("encrypted manifest", "encrypted manifests"),
        GapKind::AdmissionPolicy => ("admission policy", "admission policies"),
        GapKind::CustomResource => (
            "custom resource that makes or sizes pods",
            "custom resources that make or size pods",
        ),
        GapKind::UnreadField => ("field that was not read", "fields that were not read"),
        GapKind::ValuesFile => (
            "values file that no target uses",
            "values files that no target uses",
        ),
        GapKind::DeployCommand => (
            "deploy command with an unknown part",
            "deploy commands with an unknown part",
        ),
        GapKind::RunningRevision => ("unknown running revision", "unknown running revisions"),
    };

    format!("{number} {}", if number == 1 { one } else { several })
}

/// The flag or command that closes a gap.
pub(super) fn cure(gap: &Gap) -> String {
    let cure = cure_of_kind(gap.kind);

    match (&gap.cause, gap.kind) {
        (_, GapKind::RunningRevision) => cure.into(),
        (GapCause::SourceFor(maker), _) => name_and_cure(*maker).1.into(),
        (GapCause::Doubt(doubt), _) if matches!(**doubt, Doubt::StandInValues(_)) => {
            "give its values with -f FILE or --set KEY=VALUE".into()
        }
        (GapCause::CopiedLimit | GapCause::LimitForUndeclared(_), _) => {
            "give a dump of the namespace with --cluster".into()
        }
        (GapCause::UnknownValue(_), _) => TERRAFORM_CURE.into(),
        (GapCause::Doubt(doubt), _)
            if matches!(**doubt, Doubt::UnknownValue(_) | Doubt::UnreadFile(_)) =>
        {
            TERRAFORM_CURE.into()
        }
        (GapCause::Suspended, _) => "take away its `suspend`".into(),
        (GapCause::Doubt(doubt), _) if matches!(**doubt, Doubt::UnknownRevision(_)) => {
            "run `git fetch --tags` or `rolllint fetch`".into()
        }
        (GapCause::Doubt(doubt), _)
            if matches!(
                **doubt,
                Doubt::LocalChart { .. } | Doubt::UnfetchedDependencies(_)
            ) =>
        {
            format!("run `rolllint fetch`, or {cure}")
        }
        (GapCause::NotFetched(_) | GapCause::NeedsNetwork(_), _) => {
            format!("run `rolllint fetch`, or {cure}")
        }
        _ => cure.into(),
    }
}

const TERRAFORM_CURE: &str = "give its variables values in a .tfvars file, or pipe `terraform show -json PLAN` to `rolllint check -`";

fn name_and_cure(maker: ManifestMaker) -> (&'static str, &'static str) {
    match maker {
        ManifestMaker::Terraform => (
            "Terraform",
            "pipe `terraform show -json PLAN` to `rolllint check -`",
        ),
        ManifestMaker::Tanka => (
            "Tanka",
            "pipe `tk show --dangerous-allow-redirect FOLDER` to `rolllint check -`",
        ),
        ManifestMaker::Jsonnet => (
            "Jsonnet",
            "pipe `jsonnet --yaml-stream FILE` to `rolllint check -`",
        ),
        ManifestMaker::Cue => (
            "CUE",
            "pipe `cue export --out yaml` or `timoni build` to `rolllint check -`",
        ),
        ManifestMaker::Cdk8s => ("cdk8s", "pipe `cdk8s synth --stdout` to `rolllint check -`"),
        ManifestMaker::Pulumi => (
            "Pulumi",
            "set its provider's `renderYamlToDirectory`, and check that folder",
        ),
        ManifestMaker::Werf => ("werf", "pipe `werf render` to `rolllint check -`"),
    }
}

fn cure_of_kind(kind: GapKind) -> &'static str {
    match kind {
        GapKind::Release => {
            "pipe `helm template` or `helmfile template` to `rolllint \
                 check -`"
        }
        GapKind::Application => {
            "pipe `argocd app manifests` or `flux build \
                 kustomization` to `rolllint check -`"
        }
        GapKind::Template => "pipe `oc process --local -f FILE` to `rolllint check -`",
        GapKind::UnbuiltRoot => {
            "pipe `kustomize build` or `helm template` to `rolllint \
                 check -`"
        }
        GapKind::TemplateFile => "fill it in, and pipe the result to `rolllint check -`",
        GapKind::Program => "pipe what it makes to `rolllint check -`",
        GapKind::EncryptedFile => "pipe `sops decrypt FILE` to `rolllint check -`",
        GapKind::AdmissionPolicy => "try a pod against it with `kubectl create --dry-run=server`",
        GapKind::CustomResource => {
            "give its pods with --cluster, as `kubectl get pods -o yaml` prints them"
        }
        GapKind::UnreadField => {
            "remove it if it does nothing, or pipe what its tool makes to `rolllint check -`"
        }
        GapKind::ValuesFile => {
            "give it with -f FILE, or run `rolllint init` for a target of its own"
        }
        GapKind::DeployCommand => {
            "give it with -n NAME or -f FILE, or under `targets` in rolllint.yaml"
        }
        GapKind::RunningRevision => "give a rendering of what is running with --from PATH",
    }
}

/// What was left out, or why.
pub(super) fn detail(gap: &Gap) -> String {
    match (&gap.subject, &gap.cause) {
        (Some(subject), GapCause::UnplayedKind) => subject.to_string(),
        (Some(subject), cause) => format!("{subject}: {}", words(cause)),
        (None, cause) => words(cause),
    }
}

pub(super) fn words(cause: &GapCause) -> String {
    match cause {
        GapCause::UnplayedKind => "its kind is not played".into(),
        GapCause::UnreadField(name) => format!("rolllint does not read its `{name}`"),
        GapCause::Doubt(doubt) => explain::doubt::cause(doubt),
        GapCause::Failed(words) => on_one_line(words),
        GapCause::CopiedLimit => "it generates a quota or a limit range from another object".into(),
        GapCause::LimitForUndeclared(namespace) => format!(
            "it may generate a quota or a limit range in {namespace}, whose Namespace is not in the input"
        ),
        GapCause::Suspended => "it is suspended, so its pods only take room".into(),

        GapCause::NotFetched(remote) => format!("{remote} is not fetched"),
        GapCause::NeedsNetwork(parts) if parts.is_empty() => "needs the network".into(),
        GapCause::NeedsNetwork(parts) => format!("needs the network for {}", list(parts)),
        GapCause::Unfetchable(source) => format!("neither helm nor git can fetch the {source}"),
        GapCause::ReferenceAbsent(object) => format!("its {object} is not among the checked paths"),
        GapCause::Absent(absence) => of_absence(absence),

        GapCause::NoSource => "it has no source".into(),
        GapCause::Plugin => "it is rendered by a plug-in, which rolllint never runs".into(),
        GapCause::Jsonnet(file) => format!("{} is Jsonnet", paths::text(file)),
        GapCause::NoSuchRef(name) => format!("no source has the ref {name}"),
        GapCause::Generator(fault) => of_generator(fault),

        GapCause::InFile(file, cause) => format!("{}: {}", paths::text(file), words(cause)),
        GapCause::CircularBases => "its bases include each other".into(),

        GapCause::Template(TemplateForm::ByName) => "a template".into(),
        GapCause::Template(TemplateForm::NotYaml) => {
            "a template that is not YAML until it is rendered".into()
        }
        GapCause::Template(TemplateForm::Kustomization) => {
            "a kustomization that is not YAML until it is rendered".into()
        }
        GapCause::SourceFor(maker) => format!("it is for {}", name_and_cure(*maker).0),
        GapCause::Encrypted => "encrypted".into(),
        GapCause::UnusedValues => "the chart was rendered without it".into(),
        GapCause::UnknownValue(name) => {
            format!(
                "it depends on {}, which is not known before a plan",
                explain::doubt::source_of(name)
            )
        }

        GapCause::Unknown(UnknownPart::Namespace(text)) => format!("its namespace is {text}"),
        GapCause::Unknown(UnknownPart::Values(text)) => {
            format!("its values file {text} is not in the repository")
        }
        GapCause::Unknown(UnknownPart::Arguments(text)) => format!("{text} may hold any flags"),
        GapCause::Unknown(UnknownPart::Chart(text, _)) => format!("its chart is {text}"),
        GapCause::TooManyCommands => format!(
            "it leads to more than {} commands, which is rolllint's limit",
            limits::SCRIPT_COMMANDS
        ),

        GapCause::Earlier(fault) => of_earlier_revision(fault),
    }
}

fn of_absence(absence: &Absence) -> String {
    match absence {
        Absence::FromCheckedRepository(path) => format!("the repository has no {path}"),
        Absence::FromNamedRepository(path) => format!("its repository has no {path}"),
        Absence::FromSource(path) => format!("its source has no {path}"),
        Absence::File(file) => format!("{} is not in the repository", paths::text(file)),
        Absence::Helmfile(name) => format!("the helmfile {name} is not in the repository"),
        Absence::Chart(name) => format!("the chart {name} is not in the repository"),
    }
}

fn of_generator(fault: &GeneratorFault) -> String {
    match fault {
        GeneratorFault::NoTemplate => "it has no template".into(),
        GeneratorFault::Empty => "a generator is empty".into(),
        GeneratorFault::NotOffline(name) => {
            format!("its {name} generator needs the network or the cluster")
        }
        GeneratorFault::NoClusters => {
            "no cluster is described; list them under `clusters` in rolllint.yaml".into()
        }
        GeneratorFault::MatrixNotOfTwo => "a matrix needs two generators".into(),
        GeneratorFault::MergeOfNone => "a merge needs generators".into(),
        GeneratorFault::TooMany => format!(
            "it makes more than {} objects, which is rolllint's limit",
            limits::DEPLOYED_UNITS
        ),
        GeneratorFault::MissingKey(key) => format!("no generator gives the key {key}"),
        GeneratorFault::Unfilled(cause) => format!("its template could not be filled in: {cause}"),
    }
}

fn of_earlier_revision(fault: &EarlierFault) -> String {
    match fault {
        EarlierFault::NoTwin {
            target,
            is_played_as_new: false,
        } => format!("the running revision of the target {target} was not found"),
        EarlierFault::NoTwin { target, .. } => format!(
            "the running revision of the target {target} was not found, so it is played as a \
             first install"
        ),
        EarlierFault::Gap(reference, gap) => format!("at {reference}, {}", detail(gap)),
        EarlierFault::Unreadable { reference, cause } => {
            format!("at {reference}, it could not be read: {cause}")
        }
        EarlierFault::SubmoduleMissing(cause) => {
            format!("this submodule's earlier files are missing: {cause}")
        }
        EarlierFault::IgnoredByGit => {
            "git ignores this file, so its objects are played as new".into()
        }
        EarlierFault::OtherDependencies(lost) => format!(
            "the running revision depends on {}, which git does not have; today's dependencies \
             stood in",
            list(lost)
        ),
    }
}

/// A tool's complaint goes on in an indented line or after a colon. Any other line says a new thing.
fn on_one_line(words: &str) -> String {
    let mut joined = String::new();
    for line in words.lines().filter(|line| !line.trim().is_empty()) {
        if !joined.is_empty() {
            let goes_on = line.starts_with(' ') || joined.ends_with([':', '.']);
            joined += if goes_on { " " } else { "; " };
        }
        joined += line.trim();
    }
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_complaint_of_several_lines_reads_as_one() {
        let complaint = "a.yaml:4\n  calling include:\nb.tpl:5\n\ngive it with -f";
        assert_eq!(
            on_one_line(complaint),
            "a.yaml:4 calling include: b.tpl:5; give it with -f"
        );
    }
}
