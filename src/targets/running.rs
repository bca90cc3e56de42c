//! Finds the revision of each target that is running now.

use std::path::{Path, PathBuf};

use super::checkout::Checkout;
use super::loaded::{EarlierRevision, LoadedInput};
use super::request::{LoadRequest, RunningRevision};
use super::{pairing, revision};
use crate::files::Files;
use crate::gap::{EarlierFault, Gap, GapCause, GapKind};
use crate::paths;
use crate::problem::{Problem, ProblemKind};
use crate::render::RenderContext;
use crate::store::{Git, Worktree};

/// Gives each target its earlier self, and gives back the revision that those are from.
pub(super) fn attach(
    running: &RunningRevision,
    input: &mut LoadedInput,
    request: &LoadRequest,
) -> Option<EarlierRevision> {
    // A commit that touches no target has no use for an earlier revision.
    if input.targets.is_empty() && request.changed.is_some() && !request.keeps_earlier {
        return None;
    }

    match running {
        RunningRevision::Path(path) => {
            let earlier = load_path(path, input, request);
            pairing::pair(input, &earlier);
            let problems = &earlier.omissions.problems;
            input.omissions.problems.extend(problems.iter().cloned());
            Some(EarlierRevision {
                input: earlier,
                folder: path.clone(),
                folder_today: request.paths.first()?.clone(),
                _checkout: None,
            })
        }
        RunningRevision::GitRef(reference) if is_null_commit(reference) => None,
        RunningRevision::GitRef(reference) => {
            let attached = attach_git_ref(reference, input, request);
            input.omissions.unless_failed(attached)
        }
        RunningRevision::Head => attach(
            &RunningRevision::GitRef(start_of_the_change(request)?),
            input,
            request,
        ),
    }
}

/// GitHub and GitLab give this as the commit before a branch's first push.
fn is_null_commit(reference: &str) -> bool {
    matches!(reference.len(), 40 | 64) && reference.bytes().all(|digit| digit == b'0')
}

/// It is HEAD, unless the change has been committed already. pre-commit then says where it starts, as
/// under `pre-commit run --from-ref` and before a push.
fn start_of_the_change(request: &LoadRequest) -> Option<String> {
    let repository = request.files.repository_of(request.paths.first()?)?;
    let git = Git {
        repository: &repository,
        time_limit: request.render.time_limit,
    };

    git.resolve("HEAD").ok()?;
    match std::env::var("PRE_COMMIT_FROM_REF") {
        Ok(start) if !start.is_empty() => Some(git.merge_base(&start).unwrap_or(start)),
        _ => Some("HEAD".into()),
    }
}

fn load_path(path: &Path, today: &LoadedInput, request: &LoadRequest) -> LoadedInput {
    let checked = request
        .paths
        .first()
        .map_or(Path::new("."), PathBuf::as_path);
    let mirror = Mirror {
        now: checked,
        earlier: path,
        files: request.files,
    };

    // The path lies as deep in its repository as the checked one does, if it is laid out alike.
    let worktree = request.render.worktree;
    let inside = paths::relative_to(checked, &worktree.top).unwrap_or_default();
    let top = match path.ancestors().nth(inside.iter().count()) {
        Some(top) if path.ends_with(&inside) => paths::normalize(top),
        _ if request.files.is_folder(path) && !worktree.holds(path, request.files) => {
            path.to_owned()
        }
        _ if inside == Path::new(".") => path.to_owned(),
        _ => worktree.top.clone(),
    };
    load_earlier(
        &[path.to_owned()],
        &mirror,
        &worktree.at(top),
        today,
        request,
    )
}

fn attach_git_ref(
    reference: &str,
    input: &mut LoadedInput,
    request: &LoadRequest,
) -> Result<EarlierRevision, Problem> {
    let checkout = Checkout::new(reference, request, &input.targets)?;
    let mirror = Mirror {
        now: &checkout.repository,
        earlier: checkout.folder(),
        files: request.files,
    };

    let paths: Vec<_> = request
        .paths
        .iter()
        .filter_map(|path| mirror.twin_of(path))
        .collect();
    let mut earlier = load_earlier(
        &paths,
        &mirror,
        &request.render.worktree.at(checkout.folder().to_owned()),
        input,
        request,
    );

    // That a folder held no manifests then only means that all of them are new.
    earlier.omissions.forgive(ProblemKind::NothingFound);
    pairing::pair(input, &earlier);

    // No edit of the change could mend what is wrong with an earlier commit, so that fails no run.
    input.omissions.gaps.extend_from_slice(&checkout.gaps);
    let known: Vec<_> = input
        .omissions
        .gaps
        .iter()
        .map(|gap| (gap.subject.clone(), gap.cause.clone()))
        .collect();
    for gap in earlier.omissions.gaps.iter().filter(|gap| {
        (gap.kind == GapKind::UnbuiltRoot || matches!(gap.cause, GapCause::NotFetched(_)))
            && !known.contains(&(gap.subject.clone(), gap.cause.clone()))
    }) {
        let file = checkout.shown_path(
            gap.file
                .strip_prefix(checkout.folder())
                .unwrap_or(&gap.file),
        );
        if request
            .changed
            .is_none_or(|changed| changed.contains(&file))
        {
            input.omissions.gaps.push(Gap::new(
                GapKind::RunningRevision,
                &file,
                GapCause::Earlier(EarlierFault::Gap(reference.into(), Box::new(gap.clone()))),
            ));
        }
    }
    for problem in &earlier.omissions.problems {
        let inside = problem
            .file
            .strip_prefix(checkout.folder())
            .unwrap_or(&problem.file);
        if !bears_on_the_check(&checkout.shown_path(inside), input, request) {
            continue;
        }

        let cause = problem
            .message
            .lines()
            .next()
            .unwrap_or_default()
            .replace(&paths::text(checkout.folder()), reference);
        let gap = Gap::new(
            GapKind::RunningRevision,
            &checkout.shown_path(inside),
            GapCause::Earlier(EarlierFault::Unreadable {
                reference: reference.into(),
                cause,
            }),
        );
        input.omissions.gaps.push(gap);
    }

    Ok(EarlierRevision {
        input: earlier,
        folder: checkout.folder().to_owned(),
        folder_today: checkout.repository.clone(),
        _checkout: Some(checkout.into_scratch()),
    })
}

/// A commit is not told of a file that was broken before it, unless a target that it touches has that
/// file.
fn bears_on_the_check(file: &Path, input: &LoadedInput, request: &LoadRequest) -> bool {
    let file = paths::absolute(file);
    let files = input.targets.iter().flat_map(|target| &target.files);

    request
        .changed
        .is_none_or(|changed| changed.contains(&file))
        || files
            .flat_map(|one| one.inputs())
            .any(|own| paths::absolute(own) == file)
}

/// Two folders with the same layout.
struct Mirror<'m> {
    now: &'m Path,
    earlier: &'m Path,
    files: &'m Files,
}

impl Mirror<'_> {
    /// Where a path is in the earlier revision, if it was there.
    fn twin_of(&self, path: &Path) -> Option<PathBuf> {
        let twin = paths::join(self.earlier, paths::relative_to(path, self.now)?);
        if self.files.exists(&twin) {
            Some(twin)
        } else {
            None
        }
    }
}

/// The earlier revision is loaded with today's settings, whose paths lead to its own files where it
/// has them.
fn load_earlier(
    paths: &[PathBuf],
    mirror: &Mirror,
    worktree: &Worktree,
    today: &LoadedInput,
    request: &LoadRequest,
) -> LoadedInput {
    let mut config = request.config.clone();
    let mut flags = request.flags.clone();
    let mut config_folder = request.config_folder.to_owned();
    for path in config
        .input_paths()
        .chain(flags.input_paths())
        .chain([&mut config_folder])
    {
        if let Some(twin) = mirror.twin_of(path) {
            *path = twin;
        }
    }

    // Of the targets that there still are, only those that are checked today are needed.
    let mut unchecked = today.keys.clone();
    unchecked.retain(|key| today.targets.iter().all(|target| target.key != *key));

    let mut earlier = revision::load(&LoadRequest {
        paths,
        config: &config,
        config_folder: &config_folder,
        flags: &flags,
        render: RenderContext {
            worktree,
            is_running: true,
            ..request.render
        },
        changed: None,
        passed_over: if request.changed.is_some() {
            &unchecked
        } else {
            &[]
        },
        ..*request
    });

    // It may well be a chart's rendering, or be from before there was a chart.
    earlier.omissions.forgive(ProblemKind::NoChart);
    earlier
}
