//! Reading and adding to the knowledge tree: for each domain a `knowledge.md` and a `tool_list.json`, which people extend.

use std::collections::BTreeMap;
use std::path::PathBuf;

use e2e_store::{read_text, write_if_changed};

use crate::api::Api;
use crate::error::ApiError;
use crate::markdown::merged;
use crate::notes::Lesson;
use crate::tool_list::{NOTES, TOOLS, TREE, Tool, files_named, read_tools, write_tools};

/// What stands before the source of a fact, at the end of its line.
pub const SOURCE_MARK: &str = " (source: ";

impl Api {
    /// Each domain as `LINE/DOMAIN`, with the number of its operations.
    pub fn domains(&self) -> BTreeMap<String, usize> {
        let folder_of = |file: &PathBuf| {
            let mut names = file.iter().rev().skip(1).map(|name| name.to_str());
            let (domain, line) = (names.next()??, names.next()??);
            (names.next()?? == TREE).then(|| (format!("{line}/{domain}"), 0))
        };
        let mut domains =
            BTreeMap::from_iter(files_named(&self.folder, NOTES).iter().filter_map(folder_of));
        self.operations()
            .iter()
            .for_each(|operation| *domains.entry(operation.folder()).or_default() += 1);
        domains
    }

    /// A domain's `LINE/DOMAIN`, given either that or `DOMAIN` alone.
    pub fn domain(&self, name: &str) -> Result<String, ApiError> {
        let (all, wanted) =
            (Vec::from_iter(self.domains().into_keys()), name.trim().to_lowercase());
        let found = all
            .iter()
            .find(|own| **own == wanted)
            .or(all.iter().find(|own| own.rsplit('/').next() == Some(&wanted)));
        found.cloned().ok_or_else(|| {
            ApiError::Unsupported(format!(
                "there is no domain {name:?}. There are: {}",
                all.join(", ")
            ))
        })
    }

    /// The text of a domain's `knowledge.md`.
    pub fn knowledge(&self, domain: &str) -> Result<String, ApiError> {
        Ok(read_text(&self.folder.join(TREE).join(self.domain(domain)?).join(NOTES))?
            .unwrap_or_default())
    }

    /// The text of each `knowledge.md`.
    pub fn all_knowledge(&self) -> Result<Vec<String>, ApiError> {
        let files = files_named(&self.folder, NOTES);
        files.iter().map(|path| Ok(read_text(path)?.unwrap_or_default())).collect()
    }

    /// Merges each section's lines into a domain's `knowledge.md`. `base` is what was merged last time.
    /// Returns the file if that changed it.
    pub fn merge_knowledge(
        &self,
        domain: &str,
        base: &[String],
        sections: &[(&str, Vec<String>)],
    ) -> Result<Option<PathBuf>, ApiError> {
        // The name may come from a file of a cloned project, and must not lead outside the tree.
        if domain.split('/').any(|part| part.is_empty() || part.contains(['.', '\\', ':'])) {
            return Err(ApiError::Invalid(format!("{domain:?} cannot be the name of a domain")));
        }
        let path = self.folder.join(TREE).join(domain).join(NOTES);
        let text = match read_text(&path)? {
            Some(mine) => Some(merged(&mine, base, sections)).filter(|text| *text != mine),
            None if sections.is_empty() => None,
            None => Some(merged(&format!("# {domain}\n"), &[], sections)),
        };
        Ok(text.map(|text| write_if_changed(&path, &text)).transpose()?.map(|_| path))
    }

    /// Checks a lesson that no call has proven, such as a model's. It is refused if it would have
    /// later plans change a record that they did not make.
    pub fn check_lesson(&self, lesson: &Lesson) -> Result<(), ApiError> {
        let at = self.catalogue.find(&lesson.operation)?;
        lesson.after.iter().try_for_each(|key| self.catalogue.find(key).map(drop))?;
        for rule in &lesson.rules {
            let picks = !self.creates(at)
                && (crate::source::names_an_id(&rule.input)
                    || crate::input::parameters_in(&self.operations()[at].path)
                        .contains(&&*rule.input));
            let is_made = rule
                .from
                .as_ref()
                .map(|key| self.catalogue.find(key).map(|from| self.creates(from)))
                .transpose()?;
            if picks && (rule.value.is_some() || is_made == Some(false)) {
                return Err(ApiError::Unsupported(format!(
                    "{} picks the record, so it must come from a call that makes one",
                    rule.input
                )));
            }
        }
        Ok(())
    }

    /// Adds a lesson to its operation's entry in the tree.
    pub fn learn(&mut self, lesson: &Lesson) -> Result<(), ApiError> {
        let operation = self.operation(&lesson.operation)?.clone();
        let _lock = self.home.lock_site(&self.site)?;
        let path = self.folder.join(TREE).join(operation.folder()).join(TOOLS);
        let mut tools = read_tools(&path)?.tools;
        let at = tools.iter().position(|tool| tool.operation == operation.key);
        let tool = at.map_or_else(
            || Tool { operation: operation.key.clone(), ..Tool::default() },
            |at| tools.remove(at),
        );
        let mut notes = tool.notes();
        notes.learn(lesson);
        tools.insert(at.unwrap_or(tools.len()), tool.with(notes.clone()));
        self.all_notes.insert(operation.key, notes);
        write_tools(&path, tools)
    }

    /// The pairs of words that the Terms of all domains call the same.
    pub fn glossary(&self) -> Vec<(String, String)> {
        let texts = files_named(&self.folder, NOTES)
            .into_iter()
            .filter_map(|path| read_text(&path).ok().flatten());
        let pairs = |text: String| -> Vec<_> {
            let lines = text
                .lines()
                .filter(|line| !line.contains(SOURCE_MARK))
                .filter_map(|line| line.trim().strip_prefix(['-', '*'])?.split_once(['=', '＝']));
            lines
                .map(|(one, other)| (one.trim().to_lowercase(), other.trim().to_lowercase()))
                .filter(|(one, other)| !one.is_empty() && !other.is_empty())
                .collect()
        };
        texts.flat_map(pairs).collect()
    }
}
