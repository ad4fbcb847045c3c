//! `schedule`

use clap::ValueEnum;
use e2e_store::{HOME_VARIABLE, Home, HomeKind};

use crate::args::Notify;
use crate::crontab::{Schedule, check_length, quote};
use crate::opening;
use crate::output;
use e2e_project::Site;
use e2e_project::environment;
use e2e_project::{ErrorKind, Result};

pub(crate) fn schedule(site: &str, expression: &str, notify: Option<Notify>) -> Result<()> {
    if cfg!(windows) {
        return Err(ErrorKind::InvalidInput.because(
            "Windows has no cron. Have its Task Scheduler start `agent-e2e run SITE` in this folder.",
        ));
    }
    let schedule = Schedule::parse(expression).map_err(|error| {
        ErrorKind::InvalidInput.because(format!(
            "cron cannot use this expression: {error}. For Mondays at 9:00, write --cron \"0 9 * * 1\"."
        ))
    })?;
    let home = Home::discover()?;
    let site = opening::existing_site(site)?;
    let line = line(&schedule, &home, &site, notify).map_err(|error| {
        ErrorKind::InvalidInput
            .because(format!("{error}. Move the program or the files to a plainer path."))
    })?;
    output::print(&format!("{line}\n"))?;

    output::note(&format!("{} Add the line with `crontab -e`.", schedule.describe()));
    if site.config().login.is_some() && site.config().auth.is_none() {
        output::note(
            "The site needs a login, and the line holds no secrets: give the job \
             AGENT_E2E_USERNAME and AGENT_E2E_PASSWORD.",
        );
    }
    if notify.is_some() {
        output::note(
            "The group's address is a secret, so the line lacks it: set AGENT_E2E_NOTIFY_URL in the \
             crontab, and AGENT_E2E_NOTIFY_SECRET if its messages are signed.",
        );
    }
    if environment::variable("AGENT_E2E_VAULT_KEY").is_some() {
        output::note(
            "Cron does not see AGENT_E2E_VAULT_KEY: set it in the crontab, or stored logins stay shut.",
        );
    }
    if environment::variable("AGENT_E2E_BROWSER").is_some() {
        output::note(
            "Cron does not see AGENT_E2E_BROWSER: save it with `agent-e2e config set browser.path PATH`.",
        );
    }
    Ok(())
}

fn line(
    schedule: &Schedule,
    home: &Home,
    site: &Site,
    notify: Option<Notify>,
) -> anyhow::Result<String> {
    let root = home.root();
    let setting = match (home.kind(), root.parent()) {
        (HomeKind::User, _) => String::new(),
        // Naming a project's folder as the home would make its `config.json` trusted.
        (HomeKind::Project, Some(project)) => {
            format!("cd {} && ", quote(&project.to_string_lossy())?)
        }
        _ => format!("{HOME_VARIABLE}={} ", quote(&root.to_string_lossy())?),
    };
    let program = quote(&std::env::current_exe()?.to_string_lossy())?;
    let service = notify.and_then(|service| service.to_possible_value());
    let flag = service.map(|it| format!(" --notify {}", it.get_name())).unwrap_or_default();
    let line = schedule.line(&format!("{setting}{program} run {}{flag}", quote(&site.name())?));
    check_length(&line)?;
    Ok(line)
}
