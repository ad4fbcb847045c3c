//! `list`

use e2e_project::text::site_table;
use e2e_project::{Project, Result};

use crate::{opening, output};

pub(crate) fn sites() -> Result<()> {
    let project = Project::discover()?;
    let Some(table) = site_table(&project.sites()?) else {
        let dir = project.home().sites_dir();
        output::note(&format!("No sites in {}. Start with `agent-e2e run URL`.", dir.display()));
        return Ok(());
    };
    output::print(&table)
}

pub(crate) fn tests(site: &str) -> Result<()> {
    let site = opening::existing_site(site)?;
    let rows = site.tests().into_iter().map(|test| {
        let mode = match test.skip {
            Some(reason) => format!("skipped: {reason}"),
            None if test.read_only => "read-only".to_owned(),
            None => "may write".to_owned(),
        };
        [test.id, test.path, mode]
    });
    let head = ["TEST", "PATH", "MODE"].map(str::to_owned);
    output::print(&e2e_reporter::table(std::iter::once(head).chain(rows)))
}
