//! `serve` and `bot wecom`

use e2e_project::environment::variable;
use e2e_project::{CancellationToken, ErrorKind, Project, Result};
use e2e_reporter::inert_line;
use e2e_server::{BotOptions, Console, ConsoleOptions, Place, run_wecom_bot};
use url::Url;

use crate::args::{BotCommand, ServeArgs};
use crate::output;

const WECOM_URL: &str = "wss://openws.work.weixin.qq.com";

/// People use it, wherever it runs, so it keeps their logins and decisions in CI too.
fn project() -> Result<Project> {
    Ok(Project::discover()?.with_ci(false).with_model(e2e_agent::configured_model))
}

pub(crate) async fn console(args: ServeArgs, cancel: CancellationToken) -> Result<()> {
    let token = variable("AGENT_E2E_CONSOLE_TOKEN").map(|token| token.trim().to_owned());
    let options = ConsoleOptions {
        address: (args.host, args.port).into(),
        host_names: args.host_name,
        token,
    };
    let project = project()?;
    let folder = project.folder().display().to_string();
    let console = Console::bind(project, options, cancel).await?;
    output::print(&format!("{}\n", console.url()))?;
    output::note(&format!(
        "Open that address. Whoever has it can use the sites in {folder}. Ctrl-C stops the console."
    ));
    if !args.host.is_loopback() {
        output::warning(
            "other machines can connect, and nothing is encrypted. Put a proxy with HTTPS before it",
        );
    }
    console.serve().await
}

pub(crate) async fn bot(
    BotCommand::Wecom(args): BotCommand,
    cancel: CancellationToken,
) -> Result<()> {
    let needed = |name: &str| {
        let missing = || {
            ErrorKind::InvalidInput
                .because(format!("{name} is not set. Copy it from the bot's page in WeCom."))
        };
        variable(name).map(|value| value.trim().to_owned()).ok_or_else(missing)
    };
    let url = Url::parse(&variable("AGENT_E2E_WECOM_URL").unwrap_or(WECOM_URL.to_owned())).ok();
    let options = BotOptions {
        url: url.filter(|url| ["ws", "wss"].contains(&url.scheme())).ok_or_else(|| {
            ErrorKind::InvalidInput
                .because("AGENT_E2E_WECOM_URL is no wss:// address. Correct it, or unset it.")
        })?,
        bot_id: needed("AGENT_E2E_WECOM_BOT_ID")?,
        secret: needed("AGENT_E2E_WECOM_SECRET")?,
        name: args.name,
        users: args.user,
        places: args.site.iter().map(|text| Place::from(text.as_str())).collect(),
    };
    run_wecom_bot(project()?, options, cancel, &|line| output::note(&inert_line(line))).await
}
