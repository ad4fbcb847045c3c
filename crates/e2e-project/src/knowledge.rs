//! Adding documents, code and traffic to a site's knowledge tree.

use std::path::PathBuf;

use e2e_api::Api;
use e2e_knowledge::Filed;

use crate::error::Result;
use crate::open_site::OpenSite;

impl OpenSite {
    /// Files what these files and folders say under the domains of the site's knowledge tree. With
    /// none, it reads every known source again. Nothing is sent to the site, or to a model.
    pub fn add_knowledge(&self, sources: &[PathBuf]) -> Result<Filed> {
        let this = self.for_operation()?;
        let (home, site) = (&this.project.home, this.effective(None)?);
        let _lock = home.lock_site(&site.id)?;
        let api = Api::open(home, &site.id)?;
        Ok(e2e_knowledge::add_sources(&api, &site, &root_of(&api), sources)?)
    }
}

/// The folder that holds the home folder, which in turn holds `api/<id>`.
pub(crate) fn root_of(api: &Api) -> PathBuf {
    let folder = std::path::absolute(api.folder()).unwrap_or(api.folder().to_owned());
    folder.ancestors().nth(3).unwrap_or(&folder).to_owned()
}
