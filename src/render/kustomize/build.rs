//! Runs `kustomize build`.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::complaint;
use super::kustomization::Generated;
use super::origin::OverlayProvenance;
use super::overlay::{AbsentFile, Overlay};
use crate::doubt::Doubt;
use crate::files::{self, Stage};
use crate::gap::{Gap, GapCause, GapKind};
use crate::guesses;
use crate::paths;
use crate::problem::{Problem, ProblemKind, Remark};
use crate::process::{self, ToolError};
use crate::render::cache::{Invocation, Program};
use crate::render::{RenderContext, Renderer, RendererKind, Rendering, helm};
use crate::yaml::{Origin, Source};

/// It is valid as a file of variables and as any other, and its key is a placeholder.
const UNKNOWN_CONTENT: &str = "__UNKNOWN__=__UNKNOWN__\n";

const UNRESTRICTED: &str = "--load-restrictor=LoadRestrictionsNone";

impl Renderer for Overlay {
    fn kind(&self) -> RendererKind {
        RendererKind::Overlay
    }

    fn path(&self) -> &Path {
        &self.folder
    }

    fn render(&self, context: RenderContext) -> Result<Rendering, Problem> {
        if !self.remotes.is_empty() {
            return Err(Problem::needs_network(&self.home(), self.remotes.clone()));
        }
        let is_allowed = |path: &Path| {
            context.worktree.holds(path, context.files)
                || context
                    .files
                    .canonical(path)
                    .is_some_and(|real| files::is_cached(&real))
        };
        if let Some(outside) = self.far_files.iter().find(|path| !is_allowed(path)) {
            let message = format!(
                "it reads {}, which is outside the repository",
                paths::text(outside)
            );
            return Err(Problem::new(&self.home(), message).of_kind(ProblemKind::NotRendered));
        }

        let output = self.build(context).map_err(|error| match error {
            // A patch, a replacement or a generator that merges may need an object of the part that
            // was left out.
            ToolError::Failed(_) if !self.left_out.is_empty() => {
                Problem::needs_network(&self.home(), self.left_out.clone())
            }
            ToolError::Failed(complaint)
                if (!self.ignored(context).is_empty()
                    || matches!(self.doubt, Some(Doubt::Plugin(_))))
                    && !complaint.contains("no such file") =>
            {
                problem(ToolError::Failed(complaint), &self.home()).of_kind(ProblemKind::LacksValue)
            }
            error => problem(error, &self.home()),
        })?;
        let manifests = Source::new(&self.home(), output.to_string(), Origin::Rendered);
        let mut rendering = Rendering::new(manifests, OverlayProvenance::new(self));
        let mut ignored = self.ignored(context).into_iter();
        rendering.doubt = ignored
            .find(|file| file.generated.is_none())
            .map(|file| Doubt::IgnoredFile(file.path.clone()))
            .or(self.doubt.clone());

        for name in &self.left_out {
            rendering.gaps.push(Gap::new(
                GapKind::UnbuiltRoot,
                &self.home(),
                GapCause::NeedsNetwork(vec![name.clone()]),
            ));
        }
        if let Some(far) = self.far_files.first()
            && !self
                .customization
                .as_ref()
                .is_some_and(|added| added.is_unrestricted)
        {
            rendering.remarks.push(Remark::NeedsNoRestrictor {
                overlay: self.folder.clone(),
                far_file: far.clone(),
            });
        }
        Ok(rendering)
    }

    fn inputs(&self, _: RenderContext) -> Vec<PathBuf> {
        self.inputs.clone()
    }
}

impl Overlay {
    /// The file that stands for the build as a whole.
    fn home(&self) -> PathBuf {
        match &self.customization {
            Some(added) if !self.inputs.contains(&self.file) || files::is_cached(&self.file) => {
                added.declared_in.clone()
            }
            _ => self.file.clone(),
        }
    }

    /// The files that it is built without, because each user or each deploy writes their own.
    fn ignored(&self, context: RenderContext) -> Vec<&AbsentFile> {
        let RenderContext {
            files, worktree, ..
        } = context;
        let has_a_sample = |path: &Path| {
            let mut beside = files.children(&paths::folder_of(path)).into_iter();
            beside.any(|other| guesses::is_sample_of(&other, path))
        };

        let absent = if self.does_without_ignored {
            &self.absent[..]
        } else {
            &[]
        };
        absent
            .iter()
            .filter(|file| paths::is_within(&file.path, &worktree.top))
            .filter(|file| {
                file.generated == Some(Generated::Secret)
                    || files.is_ignored(&file.path, &worktree.top)
                    || has_a_sample(&file.path)
            })
            .collect()
    }

    fn build(&self, context: RenderContext) -> Result<Arc<str>, ToolError> {
        let (stage, folder) = self.stage(context)?;

        let mut flags = Vec::new();
        let mut programs = vec![Program::Kustomize];
        if !self.charts.is_empty() {
            flags.push("--enable-helm".to_owned());
            programs.push(Program::Helm);
        }
        if !self.far_files.is_empty() {
            flags.push(UNRESTRICTED.into());
        }
        let staged = build_stage(&stage, &folder, &flags, &programs, context);

        // Links can lead kustomize to files that are not among the known inputs. It may read those
        // only under its own restrictions.
        let is_as_on_disk = self.rewritten.is_empty()
            && self.far_files.is_empty()
            && self.absent.is_empty()
            && !context.files.has_edits();
        match staged {
            Err(ToolError::Failed(_)) if is_as_on_disk && self.charts.is_empty() => {
                let built = run(&paths::absolute(&self.folder), &flags, context.time_limit);
                built.map(Arc::from).map_err(with_relative_paths)
            }
            result => result,
        }
    }

    /// Gives the files, and the place of the overlay's folder among them.
    fn stage(&self, context: RenderContext) -> Result<(Stage, PathBuf), ToolError> {
        let unreadable = |error: io::Error| ToolError::Unfinished(error.to_string());

        // Places that start at the top of the repository are the same in each revision and each
        // clone.
        let top = &context.worktree.top;
        let is_all_inside = self
            .inputs
            .iter()
            .chain([&self.folder])
            .all(|path| paths::is_within(path, top) && !files::is_cached(path));
        let place_of = |path: &Path| match paths::relative_to(path, top) {
            Some(inside) if is_all_inside => inside,
            _ => paths::without_root(path),
        };

        let mut stage = Stage::default();
        for input in &self.inputs {
            stage
                .copy(place_of(input), input, context.files)
                .map_err(unreadable)?;
        }
        for file in self.ignored(context) {
            let content = if file.generated.is_some() {
                UNKNOWN_CONTENT
            } else {
                ""
            };
            stage.put(place_of(&file.path), content);
        }
        for (file, text) in &self.rewritten {
            stage.put(place_of(file), text.as_str());
        }
        for (expected_at, chart) in &self.charts {
            helm::stage_chart(chart, &place_of(expected_at), &mut stage, context)?;
        }
        Ok((stage, place_of(&self.folder)))
    }
}

pub(super) fn build_stage(
    stage: &Stage,
    folder: &Path,
    flags: &[String],
    programs: &[Program],
    context: RenderContext,
) -> Result<Arc<str>, ToolError> {
    let arguments = [flags, &[paths::text(folder)]].concat();

    context.cache.get(
        &Invocation {
            programs,
            arguments: &arguments,
            stage,
            is_secret: false,
        },
        context.time_limit,
        || {
            let scratch = stage
                .write()
                .map_err(|error| ToolError::Unfinished(error.to_string()))?;
            run(
                &paths::join(scratch.path(), folder),
                flags,
                context.time_limit,
            )
            .map_err(|error| match error {
                ToolError::Failed(complaint) => {
                    ToolError::Failed(complaint.replace(&*scratch.path().to_string_lossy(), "."))
                }
                error => error,
            })
        },
    )
}

/// kustomize names files by their absolute paths, which differ from one checkout to the next.
fn with_relative_paths(error: ToolError) -> ToolError {
    let here = format!("{}/", paths::absolute(Path::new(".")).display());

    match error {
        ToolError::Failed(complaint) if here != "//" => {
            ToolError::Failed(complaint.replace(&here, ""))
        }
        error => error,
    }
}

fn run(folder: &Path, flags: &[String], time_limit: Duration) -> Result<String, ToolError> {
    for (program, verb) in [("kustomize", "build"), ("kubectl", "kustomize")] {
        let mut command = process::command(program);
        command.arg(verb).arg(folder).args(flags);

        match process::run(command, Vec::new(), time_limit) {
            Err(ToolError::NotInstalled) => {}
            result => return result.map(|output| String::from_utf8_lossy(&output).into_owned()),
        }
    }
    Err(ToolError::NotInstalled)
}

pub(super) fn problem(error: ToolError, file: &Path) -> Problem {
    match error {
        ToolError::NeedsNetwork => Problem::needs_network(file, Vec::new()),
        ToolError::Unfinished(message) => Problem::new(file, message),
        ToolError::Failed(complaint) => {
            Problem::new(file, complaint::cause(&complaint)).of_kind(ProblemKind::NotRendered)
        }
        ToolError::NotInstalled => Problem::new(
            file,
            "neither kustomize nor kubectl is on PATH; install one to check this overlay",
        ),
    }
}
