//! `rolllint fetch`, against a chart repository and a git repository on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::thread::JoinHandle;

use assert_cmd::Command;

use crate::support::*;

/// Serves a folder over HTTP, which is all that helm and git's dumb protocol need.
struct Server {
    address: SocketAddr,
    thread: JoinHandle<()>,
}

impl Server {
    fn start(folder: &Path) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let folder = folder.to_owned();

        let thread = std::thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let Some(path) = head.first().and_then(|line| line.split([' ', '?']).nth(1)) else {
                    return;
                };

                let (status, body) = std::fs::read(folder.join(&path[1..]))
                    .map_or((404, Vec::new()), |body| (200, body));
                _ = write!(
                    stream,
                    "HTTP/1.1 {status} X\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                    body.len()
                );
                _ = stream.write_all(&body);
            }
        });
        Self { address, thread }
    }

    /// A connection with no request ends it.
    fn stop(self) {
        drop(TcpStream::connect(self.address).unwrap());
        self.thread.join().unwrap();
    }
}

fn helm(folder: &Path, arguments: &str) {
    Command::new("helm")
        .current_dir(folder)
        .args(arguments.split(' '))
        .assert()
        .success();
}

#[test]
#[ignore = "needs helm and kustomize"]
fn fetch_closes_the_gaps_and_check_then_needs_no_server() {
    let remote = Project::new();
    remote.write(
        "app/Chart.yaml",
        "{apiVersion: v2, name: app, version: 1.2.0}",
    );
    remote.write(
        "app/templates/web.yaml",
        deployment("'{{ .Release.Name }}'", 1, "'{{ .Values.memory }}'"),
    );
    remote
        .write("limits/kustomization.yaml", "resources: [quota.yaml]")
        .write("limits/quota.yaml", quota("6Gi"));
    remote.commit().git("tag v1");
    remote.git("update-server-info");
    helm(remote.path(), "package app");
    helm(remote.path(), "repo index .");

    let server = Server::start(remote.path());
    let url = format!("http://{}", server.address);
    let flux = |group: &str, kind, name, spec: &str| {
        object(
            &format!("{group}.toolkit.fluxcd.io/v1"),
            kind,
            name,
            &format!("spec: {spec}"),
        )
    };
    let release = |name, chart| {
        flux(
            "helm",
            "HelmRelease",
            name,
            &format!(
                "{{chart: {{spec: {{chart: {chart}, version: 1.x, sourceRef: {{kind: HelmRepository, name: charts}}}}}},\n  values: {{memory: 4Gi}}}}"
            ),
        )
    };

    let project = Project::new();
    project.write(
        "cluster/all.yaml",
        [
            release("web", "app"),
            release("absent", "absent"),
            flux(
                "source",
                "HelmRepository",
                "charts",
                &format!("{{url: '{url}'}}"),
            ),
            flux(
                "source",
                "GitRepository",
                "platform",
                &format!("{{url: '{url}/.git', ref: {{tag: v1}}}}"),
            ),
            flux(
                "kustomize",
                "Kustomization",
                "limits",
                "{path: limits, wait: true, sourceRef: {kind: GitRepository, name: platform}}",
            ),
        ]
        .concat(),
    );
    project.write("wrapper/Chart.yaml", format!("{{apiVersion: v2, name: wrapper, version: 0.1.0, dependencies: [{{name: app, version: 1.2.0, repository: '{url}'}}]}}"));
    project.write("wrapper/values.yaml", "app: {memory: 1Gi}");
    project.write(
        "overlay/kustomization.yaml",
        format!("{{namespace: other, resources: ['{url}/.git//limits?ref=v1']}}"),
    );
    project.commit();

    let cache = tempfile::tempdir().unwrap();
    let run = |arguments: &str| {
        Run::of(command(project.path(), arguments).env("XDG_CACHE_HOME", cache.path()))
    };

    let before = run("check --format json").report();
    assert_eq!((before.code, before.all("gaps").len()), (0, 5));
    assert_has(
        &run("fetch --dry-run").out,
        &format!("Would fetch the chart app 1.x from {url}"),
    );
    assert_eq!(run("check --format json").report().all("gaps").len(), 5);

    let fetched = run("fetch");
    assert_eq!(fetched.code, 2);
    assert_has(&fetched.err, "Fetched 4 sources, and 1 failed.");
    assert_eq!(project.git("status --porcelain --ignored"), "");
    server.stop();

    let after = run("check --format json").report();
    assert_eq!((after.code, after.all("gaps").len()), (1, 1));
    assert_eq!(after.place("quota-deadlock"), "cluster/all.yaml:6");
}

#[test]
fn a_range_of_tags_is_fetched_with_its_submodules_and_named() {
    let served = Project::new();
    let server = Server::start(served.path());
    let url = format!("http://{}", server.address);
    let publish = |repository: &Project, name: &str| {
        served.git(&format!(
            "clone -q --bare {} {name}",
            repository.path().display()
        ));
        served.git(&format!("-C {name} update-server-info"));
    };

    let part = Project::of(&[&deployment("web", 1, "4Gi")]);
    publish(part.commit(), "part.git");

    let far = Project::new();
    far.write("deploy/quota.yaml", quota("6Gi")).commit();
    far.git(&format!("submodule add -q {url}/part.git deploy/part"));
    far.commit().git("tag v1.4.7");
    far.write("deploy/quota.yaml", quota("60Gi")).commit();
    far.git("tag v2.0.0");
    publish(&far, "far.git");

    let project = Project::of(&[&object(
        "argoproj.io/v1alpha1",
        "Application",
        "web",
        &format!(
            "spec:\n  destination: {{name: in-cluster, namespace: shop}}\n  source: {{repoURL: \
             '{url}/far.git', targetRevision: 1.x, path: deploy, directory: {{recurse: true}}}}"
        ),
    )]);
    let cache = tempfile::tempdir().unwrap();
    let run = |arguments: &str| {
        Run::of(command(project.path(), arguments).env("XDG_CACHE_HOME", cache.path()))
    };
    assert_eq!(run("fetch").code, 0);
    server.stop();

    let report = run("check --format json").report();
    assert_eq!(report.finding("quota-deadlock")["file"], "app.yaml");
    assert_has(&report.json["summary"].to_string(), "v1.4.7");
}
