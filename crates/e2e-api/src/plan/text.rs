//! A plan for people, and as JSON.

use e2e_values::words::brief;
use serde_json::{Value, json};

use super::{Binding, Node, Plan, ValueSource};
use crate::api::Api;

const PHASES: [&str; 3] = ["Set-up", "Execution", "Verification"];

impl Plan {
    /// The tree of what needs what, and then the order of the calls.
    pub fn text(&self, api: &Api) -> String {
        let (mut text, mut drawn) = (String::new(), Vec::new());
        for at in (0..self.nodes.len()).filter(|at| self.nodes[*at].goal.is_some()) {
            self.draw(api, at, ("", ""), &mut drawn, &mut text);
        }
        let mut current = "";
        for ((phase, node), number) in self.order().into_iter().zip(1..) {
            if phase != current {
                text += &format!("\n{phase}\n");
            }
            current = phase;
            text += &format!("  {number}. {}\n", api.operations()[node.operation].key);
            node.bindings.iter().for_each(|binding| {
                text += &format!("       {} {}\n", binding.input.name, self.source(binding))
            });
            let checks = node.goal.iter().flat_map(|goal| &self.goals[*goal].assertions);
            checks.for_each(|check| text += &format!("       expect {check}\n"));
            api.prompt(&api.operations()[node.operation])
                .lines()
                .for_each(|line| text += &format!("       known: {line}\n"));
        }
        let asserts = self.goals.iter().any(|goal| !goal.assertions.is_empty());
        if current != PHASES[2] && self.writes(api) && !asserts {
            text += &format!(
                "\n{}\n  By the answer's status: no operation reads the record back.\n",
                PHASES[2]
            );
        }
        self.source_scripts
            .iter()
            .fold(text, |text, name| format!("{text}\nIt borrows values from the script {name}.\n"))
    }

    /// Each call's operation with its summary, in order.
    pub fn outline(&self, api: &Api) -> Vec<String> {
        self.order().into_iter().map(|(_, node)| api.operations()[node.operation].title()).collect()
    }

    /// The calls in order, each with its `phase`, its `operation`, its `inputs` and the calls that it `needs`.
    pub fn to_json(&self, api: &Api) -> Value {
        let call = |(phase, node): (&str, &Node)| {
            let inputs: serde_json::Map<_, _> = node
                .bindings
                .iter()
                .map(|binding| (binding.input.name.clone(), self.source(binding).into()))
                .collect();
            let needs: std::collections::BTreeSet<_> =
                node.needs().map(|need| &self.nodes[need].name).collect();
            json!({ "phase": phase.to_lowercase(), "name": node.name, "operation": api.operations()[node.operation].key, "inputs": inputs, "needs": needs })
        };
        json!({ "version": 1, "calls": self.order().into_iter().map(call).collect::<Vec<_>>(), "borrowsFrom": self.source_scripts })
    }

    fn order(&self) -> Vec<(&'static str, &Node)> {
        let first_goal = self.nodes.iter().position(|node| node.goal.is_some()).unwrap_or_default();
        let calls = self
            .nodes
            .iter()
            .enumerate()
            .map(|(at, node)| (PHASES[usize::from(at >= first_goal)], node));
        calls
            .chain(
                self.nodes
                    .last()
                    .and_then(|last| last.reader.as_deref())
                    .map(|reader| (PHASES[2], reader)),
            )
            .collect()
    }

    fn draw(
        &self,
        api: &Api,
        at: usize,
        (lead, indent): (&str, &str),
        drawn: &mut Vec<usize>,
        text: &mut String,
    ) {
        let node = &self.nodes[at];
        if drawn.contains(&at) {
            return *text += &format!("{lead}{} (as above)\n", node.name);
        }
        drawn.push(at);
        *text += &format!("{lead}{}: {}\n", node.name, api.operations()[node.operation].title());
        let needs = Vec::from_iter(std::collections::BTreeSet::from_iter(node.needs()));
        for need in &needs {
            let (branch, stem) =
                if Some(need) == needs.last() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            self.draw(
                api,
                *need,
                (&format!("{indent}{branch}"), &format!("{indent}{stem}")),
                drawn,
                text,
            );
        }
    }

    fn source(&self, binding: &Binding) -> String {
        let shown = |value: &Value| {
            if e2e_secrets::is_secret_name(binding.input.key()) {
                "***".to_owned()
            } else {
                brief(&value.to_string(), 80)
            }
        };
        match &binding.source {
            ValueSource::Given { value, times: Some(times), .. } => {
                format!("= {} × {times} (given)", shown(value))
            }
            ValueSource::Given { value, .. } => format!("= {} (given)", shown(value)),
            ValueSource::Fixed(value) => format!("= {}", shown(value)),
            ValueSource::Generated { template, .. } => format!("= {} (generated)", shown(template)),
            ValueSource::Record { node, extraction, evidence } => {
                let part = extraction
                    .regex
                    .as_ref()
                    .map(|regex| format!(" /{regex}/"))
                    .unwrap_or_default();
                format!("← {} {}{part} (by {evidence})", self.nodes[*node].name, extraction.place)
            }
        }
    }
}
