//! Names that are taken to mean an environment or a cluster.

/// Sibling folders with these names are taken to be different clusters.
pub const ENVIRONMENT_NAMES: &[&str] = &[
    "dev",
    "development",
    "test",
    "testing",
    "qa",
    "uat",
    "stage",
    "staging",
    "preprod",
    "prod",
    "production",
    "sandbox",
    "demo",
];

/// A Terraform variables file whose name starts so is given beside each environment's own.
pub const SHARED_VARIABLE_FILES: &[&str] = &["base", "common", "global", "secret", "shared"];

/// Further words that, in the name of a file or a target, are taken to name an environment.
const ENVIRONMENT_WORDS: &[&str] = &[
    "acc",
    "acceptance",
    "beta",
    "canary",
    "int",
    "integration",
    "live",
    "local",
    "nonprod",
    "perf",
    "prd",
    "preview",
    "review",
    "stg",
];

pub fn is_environment_word(word: &str) -> bool {
    ENVIRONMENT_NAMES.contains(&word) || ENVIRONMENT_WORDS.contains(&word)
}

pub fn is_production_word(word: &str) -> bool {
    matches!(word, "prod" | "production" | "prd" | "live")
}

/// Each folder in one with such a name is taken to be an environment, whatever it is called.
pub const FOLDERS_OF_ENVIRONMENTS: &[&str] = &[
    "env",
    "envs",
    "environment",
    "environments",
    "overlays",
    "clusters",
    "stages",
];

/// Among the folders of clusters, one with such a name is taken to be for all of them.
pub const SHARED_FOLDER_NAMES: &[&str] = &["base", "common", "shared", "all"];
