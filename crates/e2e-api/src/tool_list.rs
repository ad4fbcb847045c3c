//! The files of the knowledge tree, and the format of `tool_list.json`, which holds each operation's notes.

use std::path::{Path, PathBuf};

use e2e_store::{read_text, write_if_changed};
use serde::{Deserialize, Serialize};
use serde_json::json;
use walkdir::WalkDir;

use crate::catalogue::{CATALOGUE_VERSION, check_version};
use crate::error::ApiError;
use crate::notes::{Notes, NotesByOperation, Rule};
use crate::schema::is_default;

pub(crate) const TREE: &str = "knowledge";
pub(crate) const NOTES: &str = "knowledge.md";
pub(crate) const TOOLS: &str = "tool_list.json";

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ToolList {
    version: u32,
    pub(crate) tools: Vec<Tool>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Tool {
    pub(crate) operation: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) id: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) summary: String,
    /// The description no longer has it, and it stays for the sake of its notes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) removed: bool,
    #[serde(default)]
    pub(crate) tool_prompt: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) rules: Vec<Rule>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) after: Vec<String>,
}

impl Tool {
    pub(crate) fn notes(&self) -> Notes {
        Notes {
            prompt: self.tool_prompt.clone(),
            rules: self.rules.clone(),
            after: self.after.clone(),
        }
    }

    pub(crate) fn with(self, notes: Notes) -> Self {
        Self { tool_prompt: notes.prompt, rules: notes.rules, after: notes.after, ..self }
    }
}

pub(crate) fn files_named(folder: &Path, name: &str) -> Vec<PathBuf> {
    let entries =
        WalkDir::new(folder.join(TREE)).max_depth(3).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_name() == name).map(walkdir::DirEntry::into_path).collect()
}

pub(crate) fn read_tools(path: &Path) -> Result<ToolList, ApiError> {
    let Some(text) = read_text(path)? else { return Ok(ToolList::default()) };
    let name = path.display().to_string();
    let value = serde_json::from_str(&text)
        .or_else(|_| e2e_config::parse_json(&text, &name))
        .map_err(|error| ApiError::Invalid(error.to_string()))?;
    let read = check_version(&value, CATALOGUE_VERSION).and_then(|()| {
        // Read from the text where that is plain JSON, since the error then has a line.
        serde_json::from_value(value).map_err(|error| {
            serde_json::from_str::<ToolList>(&text)
                .err()
                .filter(serde_json::Error::is_data)
                .unwrap_or(error)
                .to_string()
        })
    });
    read.map_err(|why| ApiError::Invalid(format!("{name}: {why}. Correct it; nothing was changed")))
}

pub(crate) fn write_tools(path: &Path, tools: Vec<Tool>) -> Result<(), ApiError> {
    let new = json!(ToolList { version: CATALOGUE_VERSION, tools });
    // A file that says the same keeps its comments.
    if json!(read_tools(path)?) != new {
        write_if_changed(path, &format!("{new:#}\n"))?;
    }
    Ok(())
}

pub(crate) fn read_all_notes(folder: &Path) -> Result<NotesByOperation, ApiError> {
    let mut all_notes = NotesByOperation::new();
    for path in files_named(folder, TOOLS) {
        let noted =
            read_tools(&path)?.tools.into_iter().filter(|tool| tool.notes() != Notes::default());
        all_notes.extend(noted.map(|tool| (tool.operation.clone(), tool.notes())));
    }
    Ok(all_notes)
}
