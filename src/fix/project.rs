//! What is being fixed.

use crate::check::{self, CheckOptions, CheckResult, Cleanup, Detail};
use crate::files::Files;
use crate::render::RenderContext;
use crate::targets::{self, LoadRequest, LoadedInput};

/// A run, which can be made again on edited files.
#[derive(Clone, Copy)]
pub struct Project<'p> {
    pub request: LoadRequest<'p>,
    pub options: CheckOptions<'p>,
}

impl<'p> Project<'p> {
    pub(super) fn files(self) -> &'p Files {
        self.request.files
    }

    pub(super) fn on(self, files: &'p Files) -> Self {
        let render = RenderContext {
            files,
            ..self.request.render
        };
        Self {
            request: LoadRequest {
                files,
                render,
                ..self.request
            },
            options: CheckOptions {
                files,
                render,
                ..self.options
            },
        }
    }

    /// A line may serve targets that the changed files have no part in, so a test of an edit loads
    /// them all. It has no use for their running revision.
    pub(super) fn with_every_target(mut self) -> Self {
        self.request.changed = None;
        self.request.running = None;
        self
    }

    pub(super) fn load(self) -> LoadedInput {
        targets::load(&self.request)
    }

    pub(super) fn check(self, input: &LoadedInput) -> CheckResult {
        let options = CheckOptions {
            detail: Detail::Verdicts,
            cleanup: Cleanup::Free,
            ..self.options
        };
        check::run(input, options)
    }
}
