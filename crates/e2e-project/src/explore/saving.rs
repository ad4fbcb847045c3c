//! Writing what was explored into the site file and its lock file.

use std::path::Path;

use e2e_config::{Merged, SiteConfig};
use e2e_explorer::LockFile;
use e2e_result::ModelUse;
use e2e_store::{lock_file_beside, write_if_changed};
use url::Url;

use super::engine::SiteEngine;
use super::{ExploreOptions, ExploreReport};
use crate::error::{ErrorKind, Result};
use crate::model::Guided;
use crate::open_site::OpenSite;
use crate::site_file::Revision;

impl OpenSite {
    pub(crate) fn save(
        &self,
        options: &ExploreOptions,
        engine: &SiteEngine<'_>,
        found: Guided,
    ) -> Result<ExploreReport> {
        let lock = self.project.home.lock_site(&self.site.config.id)?;
        // Read again: exploring takes minutes, in which a person or another run may have changed it.
        let old = self.site.revision_or_none()?;
        let mut merged = self.merge(&old, &found)?;
        options.add_scope_to(&mut merged.site);
        for host in &engine.allowed {
            merged.site.allow_host(host);
        }
        engine.rejected.iter().for_each(|host| merged.site.reject_host(host));
        if merged.site.schema.is_none() && (old.text.is_none() || old.config != merged.site) {
            merged.site.schema =
                relative_reference(&self.site.path, &self.project.home.schema_file());
        }

        let new = self.site.revise(&old, merged.site.clone()).map_err(|error| {
            ErrorKind::Unavailable.because(format!(
                "the explored tests do not make a valid site file ({}), so nothing was saved. Leave \
                 out the page with `agent-e2e explore --exclude`, and report this as a bug.",
                error.message()
            ))
        })?;
        self.project.write_schema()?;
        self.site.write(&old, &new)?;
        // Last: after a crash, a lock file that was ahead would make the new tests look deleted.
        let mut lock_file = LockFile::new(merged.base.clone(), found.explored.exploration);
        lock_file.offers.clone_from(&merged.offers);
        lock_file.checkpoint = found.explored.checkpoint;
        write_if_changed(&lock_file_beside(&self.site.path), &lock_file.to_json())?;
        drop(lock);

        let exploration = lock_file.exploration;
        self.note_blocked(&exploration.blocked_hosts);
        Ok(ExploreReport {
            path: self.site.path.clone(),
            is_written: old.files() != new.files(),
            safe_requests: gained(&old.config.safe_requests, &merged.site.safe_requests),
            background_requests: gained(
                &old.config.background_requests,
                &merged.site.background_requests,
            ),
            needed_hosts: found.explored.needed_hosts,
            is_interrupted: self.was_interrupted(&exploration),
            model: ModelUse::default(),
            merged,
            exploration,
        })
    }

    /// A three-way merge of the site file, what was generated now, and what was generated last time.
    fn merge(&self, old: &Revision, found: &Guided) -> Result<Merged> {
        let (before, generated): (&SiteConfig, _) = (&self.site.config, &found.explored.site);
        let mut merged = if old.text.is_some() {
            let base = self.site.lock_file()?.map(|lock| lock.site);
            e2e_config::merge(base.as_ref(), &old.config, generated)
        } else {
            // A lock file without its site file is stale, and would make every test look deleted.
            e2e_config::merge(None, &generated.clone().with_pages(Vec::new()), generated)
        };
        // Merging never changes a setting, but exploring may have found the site under another scheme
        // or certificate. What it found in another environment says nothing about the usual one.
        if self.options.environment.is_none() {
            if merged.site.base_url == before.base_url {
                merged.site.base_url.clone_from(&generated.base_url);
            }
            merged.site.ignore_certificate_errors |=
                generated.ignore_certificate_errors && !before.ignore_certificate_errors;
        }
        merged.site.login = found.login.clone().or(merged.site.login);
        // A model's tests stay out of the lock file, so that the next exploration keeps them as a person's.
        merged
            .added
            .extend(found.scenarios.iter().filter_map(|test| test.add_to(&mut merged.site)));
        Ok(merged)
    }
}

pub(crate) fn gained<T: PartialEq + ToString>(before: &[T], after: &[T]) -> Vec<String> {
    after.iter().filter(|entry| !before.contains(entry)).map(T::to_string).collect()
}

/// How the file `from` refers to the file `to`, as a relative URL.
fn relative_reference(from: &Path, to: &Path) -> Option<String> {
    // Parsing again resolves any `..` in the path.
    let url = |path| Url::parse(Url::from_file_path(path).ok()?.as_str()).ok();
    url(from)?.make_relative(&url(to)?)
}
