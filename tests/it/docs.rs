//! Keeps the docs true.

use crate::support::*;

fn read(name: &str) -> String {
    std::fs::read_to_string(top().join(name)).unwrap()
}

fn blocks<'t>(text: &'t str, language: &str) -> Vec<&'t str> {
    text.split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .collect()
}

#[test]
fn generated_pages_are_current() {
    for (name, arguments) in [
        ("docs/rules.md", "rules --full"),
        ("docs/rolllint.schema.json", "schema"),
    ] {
        assert!(
            read(name) == Project::new().run(arguments).out,
            "run: cargo run -- {arguments} > {name}"
        );
    }
}

/// The text of the README and of each guide.
fn walkthroughs() -> Vec<String> {
    let guides = top().join("docs/guides").read_dir().unwrap();
    let guides = guides.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
    guides.chain([read("README.md")]).collect()
}

fn hold_sessions(with_helm: bool) {
    let pages = walkthroughs();
    let sessions = pages.iter().flat_map(|page| blocks(page, "console"));
    let sessions: Vec<_> = sessions
        .filter(|session| session.contains("projects/flux") == with_helm)
        .collect();
    assert!(!sessions.is_empty());

    for (line, shown) in sessions
        .into_iter()
        .map(|session| session.split_once('\n').unwrap())
    {
        let arguments = line
            .strip_prefix("$ cargo run -q -- ")
            .or(line.strip_prefix("$ rolllint "))
            .unwrap();
        assert_eq!(
            Run::of(command(top(), arguments).env_remove("COLUMNS")).out,
            shown
        );
    }
}

#[test]
fn each_session_in_the_readme_and_the_guides_is_real() {
    hold_sessions(false);
}

#[test]
#[ignore = "needs helm"]
fn the_session_with_a_chart_is_real() {
    hold_sessions(true);
}

#[test]
fn the_other_commands_of_each_guide_work_in_their_order() {
    let mut count = 0;

    for page in walkthroughs() {
        let project = Project::copy("projects/shop");
        project.commit().git("branch -M main");

        let lines = blocks(&page, "sh").into_iter().flat_map(str::lines);
        // `tests/oracle/newcomer.py` runs the one that needs a cluster.
        let lines = lines.filter(|line| !line.contains("--context"));
        for line in lines.filter_map(|line| line.strip_prefix("rolllint ")) {
            let run = project.run(line);
            assert!(run.code < 2, "{line}: {}{}", run.out, run.err);
            count += 1;
        }
    }
    assert!(count > 10);
}

#[test]
fn each_promise_of_the_readme_names_tests_that_exist() {
    let testing = read("docs/testing.md");
    let files = top().join("tests/it").read_dir().unwrap();
    let tests: String = files
        .filter_map(|entry| std::fs::read_to_string(entry.unwrap().path()).ok())
        .collect();

    let readme = read("README.md");
    let promises: Vec<_> = readme
        .lines()
        .filter_map(|line| line.strip_prefix("- **")?.split(".**").next())
        .collect();
    assert!(promises.len() > 5);

    for promise in promises {
        let row = testing
            .lines()
            .find(|line| line.starts_with(&format!("| {promise} |")))
            .expect(promise);
        for name in row
            .split('`')
            .skip(1)
            .step_by(2)
            .filter(|name| !name.contains('/'))
        {
            assert_has(&tests, &format!("fn {name}("));
        }
    }
}

#[test]
fn each_link_between_pages_leads_to_a_file() {
    let pages = walkdir::WalkDir::new(top().join("docs"))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());

    for page in pages
        .chain([top().join("README.md")])
        .filter(|path| path.extension() == Some("md".as_ref()))
    {
        let text = std::fs::read_to_string(&page).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .filter(|link| !link.starts_with("http"))
        {
            let file = link.split([')', '#']).next().unwrap();
            assert!(
                page.parent().unwrap().join(file).exists(),
                "{}: {file}",
                page.display()
            );
        }
    }
}

#[test]
fn the_example_settings_load() {
    for settings in blocks(&read("docs/configuration.md"), "yaml") {
        let run = Project::new().write("rolllint.yaml", settings).run("rules");
        assert_eq!((run.code, run.err), (0, String::new()));
    }
}
