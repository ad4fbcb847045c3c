//! `split`

use e2e_project::Result;
use e2e_reporter::{count, inert_line};

use crate::{opening, output};

pub(crate) fn split(site: &str) -> Result<()> {
    let site = opening::existing_site(site)?;
    let files = site.split()?;
    let mut lines = Vec::from_iter(files.iter().map(|file| file.display().to_string()));
    lines.push(match files.len() {
        0 => "No group of the site file's pages is large enough for a file of its own.".to_owned(),
        made => format!(
            "Moved pages into {}, which {} lists.",
            count(made, "file"),
            site.path().display()
        ),
    });
    output::print(&String::from_iter(lines.iter().map(|line| inert_line(line) + "\n")))
}
