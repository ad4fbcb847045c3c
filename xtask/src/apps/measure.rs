//! The order in which one application is measured.

use std::path::PathBuf;

use anyhow::Result;
use e2e_config::SiteConfig;
use e2e_result::StopReason;

use super::Options;
use super::catalogue::App;
use super::coverage::Coverage;
use super::product::Product;
use super::replays;
use super::row::{Row, Suite};
use super::server::{Server, empty_folder};
use super::templates::Templates;

/// What all measurements share.
pub(super) struct Bench<'a> {
    pub(super) scripts: PathBuf,
    pub(super) results: PathBuf,
    pub(super) binary: PathBuf,
    pub(super) browser: PathBuf,
    pub(super) options: &'a Options,
}

impl Bench<'_> {
    /// After an error, the row holds it along with what was measured before.
    pub(super) fn measure(&self, app: &App) -> Row {
        let mut row = Row { app: app.name.to_owned(), ..Row::default() };
        if let Err(error) = self.fill(&mut row, app) {
            row.errors.push(format!("{error:#}"));
        }
        row
    }

    fn fill(&self, row: &mut Row, app: &App) -> Result<()> {
        let note = |doing: &str| eprintln!("{}: {doing}", app.name);
        let templates = Templates::load(&self.scripts, app.name)?;
        let folder = self.results.join(app.name);
        empty_folder(&folder)?;

        note("starting");
        let server = Server::start(app, &self.scripts, &folder)?;
        let fingerprint = server.fingerprint()?;
        let url = server.url(app.start_path);
        note(&format!("exploring {url}"));
        let product =
            Product { binary: &self.binary, browser: &self.browser, app, url, folder: &folder };
        row.allowed_writes = self.options.allow_writes;
        let flags: &[&str] = if row.allowed_writes { &["--allow-writes"] } else { &[] };
        row.explore_seconds = Some(product.explore(flags)?.as_secs_f64());
        let site = SiteConfig::load(product.site_file()?)?;

        if self.options.twice {
            note("exploring again");
            row.same_again = Some(product.explores_the_same_again(flags)?);
        }
        if !self.options.no_audit {
            note("auditing");
            match product.audit() {
                Ok(audit) => row.audit = Some(audit),
                Err(error) => row.errors.push(format!("{error:#}")),
            }
        }

        let total = usize::from(self.options.replays);
        let unharmed = replays::run(&product, &server, &fingerprint, total, |result, replay| {
            if row.replays.is_empty() {
                let stopped = result.exploration.as_ref().and_then(|found| found.stopped);
                row.hit_time_limit = stopped == Some(StopReason::TimeLimit);
                row.suite = Some(Suite::of(result));
                row.coverage = Some(Coverage::of(&templates, app, &site, &result.tests));
            }
            row.replays.push(replay);
            Ok(())
        })?;
        row.unharmed = Some(unharmed);
        Ok(())
    }
}
