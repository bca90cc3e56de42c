//! Finds the snapshots of a repository, and the targets that each is a fact for.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::graph::{FoundSnapshot, PathSearch};
use super::key::TargetName;
use super::loaded::LoadedTarget;
use super::manifest_file::{ManifestFile, Reached};
use super::request::LoadRequest;
use super::unit::Reason;
use super::unit::{Content, Unit};
use crate::config::TargetSettings;
use crate::model::Header;
use crate::paths;
use crate::problem::{Omissions, Remark};
use crate::render::helm::CHART_FILE;
use crate::snapshot;
use crate::yaml::Lookup;

impl FoundSnapshot {
    fn path(&self) -> &PathBuf {
        &self.file.source.path
    }

    /// A snapshot named `prod.yaml` is no fact for the target `overlays/dev`.
    fn may_be_for(&self, name: &TargetName) -> bool {
        let own = TargetName::new(paths::text(self.path())).environment();
        own.zip(name.environment())
            .is_none_or(|(own, other)| own == other)
    }
}

/// `found` are those below the checked paths. Others count if they are near the repository's top.
pub(super) fn read(
    mut found: Vec<PathBuf>,
    omissions: &mut Omissions,
    request: &LoadRequest,
) -> Vec<FoundSnapshot> {
    const START_BYTES: u64 = 512;
    let files = request.files;

    // The running revision is played against today's facts.
    if request.render.is_running {
        return Vec::new();
    }
    let mut near_top = files.children(&request.render.worktree.top);
    near_top.extend(
        near_top
            .clone()
            .iter()
            .flat_map(|folder| files.children(folder)),
    );
    let checked: paths::PathSet = request.paths.iter().collect();
    for path in near_top.iter().map(|path| paths::normalize(path)) {
        if !checked.holds(&path)
            && paths::is_yaml(&path)
            && files.is_file(&path)
            && !request.excludes(&path)
            && files
                .read_start(&path, START_BYTES)
                .is_ok_and(|start| snapshot::is_one(&start.text))
        {
            found.push(path);
        }
    }
    found.sort();

    let mut snapshots = Vec::new();
    for path in found {
        let mut own = Omissions::default();
        let source = own.unless_failed(files.read(&path));
        let file =
            source.and_then(|source| ManifestFile::read(source, Reached::ByName, files, &mut own));

        omissions.problems.extend(own.problems);
        snapshots.extend(file.map(|file| FoundSnapshot {
            file,
            remarks: own.remarks,
        }));
    }
    snapshots
}

/// Where the checked paths hold nothing else, their snapshots are what the user wants checked.
pub(super) fn as_units(search: &mut PathSearch) -> Vec<Unit> {
    let roots = &search.roots;
    let is_checked = |snapshot: &mut FoundSnapshot| {
        roots
            .iter()
            .any(|root| paths::is_within(snapshot.path(), root))
    };

    let mut units = Vec::new();
    for snapshot in search.snapshots.extract_if(.., is_checked) {
        let path = snapshot.path().clone();
        search
            .omissions
            .skipped
            .retain(|skipped| skipped.file != path);
        search.omissions.remarks.extend(snapshot.remarks);
        units.push(Unit::new(
            &path,
            Content::File(snapshot.file),
            Reason::Found,
        ));
    }
    units
}

/// Has a chart that nothing gives a namespace rendered as the one release of it that is running.
pub(super) fn place_release(
    unit: &mut Unit,
    snapshots: &[FoundSnapshot],
    given: &TargetSettings,
    request: &LoadRequest,
) {
    let mut settings = unit.settings.as_deref().unwrap_or(given).clone();
    if snapshots.is_empty()
        || !unit.is_chart()
        || settings.namespace.is_some()
        || !settings.cluster.is_empty()
    {
        return;
    }
    let Some(chart) = request.files.first_document(&unit.path.join(CHART_FILE)) else {
        return;
    };
    let name = TargetName::new(paths::text(&unit.path)).with_variant(unit.variant.clone());

    let mut releases = BTreeSet::new();
    for snapshot in snapshots
        .iter()
        .filter(|snapshot| snapshot.may_be_for(&name))
    {
        for header in snapshot.file.headers().filter(Header::rolls) {
            let labels = header.yaml.get("metadata").get("labels");
            let version = labels
                .str("helm.sh/chart")
                .strip_prefix(&format!("{}-", chart.root().str("name")));
            if version.is_some_and(|version| {
                version
                    .trim_start_matches('v')
                    .starts_with(char::is_numeric)
            }) {
                releases.extend(
                    header
                        .namespace
                        .map(|namespace| (namespace, labels.str("app.kubernetes.io/instance"))),
                );
            }
        }
    }

    let Some((namespace, release)) =
        only_one_for(&name, releases.into_iter().collect(), |one| one.0)
    else {
        return;
    };
    settings.namespace = Some(namespace.into());
    if !release.is_empty() {
        settings.release.get_or_insert(release.into());
    }

    let renderer = unit
        .renderer()
        .filter(|own| own.options(request.files).is_some());
    if let Some(renderer) = renderer.and_then(|own| own.with_settings(&settings)) {
        unit.content = Content::Renderer(renderer);
        unit.settings = Some(Box::new(settings));
    }
}

/// Of `shop-dev` and `shop-prod`, the target `prod` goes to the second.
fn only_one_for<T>(name: &TargetName, mut choices: Vec<T>, name_of: fn(&T) -> &str) -> Option<T> {
    let environment_of = |choice: &T| TargetName::new(name_of(choice)).environment();

    if let Some(own) = name.environment() {
        let has_own = choices
            .iter()
            .any(|choice| environment_of(choice) == Some(own));
        choices.retain(|choice| environment_of(choice) == has_own.then_some(own));
    }
    if choices.len() == 1 {
        choices.pop()
    } else {
        None
    }
}

/// Gives a target with no facts of its own the snapshot that holds its objects or its namespaces.
pub(super) fn attach(
    target: &mut LoadedTarget,
    snapshots: &[FoundSnapshot],
    omissions: &mut Omissions,
) {
    if snapshots.is_empty() || !target.settings.cluster.is_empty() {
        return;
    }

    let mut holding = Vec::new();
    for snapshot in snapshots
        .iter()
        .filter(|snapshot| snapshot.may_be_for(&target.title))
    {
        if let Some(namespace) = namespace_held(target, snapshot) {
            holding.push((paths::text(snapshot.path()), snapshot, namespace));
        }
    }
    let files: Vec<_> = holding
        .iter()
        .map(|(_, snapshot, _)| snapshot.path().clone())
        .collect();

    match only_one_for(&target.title, holding, |one| &one.0) {
        Some((_, snapshot, namespace)) => {
            target.settings.namespace = target.settings.namespace.take().or(namespace);
            target.cluster.push(Arc::clone(&snapshot.file));
            omissions.remarks.extend_from_slice(&snapshot.remarks);
        }
        None if files.is_empty() || !target.runs_pods() => {}
        None => omissions.remarks.push(Remark::SeveralSnapshots {
            target: target.name.clone(),
            files,
        }),
    }
}

/// Gives `None` if the snapshot has nothing of the target. Otherwise it gives the namespace of the
/// workloads that name none, if it shows that.
fn namespace_held(target: &LoadedTarget, snapshot: &FoundSnapshot) -> Option<Option<String>> {
    let own: Vec<_> = target
        .files
        .iter()
        .flat_map(|file| file.headers())
        .collect();
    let default = target.settings.namespace.as_deref();
    let named: BTreeSet<_> = own
        .iter()
        .filter_map(Header::mentioned_namespace)
        .chain(default)
        .collect();
    let unplaced: BTreeSet<_> = own
        .iter()
        .filter(|header| header.rolls() && header.namespace.or(default).is_none())
        .map(|header| (header.kind, header.name))
        .collect();

    let held = || snapshot.file.headers();
    let homes = held().filter(|header| unplaced.contains(&(header.kind, header.name)));
    let homes = BTreeSet::from_iter(homes.filter_map(|header| header.namespace));
    if let Some(home) = only_one_for(&target.title, homes.into_iter().collect(), |name| name) {
        return Some(Some(home.into()));
    }

    let mut namespaces = held().filter_map(|header| header.mentioned_namespace());
    namespaces.any(|name| named.contains(name)).then_some(None)
}
