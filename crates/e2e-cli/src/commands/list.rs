//! `list`

use e2e_config::SiteConfig;
use e2e_reporter::tally;
use e2e_result::{RunResult, RunStatus};
use e2e_store::Home;

use crate::exit::Outcome;
use crate::output;
use crate::site::Site;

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
        if !page.assertions.is_empty() {
            tests.push(Listed { id: page.id.clone(), path, read_only: page.read_only, skip });
        }
        tests.extend(page.interactions.iter().map(|interaction| Listed {
            id: format!("{}/{}", page.id, interaction.id),
            path,
            read_only: interaction.read_only,
            skip: skip.or(interaction.skip.as_deref()),
        }));
    }
    tests
}

pub(crate) fn sites() -> Outcome<()> {
    let home = Home::discover()?;
    let Some(table) = site_table(&home)? else {
        let dir = home.sites_dir();
        output::note(&format!("No sites in {}. Start with `agent-e2e run URL`.", dir.display()));
        return Ok(());
    };
    output::print(&table)
}

/// `None` if there are no sites.
pub(crate) fn site_table(home: &Home) -> Outcome<Option<String>> {
    let ids = home.sites()?;
    if ids.is_empty() {
        return Ok(None);
    }
    let mut rows = vec![["SITE", "URL", "TESTS", "LAST RUN"].map(str::to_owned)];
    for id in ids {
        rows.push(match SiteConfig::load(home.site_file(&id)?) {
            Ok(site) => {
                let last = last_run(home, &site.id).map_or("-".to_owned(), |run| describe(&run));
                [id, site.base_url.clone(), site.test_ids().len().to_string(), last]
            }
            Err(error) => {
                let problem = format!("broken: {} (see `agent-e2e list {id}`)", error.message());
                [id, "-".to_owned(), "-".to_owned(), problem]
            }
        });
    }
    Ok(Some(output::table(rows)))
}

pub(crate) fn tests(site: &str) -> Outcome<()> {
    let site = Site::existing(&Home::discover()?, site)?;
    let rows = tests_of(&site.config).into_iter().map(|test| {
        let mode = match test.skip {
            Some(reason) => format!("skipped: {reason}"),
            None if test.read_only => "read-only".to_owned(),
            None => "may write".to_owned(),
        };
        [test.id, test.path.to_owned(), mode]
    });
    let head = ["TEST", "PATH", "MODE"].map(str::to_owned);
    output::print(&output::table(std::iter::once(head).chain(rows)))
}

pub(crate) fn last_run(home: &Home, site: &str) -> Option<RunResult> {
    serde_json::from_str(&home.last_result(site)?).ok()
}

pub(crate) fn describe(run: &RunResult) -> String {
    let status = match run.status {
        RunStatus::Passed => "passed",
        RunStatus::Failed => "failed",
        RunStatus::Error => "could not finish",
        RunStatus::Interrupted => "interrupted",
    };
    let when = match run.started_at.parse::<jiff::Timestamp>() {
        Ok(time) => jiff::tz::TimeZone::system().to_datetime(time).strftime("%F %R").to_string(),
        Err(_) => run.started_at.clone(),
    };
    format!("{when} {status} ({})", tally(run.summary))
}
