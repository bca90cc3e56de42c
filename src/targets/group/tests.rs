//! Each row is a layout of files, and the targets that it gives. Nothing here starts a program.

use std::path::{Path, PathBuf};

use crate::config::{ConfigFile, TargetOptions};
use crate::files::{Files, Scratch};
use crate::render::{RenderCache, RenderContext};
use crate::store::{Store, Worktree};
use crate::targets::request::LoadRequest;
use crate::targets::revision;
use crate::targets::unit::{Content, Unit};
use crate::testing::{Manifest, object, quota};
use crate::{limits, paths};

const CHART: &str = "{apiVersion: v2, name: web, version: 1.0.0}";

fn web() -> String {
    Manifest::deployment("web", 1, 1).text()
}

fn application(name: &str, path: &str, cluster: &str) -> String {
    let spec = format!("spec: {{source: {{path: {path}}}, destination: {{name: {cluster}}}}}");
    object("argoproj.io/v1alpha1", "Application", name, &spec)
}

fn sync(name: &str, path: &str) -> String {
    let source = "sourceRef: {kind: GitRepository, name: flux-system}";
    let spec = format!("spec: {{path: {path}, {source}}}");
    object(
        "kustomize.toolkit.fluxcd.io/v1",
        "Kustomization",
        name,
        &spec,
    )
}

/// Writes each target as its name, its extent and its units.
fn targets(layout: &[(&str, &str)]) -> Vec<String> {
    let scratch = Scratch::new().unwrap();
    for (path, text) in layout {
        scratch.write(Path::new(path), text.as_bytes()).unwrap();
    }

    let files = Files::default();
    let roots = [scratch.path().to_owned()];
    let config = match files.read(&scratch.path().join("rolllint.yaml")) {
        Ok(source) => ConfigFile::read(&source).ok().unwrap().0,
        Err(_) => ConfigFile::default(),
    };
    let plans = revision::plans(&LoadRequest {
        is_for_facts: false,
        paths: &roots,
        config: &config,
        config_folder: scratch.path(),
        flags: &TargetOptions::default(),
        running: None,
        files: &files,
        changed: None,
        passed_over: &[],
        keeps_earlier: false,
        render: RenderContext {
            files: &files,
            time_limit: limits::TOOL_TIME,
            cache: &RenderCache::new(false),
            store: &Store::default(),
            worktree: &Worktree::around(&roots, &files),
            is_running: false,
        },
    });

    let describe = |unit: &Unit| match &unit.content {
        Content::Declaration(_) => None,
        Content::Files(paths) => Some(format!("[{}]", listed(paths))),
        _ => Some(paths::text(&unit.path)),
    };
    let top = paths::text(scratch.path());
    plans
        .iter()
        .map(|plan| {
            let units = Vec::from_iter(plan.units().filter_map(|unit| describe(unit)));
            let line = format!("{} {:?}: {}", plan.name, plan.extent, units.join(" "));
            line.replace(&format!("{top}/"), "").replace(&top, ".")
        })
        .collect()
}

fn listed(paths: &[PathBuf]) -> String {
    Vec::from_iter(paths.iter().map(|path| paths::text(path))).join(" ")
}

#[test]
fn found_units_are_grouped_by_their_layout() {
    let (web, quota) = (&*web(), &*quota("1"));
    let remote = "resources: [../base, 'https://git.example/a/b//c']\nnamespace: shop";

    for (layout, expected) in [
        (
            vec![("quota.yaml", quota), ("web.yaml", web)],
            vec![". Open: quota.yaml web.yaml"],
        ),
        (
            vec![
                ("dev/web.yaml", web),
                ("prod/web.yaml", web),
                ("quota.yaml", quota),
            ],
            vec![
                "dev Open: quota.yaml dev/web.yaml",
                "prod Open: quota.yaml prod/web.yaml",
            ],
        ),
        (
            vec![
                ("base/kustomization.yaml", "resources: [web.yaml]"),
                ("base/web.yaml", web),
                ("dev/kustomization.yaml", "resources: [../base]"),
                ("chart/Chart.yaml", CHART),
            ],
            vec!["dev Open: dev", "chart Open: chart"],
        ),
        (
            vec![
                ("base/kustomization.yaml", "resources: [web.yaml]"),
                ("base/web.yaml", web),
                ("prod/kustomization.yaml", remote),
            ],
            vec!["base Part: base"],
        ),
    ] {
        assert_eq!(targets(&layout), expected);
    }
}

#[test]
fn deployed_units_are_grouped_by_their_cluster_and_are_not_played_bare() {
    let web = &*web();
    let [own, north] = ["in-cluster", "north"].map(|cluster| application(cluster, "app", cluster));
    let twin = application("twin", "app", "in-cluster");
    let [root, apps] = [sync("root", "clusters/eu"), sync("apps", "app")];

    for (layout, expected) in [
        (
            vec![
                ("argo/a.yaml", &*own),
                ("argo/b.yaml", &north),
                ("app/web.yaml", web),
            ],
            vec![
                "argo Open: argo/a.yaml argo/b.yaml [app/web.yaml]",
                "north Whole: [app/web.yaml]",
            ],
        ),
        // Two files that bring one workload to one cluster are alternatives.
        (
            vec![
                ("argo/a.yaml", &*own),
                ("argo/b.yaml", &twin),
                ("app/web.yaml", web),
            ],
            vec![
                "argo/a.yaml Open: argo/a.yaml [app/web.yaml]",
                "argo/b.yaml Open: argo/b.yaml [app/web.yaml]",
            ],
        ),
        (
            vec![
                ("clusters/eu/flux/sync.yaml", &*root),
                ("clusters/eu/apps.yaml", &apps),
                ("app/web.yaml", web),
            ],
            vec![
                "clusters/eu Whole: [clusters/eu/apps.yaml clusters/eu/flux/sync.yaml] \
                 [app/web.yaml]",
            ],
        ),
    ] {
        assert_eq!(targets(&layout), expected);
    }
}

#[test]
fn what_a_named_target_has_is_in_no_other() {
    let (web, quota) = (&*web(), &*quota("1"));
    let files = [
        ("dev/web.yaml", web),
        ("prod/web.yaml", web),
        ("quota.yaml", quota),
    ];

    for (settings, expected) in [
        (
            "targets: [{name: live, path: prod}]",
            vec![
                "live Whole: quota.yaml prod/web.yaml",
                "dev Open: quota.yaml dev/web.yaml",
            ],
        ),
        (
            "targets: [{name: live, path: [prod, quota.yaml]}]",
            vec![
                "live Whole: prod/web.yaml quota.yaml",
                "dev Open: dev/web.yaml",
            ],
        ),
    ] {
        let layout = [files.as_slice(), &[("rolllint.yaml", settings)]].concat();
        assert_eq!(targets(&layout), expected);
    }
}
