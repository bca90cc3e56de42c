//! A scratch project to run rolllint in, and short-hands for manifests.

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::Value;

pub fn top() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn folders(path: &Path) -> Vec<PathBuf> {
    let mut found: Vec<_> = path
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    found.sort();
    found
}

pub fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rolllint"));
    command
        .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"))
        // Each fixture stands for a repository of its own.
        .env("GIT_CEILING_DIRECTORIES", top())
        .env("COLUMNS", "400")
        .current_dir(folder)
        .args(shell_words::split(arguments).unwrap());
    command
}

pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            code: output.status.code().unwrap(),
            out,
            err,
        }
    }

    pub fn report(self) -> Report {
        Report {
            code: self.code,
            json: serde_json::from_str(&self.out)
                .unwrap_or_else(|_| panic!("{}{}", self.out, self.err)),
        }
    }
}

pub fn check(folder: &Path, arguments: &str) -> Report {
    Run::of(&mut command(
        folder,
        &format!("check --format json {arguments}"),
    ))
    .report()
}

pub struct Report {
    pub code: i32,
    pub json: Value,
}

pub fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is not a string"))
}

impl Report {
    pub fn all(&self, list: &str) -> &[Value] {
        self.json[list].as_array().unwrap()
    }

    /// Each as `severity rule`, sorted.
    pub fn findings(&self) -> Vec<String> {
        let mut found: Vec<_> = self
            .all("findings")
            .iter()
            .map(|one| format!("{} {}", text(&one["severity"]), text(&one["rule"])))
            .collect();
        found.sort();
        found
    }

    pub fn finding(&self, rule: &str) -> &Value {
        self.all("findings")
            .iter()
            .find(|one| one["rule"] == rule)
            .unwrap_or_else(|| panic!("no {rule} in {:#}", self.json))
    }

    /// As `file:line`.
    pub fn place(&self, rule: &str) -> String {
        format!(
            "{}:{}",
            text(&self.finding(rule)["file"]),
            self.finding(rule)["line"]
        )
    }

    pub fn verdicts(&self) -> Vec<&str> {
        self.all("rollouts")
            .iter()
            .map(|rollout| text(&rollout["verdict"]))
            .collect()
    }

    pub fn rollout(&self) -> &Value {
        &self.all("rollouts")[0]
    }

    #[track_caller]
    pub fn assert_says(&self, rule: &str, part: &str) {
        assert_has(text(&self.finding(rule)["message"]), part);
    }

    #[track_caller]
    pub fn assert_refuses(&self, part: &str) {
        assert_eq!(self.code, 2, "{:#}", self.json);
        assert_has(
            &self
                .all("errors")
                .iter()
                .map(|error| text(&error["message"]))
                .collect::<String>(),
            part,
        );
    }
}

#[track_caller]
pub fn assert_has(whole: &str, part: &str) {
    assert!(whole.contains(part), "`{part}` is not in:\n{whole}");
}

/// Its folder is inside the temporary one, so that a test can also write beside it.
pub struct Project {
    folder: PathBuf,
    _scratch: tempfile::TempDir,
}

impl Project {
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("project");
        fs::create_dir(&folder).unwrap();
        Self {
            folder,
            _scratch: scratch,
        }
    }

    /// With the objects in `app.yaml`.
    pub fn of(objects: &[&str]) -> Self {
        let project = Self::new();
        project.write("app.yaml", objects.concat());
        project
    }

    /// With a copy of a folder below `fixtures`.
    pub fn copy(fixture: &str) -> Self {
        let (project, from) = (Self::new(), top().join("fixtures").join(fixture));
        for entry in walkdir::WalkDir::new(&from)
            .into_iter()
            .map(Result::unwrap)
            .filter(|entry| entry.file_type().is_file())
        {
            project.write(
                entry.path().strip_prefix(&from).unwrap().to_str().unwrap(),
                fs::read(entry.path()).unwrap(),
            );
        }
        project
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, name: &str, from: &str, to: &str) -> &Self {
        assert_has(&self.read(name), from);
        self.write(name, self.read(name).replace(from, to))
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut command(self.path(), arguments))
    }

    pub fn check(&self, arguments: &str) -> Report {
        check(self.path(), arguments)
    }

    pub fn git(&self, arguments: &str) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.path()).args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "commit.gpgsign=false",
        ]);
        let run = Run::of(git.args(arguments.split(' ')));
        assert_eq!(run.code, 0, "{}", run.err);
        run.out
    }

    pub fn commit(&self) -> &Self {
        ["init -q", "add -A", "commit -qm change"]
            .iter()
            .for_each(|step| _ = self.git(step));
        self
    }
}

/// A Deployment with one container. The three texts are further fields, each ending in a comma if
/// it is not empty.
pub fn workload(name: &str, spec: &str, pod: &str, container: &str) -> String {
    format!(
        "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}}}\nspec: {{{spec} \
         selector: {{matchLabels: {{app: {name}}}}},\n  template: {{metadata: {{labels: {{app: \
         {name}}}}},\n  spec: {{{pod} containers: [{{{container} name: app, image: \
         'app:1'}}]}}}}}}\n"
    )
}

pub fn deployment(name: &str, replicas: u32, memory: &str) -> String {
    workload(
        name,
        &format!("replicas: {replicas},"),
        "",
        &requests(memory),
    )
}

pub fn requests(memory: &str) -> String {
    format!("resources: {{requests: {{memory: {memory}}}}},")
}

pub fn object(version: &str, kind: &str, name: &str, body: &str) -> String {
    format!("---\napiVersion: {version}\nkind: {kind}\nmetadata: {{name: {name}}}\n{body}\n")
}

pub fn quota(memory: &str) -> String {
    object(
        "v1",
        "ResourceQuota",
        "compute",
        &format!("spec: {{hard: {{requests.memory: {memory}}}}}"),
    )
}

pub fn budget(name: &str, threshold: &str) -> String {
    object(
        "policy/v1",
        "PodDisruptionBudget",
        name,
        &format!("spec: {{{threshold}, selector: {{matchLabels: {{app: {name}}}}}}}"),
    )
}

/// Adds fields to the object's own metadata.
pub fn with_metadata(object: &str, fields: &str) -> String {
    object.replacen(
        "metadata: {name:",
        &format!("metadata: {{{fields}, name:"),
        1,
    )
}
