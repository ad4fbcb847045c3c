//! The edits that a conversation has made to the site file, so that they can be shown and taken back.

use e2e_config::SiteConfig;
use e2e_project::{Result, Revision, Site};

use crate::answer::{ToolResult, say};

pub(super) struct SiteFile {
    site: Site,
    /// The file before and after each edit.
    edits: Vec<(Revision, Revision)>,
}

impl SiteFile {
    pub(super) fn of(site: &Site) -> Self {
        Self { site: site.clone(), edits: Vec::new() }
    }

    pub(super) fn read(&self) -> Result<Revision> {
        self.site.revision()
    }

    /// Writes a site over the revision that it was made from, and returns the diff.
    pub(super) fn write(&mut self, old: &Revision, site: &SiteConfig) -> Result<String> {
        let new = self.site.revise(old, site.clone())?;
        let diff = self.replace(old, &new)?;
        self.edits.extend((!diff.is_empty()).then(|| (old.clone(), new)));
        Ok(diff)
    }

    pub(super) fn is_edited(&self) -> bool {
        !self.edits.is_empty()
    }

    /// Takes back the latest edit, and returns the diff.
    pub(super) fn undo(&mut self) -> ToolResult<String> {
        let (before, after) = self.edits.last().ok_or_else(|| say("There is no edit to undo."))?;
        let diff = self.replace(after, before)?;
        self.edits.pop();
        Ok(diff)
    }

    fn replace(&self, old: &Revision, new: &Revision) -> Result<String> {
        self.site.replace(old, new)?;
        Ok(old.diff(new))
    }
}
