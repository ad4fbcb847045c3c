//! `knowledge add`

use e2e_project::{CancellationToken, Result};
use serde_json::json;

use crate::args::{KnowledgeCommand, SiteArgs};
use crate::{opening, output};

pub(crate) fn knowledge(command: KnowledgeCommand) -> Result<()> {
    let KnowledgeCommand::Add { who, sources, json } = command;
    let site =
        opening::open_existing(&SiteArgs { who, ..SiteArgs::default() }, CancellationToken::new())?;
    let filed = site.add_knowledge(&sources)?;
    filed.warnings.iter().for_each(|warning| output::warning(warning));
    let changed = Vec::from_iter(filed.changed.iter().map(|path| path.to_string_lossy()));
    if json {
        let id = &site.site().config().id;
        return output::json(
            &json!({ "version": 1, "site": id, "sources": filed.sources, "changed": changed, "warnings": filed.warnings }),
        );
    }
    output::print(&filed.summary())
}
