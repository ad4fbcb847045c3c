//! `auth`

use std::io::{self, IsTerminal};
use std::path::Path;

use e2e_project::{CancellationToken, ErrorKind, OpenSite, Result};

use super::doctor::doctor;
use crate::args::{AuthCommand, SiteArgs, Who};
use crate::{opening, output};

const KEPT: &str = "Kept the login's state, encrypted.";

pub(crate) async fn auth(command: AuthCommand, cancel: CancellationToken) -> Result<()> {
    let plain = |who: Who| SiteArgs { who, ..SiteArgs::default() };
    let (site, said) = match command {
        AuthCommand::Login { who, session } => {
            let site = opening::open(&plain(who), cancel)?;
            Box::pin(site.log_in_by_hand(session.as_deref())).await?;
            (site, KEPT.to_owned())
        }
        AuthCommand::Import { who, file, browser_url, session } => {
            let site = opening::open(&plain(who), cancel)?;
            let session = session.as_deref();
            match (browser_url, file) {
                (Some(url), _) => Box::pin(site.import_login_from(&url, session)).await?,
                (_, Some(file)) => Box::pin(site.import_login(&file, session)).await?,
                _ => Box::pin(site.import_login_from_running_browser(session)).await?,
            }
            (site, KEPT.to_owned())
        }
        AuthCommand::Profile { who, profile } => {
            let site = opening::open(&plain(who), cancel)?;
            let folder = site.use_profile(&profile)?;
            (site, format!("Runs will use copies of {}, and never change it.", folder.display()))
        }
        AuthCommand::Export { site, output } => {
            return export(&opening::open(&site, cancel)?, output.as_deref()).await;
        }
        AuthCommand::Doctor { site, json } => {
            return doctor(&opening::open(&site, cancel)?, json).await;
        }
        AuthCommand::Clear { who } => return clear(&opening::open_existing(&plain(who), cancel)?),
    };
    output::print(&format!("{said} Go on with `agent-e2e run {}`.\n", site.site().name()))
}

async fn export(site: &OpenSite, file: Option<&Path>) -> Result<()> {
    if file.is_none() && io::stdout().is_terminal() {
        return Err(ErrorKind::InvalidInput.because(
            "the login is a secret, and is not shown on a terminal. Pass --output FILE.",
        ));
    }
    let login = Box::pin(site.export_login()).await?;
    match file {
        Some(file) => e2e_store::write_private(file, &(login.json + "\n"))?,
        None => output::print_exactly(&(login.json + "\n"))?,
    }
    if !login.can_be_copied {
        output::warning(
            "copies of this login do not all work, so the export may serve for one run at most. Prefer \
             AGENT_E2E_USERNAME and AGENT_E2E_PASSWORD",
        );
    }
    output::note(&format!(
        "Anyone who has this export is logged in. Keep it as a secret, and set {} to its path.",
        login.variable
    ));
    Ok(())
}

fn clear(site: &OpenSite) -> Result<()> {
    let (name, was_stored) = (site.options().account_name(), site.clear_login()?);
    let others = (site.site().config().accounts.iter())
        .filter(|(other, stored)| *other != name && stored.source.is_some())
        .map(|(other, _)| other.as_str());
    let left = match Vec::from_iter(others).join(", ").as_str() {
        "" => String::new(),
        others => format!(" Still stored, until cleared with --as: {others}."),
    };
    output::print(&match was_stored {
        true => format!("Removed the login of the account {name}.{left}\n"),
        false => format!("Nothing was stored for the account {name}.{left}\n"),
    })
}
