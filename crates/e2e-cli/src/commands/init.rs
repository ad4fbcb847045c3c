//! `init`

use e2e_project::{ErrorKind, Project, Result, environment};

use crate::output;

pub(crate) fn init(github_actions: bool) -> Result<()> {
    let here = std::env::current_dir().map_err(|error| {
        ErrorKind::InvalidInput
            .because(format!("the working folder is gone: {error}. Change to your project's."))
    })?;
    let mut text = String::new();
    for file in Project::init(&here, github_actions)? {
        let path = file.path.strip_prefix(&here).unwrap_or(&file.path).display();
        text += &format!("{} {path}\n", if file.is_new { "Wrote" } else { "Kept" });
        if !file.missing_variables.is_empty() {
            output::warning(&format!(
                "{path} does not pass {}. Add those that you use, or delete it and run this again",
                file.missing_variables.join(", ")
            ));
        }
    }
    if environment::variable(e2e_store::HOME_VARIABLE).is_some() {
        output::warning(
            "AGENT_E2E_HOME is set, and is used instead of this folder until you unset it",
        );
    }
    output::print(&(text + "Go on with `agent-e2e run URL`, and commit what it writes there.\n"))
}
