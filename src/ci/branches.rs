//! Which branches of a script's `if` and `case` are taken, as far as its variables show.

use globset::Glob;

/// They are in the order in which an inner branch is bounded by an outer one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Taken {
    No,
    Maybe,
    Yes,
}

impl Taken {
    pub fn of(truth: Option<bool>) -> Self {
        match truth {
            Some(true) => Self::Yes,
            Some(false) => Self::No,
            None => Self::Maybe,
        }
    }

    pub fn opposite(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}

/// One open `if` or `case`.
struct Choice {
    current: Taken,
    /// Whether this branch or an earlier one is taken.
    any: Taken,
    /// It is the word after `case`, and `None` for an `if`.
    subject: Option<String>,
}

#[derive(Default)]
pub(super) struct Branches(Vec<Choice>);

impl Branches {
    pub fn taken(&self) -> Taken {
        let open = self.0.iter().map(|choice| choice.current);
        open.min().unwrap_or(Taken::Yes)
    }

    pub fn open(&mut self, subject: Option<String>) {
        self.0.push(Choice {
            current: Taken::Yes,
            any: Taken::No,
            subject,
        });
    }

    /// Leaves the current branch, so that the next one's condition can run.
    pub fn leave(&mut self) {
        if let Some(choice) = self.0.last_mut() {
            choice.current = choice.any.opposite();
        }
    }

    pub fn enter(&mut self, condition: Taken) {
        if let Some(choice) = self.0.last_mut() {
            choice.current = condition.min(choice.any.opposite());
            choice.any = choice.any.max(condition);
        }
    }

    /// Enters the branch of a `case` that has these patterns. Says whether a `case` is open.
    pub fn enter_case(&mut self, patterns: &[String]) -> bool {
        let Some(subject) = self.0.last().and_then(|choice| choice.subject.as_ref()) else {
            return false;
        };

        let each = patterns
            .iter()
            .map(|pattern| Taken::of(matches(subject, pattern)));
        self.enter(each.max().unwrap_or(Taken::No));
        true
    }

    pub fn close(&mut self) {
        self.0.pop();
    }
}

/// The result of `[ ... ]`, `[[ ... ]]` or `test`. Any other command may succeed or fail.
pub(super) fn result_of(words: &[String]) -> Taken {
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let known = |word: &str| {
        if word.contains('$') {
            None
        } else {
            Some(word.is_empty())
        }
    };

    let (["[" | "[[", test @ .., "]" | "]]"] | ["test", test @ ..]) = words.as_slice() else {
        return Taken::Maybe;
    };
    match test {
        [left, "=" | "==", right] => Taken::of(matches(left, right)),
        [left, "!=", right] => Taken::of(matches(left, right)).opposite(),
        ["-z", word] => Taken::of(known(word)),
        ["-n", word] => Taken::of(known(word)).opposite(),
        _ => Taken::Maybe,
    }
}

fn matches(text: &str, pattern: &str) -> Option<bool> {
    if pattern == "*" {
        return Some(true);
    }
    if text.contains('$') || pattern.contains('$') {
        return None;
    }
    if !pattern.contains(['*', '?', '[']) {
        return Some(text == pattern);
    }
    Some(Glob::new(pattern).ok()?.compile_matcher().is_match(text))
}
