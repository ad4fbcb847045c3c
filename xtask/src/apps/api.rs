//! The `api` commands on real APIs, with no model.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::catalogue::{APPS, App};
use super::cost::{self, spread};
use super::process::{self, Group};
use super::server::Server;
use crate::workspace::Workspace;

/// Each application, and where it serves its description.
const APIS: [(&str, &str); 2] = [("gitea", "/swagger.v1.json"), ("prefect", "/api/openapi.json")];
/// These operations make the application call other hosts.
const OUTWARD: [&str; 3] = ["hooks", "mirror", "migrate"];
const COMMENT: &str = "POST /repos/{owner}/{repo}/issues/{index}/comments";
const CHAINS: usize = 100;
const AT_ONCE: usize = 4;
const USER: (&str, &str) = ("demo", "demo-pass-4821");

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The applications to measure [default: both]
    #[arg(value_name = "NAME", value_parser = clap::builder::PossibleValuesParser::new(APIS.map(|(name, _)| name)))]
    names: Vec<String>,
    /// How often to time the chains
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
}

struct Trial<'a> {
    binary: &'a Path,
    browser: &'a Path,
    folder: PathBuf,
    server: Server,
    client: reqwest::Client,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (binary, browser, runtime) = (
        workspace.binary(false)?,
        crate::browser::ensure(workspace)?,
        process::listen_for_signals()?,
    );
    // This fails only if there is one already.
    #[allow(deprecated, reason = "ring is quick to build, and these calls use no TLS")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    for (name, spec) in APIS
        .into_iter()
        .filter(|(name, _)| options.names.is_empty() || options.names.iter().any(|own| own == name))
    {
        let app: &App = APPS.iter().find(|app| app.name == name).context("no such application")?;
        let folder = workspace.target_dir()?.join("api").join(name);
        workspace.shell.remove_path(&folder)?;
        fs::create_dir_all(&folder)?;
        let server = Server::start(app, &workspace.shell.current_dir().join("apps"), &folder)?;
        let trial = Trial {
            binary: &binary,
            browser: &browser,
            folder,
            server,
            client: reqwest::Client::builder().no_proxy().build()?,
        };
        println!("**{name}**\n");
        trial.import(spec)?;
        if name == "gitea" {
            trial.comment()?;
        }
        trial.every_creation(&runtime.block_on(trial.send(spec, None))?)?;
        if name == "gitea" {
            trial.chains(&runtime, options.rounds)?;
        }
    }
    Ok(())
}

impl Trial<'_> {
    fn import(&self, spec: &str) -> Result<()> {
        let site =
            json!({ "version": 1, "id": "app", "baseUrl": self.server.url(""), "pages": [] });
        fs::write(self.folder.join("app.json"), site.to_string())?;
        let time = self.time(
            "import",
            &[&self.server.url(spec), "--header", "Authorization: Basic ${auth.basic}"],
        )?;
        println!("- Import: {time:.2} s.");
        Ok(())
    }

    /// Makes a comment from nothing, and then an issue that a test sees in the browser.
    fn comment(&self) -> Result<()> {
        println!("- Plan: {:.2} s.", self.time("plan", &["--op", COMMENT])?);
        println!(
            "- A comment, with its repository and issue: {:.2} s.",
            self.time("make", &["--op", COMMENT])?
        );
        let made = self.make("POST /repos/{owner}/{repo}/issues")?;
        let path = self.folder.join("app.json");
        let mut site: Value = serde_json::from_str(&fs::read_to_string(&path)?)?;
        let steps = json!([{ "action": "script", "name": made["script"] }, { "action": "goto", "path": "/demo/${vars.repo_name}/issues" }]);
        let seen = json!({ "type": "element_visible", "target": { "role": "link", "name": "${vars.issue_title}" } });
        site["login"] = json!({ "path": "/user/login" });
        site["pages"] = json!([{ "id": "issues", "path": "/", "interactions": [{ "id": "listed", "steps": steps, "assertions": [seen] }] }]);
        fs::write(path, site.to_string())?;
        Group::run(&mut self.command(&["run", "./app.json"]), &self.folder.join("run"))?;
        println!("- A test builds an issue by script and sees it in the browser.");
        Ok(())
    }

    fn every_creation(&self, spec: &Value) -> Result<()> {
        let paths = spec["paths"].as_object().context("the description has no paths")?;
        let creating = paths.iter().filter(|(path, item)| {
            item["post"]["responses"]["201"].is_object()
                && !OUTWARD.iter().any(|word| path.contains(word))
        });
        let (mut total, mut failures) = (0, Vec::new());
        for operation in creating.map(|(path, _)| format!("POST {path}")) {
            total += 1;
            if let Err(error) = self.make(&operation) {
                process::check_interrupt()?;
                failures.push(format!("  - `{operation}`: {error}\n"));
            }
        }
        println!(
            "- Of the {total} POST operations that answer 201, {} succeed.\n{}",
            total - failures.len(),
            failures.concat()
        );
        Ok(())
    }

    fn chains(&self, runtime: &Runtime, rounds: u16) -> Result<()> {
        let (count, at_once) = (CHAINS.to_string(), AT_ONCE.to_string());
        let round = |round| {
            let ours = self
                .time("make", &["--op", COMMENT, "--count", &count, "--concurrency", &at_once])?;
            let started = Instant::now();
            let all = stream::iter(0..CHAINS)
                .map(|number| self.direct_chain(format!("direct-{round}-{number}")));
            runtime.block_on(all.buffer_unordered(AT_ONCE).try_collect::<()>())?;
            Ok((ours, started.elapsed().as_secs_f64()))
        };
        let times = (0..rounds).map(round).collect::<Result<Vec<_>>>()?;
        let [least, ratio, most] = spread(times.iter().map(|(ours, direct)| ours / direct));
        let ours = spread(times.iter().map(|(ours, _)| *ours))[1];
        println!(
            "- {CHAINS} chains: {ours:.1} s, {ratio:.2} times the same calls sent directly ({least:.2} to {most:.2}).\n"
        );
        Ok(())
    }

    async fn direct_chain(&self, name: String) -> Result<()> {
        self.send("/api/v1/user/repos", Some(json!({ "name": name }))).await?;
        let issues = format!("/api/v1/repos/{}/{name}/issues", USER.0);
        let issue = self.send(&issues, Some(json!({ "title": name }))).await?;
        self.send(&format!("{issues}/{}/comments", issue["number"]), Some(json!({ "body": name })))
            .await
            .map(drop)
    }

    async fn send(&self, path: &str, body: Option<Value>) -> Result<Value> {
        let url = self.server.url(path);
        let request = match body {
            Some(body) => self
                .client
                .post(url)
                .header("content-type", "application/json")
                .body(body.to_string()),
            None => self.client.get(url),
        };
        let answer = request.basic_auth(USER.0, Some(USER.1)).send().await?.error_for_status()?;
        Ok(serde_json::from_slice(&answer.bytes().await?)?)
    }

    fn make(&self, operation: &str) -> Result<Value> {
        let mut command = self.command(&["api", "make", "./app.json", "--json", "--op", operation]);
        let mut group = Group::start(
            &mut command,
            &self.folder.join(operation.replace(|c: char| !c.is_alphanumeric(), "-")),
        )?;
        let status = group.wait()?;
        let log = group.log()?;
        ensure!(
            status.success(),
            "{}",
            log.lines().find_map(|line| line.strip_prefix("error: ")).unwrap_or("no message")
        );
        Ok(serde_json::from_str(&group.output()?)?)
    }

    fn time(&self, verb: &str, args: &[&str]) -> Result<f64> {
        let mut command = self.command(&[&["api", verb, "./app.json"], args].concat());
        Ok(cost::time(&mut command, &self.folder.join(verb))?.wall)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(self.binary);
        command
            .args(args)
            .current_dir(&self.folder)
            .env("CI", "true")
            .env("AGENT_E2E_LLM_MODEL", "");
        command
            .env("AGENT_E2E_HOME", self.folder.join("home"))
            .env(crate::browser::VARIABLE, self.browser);
        command.env("AGENT_E2E_USERNAME", USER.0).env("AGENT_E2E_PASSWORD", USER.1);
        command
    }
}
