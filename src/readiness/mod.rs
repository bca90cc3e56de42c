//! Why a new pod would never start or get Ready, as data.

mod failures;
mod image;
mod references;
mod secret_makers;
mod supplies;

pub use failures::{StartupFailure, names_unknown_port, startup_failures};
pub use image::{ImageFault, has_moving_tag};
pub use references::{Need, Reference, references};
pub use secret_makers::{MAKERS, is_mirrored, secrets_made_for};
pub use supplies::{CONFIG_FIELDS, Supplies, config_keys};
