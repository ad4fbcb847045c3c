//! Getting a browser: the one that is there, or else a download.

use std::path::PathBuf;

use e2e_browser::{Browser, BrowserError, InstallError, InstallOptions, LaunchOptions};
use e2e_runner::CancellationToken;
use e2e_store::{Home, Settings};

use crate::exit::{Exit, Outcome};
use crate::progress::Progress;
use crate::{environment, output};

pub(crate) fn launch_options(home: &Home, settings: &Settings, headed: bool) -> LaunchOptions {
    LaunchOptions::default()
        .with_executable(settings.browser_path())
        .with_install_dir(home.browsers_dir().ok())
        .with_headed(headed)
}

/// Starts the browser. If the machine has none, one is downloaded first.
pub(crate) async fn launch(
    options: &LaunchOptions,
    progress: &Progress,
    cancel: &CancellationToken,
) -> Outcome<Browser> {
    let launching = async {
        let launched = match (Browser::launch(options).await, &options.install_dir) {
            (Err(BrowserError::NotFound), Some(dir)) => {
                progress.note("No Chrome, Chromium or Edge was found.");
                let executable = Some(download(dir.clone(), progress).await?);
                Browser::launch(&options.clone().with_executable(executable)).await
            }
            (launched, _) => launched,
        };
        launched.map_err(|error| Exit::Infrastructure.because(error))
    };
    unless_cancelled(cancel, launching).await
}

/// `browser install`
pub(crate) async fn install(cancel: CancellationToken) -> Outcome<()> {
    let dir = Home::discover()?.browsers_dir()?;
    let program = unless_cancelled(&cancel, download(dir, &Progress::new())).await?;
    output::print(&format!("The browser is installed at {}\n", program.display()))
}

async fn download(dir: PathBuf, progress: &Progress) -> Outcome<PathBuf> {
    let mut options = InstallOptions::new(dir);
    options.mirror = environment::variable("AGENT_E2E_BROWSER_MIRROR");
    progress.phase("Getting Chrome for Testing's headless shell");
    let installed =
        e2e_browser::install(&options, &|bytes, total| progress.downloaded(bytes, total)).await;
    progress.clear();
    installed.map_err(|error| match error {
        InstallError::InvalidMirror => Exit::Usage.because(error),
        _ => Exit::Infrastructure.because(error),
    })
}

pub(crate) async fn unless_cancelled<T>(
    cancel: &CancellationToken,
    work: impl Future<Output = Outcome<T>>,
) -> Outcome<T> {
    let outcome = cancel.run_until_cancelled(work).await;
    outcome.unwrap_or_else(|| Err(Exit::Interrupted.because("interrupted; nothing was changed.")))
}
