//! `init`

use std::path::Path;

use e2e_store::{Home, write_if_changed};

use crate::exit::{Exit, Outcome};
use crate::{environment, output, saving};

pub(crate) fn init(github_actions: bool) -> Outcome<()> {
    let here = std::env::current_dir().map_err(|error| {
        Exit::Usage
            .because(format!("the working folder is gone: {error}. Change to your project's."))
    })?;
    let home = Home::in_project(&here);
    if Home::discover()
        .is_ok_and(|found| found.kind() == e2e_store::HomeKind::User && found.root() == home.root())
    {
        return Err(Exit::Usage.because("this is your own home folder, which holds your keys. Run `agent-e2e init` in a project."));
    }
    let mut files = vec![(home.root().join(".gitignore"), include_str!("init/gitignore"))];
    files.extend(github_actions.then(|| {
        (here.join(".github/workflows/agent-e2e.yml"), include_str!("init/workflow.yml"))
    }));
    let shown = |path: &Path| path.strip_prefix(&here).unwrap_or(path).display().to_string();
    let mut text = String::new();
    if write_if_changed(&home.schema_file(), &saving::schema_text())? {
        text += &format!("Wrote {}\n", shown(&home.schema_file()));
    }
    for (path, content) in files {
        // It may have been edited.
        let is_new = !path.exists() && write_if_changed(&path, content)?;
        text += &format!("{} {}\n", if is_new { "Wrote" } else { "Kept" }, shown(&path));
    }
    if environment::variable(e2e_store::HOME_VARIABLE).is_some() {
        output::warning(
            "AGENT_E2E_HOME is set, and is used instead of this folder until you unset it",
        );
    }
    output::print(&(text + "Go on with `agent-e2e run URL`, and commit what it writes there.\n"))
}
