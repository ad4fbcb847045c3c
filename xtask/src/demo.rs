//! The whole path on the bundled shop: log in, explore, replay, report.

use anyhow::{Context, Result};
use e2e_testbed::{Server, shop};

use crate::browser;
use crate::workspace::Workspace;

pub(crate) fn run(workspace: &Workspace) -> Result<()> {
    let browser = browser::ensure(workspace)?;
    let agent_e2e = workspace.agent_e2e()?;
    let home = workspace.target_dir()?.join("demo");
    workspace.shell.remove_path(&home)?;
    workspace.shell.create_dir(&home)?;

    // The runtime's own threads serve the shop while this one waits for the command.
    let runtime = tokio::runtime::Runtime::new()?;
    let server =
        runtime.block_on(Server::start(shop::router())).context("could not serve the shop")?;
    let url = server.url("/");
    let arguments = ["run", &url, "--username", shop::USERNAME, "--password", shop::PASSWORD];
    eprintln!("$ agent-e2e {}", arguments.join(" "));
    let outcome = agent_e2e
        .args(arguments)
        .env("AGENT_E2E_HOME", &home)
        .env(browser::VARIABLE, browser)
        .run();

    // After a failure too: the report says why.
    println!();
    for (label, folder, ending) in
        [("Site file:", "sites", ".json"), ("Report:", "reports", ".html")]
    {
        // The site file's companions, such as its lock file, add to its name.
        let files = workspace.files(&home.join(folder)).into_iter();
        let files = files.filter(|path| path.to_string_lossy().ends_with(ending));
        if let Some(path) = files.min_by_key(|path| path.as_os_str().len()) {
            println!("{label:10} {}", path.display());
        }
    }
    outcome.context("the demo did not pass")
}
