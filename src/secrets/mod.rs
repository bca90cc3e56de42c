//! Keeps secrets out of all that rolllint prints or stores.
//!
//! Each text is surveyed as it is read, and its secret values go into one record. Text that leaves
//! passes through `hide`, so no rule, tool or report has to know what is secret.

mod patterns;
mod record;
mod spans;
mod survey;
mod values;

pub use patterns::{Notation, has_secret, is_no_value, without_secrets};
pub use record::{
    OMITTED, hide, is_secret, note_parse, omit, record, record_argument, record_names, record_value,
};
pub use spans::SecretSpans;
pub use survey::Survey;
pub use values::{Passage, STARS, SecretValues};
