//! Follows each seed of a search.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::seeds;
use super::work_list::{Haste, WorkList};
use crate::deploy::Catalog;
use crate::render::RenderContext;
use crate::targets::graph::{Branch, PathSearch, Seed};
use crate::targets::request::LoadRequest;
use crate::targets::unit::Unit;

/// `new` are the found units that have not been looked at yet.
pub(in crate::targets) fn follow(
    search: &mut PathSearch,
    new: &[Arc<Unit>],
    request: &LoadRequest,
) {
    let mut followed = search.followed_paths();
    let mut candidates = seeds::candidates(new, search, request);
    candidates.retain(|candidate| !followed.contains(&candidate.main_file));
    if candidates.is_empty() {
        return;
    }

    let plain: Vec<_> = search.plain_files().collect();
    let mut fallback = Catalog::default();
    fallback.add(plain.iter().flat_map(|file| file.headers()));

    while !candidates.is_empty() {
        let follower = Follower {
            search,
            request,
            fallback: &fallback,
        };
        let seeds = seeds::take_outermost(&mut candidates, search, &followed, request);
        let branches: Vec<_> = seeds
            .into_par_iter()
            .with_max_len(1)
            .flat_map(|seed| follower.branches_of(seed))
            .collect();

        search.branches.extend(branches);
        followed = search.followed_paths();
        candidates.retain(|candidate| !followed.contains(&candidate.main_file));
    }
}

struct Follower<'f> {
    search: &'f PathSearch,
    request: &'f LoadRequest<'f>,
    /// What is in the repository, but is not known to reach any one cluster.
    fallback: &'f Catalog<'f>,
}

impl Follower<'_> {
    /// Gives nothing for a seed that fails or declares nothing, which is then checked like any
    /// other source.
    ///
    /// A folder with `staging.yaml` and `prod.yaml` looks like one seed. Only following it shows
    /// that the two bring the same things, and are for different clusters. Each is then a seed.
    fn branches_of(&self, seed: Seed) -> Vec<Branch> {
        let name = seed.name.to_string();
        let settings_of = |cluster: Option<&str>| {
            let target = self.search.target.as_ref();
            self.request.settings_for(target, cluster.or(Some(&name)))
        };
        let list_of =
            |haste| WorkList::follow(&seed, haste, self.request, &settings_of, self.fallback);

        let mut list = list_of(Haste::of(self.request));
        if list.needs_a_thorough_look() {
            list = list_of(Haste::Thorough);
        }
        if list.units.is_empty() {
            return Vec::new();
        }

        if let Some(parts) = seeds::split(&seed)
            && (list.has_rivals
                || (list.is_wanted && has_rival_workloads(&list.units, self.request.render)))
        {
            tracing::debug!(
                seed = name,
                "its files bring the same things, so each is a seed"
            );
            return parts
                .into_iter()
                .flat_map(|part| self.branches_of(part))
                .collect();
        }

        tracing::debug!(seed = name, units = list.units.len(), "followed");
        vec![Branch {
            units: list.units,
            deploys: list.deploys,
            own_files: list.own_files,
            seed,
        }]
    }
}

/// Whether two appliers bring the same workload to one cluster.
fn has_rival_workloads(units: &[Arc<Unit>], context: RenderContext) -> bool {
    units.par_iter().with_max_len(1).for_each(|unit| {
        unit.rendered(context);
    });

    let mut bringers = BTreeMap::new();
    for unit in units.iter().filter(|unit| !unit.is_suspended()) {
        let files = unit.rendered(context).files.iter();
        for header in files.flat_map(|file| file.headers()) {
            let bringer = header.applier.map(|applier| &applier.name);
            let workload = (unit.cluster(), header.kind, header.namespace, header.name);

            if header.rolls() && *bringers.entry(workload).or_insert(bringer) != bringer {
                return true;
            }
        }
    }
    false
}
