//! `list`

use e2e_config::SiteConfig;
use e2e_project::text::site_table;
use e2e_project::{Project, Result};

use crate::{opening, output};

/// A test as the site file has it.
struct Listed<'a> {
    id: String,
    path: &'a str,
    read_only: bool,
    skip: Option<&'a str>,
}

fn tests_of(site: &SiteConfig) -> Vec<Listed<'_>> {
    let mut tests = Vec::new();
    for page in &site.pages {
        let (path, skip) = (page.path.as_str(), page.skip.as_deref());
        tests.extend(page.tests().map(|(id, own)| Listed {
            id,
            path,
            read_only: own.map_or(page.read_only, |own| own.read_only),
            skip: skip.or(own.and_then(|own| own.skip.as_deref())),
        }));
    }
    tests
}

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
    let rows = tests_of(site.config()).into_iter().map(|test| {
        let mode = match test.skip {
            Some(reason) => format!("skipped: {reason}"),
            None if test.read_only => "read-only".to_owned(),
            None => "may write".to_owned(),
        };
        [test.id, test.path.to_owned(), mode]
    });
    let head = ["TEST", "PATH", "MODE"].map(str::to_owned);
    output::print(&e2e_reporter::table(std::iter::once(head).chain(rows)))
}
