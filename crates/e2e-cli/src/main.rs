//! The `agent-e2e` command: arguments, progress and exit codes.
//!
//! It parses flags into the options of `e2e-project`, and presents what comes back.

mod args;
mod asking;
mod commands;
mod crontab;
mod exit;
mod github;
mod lines;
mod opening;
mod output;
mod platform;
mod progress;
mod signals;
mod stale;

use std::process::ExitCode;

use clap::Parser;

use crate::args::{BrowserCommand, Cli, Command, ConfigCommand, ExportCommand, ReportCommand};
use crate::commands::{
    audit, auth, browser, chat, config, domains, explore, list, mcp, review, run, schedule,
};
use crate::exit::Exit;
use crate::progress::Progress;
use e2e_project::Result;

fn main() -> ExitCode {
    let exit = match Cli::try_parse() {
        Ok(cli) => {
            let ended = dispatch(cli.command);
            // A command that was stopped may have left its progress line.
            Progress::shared().clear();
            ended.unwrap_or_else(|error| {
                output::error(&error.to_string());
                error.kind().into()
            })
        }
        Err(error) => {
            // Nobody is left to tell if the pipe is closed.
            let _ = error.print();
            if error.use_stderr() {
                stale::clear_for_refused(&Vec::from_iter(std::env::args_os().skip(1)));
                Exit::Usage
            } else {
                Exit::Success
            }
        }
    };
    exit.into()
}

fn dispatch(command: Command) -> Result<Exit> {
    match command {
        Command::Run(args) => return signals::block_on(|cancel| run::run(args, cancel)),
        Command::Explore(args) => {
            return signals::block_on(|cancel| explore::explore(args, cancel));
        }
        Command::Audit(args) => return signals::block_on(|cancel| audit::audit(args, cancel)),
        Command::Review(args) => return signals::block_on(|cancel| review::review(args, cancel)),
        Command::Chat(args) => {
            return signals::block_on_turns(|cancel, turns| chat::chat(args, cancel, turns));
        }
        Command::Api(command) => {
            return signals::block_on(|cancel| commands::api::api(command, cancel));
        }
        Command::Analyse(args) => {
            return signals::block_on(|cancel| commands::analyse::analyse(args, cancel));
        }
        Command::Knowledge(command) => commands::knowledge::knowledge(command)?,
        Command::Report(ReportCommand::Merge(args)) => return run::merge(args),
        Command::Export(ExportCommand::Playwright(args)) => commands::export::playwright(args)?,
        Command::Inspect(args) => {
            signals::block_on(|cancel| commands::inspect::inspect(args, cancel))?
        }
        Command::Record(args) => {
            return signals::block_on(|cancel| commands::record::record(args, cancel));
        }
        Command::Serve(args) => signals::block_on(|cancel| commands::serve::console(args, cancel))?,
        Command::Bot(command) => signals::block_on(|cancel| commands::serve::bot(command, cancel))?,
        Command::Split { site } => commands::split::split(&site)?,
        Command::Mcp(args) => signals::block_on(|cancel| mcp::mcp(args, cancel))?,
        Command::Browser(BrowserCommand::Install) => signals::block_on(browser::install)?,
        Command::Auth(command) => signals::block_on(|cancel| auth::auth(command, cancel))?,
        Command::AllowedDomains(command) => domains::domains(command)?,
        Command::Cache(command) => commands::cache::cache(command)?,
        Command::Init { github_actions } => commands::init::init(github_actions)?,
        Command::List { site: None } => list::sites()?,
        Command::List { site: Some(site) } => list::tests(&site)?,
        Command::Schema { format } => commands::describe::schema(format)?,
        Command::Completions { shell } => commands::describe::completions(shell)?,
        Command::Config { action: None } => config::ask()?,
        Command::Config { action: Some(ConfigCommand::Show) } => config::show()?,
        Command::Config { action: Some(ConfigCommand::Set { key, value }) } => {
            config::set(&key, &value)?;
        }
        Command::Schedule { site, cron, notify } => schedule::schedule(&site, &cron, notify)?,
    }
    Ok(Exit::Success)
}
