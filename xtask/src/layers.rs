//! Keeps the crates in their layers. Dev-dependencies are free, since they are never shipped.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::workspace::Workspace;

/// A crate may depend only on those before it. The last three are not part of the product, which
/// therefore cannot depend on them.
const LAYERS: &[&str] = &[
    "e2e-vocabulary",
    "e2e-config",
    "e2e-values",
    "e2e-assert",
    "e2e-result",
    "e2e-store",
    "e2e-browser",
    "e2e-secrets",
    "e2e-guard",
    "e2e-steps",
    "e2e-auth",
    "e2e-runner",
    "e2e-reporter",
    "e2e-explorer",
    "e2e-api",
    "e2e-knowledge",
    "e2e-project",
    "e2e-server",
    "e2e-llm",
    "e2e-agent",
    "e2e-cli",
    "e2e-examples",
    "e2e-testbed",
    "xtask",
];

/// These need no model. That is checked by itself so that it survives a reordering of the layers.
const MODEL_FREE: [&str; 2] = ["e2e-runner", "e2e-project"];
const MODEL_CRATES: [&str; 2] = ["e2e-llm", "e2e-agent"];

/// The command only parses and presents, so it reaches the browser and logins through `e2e-project`.
const CLI: &str = "e2e-cli";
const HIDDEN_FROM_CLI: [&str; 4] = ["e2e-browser", "e2e-steps", "e2e-auth", "e2e-explorer"];

/// Each crate of the workspace, with its normal and build dependencies.
type Graph<'a> = BTreeMap<&'a str, Vec<&'a str>>;

pub(crate) fn run(workspace: &Workspace) -> Result<()> {
    let problems = problems(&graph(&workspace.metadata()?).context("unexpected cargo metadata")?);
    ensure!(problems.is_empty(), "{}\nThe layers are in xtask/src/layers.rs.", problems.join("\n"));
    Ok(())
}

fn graph(metadata: &Value) -> Option<Graph<'_>> {
    let packages = metadata["packages"].as_array()?.iter().map(|package| {
        let dependencies = package["dependencies"].as_array()?.iter();
        let shipped = dependencies.filter(|dependency| dependency["kind"] != "dev");
        let names = shipped.map(|dependency| dependency["name"].as_str());
        Some((package["name"].as_str()?, names.collect::<Option<_>>()?))
    });
    packages.collect()
}

fn problems(graph: &Graph) -> Vec<String> {
    let layer = |name: &str| LAYERS.iter().position(|known| *known == name);
    let mut problems = Vec::new();
    for (name, dependencies) in graph {
        let Some(own) = layer(name) else {
            problems.push(format!("{name} has no layer: give it one"));
            continue;
        };
        let refused = dependencies.iter().filter(|dependency| {
            layer(dependency) >= Some(own) || (*name == CLI && HIDDEN_FROM_CLI.contains(dependency))
        });
        problems
            .extend(refused.map(|dependency| format!("{name} must not depend on {dependency}")));
    }
    for name in MODEL_FREE {
        let reached = reachable(graph, name);
        let models = MODEL_CRATES.iter().filter(|model| reached.contains(*model));
        problems.extend(models.map(|model| format!("{name} reaches model code in {model}")));
    }
    problems
}

fn reachable<'a>(graph: &Graph<'a>, start: &'a str) -> BTreeSet<&'a str> {
    let (mut reached, mut queue) = (BTreeSet::new(), vec![start]);
    while let Some(name) = queue.pop() {
        if reached.insert(name) {
            queue.extend(graph.get(name).into_iter().flatten());
        }
    }
    reached
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Takes a crate, its one dependency and that dependency's kind.
    fn check(edges: &[(&str, &str, Option<&str>)]) -> Vec<String> {
        let packages = edges.iter().map(
            |(name, on, kind)| json!({ "name": name, "dependencies": [{ "name": on, "kind": kind }] }),
        );
        problems(&graph(&json!({ "packages": packages.collect::<Vec<_>>() })).unwrap())
    }

    #[test]
    fn lower_layers_libraries_and_dev_dependencies_are_allowed() {
        let edges = [
            ("e2e-runner", "e2e-steps", None),
            ("e2e-config", "serde", None),
            ("e2e-steps", "e2e-testbed", Some("dev")),
        ];
        assert_eq!(check(&edges), [""; 0]);
    }

    #[test]
    fn a_higher_layer_is_refused_even_for_a_build_script() {
        let edges = [("e2e-config", "e2e-browser", Some("build"))];
        assert_eq!(check(&edges), ["e2e-config must not depend on e2e-browser"]);
    }

    #[test]
    fn the_product_cannot_depend_on_the_testbed() {
        let edges = [("e2e-cli", "e2e-testbed", None)];
        assert_eq!(check(&edges), ["e2e-cli must not depend on e2e-testbed"]);
    }

    #[test]
    fn the_runner_cannot_reach_a_model_through_another_crate() {
        let edges = [("e2e-runner", "e2e-steps", None), ("e2e-steps", "e2e-llm", None)];
        assert_eq!(
            check(&edges),
            ["e2e-steps must not depend on e2e-llm", "e2e-runner reaches model code in e2e-llm"]
        );
    }

    #[test]
    fn the_command_cannot_reach_past_the_project() {
        let edges = [("e2e-cli", "e2e-project", None), ("e2e-cli", "e2e-browser", None)];
        assert_eq!(check(&edges), ["e2e-cli must not depend on e2e-browser"]);
    }

    #[test]
    fn a_crate_with_no_layer_is_refused() {
        assert_eq!(check(&[("e2e-new", "serde", None)]), ["e2e-new has no layer: give it one"]);
    }
}
