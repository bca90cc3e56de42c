//! Regular expressions, which an evaluation may build for itself and so must pay for.

use super::go_syntax;
use regex::{Regex, RegexBuilder};

use super::budget;
use super::fault::Fault;
use super::memo::Memo;

/// The crate does not tell a compiled pattern's size, so these bounds on it are tried in turn.
const SIZES: [usize; 4] = [8 << 10, 128 << 10, 1 << 20, 10 << 20];

const COMPILED_BYTES_PER_STEP: usize = 128;

struct Compiled {
    regex: Option<Regex>,
    size: usize,
}

pub fn regex<T>(pattern: &str, apply: impl FnOnce(&Regex) -> T) -> Result<T, Fault> {
    static PATTERNS: Memo<Compiled> = Memo::new();

    budget::spend_on_bytes(pattern.len())?;
    let compiled = PATTERNS.get(pattern, || compile(pattern));
    budget::spend_once(pattern, compiled.size / COMPILED_BYTES_PER_STEP)?;

    match &compiled.regex {
        Some(regex) => Ok(apply(regex)),
        None => Err(Fault::lacks("a form of regular expression")),
    }
}

fn compile(pattern: &str) -> Compiled {
    let mut compiled = Compiled {
        regex: None,
        size: 0,
    };

    let Some(pattern) = go_syntax::translate(pattern) else {
        return compiled;
    };

    for size in SIZES {
        compiled.size = size;
        let result = RegexBuilder::new(&pattern).size_limit(size).build();
        if !matches!(result, Err(regex::Error::CompiledTooBig(_))) {
            compiled.regex = result.ok();
            break;
        }
    }
    compiled
}
