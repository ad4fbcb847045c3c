//! One application, served by its script for as long as it is measured.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::catalogue::App;
use super::process::Group;

const START_PATIENCE: Duration = Duration::from_secs(300);

pub(crate) struct Server {
    // Fields are dropped in this order: the server ends before its data is removed.
    group: Group,
    data: DataFolder,
    script: PathBuf,
    logs: PathBuf,
    port: u16,
}

impl Server {
    /// Installs the application if need be, serves it and waits until it answers.
    pub(crate) fn start(app: &App, scripts: &Path, logs: &Path) -> Result<Self> {
        Self::install(app, scripts, logs)?;
        Self::serve(app, scripts, logs, free_port()?, &[])
    }

    pub(crate) fn install(app: &App, scripts: &Path, logs: &Path) -> Result<()> {
        Group::run(Command::new(script(app, scripts)).arg("install"), &logs.join("install"))
            .context("could not install")?;
        Ok(())
    }

    /// Serves an installed application, with these variables set for its script.
    pub(crate) fn serve(
        app: &App,
        scripts: &Path,
        logs: &Path,
        port: u16,
        variables: &[(&str, OsString)],
    ) -> Result<Self> {
        let script = script(app, scripts);
        // Made here, so that it is removed even if the script fails before it says where it is.
        let data = DataFolder::create(app.name)?;
        let mut serve = Command::new(&script);
        serve.args(["serve", &port.to_string()]).env("TMPDIR", &data.0);
        serve.envs(variables.iter().cloned());
        let group = Group::start(&mut serve, &logs.join("serve"))?;
        let mut server = Self { group, data, script, logs: logs.to_owned(), port };
        server.wait_until_ready(app.start_path).context("could not serve")?;
        Ok(server)
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub(crate) fn fingerprint(&self) -> Result<String> {
        let mut command = Command::new(&self.script);
        let hash =
            Group::run(command.arg("fingerprint").arg(self.data()?), &self.logs.join("hash"));
        hash.context("could not take the fingerprint")
    }

    /// Adds, renames or deletes records, and returns the new fingerprint.
    pub(crate) fn change(&self, verb: &str) -> Result<String> {
        let before = self.fingerprint()?;
        let mut command = Command::new(&self.script);
        command.arg("change").arg(self.data()?).args([&self.port.to_string(), verb]);
        Group::run(&mut command, &self.logs.join(verb))
            .with_context(|| format!("could not {verb} records"))?;
        let after = self.fingerprint()?;
        ensure!(after != before, "`change {verb}` left the fingerprint as it was");
        Ok(after)
    }

    pub(crate) fn data(&self) -> Result<PathBuf> {
        let log = self.group.log()?;
        let named = log.lines().find_map(|line| line.strip_prefix("data: "));
        Ok(self.data.0.join(named.context("the script names no data folder")?))
    }

    fn wait_until_ready(&mut self, path: &str) -> Result<()> {
        let deadline = Instant::now() + START_PATIENCE;
        while !answers(self.port, path).unwrap_or(false) {
            if let Some(status) = self.group.status()? {
                return Err(self.group.failure(status));
            }
            ensure!(Instant::now() < deadline, "no answer after {START_PATIENCE:?}");
            sleep(Duration::from_millis(250));
        }
        Ok(())
    }
}

/// Makes a folder for logs, without those of an earlier run.
pub(crate) fn empty_folder(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)
            .with_context(|| format!("could not empty {}", folder.display()))?;
    }
    Ok(fs::create_dir_all(folder)?)
}

pub(crate) fn free_port() -> io::Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}

fn script(app: &App, scripts: &Path) -> PathBuf {
    scripts.join(app.name).with_extension("sh")
}

/// Whether the path gives a page or a redirect.
fn answers(port: u16, path: &str) -> io::Result<bool> {
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    stream.set_read_timeout(Some(Duration::from_secs(5)))?;
    let request =
        format!("GET {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nConnection: close\r\n\r\n");
    stream.write_all(request.as_bytes())?;
    let mut start = [0; "HTTP/1.1 2".len()];
    stream.read_exact(&mut start)?;
    Ok(matches!(start, [.., b'2' | b'3']))
}

/// Not under `target/`, which a server that gives up root may be unable to reach.
struct DataFolder(PathBuf);

impl DataFolder {
    fn create(app: &str) -> Result<Self> {
        let path = std::env::temp_dir().join(format!("e2e-{app}-{}", std::process::id()));
        fs::create_dir(&path).with_context(|| format!("could not create {}", path.display()))?;
        Ok(Self(path))
    }
}

impl Drop for DataFolder {
    fn drop(&mut self) {
        if let Err(error) = fs::remove_dir_all(&self.0) {
            eprintln!("Could not remove {}: {error}", self.0.display());
        }
    }
}
