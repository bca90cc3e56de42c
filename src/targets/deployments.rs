//! Finds where deploying tools start, and makes a target of each cluster that they reach.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::manifest_file::ManifestFile;
use super::request::LoadRequest;
use super::seeds::{self, Seed, SeedContent};
use super::sources::Sources;
use super::spec::{Followed, TargetSpec};
use super::work_list::{ClusterName, Requester, WorkList};
use crate::config::{TargetOptions, TargetSettings};
use crate::deploy::{Catalog, helmfile};
use crate::paths::{self, PathSet};
use crate::problem::Omissions;
use crate::yaml::Excerpt;

/// The key of a cluster that is known by a name, and not by the place of its files, starts with
/// this.
pub(super) const DESTINATION_KEY: &str = "destination ";

/// What one seed led to.
struct Outcome {
    seed: Seed,
    clusters: Vec<(ClusterName, Vec<Arc<ManifestFile>>, Followed)>,
    /// What its units deploy.
    claimed: PathSet,
    /// What the seed itself is made of.
    own: Vec<PathBuf>,
    has_sync: bool,
}

struct Follower<'f> {
    request: &'f LoadRequest<'f>,
    layers: &'f [&'f TargetOptions],
    fallback: Catalog<'f>,
}

/// Gives the targets, and every file and folder that is now accounted for.
pub(super) fn follow(
    sources: &Sources,
    top: &Path,
    layers: &[&TargetOptions],
    request: &LoadRequest,
) -> (Vec<TargetSpec>, PathSet) {
    let mut candidates = seeds::candidates(sources, request);
    let mut claimed = PathSet::default();
    if candidates.is_empty() {
        return (Vec::new(), claimed);
    }

    let mut follower = Follower {
        request,
        layers,
        fallback: Catalog::default(),
    };
    follower
        .fallback
        .add(sources.files.iter().flat_map(|file| file.headers()));

    let mut outcomes: Vec<Outcome> = Vec::new();
    while !candidates.is_empty() {
        let seeds = seeds::take_outermost(
            &mut candidates,
            sources,
            &claimed,
            &follower.settings_of(None),
            request,
        );
        outcomes.extend(
            seeds
                .into_par_iter()
                .with_max_len(1)
                .flat_map(|seed| follower.follow(seed))
                .collect::<Vec<_>>(),
        );

        for outcome in &outcomes {
            outcome
                .claimed
                .iter()
                .chain(outcome.own.iter().map(PathBuf::as_path))
                .for_each(|path| claimed.insert(path));
        }
        candidates.retain(|candidate| !claimed.contains(&candidate.main_file));
    }

    drop_nested(&mut outcomes);
    (follower.specs(outcomes, top), claimed)
}

/// A seed that another one turned out to deploy is only a part of that. Of two that deploy each
/// other, the first stays.
fn drop_nested(outcomes: &mut Vec<Outcome>) {
    let deploys = |outer: &Outcome, inner: &Outcome| {
        inner
            .seed
            .main_files
            .iter()
            .all(|file| outer.claimed.contains(file))
    };

    for position in (0..outcomes.len()).rev() {
        let own = &outcomes[position];
        if outcomes
            .iter()
            .any(|other| other.seed.main_files != own.seed.main_files && deploys(other, own))
        {
            outcomes.remove(position);
        }
    }
}

impl Follower<'_> {
    fn settings_of(&self, cluster: Option<&str>) -> TargetSettings {
        let described = self
            .request
            .config
            .clusters
            .iter()
            .find(|described| Some(described.name.as_str()) == cluster)
            .map(|described| described.shared());
        let layers: Vec<_> = self
            .layers
            .iter()
            .copied()
            .chain(&described)
            .chain([self.request.flags])
            .collect();
        TargetSettings::layered(&layers)
    }

    /// Gives nothing for a seed that fails or declares nothing, which is then checked like any
    /// other source.
    fn follow(&self, seed: Seed) -> Vec<Outcome> {
        let settings_of = |cluster: Option<&str>| self.settings_of(cluster.or(Some(&seed.name)));
        let mut list = WorkList::new(self.request, &settings_of, &self.fallback);
        let mut omissions = Omissions::default();
        let mut own = seed.main_files.clone();

        let files = match &seed.content {
            SeedContent::Files(files) => files.clone(),
            SeedContent::Rendered(renderer) => match renderer.render(self.request.render) {
                Ok(rendering) => vec![Arc::new(ManifestFile::rendered(rendering, &mut omissions))],
                Err(_) => return Vec::new(),
            },
            SeedContent::Helmfile(file) => {
                own.extend(start_helmfile(file, &mut list));
                Vec::new()
            }
        };
        let is_guessed =
            matches!(&seed.content, SeedContent::Rendered(renderer) if renderer.takes_values());
        for file in &files {
            own.extend_from_slice(file.inputs());
            list.add(
                Arc::clone(file),
                &Requester {
                    is_guessed,
                    ..Requester::default()
                },
            );
        }
        if !files.is_empty() && !list.has_declarations() {
            return Vec::new();
        }
        list.run();

        if (list.has_rivals || has_rival_workloads(&list))
            && let Some(parts) = seed.split()
        {
            return parts
                .into_iter()
                .flat_map(|part| self.follow(part))
                .collect();
        }

        let WorkList {
            mut clusters,
            claimed,
            has_sync,
            ..
        } = list;
        let everything: Vec<_> = clusters
            .values()
            .flat_map(|content| content.files.iter().chain(&content.suspended))
            .cloned()
            .collect();
        if let Some(home) = clusters.get_mut(&None) {
            // A seed that deploys itself is there a second time, as the tool builds it.
            let is_deployed =
                |file: &ManifestFile| file.inputs().iter().all(|path| claimed.contains(path));
            home.files.retain(|file| {
                !files
                    .iter()
                    .any(|own| own.id == file.id && is_deployed(own))
            });
            home.omissions.absorb(omissions);
        }

        let clusters = clusters
            .into_iter()
            .map(|(name, content)| {
                let upstream = upstream_of(&content.files, &everything);
                (
                    name,
                    content.files,
                    Followed {
                        upstream,
                        suspended: content.suspended,
                        omissions: content.omissions,
                    },
                )
            })
            .collect();
        vec![Outcome {
            seed,
            clusters,
            claimed,
            own,
            has_sync,
        }]
    }

    /// Seeds that name the same cluster share its target, unless they bring the same workloads.
    fn specs(&self, outcomes: Vec<Outcome>, top: &Path) -> Vec<TargetSpec> {
        let mut specs: Vec<TargetSpec> = Vec::new();

        for Outcome {
            seed,
            clusters,
            has_sync,
            ..
        } in outcomes
        {
            let place = paths::text(&paths::relative_to(&seed.path, top).unwrap_or_default())
                + &seed.variant;

            for (cluster, files, followed) in clusters {
                let (name, key) = match &cluster {
                    None => (seed.name.clone(), format!("cluster at {place}")),
                    Some(name) => (name.clone(), format!("{DESTINATION_KEY}{name}")),
                };
                let mut spec = TargetSpec {
                    files,
                    followed: Some(followed),
                    is_whole: has_sync || cluster.is_some(),
                    ..TargetSpec::new(
                        name.clone(),
                        key,
                        seed.path.clone(),
                        self.settings_of(Some(&name)),
                    )
                };

                match specs.iter_mut().find(|other| other.key == spec.key) {
                    Some(other) if workloads(&other.files).is_disjoint(&workloads(&spec.files)) => {
                        other.absorb(spec)
                    }
                    Some(_) => {
                        spec.name += &format!(" ({})", seed.name);
                        spec.key += &format!(" at {place}");
                        specs.push(spec);
                    }
                    None => specs.push(spec),
                }
            }
        }
        specs
    }
}

/// Renders each environment's releases, and gives the files that helmfile would read.
fn start_helmfile(file: &Path, list: &mut WorkList) -> Vec<PathBuf> {
    let mut orders = Vec::new();
    let mut read = Vec::new();

    for mut environment in helmfile::environments(file, list.context(&None)) {
        // Any of these files may change any release.
        let fed_by: Vec<_> = BTreeSet::from_iter(&environment.read)
            .into_iter()
            .filter_map(|path| Excerpt::standing_for(path))
            .collect();
        environment
            .deployed
            .units
            .iter_mut()
            .for_each(|unit| unit.fed_by.clone_from(&fed_by));

        environment.deployed.claims.extend(
            environment
                .read
                .iter()
                .filter(|path| *path != file)
                .cloned(),
        );
        read.extend(environment.read);
        orders.push((
            Requester {
                home: file.to_owned(),
                cluster: environment.name,
                ..Requester::default()
            },
            environment.deployed,
        ));
    }
    list.carry_out(orders);
    read
}

fn workloads(files: &[Arc<ManifestFile>]) -> BTreeSet<(&str, Option<&str>, &str)> {
    files
        .iter()
        .flat_map(|file| file.headers())
        .filter(|header| header.rolls())
        .map(|header| (header.kind, header.namespace, header.name))
        .collect()
}

/// Whether two units bring the same workload to one cluster.
fn has_rival_workloads(list: &WorkList) -> bool {
    list.clusters.values().any(|content| {
        let mut bringers = BTreeMap::new();
        let mut deployed = content
            .files
            .iter()
            .filter_map(|file| Some((file, &file.applier.as_ref()?.name)));

        deployed.any(|(file, applier)| {
            workloads(std::slice::from_ref(file))
                .into_iter()
                .any(|workload| *bringers.entry(workload).or_insert(applier) != applier)
        })
    })
}

/// The files of `everything` that declare some of `files`, at any remove, and are not among them.
fn upstream_of(
    files: &[Arc<ManifestFile>],
    everything: &[Arc<ManifestFile>],
) -> Vec<Arc<ManifestFile>> {
    let declaring = |file: &ManifestFile| {
        let objects = file.declared_by.iter();
        Vec::from_iter(objects.map(|object| object.value().document().id))
    };
    let mut known: FxHashSet<_> = files.iter().map(|file| file.id).collect();
    let mut wanted: FxHashSet<_> = files.iter().flat_map(|file| declaring(file)).collect();

    let mut upstream = Vec::new();
    while let Some(file) = everything.iter().find(|file| {
        !known.contains(&file.id) && file.documents.iter().any(|own| wanted.contains(&own.id))
    }) {
        known.insert(file.id);
        wanted.extend(declaring(file));
        upstream.push(Arc::clone(file));
    }
    upstream
}
