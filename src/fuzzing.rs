//! What the fuzz targets in `tests/fuzz` run. Only a build with `--cfg fuzzing` has it.

#![allow(clippy::unwrap_used)]

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use clap::ValueEnum;

use crate::check::{Baseline, CheckResult, Cleanup, Detail, Question};
use crate::ci::{Makefile, Pipeline};
use crate::config::{ConfigFile, FailOn, Pool};
use crate::deploy::{Variables, helmfile};
use crate::files::{Files, Scratch};
use crate::finding::Safety;
use crate::quantity::Quantity;
use crate::render::helm;
use crate::report::simulation::{SimulationFormat, SimulationView};
use crate::report::{Colour, Listing, Report, ReportFormat};
use crate::rules::CustomRule;
use crate::secrets::{Passage, STARS, SecretSpans, Survey};
use crate::sim::UpgradePlan;
use crate::store::range;
use crate::targets::RunningRevision;
use crate::workspace::{Inputs, Pass, Workspace};
use crate::yaml::{self, Excerpt, Origin, Source};

/// What follows this line in an input is the running revision.
const BEFORE: &[u8] = b"\n#before\n";

static FOLDER: LazyLock<Scratch> = LazyLock::new(|| {
    // The fuzzer can follow only its own thread.
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build_global()
        .unwrap();
    Scratch::new().unwrap()
});

fn save(name: &str, bytes: &[u8]) -> PathBuf {
    FOLDER.write(Path::new(name), bytes).unwrap()
}

fn workspace(paths: Vec<PathBuf>, running: Option<RunningRevision>) -> Workspace {
    Workspace::open(
        None,
        &[],
        Inputs {
            paths,
            running,
            ..Inputs::default()
        },
        &Files::default(),
    )
    .unwrap()
}

fn check(workspace: &Workspace, files: &Files, detail: Detail) -> CheckResult {
    workspace.check(Pass {
        cleanup: Cleanup::Free,
        ..Pass::last(files, detail)
    })
}

pub fn quantity(data: &[u8]) {
    let Ok(quantity) = String::from_utf8_lossy(data).parse::<Quantity>() else {
        return;
    };

    let printed = quantity.to_string();
    let is_capped = quantity.units().abs() > i64::MAX.into();
    assert!(is_capped || printed.parse() == Ok(quantity), "{printed}");
    _ = (quantity.times(u32::MAX) + quantity - quantity).to_string();
}

pub fn reader(data: &[u8]) {
    crate::yaml::compare_readers(&Source::decode(Path::new("app.yaml"), data, Origin::File));
}

pub fn secrets(data: &[u8]) {
    let source = Source::decode(Path::new("app.yaml"), data, Origin::File);
    let text = &source.text;

    let masked = SecretSpans::of(&source).mask(&source, 0..text.len());
    assert_eq!(masked.len(), text.len());

    let mut values = Survey::of(&source).values;
    values.absorb(Survey::of_argument(text).values);
    values.hide(text, Passage::ToolOutput, STARS);
}

/// A CEL duration must read back as it is printed.
pub fn duration(data: &[u8]) {
    use crate::expressions::{format_duration, parse_duration};

    if let Some(nanoseconds) = parse_duration(&String::from_utf8_lossy(data)) {
        let printed = format_duration(nanoseconds);
        assert_eq!(parse_duration(&printed), Some(nanoseconds), "{printed}");
    }
}

pub fn verdict(data: &[u8]) {
    let cut = memchr::memmem::find(data, BEFORE);
    let manifests = save("app.yaml", &data[..cut.unwrap_or(data.len())]);
    let running = cut.map(|cut| RunningRevision::Path(save("before.yaml", &data[cut..])));

    // The input's length picks what else to vary.
    let detail = if data.len().is_multiple_of(2) {
        Detail::Steps
    } else {
        Detail::Figures
    };
    let formats = ReportFormat::value_variants();

    let files = Files::default();
    let workspace = workspace(vec![manifests], running);
    let plan = UpgradePlan {
        surge: data.len() % 2,
        parallel: 1 + data.len() % 3,
        selector: Vec::new(),
        is_loss: false,
    };
    let result = workspace.check(Pass {
        question: match data.len() % 5 {
            0 => Question::Upgrade(&plan),
            1 => Question::Size,
            _ => Question::Rollouts,
        },
        cleanup: Cleanup::Free,
        ..Pass::last(&files, detail)
    });

    let report = Report {
        result: &result,
        rules: &workspace.lint.rules,
        fail_on: FailOn::default(),
        colour: Colour::Off,
        width: 60,
        fails_on_gaps: false,
        listing: Listing::Brief,
        files: &files,
        repository: None,
    };
    for format in [ReportFormat::Human, formats[data.len() % formats.len()]] {
        assert!(!format.render(&report).contains('\x1b'));
    }
    SimulationFormat::Human.render(&SimulationView::new(&result, |_| true), Colour::Off);
}

/// Reads the input as each of rolllint's own files, and as each kind of CI file.
pub fn settings(data: &[u8]) {
    let source = Source::decode(&save("settings", data), data, Origin::File);
    _ = Baseline::read(&source);
    _ = CustomRule::read(&source);
    _ = source.text.parse::<Pool>();

    let paths = vec![
        save(
            "app.yaml",
            include_bytes!("../fixtures/projects/shop/k8s/apiserver.yaml"),
        ),
        save(".gitlab-ci.yml", data),
        save(".github/workflows/deploy.yml", data),
    ];
    let mut workspace = workspace(paths, None);
    workspace.lint.config_folder = FOLDER.path().to_owned();
    if let Ok((config, _)) = ConfigFile::read(&source) {
        // Paths from the fuzzer would lead it all over the machine.
        workspace.config = ConfigFile {
            cluster: None,
            values: None,
            targets: Vec::new(),
            ..config
        };
    }

    check(&workspace, &Files::default(), Detail::Figures);
}

/// A fix must leave each document as parsable as it was, and keep the comments.
pub fn fixes(data: &[u8]) {
    let workspace = workspace(vec![save("app.yaml", data)], None);
    let files = Files::default();
    let plan = workspace.plan_fixes(Pass::last(&files, Detail::Verdicts), Safety::Unsafe);

    for rewrite in plan.rewrites.values() {
        let original = &rewrite.original;
        let fixed = Source::new(&original.path, rewrite.text.clone(), Origin::File);
        let parses = |source| {
            yaml::parse(source)
                .iter()
                .map(Result::is_ok)
                .collect::<Vec<_>>()
        };

        assert_eq!(parses(&fixed), parses(original), "{}", fixed.text);
        assert!(
            fixed.text.matches(" #").count() >= original.text.matches(" #").count(),
            "{}",
            fixed.text
        );
    }
}

/// The first line is the value of `X`, and the rest is what Flux, helmfile and helm fill in. The
/// two are also read as a version and a range.
pub fn variables(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let (value, template) = text.split_once('\n').unwrap_or(("a", &text));
    let value_text = value;
    for may_have_more in [false, true] {
        let none = Variables {
            may_have_more,
            ..Variables::default()
        };
        _ = crate::deploy::fault_in(template, &none);
    }
    let value = Excerpt::all_in(&Source::new(Path::new("value"), value.into(), Origin::File)).pop();

    let filled = Variables {
        known: [("X".into(), value)].into(),
        ..Variables::default()
    }
    .fill(template);
    assert!(template.contains('$') || filled == template);
    helmfile::rewrite(template, &mut |_| None);

    let rewritten = helm::rewrite(template, helm::Clock::Later);
    assert!(template.contains("keys") || template.contains("now") || rewritten == template);
    range::allows(template, value_text);
}

/// Reads the input as a Makefile, and as a script that a workflow calls.
pub fn scripts(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    _ = Makefile::read(&text, &[], &|_| false).commands(&[]);

    save("Makefile", data);
    save("deploy.sh", data);
    let workflow = b"jobs: {deploy: {steps: [{run: './deploy.sh a b; make'}]}}";
    let files = Files::default();
    let source = files.read(&save(".github/workflows/deploy.yml", workflow));
    assert!(Pipeline::read(&source.unwrap(), &files).is_some());
}

/// Gatekeeper's locations, and the rewriting of Rego's negations.
pub fn gatekeeper(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    _ = crate::policy::parse_location(&text);
    _ = crate::expressions::pattern_of_go(&text);
    if let Some(rewritten) = crate::policy::hoist(&text)
        && !text.contains("not")
    {
        assert_eq!(rewritten.trim_end(), text.trim_end());
    }
}
