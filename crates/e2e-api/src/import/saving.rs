//! Writing an import to the catalogue and the knowledge tree, without losing what people added.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use e2e_store::{read_text, write_if_changed};
use e2e_values::words::brief;
use serde_json::{Value, json};

use crate::api::Api;
use crate::catalogue::CATALOGUE_VERSION;
use crate::error::ApiError;
use crate::markdown::merged;
use crate::notes::Notes;
use crate::tool_list::{
    NOTES, TOOLS, TREE, Tool, files_named, read_all_notes, read_tools, write_tools,
};

const SECTIONS: [&str; 4] = ["## Purpose", "## Flows", "## Data dependencies", "## Terms"];
const TERMS_HINT: &str =
    "<!-- One a line, as in \"- 工单 = ticket\". Searches then find one by the other. -->";

impl Api {
    /// Writes the catalogue and the knowledge tree, after [`Api::import`].
    pub fn save_import(&mut self) -> Result<(), ApiError> {
        let _lock = self.home.lock_site(&self.site)?;
        self.all_notes = read_all_notes(&self.folder)?;
        self.write_tool_lists()?;
        self.write_markdown()?;
        self.catalogue.version = CATALOGUE_VERSION;
        write_if_changed(
            &self.folder.join("catalogue.json"),
            &one_entry_a_line(&json!(self.catalogue)),
        )?;
        Ok(())
    }

    /// Writes each domain's `tool_list.json`. Notes are never lost: those of an operation that is gone
    /// stay, marked as removed.
    fn write_tool_lists(&mut self) -> Result<(), ApiError> {
        let mut lists: BTreeMap<PathBuf, Vec<Tool>> = BTreeMap::new();
        let mut orphans = Vec::new();
        for path in files_named(&self.folder, TOOLS) {
            let gone = read_tools(&path)?.tools.into_iter().filter(|tool| {
                tool.notes() != Notes::default() && self.position(&tool.operation).is_none()
            });
            orphans.extend(gone.map(|tool| (path.clone(), tool)));
            lists.insert(path, Vec::new());
        }
        for operation in &self.catalogue.operations {
            // An operation that has moved keeps its notes by its id.
            let moved = orphans
                .iter()
                .position(|(_, tool)| !tool.id.is_empty() && tool.id == operation.id)
                .map(|at| orphans.remove(at).1.notes());
            let notes = self.all_notes.get(&operation.key).cloned().or(moved).unwrap_or_default();
            let tool = Tool {
                operation: operation.key.clone(),
                id: operation.id.clone(),
                summary: operation.summary.clone(),
                ..Tool::default()
            };
            lists
                .entry(self.folder.join(TREE).join(operation.folder()).join(TOOLS))
                .or_default()
                .push(tool.with(notes));
        }
        orphans.into_iter().for_each(|(path, tool)| {
            lists.entry(path).or_default().push(Tool { removed: true, ..tool })
        });
        // The lists that gain notes come first, so that a failure in between loses none.
        let (empty, filled): (Vec<_>, Vec<_>) =
            lists.into_iter().partition(|(_, tools)| tools.is_empty());
        filled.into_iter().try_for_each(|(path, tools)| write_tools(&path, tools))?;
        Ok(empty.into_iter().try_for_each(|(path, _)| e2e_store::remove(&path))?)
    }

    /// Merges what the description says into each domain's `knowledge.md`.
    fn write_markdown(&mut self) -> Result<(), ApiError> {
        let mut domains = BTreeMap::<_, Vec<_>>::new();
        for (at, operation) in self.operations().iter().enumerate() {
            domains.entry(operation.folder()).or_default().push(at);
        }
        for (domain, operations) in domains {
            let path = self.folder.join(TREE).join(&domain).join(NOTES);
            let (mine, new) = (read_text(&path)?, self.sections_of(&domain, &operations));
            let base = self
                .catalogue
                .generated
                .get(&domain)
                .filter(|_| mine.is_some())
                .cloned()
                .unwrap_or_default();
            let blank = format!("# {domain}\n\n{}\n\n{TERMS_HINT}\n", SECTIONS.join("\n\n"));
            let sections = Vec::from_iter(SECTIONS.into_iter().zip(new.clone()));
            let text = merged(mine.as_deref().unwrap_or(&blank), &base, &sections);
            if mine.as_ref() != Some(&text) {
                write_if_changed(&path, &text)?;
            }
            self.catalogue.generated.insert(domain, new.concat());
        }
        Ok(())
    }

    /// The lines that the description gives for each section.
    fn sections_of(&self, domain: &str, operations: &[usize]) -> [Vec<String>; 4] {
        let (mut flows, mut needs, mut nouns) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        let own = operations.iter().map(|at| (&self.operations()[*at], *at));
        for (operation, at) in own.filter(|(operation, _)| operation.method == "POST") {
            let mut before = Vec::new();
            for input in self.inputs(at).iter().filter(|input| input.required) {
                let Some(found) = self.candidates(at, input, false).into_iter().next() else {
                    continue;
                };
                let from = &self.operations()[found.operation];
                before.extend(Some(from.key.as_str()).filter(|key| !before.contains(key)));
                let elsewhere = Some(from.folder())
                    .filter(|other| other != domain)
                    .map(|other| format!(", in the domain {other}"));
                needs.insert(format!(
                    "- `{}` comes from `{}`{}.",
                    input.name,
                    from.key,
                    elsewhere.unwrap_or_default()
                ));
            }
            if self.creates(at) {
                nouns.insert(self.profiles[at].noun.join(" "));
            }
            before.push(&operation.key);
            let what =
                if operation.summary.is_empty() { &operation.key } else { &operation.summary };
            flows.push(format!("- {}: `{}`", brief(what, 80), before.join("` → `")));
        }
        let known = self
            .catalogue
            .generated
            .get(domain)
            .and_then(|lines| lines.first())
            .filter(|first| !first.starts_with("- ") && !first.starts_with("It makes: "));
        let purpose = self.purposes.get(domain).or(known).filter(|text| !text.is_empty()).cloned();
        let makes =
            (!nouns.is_empty()).then(|| format!("It makes: {}.", Vec::from_iter(nouns).join(", ")));
        [purpose.into_iter().chain(makes).collect(), flows, Vec::from_iter(needs), Vec::new()]
    }
}

/// Each operation and each schema on a line, so that a diff shows which changed.
fn one_entry_a_line(file: &Value) -> String {
    let part = |(key, value): (&String, &Value)| {
        let (open, lines, close): (_, Vec<_>, _) = match value {
            Value::Array(items) => ("[", items.iter().map(Value::to_string).collect(), "]"),
            Value::Object(fields) => (
                "{",
                fields.iter().map(|(key, field)| format!("{}: {field}", json!(key))).collect(),
                "}",
            ),
            other => return format!("{}: {other}", json!(key)),
        };
        format!("{}: {open}\n    {}\n  {close}", json!(key), lines.join(",\n    "))
    };
    format!(
        "{{\n  {}\n}}\n",
        file.as_object().into_iter().flatten().map(part).collect::<Vec<_>>().join(",\n  ")
    )
}
