//! Adds a unit for each release, Application and Kustomization, and for all that it deploys.

mod branches;
mod seeds;
mod work_list;

pub(super) use branches::follow;
