//! The Jobs and Services that a pod's commands are taken to wait for.

use crate::guesses::contains_any;
use crate::model::{Container, ContainerRole, PodSpec};
use crate::yaml::{Lookup, YamlNode};

/// A command with one of these in it is taken to go on until something answers.
const SIGNS_OF_A_LOOP: &[&str] = &["until ", "while ", "wait-for", "wait4x", "dockerize"];

fn command_of<'a>(
    container: &Container<'a>,
) -> impl Iterator<Item = YamlNode<'a>> + Clone + use<'a> {
    let at = container.at;
    at.get("command").items().chain(at.get("args").items())
}

fn words_in(text: YamlNode<'_>) -> impl Iterator<Item = (&str, YamlNode<'_>)> {
    let words = text
        .text()
        .split(|letter: char| !letter.is_alphanumeric() && !"-.".contains(letter));
    words
        .filter(|word| !word.is_empty())
        .map(move |word| (word, text))
}

/// Each word of the init containers that speak of a Job, with the text that it is in.
pub(super) fn words_about_jobs<'a>(pod: &PodSpec<'a>) -> Vec<(&'a str, YamlNode<'a>)> {
    let init_containers = pod
        .containers
        .iter()
        .filter(|container| container.role == ContainerRole::Init);
    let texts = init_containers.flat_map(command_of);
    if !texts.clone().any(|text| text.text().contains("job")) {
        return Vec::new();
    }
    texts.flat_map(words_in).collect()
}

/// Each word of the loops that keep a pod from getting Ready, or from ending if it is a Job's. The
/// values of the variables that a loop uses are among them.
pub(super) fn words_in_loops<'a>(
    pod: &PodSpec<'a>,
    is_of_a_job: bool,
) -> Vec<(&'a str, YamlNode<'a>)> {
    let mut words = Vec::new();

    for container in &pod.containers {
        let command = command_of(container);
        let holds_it_up = container.role == ContainerRole::Init || is_of_a_job;
        if !holds_it_up
            || !command
                .clone()
                .any(|text| contains_any(text.text(), SIGNS_OF_A_LOOP))
        {
            continue;
        }

        let is_used = |variable: &YamlNode| {
            command
                .clone()
                .any(|text| text.text().contains(variable.str("name")))
        };
        let variables = container.at.get("env").items().filter(is_used);
        let values = Vec::from_iter(variables.filter_map(|variable| variable.get("value")));
        words.extend(command.chain(values).flat_map(words_in));
    }
    words
}

/// The name and the namespace of the Service that a host may be, as `db`, `db.shop` or `db.shop.svc`.
pub(super) fn service_of<'a>(host: &'a str, own_namespace: &'a str) -> Option<(&'a str, &'a str)> {
    let mut labels = host.split('.');
    let name = labels.next()?;
    let namespace = labels.next().unwrap_or(own_namespace);

    matches!(labels.next(), None | Some("svc")).then_some((name, namespace))
}
