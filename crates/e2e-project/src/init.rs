//! Making a home folder inside a repository, so that its tests are kept in git.

mod workflow;

use std::path::{Path, PathBuf};

use e2e_store::{Home, HomeKind, read_text, write_if_changed};

use crate::error::{ErrorKind, Result};
use crate::project::Project;

/// A file that belongs to a new home folder.
#[derive(Debug)]
#[non_exhaustive]
pub struct InitFile {
    /// Where it is.
    pub path: PathBuf,
    /// Whether it was written. One that was there is kept, since it may have been edited.
    pub is_new: bool,
    /// For a workflow that was kept: the variables of the sites' accounts that it does not pass.
    pub missing_variables: Vec<String>,
}

impl Project {
    /// Makes `.agent-e2e/` in a folder and, if asked, a GitHub Actions workflow that runs its tests.
    pub fn init(folder: &Path, github_actions: bool) -> Result<Vec<InitFile>> {
        let home = Home::in_project(folder);
        if Home::discover()
            .is_ok_and(|found| found.kind() == HomeKind::User && found.root() == home.root())
        {
            return Err(ErrorKind::InvalidInput.because(
                "this is your own home folder, which holds your keys. Run `agent-e2e init` in a project.",
            ));
        }
        let (project, mut files) = (Self::at(home.root()), Vec::new());
        let file = |path, is_new| InitFile { path, is_new, missing_variables: Vec::new() };
        let write_new = |path: PathBuf, content: &str| -> Result<InitFile> {
            let is_new = !path.exists() && write_if_changed(&path, content)?;
            Ok(file(path, is_new))
        };
        if project.write_schema()? {
            files.push(file(home.schema_file(), true));
        }
        files.push(write_new(home.root().join(".gitignore"), include_str!("init/gitignore"))?);
        if github_actions {
            let sites = project.sites()?.into_iter().filter_map(|site| site.config.ok());
            let variables = workflow::variables_of(&Vec::from_iter(sites));
            let path = folder.join(".github/workflows/agent-e2e.yml");
            let written = write_new(path, &workflow::workflow(&variables))?;
            let text = read_text(&written.path)?.unwrap_or_default();
            let missing_variables = workflow::missing_from(&text, &variables);
            files.push(InitFile { missing_variables, ..written });
        }
        Ok(files)
    }

    /// Writes the JSON Schema that site files refer to, and returns whether it had changed.
    pub(crate) fn write_schema(&self) -> Result<bool> {
        let schema = format!("{:#}\n", e2e_config::site_schema());
        Ok(write_if_changed(&self.home.schema_file(), &schema)?)
    }
}
