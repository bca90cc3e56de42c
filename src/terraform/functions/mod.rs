//! Terraform's functions. One that is not here gives an unknown value.
//!
//! `tests/oracle/terraform.py` compares each with `tofu console`.

mod arguments;
mod call;
mod collections;
mod encoding;
mod files;
mod numbers;
mod text;

pub use encoding::encoded;
