//! A user with a home folder, a working folder and a temporary folder of their own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_agent-e2e");

pub(crate) struct Sandbox {
    _dir: TempDir,
    root: PathBuf,
    variables: Vec<(String, String)>,
}

/// What a command did. In its texts, the sandbox's path is `[ROOT]`.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        for name in ["user", "work", "tmp"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        Self { _dir: dir, root, variables: Vec::new() }
    }

    pub(crate) fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    /// A path inside `~/.agent-e2e/`.
    pub(crate) fn home(&self, relative: &str) -> PathBuf {
        self.path("user/.agent-e2e").join(relative)
    }

    pub(crate) fn write(&self, path: &Path, text: &str) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub(crate) fn read(&self, path: impl AsRef<Path>) -> String {
        let path = path.as_ref().to_str().unwrap().replace("[ROOT]", self.root.to_str().unwrap());
        self.masked(&fs::read(path).unwrap())
    }

    pub(crate) fn add_site(&self, site: &Value) {
        let path = self.home(&format!("sites/{}.json", site["id"].as_str().unwrap()));
        self.write(&path, &format!("{site:#}\n"));
    }

    pub(crate) fn browser(&self) -> PathBuf {
        machines_browser().or_else(|| e2e_browser::find_browser(None, false)).unwrap()
    }

    /// A program that stands in for a browser with a window, on a machine with no display.
    pub(crate) fn windowless_browser(&self) -> String {
        let path = self.path("browser.sh");
        self.write(
            &path,
            &format!("#!/bin/sh\nexec '{}' --headless \"$@\"\n", self.browser().display()),
        );
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        path.display().to_string()
    }

    /// The site file of the site `shop`.
    pub(crate) fn shop(&self) -> Value {
        serde_json::from_str(&self.read(self.home("sites/shop.json"))).unwrap()
    }

    pub(crate) async fn run_with(&self, variables: &[(&str, &str)], args: &[&str]) -> Ran {
        self.ran(&self.command(args).envs(variables.iter().copied()).output().await.unwrap())
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(args).current_dir(self.path("work")).env_clear().kill_on_drop(true);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.env("HOME", self.path("user")).env("TMPDIR", self.path("tmp")).env("TZ", "UTC");
        command.envs(env::var_os("PATH").map(|path| ("PATH", path)));
        // Not a URL, so that a machine with no browser fails these tests and downloads nothing.
        command.env("AGENT_E2E_BROWSER_MIRROR", "none");
        if [
            "run", "explore", "analyse", "audit", "review", "auth", "chat", "mcp", "inspect",
            "record", "serve", "bot",
        ]
        .contains(args.first().unwrap_or(&""))
        {
            command.envs(machines_browser().map(|path| ("AGENT_E2E_BROWSER", path)));
        }
        command.envs(self.variables.iter().cloned());
        command
    }

    pub(crate) async fn run(&self, args: &[&str]) -> Ran {
        self.ran(&self.command(args).output().await.unwrap())
    }

    pub(crate) fn ran(&self, output: &Output) -> Ran {
        let (stdout, stderr) = (self.masked(&output.stdout), self.masked(&output.stderr));
        Ran { code: output.status.code().unwrap(), stdout, stderr }
    }

    /// Each command line with its exit code and its two outputs, for a snapshot.
    pub(crate) async fn transcript(&self, commands: &[&[&str]]) -> String {
        let mut text = String::new();
        for args in commands {
            let Ran { code, stdout, stderr } = self.run(args).await;
            let line = args.join(" ");
            text +=
                &format!("$ agent-e2e {line}\nexit {code}\n[stdout]\n{stdout}[stderr]\n{stderr}\n");
        }
        text
    }

    fn masked(&self, bytes: &[u8]) -> String {
        String::from_utf8_lossy(bytes).replace(self.root.to_str().unwrap(), "[ROOT]")
    }

    /// Every file and folder that agent-e2e could have written, with the contents of the files.
    pub(crate) fn files(&self) -> BTreeMap<PathBuf, String> {
        let mut found = BTreeMap::new();
        let mut pending = vec![self.home(""), self.path("work")];
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
                found.insert(path, String::new());
            } else if path.exists() {
                found.insert(path.clone(), self.read(path));
            }
        }
        found
    }

    /// The browser's profile is in the temporary folder, so its processes name that folder.
    pub(crate) fn assert_no_browser_is_left(&self) {
        let entries = fs::read_dir(self.path("tmp")).unwrap();
        let left: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
        assert!(left.is_empty(), "{left:?}");
        let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
        let lines = processes.filter_map(|entry| fs::read(entry.path().join("cmdline")).ok());
        let left: Vec<_> =
            lines.map(|line| self.masked(&line)).filter(|line| line.contains("[ROOT]")).collect();
        assert!(left.is_empty(), "{left:?}");
    }

    pub(crate) fn assert_nothing_holds(&self, secret: &str, ran: &Ran) {
        assert!(!ran.stdout.contains(secret) && !ran.stderr.contains(secret), "{ran:#?}");
        for (path, text) in self.files() {
            assert!(!text.contains(secret), "{}", path.display());
        }
    }
}

/// A browser that the sandbox would not find, because the real user named or downloaded it.
fn machines_browser() -> Option<PathBuf> {
    let home = e2e_store::Home::discover().ok()?;
    let named = e2e_store::Settings::load(&home).ok().and_then(|settings| settings.browser_path());
    named.or_else(|| {
        let folders = fs::read_dir(home.browsers_dir().ok()?).ok()?.flatten();
        folders.map(|dir| dir.path().join("chrome-headless-shell")).find(|path| path.is_file())
    })
}

impl Ran {
    #[track_caller]
    pub(crate) fn exiting(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn saying(self, words: &str) -> Self {
        assert!(
            self.stdout.contains(words) || self.stderr.contains(words),
            "{words:?} is not in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
