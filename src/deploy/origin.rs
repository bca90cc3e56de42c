//! Finds the files of a git source or a chart that a declaration names.

use std::path::{Path, PathBuf};

use super::deployable::Deployed;
use crate::gap::{Absence, GapCause};
use crate::paths;
use crate::render::RenderContext;
use crate::store::Remote;

/// A repository, and a path in it.
pub(super) struct GitPath<'g> {
    /// It is `None` where nothing says that it is any other than the checked one.
    pub remote: Option<Remote>,
    pub path: &'g str,
    /// The file that names it.
    pub home: &'g Path,
}

pub(super) struct Found {
    /// The top of its repository.
    pub root: PathBuf,
    pub path: PathBuf,
}

impl GitPath<'_> {
    /// The checked repository is taken as it stands, whichever revision of it is named. The error
    /// says why it was not found.
    pub fn find(&self, context: RenderContext) -> Result<Found, GapCause> {
        let RenderContext {
            files, worktree, ..
        } = context;
        let inside = self.path.trim_start_matches('/');
        let local = worktree.root_for(inside, self.home, files);

        let root = match &self.remote {
            Some(remote @ Remote::Git { url, .. })
                if !worktree
                    .is_at(url)
                    .unwrap_or_else(|| self.seems_local(url, local.as_deref())) =>
            {
                context.find(remote).ok_or_else(|| not_fetched(remote))?
            }
            _ => local.ok_or(Absence::FromCheckedRepository(self.path.into()))?,
        };

        let path = paths::join(&root, inside);
        if !is_inside(&path, &root, context) {
            return Err(Absence::FromNamedRepository(self.path.into()).into());
        }
        Ok(Found { root, path })
    }

    /// Where git knows no remote, a path that exists here shows which repository is meant. Every
    /// repository has a top, though.
    fn seems_local(&self, url: &str, root: Option<&Path>) -> bool {
        root.is_some_and(|root| {
            let folder = paths::absolute(root);
            let is_named_alike = folder.file_name().is_some_and(|name| {
                url.trim_end_matches(".git")
                    .ends_with(&*name.to_string_lossy())
            });
            is_named_alike
                || paths::normalize(Path::new(self.path.trim_start_matches('/'))) != Path::new(".")
        })
    }
}

/// No tool follows a path or a link out of its source.
pub(super) fn is_inside(path: &Path, root: &Path, context: RenderContext) -> bool {
    context
        .files
        .canonical(path)
        .zip(context.files.canonical(root))
        .is_some_and(|(path, root)| path.starts_with(root))
}

/// A chart of the repository that has the name is deployed by this, even if at another version.
pub(super) fn find_chart(
    remote: &Remote,
    deployed: &mut Deployed,
    context: RenderContext,
) -> Result<PathBuf, GapCause> {
    if let Remote::Chart { name, .. } = remote {
        deployed
            .claims
            .extend(context.worktree.charts_named(name, context.files));
    }
    context.find(remote).ok_or_else(|| not_fetched(remote))
}

fn not_fetched(remote: &Remote) -> GapCause {
    GapCause::NotFetched(remote.to_string())
}
