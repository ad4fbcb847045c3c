//! One operation in words, for people and models.

use serde_json::json;

use crate::api::Api;
use crate::catalogue::{Operation, Place};
use crate::error::ApiError;

impl Api {
    /// The names of an operation's inputs, with their choices and their labels in Chinese.
    pub fn words_of_inputs(&self, operation: &Operation) -> String {
        let inputs = self.position(&operation.key).into_iter().flat_map(|at| self.inputs(at));
        let each = inputs.filter(|input| input.place != Place::Path).map(|input| {
            let label = input.schema.description.replace(|c: char| c.is_ascii(), " ");
            format!("{} {label} {} ", input.name, json!(input.schema.choices))
        });
        each.collect()
    }

    /// An operation's inputs, the fields of its answer, and what is known about it.
    pub fn describe(&self, name: &str) -> Result<String, ApiError> {
        let at = self.catalogue.find(name)?;
        let operation = &self.operations()[at];
        let mut lines = vec![
            operation.title(),
            format!("Domain: {}", operation.folder()),
            "Inputs:".to_owned(),
        ];
        for input in self.inputs(at) {
            let source = self
                .candidates(at, input, false)
                .first()
                .map(|found| format!(" <- {}", self.operations()[found.operation].key));
            lines.push(format!("  {}{}", input.describe(), source.unwrap_or_default()));
        }
        let fields: Vec<_> =
            self.leaves(at).iter().take(80).map(|leaf| leaf.path.as_str()).collect();
        lines.push(format!("Answers {}: {}", operation.status, fields.join(" ")));
        if let Some(notes) = self.all_notes.get(&operation.key) {
            lines.extend((!notes.prompt.is_empty()).then(|| format!("Known: {}", notes.prompt)));
            lines.extend((!notes.rules.is_empty()).then(|| {
                format!("Rules, which plans follow by themselves: {}", json!(notes.rules))
            }));
            lines.extend(notes.after.iter().map(|key| format!("Plans call {key} first.")));
        }
        Ok(lines.join("\n") + "\n")
    }
}
