//! From the text of a script to its deploy steps. It follows variables, `cd`, conditions, loops,
//! functions, and calls of the repository's own scripts and Makefiles.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::branches::{self, Branches, Taken};
use super::command_line::{self, CommandLine};
use super::folder::{TOP, WorkingFolder};
use super::helm;
use super::kubectl::Kubectl;
use super::make::{Invocation, Makefile};
use super::shell::{self, Chain, Ending, Function, Statement};
use super::step::{self, Action, DeployStep};
use super::variables::{self, Splitting, Variables};
use crate::files::Files;
use crate::guesses::{self, PROGRAMS_THAT_DO_NOT_WAIT};
use crate::yaml::YamlNode;
use crate::{limits, paths};

/// What all jobs of one CI file share.
pub(super) struct Runner<'r> {
    pub files: &'r Files,
    pub top: &'r Path,
    commands_left: Cell<usize>,
}

impl<'r> Runner<'r> {
    pub fn new(top: &'r Path, files: &'r Files) -> Self {
        Self {
            files,
            top,
            commands_left: Cell::new(limits::SCRIPT_COMMANDS),
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.commands_left.get() == 0
    }

    /// Says whether the limit allows one more command.
    pub fn count_command(&self) -> bool {
        let left = self.commands_left.get();
        self.commands_left.set(left.saturating_sub(1));
        left > 0
    }
}

/// The state of one job.
#[derive(Clone)]
pub(super) struct Shell<'r> {
    runner: &'r Runner<'r>,
    pub folder: WorkingFolder,
    pub variables: Variables,
    /// What a step has written to `GITHUB_ENV`, for the later ones.
    pub exported: Variables,
    /// Whether the job has made a cluster of its own, such as one of kind.
    pub has_own_cluster: bool,
    /// The namespace of kubectl's context, if a command has set it.
    namespace: Option<String>,
    functions: BTreeMap<String, (Function, Option<PathBuf>)>,
    /// How many calls of scripts and functions are open.
    depth: usize,
    /// Whether the branch that called the running script or function is taken.
    caller: Taken,
}

/// Where the text that is being run is written.
struct Site<'s> {
    /// For each of its lines, the line in the CI file. A single one stands for all.
    spans: &'s [Range<usize>],
    /// It is `None` for text in the CI file itself.
    file: Option<&'s Path>,
    lines_before: usize,
}

impl Site<'_> {
    fn span_of(&self, chain: &Chain) -> Range<usize> {
        let own = self.spans.get(chain.lines_before);
        own.or(self.spans.first()).cloned().unwrap_or_default()
    }
}

impl<'r> Shell<'r> {
    pub fn new(runner: &'r Runner<'r>) -> Self {
        let mut variables = Variables::default();
        variables.set("GITHUB_WORKSPACE", TOP);
        variables.set("CI_PROJECT_DIR", TOP);

        Self {
            runner,
            folder: WorkingFolder::at_top(runner.top),
            exported: variables.clone(),
            variables,
            has_own_cluster: false,
            namespace: None,
            functions: BTreeMap::new(),
            depth: 0,
            caller: Taken::Yes,
        }
    }

    /// `text` is `script` with the CI system's own expressions filled in, line for line.
    pub fn steps(&mut self, script: YamlNode, text: &str) -> Vec<DeployStep> {
        let mut searched = 0;
        let lines = script.text().lines();
        let spans =
            Vec::from_iter(lines.map(|line| find_in_file(script, line.trim(), &mut searched)));

        let site = Site {
            spans: &spans,
            file: None,
            lines_before: 0,
        };
        self.run(&shell::statements(text), &site)
    }

    /// The steps of text in another file, which all count as being at `span` of the CI file.
    pub fn steps_in(
        &mut self,
        text: &str,
        file: Option<&Path>,
        lines_before: usize,
        span: &Range<usize>,
    ) -> Vec<DeployStep> {
        if self.depth >= limits::SCRIPT_DEPTH {
            return vec![DeployStep::new(Action::Opaque, span.clone())];
        }
        let site = Site {
            spans: std::slice::from_ref(span),
            file,
            lines_before,
        };

        self.depth += 1;
        let steps = self.run(&shell::statements(text), &site);
        self.depth -= 1;
        steps
    }

    fn run(&mut self, statements: &[Statement], site: &Site) -> Vec<DeployStep> {
        let mut steps = Vec::new();
        let mut branches = Branches::default();
        let mut folders_outside = Vec::new();
        // The result of the list of `&&` and `||` so far, and what joins the next chain to it.
        let mut result = Taken::Yes;
        let mut joint = Ending::Other;

        let mut rest = statements;
        while let Some((statement, later)) = rest.split_first()
            && self.runner.count_command()
        {
            rest = later;
            let chain = match statement {
                Statement::Chain(chain) => chain,
                Statement::Function(function) => {
                    let mut function = function.clone();
                    function.lines_before += site.lines_before;
                    let file = site.file.map(Path::to_owned);
                    self.functions
                        .insert(function.name.clone(), (function, file));
                    continue;
                }
            };

            let mut commands = self.words_of(chain);
            if chain.ending == Ending::ClosingBracket
                && folders_outside.is_empty()
                && branches.enter_case(&commands.concat())
            {
                continue;
            }
            if let Some(first) = commands.first_mut() {
                follow_keywords(first, result, &mut branches);
            }

            let in_list = match joint {
                Ending::And => result,
                Ending::Or => result.opposite(),
                _ => Taken::Yes,
            };
            let taken = self.caller.min(branches.taken()).min(in_list);
            let own = commands
                .last()
                .map_or(Taken::Maybe, |words| branches::result_of(words));
            result = match joint {
                Ending::And => result.min(own),
                Ending::Or => result.max(own),
                _ => own,
            };
            joint = chain.ending;

            if let Some([keyword, name, _, items @ ..]) = commands.first().map(Vec::as_slice)
                && keyword == "for"
            {
                let body = loop_body(rest);
                rest = &rest[body.len()..];
                steps
                    .extend(self.in_branch(taken, |shell| shell.run_loop(name, items, body, site)));
            } else {
                steps
                    .extend(self.in_branch(taken, |shell| shell.run_chain(chain, &commands, site)));
            }

            match chain.ending {
                Ending::OpeningBracket => folders_outside.push(self.folder.clone()),
                Ending::ClosingBracket => {
                    self.folder = folders_outside.pop().unwrap_or(self.folder.clone())
                }
                _ => {}
            }
        }

        steps
    }

    fn in_branch(
        &mut self,
        taken: Taken,
        run: impl FnOnce(&mut Self) -> Vec<DeployStep>,
    ) -> Vec<DeployStep> {
        if taken == Taken::No {
            return Vec::new();
        }

        let outer = mem::replace(&mut self.caller, taken);
        let steps = run(self);
        self.caller = outer;
        steps
    }

    fn words_of(&self, chain: &Chain) -> Vec<Vec<String>> {
        let words_of_one = |command: &String| {
            let splitting = if command_line::starts_with_an_assignment(command) {
                Splitting::None
            } else {
                Splitting::AtSpaces
            };
            self.variables.words(command, splitting, &self.folder)
        };
        let commands = chain.commands.iter().map(words_of_one);
        commands.filter(|words| !words.is_empty()).collect()
    }

    fn run_loop(
        &mut self,
        name: &str,
        items: &[String],
        body: &[Statement],
        site: &Site,
    ) -> Vec<DeployStep> {
        if self.depth >= limits::SCRIPT_DEPTH {
            return Vec::new();
        }

        let mut steps = Vec::new();
        self.depth += 1;
        for item in items {
            self.variables.set(name, item);
            steps.extend(self.run(body, site));
        }
        self.depth -= 1;
        steps
    }

    fn run_chain(
        &mut self,
        chain: &Chain,
        commands: &[Vec<String>],
        site: &Site,
    ) -> Vec<DeployStep> {
        if let [words] = commands
            && self.assign(words)
        {
            return Vec::new();
        }

        let span = site.span_of(chain);
        let lines: Vec<_> = commands
            .iter()
            .filter_map(|words| CommandLine::new(words))
            .collect();
        let mut steps = Vec::new();
        for (position, line) in lines.iter().enumerate() {
            if let Some(called) = self.call(line, &span) {
                steps.extend(called);
                continue;
            }

            let (upstream, downstream) = (&lines[..position], &lines[position + 1..]);
            let Some(action) = self.action(line, upstream, downstream, &chain.input) else {
                continue;
            };
            let line_number = site.lines_before + chain.lines_before + 1;
            steps.push(DeployStep {
                namespace: self.namespace_of(&lines[position..]),
                is_on_own_cluster: self.has_own_cluster,
                written_at: site.file.map(|file| (file.to_owned(), line_number)),
                mentions: self.mentions(line, &action),
                ..DeployStep::new(action, span.clone())
            });
        }

        if chain.is_forgiven {
            step::forgive(&mut steps, "the || after it");
        }
        steps
    }

    /// Says whether a command does no more than set variables.
    fn assign(&mut self, words: &[String]) -> bool {
        let words: Vec<_> = words.iter().map(String::as_str).collect();

        match words.as_slice() {
            ["echo", assignment, .., last] if last.contains("GITHUB_ENV") => {
                if let Some((name, value)) = assignment.split_once('=') {
                    set(&mut self.exported, name, value, self.caller);
                }
                return true;
            }
            ["read" | "getopts", names @ ..] => {
                names
                    .iter()
                    .for_each(|name| self.variables.set_unknown(name));
                return true;
            }
            ["shift", ..] => {
                (1..=9).for_each(|position| self.variables.set_unknown(&position.to_string()));
                self.variables.set_unknown("@");
                return true;
            }
            _ => {}
        }

        let is_declaration = words
            .first()
            .is_some_and(|word| command_line::DECLARERS.contains(word));
        let is_list = words.first().is_some_and(|word| word.contains("=("));
        if !is_declaration
            && !is_list
            && !words.iter().all(|word| command_line::is_assignment(word))
        {
            return false;
        }

        for (name, value) in words.iter().filter_map(|word| word.split_once('=')) {
            if variables::is_name(name) && !value.starts_with('(') {
                set(&mut self.variables, name, value, self.caller);
            } else {
                self.variables.set_unknown(name.trim_end_matches('+'));
            }
        }
        true
    }

    /// Gives `None` unless the command is a function, a script or a Makefile that can be read.
    fn call(&mut self, line: &CommandLine, span: &Range<usize>) -> Option<Vec<DeployStep>> {
        if let Some((function, file)) = self.functions.get(line.program).cloned() {
            let caller = self.variables.clone();
            self.variables.set_arguments(line.words);
            let steps = self.steps_in(&function.body, file.as_deref(), function.lines_before, span);
            self.variables.restore_arguments(&caller);
            return Some(steps);
        }

        let mut inner = self.clone();
        for (name, value) in &line.assignments {
            inner.variables.set(name, value);
        }
        let steps = match line.program {
            "make" => inner.make(line, span)?,
            "source" | "." => return self.script(line.words, true, span),
            "bash" | "sh" | "zsh" => {
                let flags = line
                    .words
                    .iter()
                    .take_while(|word| word.starts_with('-'))
                    .count();
                inner.script(&line.words[flags..], true, span)?
            }
            program if program.contains('/') => {
                inner.script(&[&[program.to_owned()], line.words].concat(), false, span)?
            }
            _ => return None,
        };

        // A child process leaves its parent's variables and folder alone.
        self.exported = inner.exported;
        self.has_own_cluster = inner.has_own_cluster;
        self.namespace = inner.namespace;
        Some(steps)
    }

    /// `words` are the script's path and its arguments.
    fn script(
        &mut self,
        words: &[String],
        is_for_a_shell: bool,
        span: &Range<usize>,
    ) -> Option<Vec<DeployStep>> {
        let (written, arguments) = words.split_first()?;
        let files = self.runner.files;
        let path = self.folder.existing(written, files)?;
        files
            .size(&path)
            .filter(|size| *size <= limits::SCRIPT_BYTES)?;
        let source = files.read(&path).ok()?;

        let first_line = source.text.lines().next().unwrap_or_default();
        let names_a_shell = first_line.starts_with("#!")
            && first_line
                .split([' ', '/'])
                .any(|word| matches!(word, "sh" | "bash" | "zsh"));
        if !is_for_a_shell && !names_a_shell && !paths::has_ending(&path, &["sh"]) {
            return None;
        }

        self.variables.set("0", &self.folder.written(&path)?);
        self.variables.set_arguments(arguments);
        Some(self.steps_in(&source.text, Some(&path), 0, span))
    }

    fn make(&mut self, line: &CommandLine, span: &Range<usize>) -> Option<Vec<DeployStep>> {
        let files = self.runner.files;
        let invocation = Invocation::read(line.words);
        self.folder.current = self.folder.join(invocation.folder);

        let mut names = invocation
            .file
            .into_iter()
            .chain(["GNUmakefile", "makefile", "Makefile"]);
        let path = names.find_map(|name| self.folder.existing(name, files))?;
        files
            .size(&path)
            .filter(|size| *size <= limits::SCRIPT_BYTES)?;
        let source = files.read(&path).ok()?;

        for (name, value) in &invocation.overrides {
            self.variables.set(name, value);
        }
        let is_in_environment = |name: &str| self.variables.is_set(name);
        let makefile = Makefile::read(&source.text, &invocation.overrides, &is_in_environment);

        // Each line of a recipe gets a shell of its own.
        let mut steps = Vec::new();
        for (lines_before, command) in makefile.commands(&invocation.goals)? {
            let mut own = self.clone();
            steps.extend(own.steps_in(&command, Some(&path), lines_before, span));
            self.has_own_cluster = own.has_own_cluster;
            self.namespace = own.namespace;
        }
        Some(steps)
    }

    fn action(
        &mut self,
        line: &CommandLine,
        upstream: &[CommandLine],
        downstream: &[CommandLine],
        input: &str,
    ) -> Option<Action> {
        let files = self.runner.files;
        if guesses::makes_a_cluster(line.program, &line.arguments) {
            self.has_own_cluster = true;
            return None;
        }

        match (line.program, line.arguments.as_slice()) {
            ("kubectl" | "oc", ["config", "set-context", ..]) => {
                self.namespace = line.namespace().map(String::from).or(self.namespace.take());
                None
            }
            ("oc", ["project", name]) | ("kubens", [name]) => {
                self.namespace = Some((*name).into());
                None
            }
            ("kubectl" | "oc", _) => Kubectl {
                line,
                upstream,
                input,
                folder: &self.folder,
                files,
            }
            .action(),
            ("helm", _) => {
                let is_applied = downstream
                    .iter()
                    .any(|next| next.arguments.first() == Some(&"apply"));
                helm::action(line, is_applied, &self.folder, files)
            }
            ("cd" | "pushd", arguments) => {
                self.folder.current = self.folder.join(arguments.first().unwrap_or(&"."));
                None
            }
            (program, _) if PROGRAMS_THAT_DO_NOT_WAIT.contains(&program) => None,
            _ => Some(Action::Opaque),
        }
    }

    /// `lines` are a command and those that it is piped into, the last of which decides.
    fn namespace_of(&self, lines: &[CommandLine]) -> Option<String> {
        let mut given = lines.iter().rev().filter(|line| line.is_for_a_cluster());
        let for_helm = if lines[0].program == "helm" {
            self.variables.get("HELM_NAMESPACE")
        } else {
            None
        };
        let name = given.find_map(CommandLine::namespace).or(for_helm);
        name.map(String::from).or(self.namespace.clone())
    }

    /// A command that cannot be seen into may deploy any path that it is given.
    fn mentions(&self, line: &CommandLine, action: &Action) -> Vec<PathBuf> {
        match action {
            Action::Opaque => self.paths_among(line.words.iter().map(String::as_str)),
            _ => Vec::new(),
        }
    }

    /// The files and folders that some words name. The top is left out, since it is mostly given to
    /// be built or tested.
    pub fn paths_among<'w>(&self, words: impl Iterator<Item = &'w str>) -> Vec<PathBuf> {
        let values = words.map(|word| word.rsplit('=').next().unwrap_or(word));
        values
            .map(|word| self.folder.resolve(word))
            .filter(|path| *path != self.folder.top && self.runner.files.exists(path))
            .collect()
    }
}

/// An assignment that may not be made leaves the value unknown.
fn set(variables: &mut Variables, name: &str, value: &str, taken: Taken) {
    if taken == Taken::Yes || variables.get(name) == Some(value) {
        variables.set(name, value);
    } else {
        variables.set_unknown(name);
    }
}

/// Takes the keywords off the start of a command. `result` is that of the commands before it.
fn follow_keywords(words: &mut Vec<String>, result: Taken, branches: &mut Branches) {
    while let Some(keyword) = words.first() {
        match keyword.as_str() {
            "if" => branches.open(None),
            "elif" => branches.leave(),
            "then" => branches.enter(result),
            "else" => branches.enter(Taken::Yes),
            "fi" | "esac" => branches.close(),
            "do" | "done" | "{" | "}" => {}
            "case" => {
                branches.open(Some(words.get(1).cloned().unwrap_or_default()));
                // The first patterns may follow on the same line.
                let patterns = words.split_off(words.len().min(3));
                if !patterns.is_empty() {
                    branches.enter_case(&patterns);
                }
                words.clear();
                return;
            }
            _ => return,
        }
        words.remove(0);
    }
}

/// The statements before the `done` that closes a loop.
fn loop_body(statements: &[Statement]) -> &[Statement] {
    let mut open = 1;

    for (position, statement) in statements.iter().enumerate() {
        let Statement::Chain(chain) = statement else {
            continue;
        };
        for command in &chain.commands {
            let mut words = command.split_whitespace();
            match words.find(|word| !matches!(*word, "do" | "then" | "else")) {
                Some("for" | "while" | "until") => open += 1,
                Some("done") if open == 1 => return &statements[..position],
                Some("done") => open -= 1,
                _ => {}
            }
        }
    }
    statements
}

/// Where a line of a script stands in the file. `searched` is how much of the script lies before
/// it.
///
/// In a folded or quoted scalar the line is not written as it reads, and only its first word can be
/// found.
fn find_in_file(script: YamlNode, line: &str, searched: &mut usize) -> Range<usize> {
    let written = script.written();
    let rest = &written[*searched..];
    let first_word = line.split_whitespace().next().unwrap_or_default();

    let start = *searched + rest.find(line).or(rest.find(first_word)).unwrap_or(0);
    let end = start
        + written[start..]
            .lines()
            .next()
            .map_or(0, |text| text.trim_end().len());
    *searched = end;

    script.span().start + start..script.span().start + end
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The namespace of each deploy step.
    fn namespaces(script: &str) -> String {
        let files = Files::default();
        let runner = Runner::new(Path::new("."), &files);
        let text = script.replace("APPLY", "kubectl apply -f app.yaml -n");

        let steps = Shell::new(&runner).steps_in(&text, None, 0, &(0..0));
        let applied = steps
            .into_iter()
            .filter(|step| step.action != Action::Opaque);
        Vec::from_iter(applied.filter_map(|step| step.namespace)).join(" ")
    }

    #[test]
    fn a_script_is_followed_as_far_as_its_variables_are_known() {
        for (script, expected) in [
            ("A=x\nexport B=\"$A-y\"\nAPPLY $B", "x-y"),
            ("for A in x y; do\n APPLY $A\ndone\nAPPLY z", "x y z"),
            ("f() {\n APPLY $1-$A\n}\nA=y; f x", "x-y"),
            (
                "A=x\nif [ $A = y ]; then B=1; elif [[ $A == x* ]]; then B=2; else B=3; fi; APPLY $B",
                "2",
            ),
            ("A=x\nif [ $C = y ]; then A=1; fi\nAPPLY $A", "$A"),
            ("if [ $C = y ]; then APPLY a; else APPLY b; fi", "a b"),
            (
                "A=y\ncase $A in\n x) B=1 ;;\n y|z) B=2 ;;\n *) B=3 ;;\nesac\nAPPLY $B",
                "2",
            ),
            ("A=x; [ $A = y ] && APPLY a || APPLY b", "b"),
            ("A=x; read A; APPLY $A", "$A"),
            ("f() {\n f; f\n}\nf; APPLY a", "a"),
        ] {
            assert_eq!(namespaces(script), expected, "{script}");
        }
    }
}
