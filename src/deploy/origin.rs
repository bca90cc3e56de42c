//! Finds the files of a git source or a chart that a declaration names.

use std::path::{Path, PathBuf};

use super::deployable::Deployed;
use crate::doubt::Doubt;
use crate::gap::{Absence, GapCause};
use crate::paths;
use crate::render::RenderContext;
use crate::store::{GitReference, OwnRevision, Remote};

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
    /// The same path in the working tree, if another revision of it is meant.
    pub in_working_tree: Option<PathBuf>,
    pub doubt: Option<Doubt>,
}

impl Found {
    /// The chart or folder that is not to be played bare.
    pub fn claim(&self) -> PathBuf {
        self.in_working_tree.as_ref().unwrap_or(&self.path).clone()
    }
}

impl GitPath<'_> {
    /// The working tree stands for any branch of the checked repository, since that is where a
    /// change is headed. A tag or a commit stays as it is.
    pub fn find(&self, context: RenderContext) -> Result<Found, GapCause> {
        let RenderContext {
            files, worktree, ..
        } = context;
        let inside = self.path.trim_start_matches('/');
        let local = worktree.root_for(inside, self.home, files);

        let Some(remote @ Remote::Git { url, reference }) = &self.remote else {
            return self.in_working_tree(local, context);
        };
        let in_cache = || Some(context.find(remote)?.path);
        let is_own = worktree.is_at(url, files);
        if !is_own.unwrap_or_else(|| self.seems_local(url, local.as_deref())) {
            return self.below(in_cache().ok_or_else(|| not_fetched(remote))?, context);
        }

        let root = match worktree.revision(reference, files) {
            OwnRevision::WorkingTree => return self.in_working_tree(local, context),
            OwnRevision::Pinned(top) => {
                let inner = local
                    .as_ref()
                    .and_then(|root| paths::relative_to(root, &worktree.top));
                Some(paths::join(&top, inner.unwrap_or_default()))
            }
            OwnRevision::Unknown => in_cache(),
        };
        match root {
            Some(root) => Ok(Found {
                in_working_tree: local.map(|root| paths::join(&root, inside)),
                ..self.below(root, context)?
            }),
            None if local.is_none() => Err(not_fetched(remote)),
            None => {
                let (GitReference::Named(name) | GitReference::Range(name)) = reference;
                Ok(Found {
                    doubt: Some(Doubt::UnknownRevision(name.clone())),
                    ..self.in_working_tree(local, context)?
                })
            }
        }
    }

    fn in_working_tree(
        &self,
        root: Option<PathBuf>,
        context: RenderContext,
    ) -> Result<Found, GapCause> {
        self.below(
            root.ok_or(Absence::FromCheckedRepository(self.path.into()))?,
            context,
        )
    }

    fn below(&self, root: PathBuf, context: RenderContext) -> Result<Found, GapCause> {
        let path = paths::join(&root, self.path.trim_start_matches('/'));
        if !is_inside(&path, &root, context) {
            return Err(Absence::FromNamedRepository(self.path.into()).into());
        }

        Ok(Found {
            root,
            path,
            in_working_tree: None,
            doubt: None,
        })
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
) -> Result<Found, GapCause> {
    if let Remote::Chart { name, .. } = remote {
        deployed
            .claims
            .extend(context.worktree.charts_named(name, context.files));
    }

    let copy = context.find(remote).ok_or_else(|| not_fetched(remote))?;
    Ok(Found {
        root: copy.path.clone(),
        path: copy.path,
        in_working_tree: None,
        doubt: copy.doubt,
    })
}

fn not_fetched(remote: &Remote) -> GapCause {
    GapCause::NotFetched(remote.to_string())
}
