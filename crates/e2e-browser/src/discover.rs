//! Finds a Chromium-family browser in the places where one is usually installed.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The best browser on this machine. A headless shell starts and runs faster, but has no window.
pub fn find_browser(install_dir: Option<&Path>, headed: bool) -> Option<PathBuf> {
    browsers(install_dir, headed).next()
}

/// Every browser on this machine, best first. One may come several times, under different names.
pub(crate) fn browsers(
    install_dir: Option<&Path>,
    headed: bool,
) -> impl Iterator<Item = PathBuf> + use<> {
    let machine = Machine { os: env::consts::OS, var: &|name| env::var_os(name) };
    present(machine.candidates(install_dir, headed))
}

fn present(candidates: Vec<PathBuf>) -> impl Iterator<Item = PathBuf> {
    candidates
        .into_iter()
        .flat_map(|pattern| expand(&pattern))
        .filter_map(|path| which::which(path).ok())
}

/// Everything that the list of candidates depends on.
struct Machine<'a> {
    /// As in [`env::consts::OS`].
    os: &'a str,
    var: &'a dyn Fn(&str) -> Option<OsString>,
}

impl Machine<'_> {
    /// Where to look, best first. A bare name is looked up on `PATH`, and a folder name that ends
    /// in `*` stands for every version.
    fn candidates(&self, install_dir: Option<&Path>, headed: bool) -> Vec<PathBuf> {
        let mut places = Vec::new();
        if !headed {
            places.extend(under(install_dir, &[self.shell_folder()]));
            places.extend(["chrome-headless-shell", "chromium-headless-shell"].map(PathBuf::from));
        }
        places.extend(self.system_browsers());
        // Other tools pin old versions and prune their caches, so theirs come last.
        let (playwright, puppeteer) = (self.playwright_cache(), self.puppeteer_cache());
        if !headed {
            let shell = self.shell_folder();
            let older = if self.os == "windows" { "headless_shell.exe" } else { "headless_shell" };
            let builds = [
                format!("chromium_headless_shell-*/{shell}"),
                format!("chromium_headless_shell-*/chrome-*/{older}"),
            ];
            places.extend(under(playwright.as_deref(), &builds));
            places
                .extend(under(puppeteer.as_deref(), &[format!("chrome-headless-shell/*/{shell}")]));
        }
        for browser in self.cached_browsers() {
            places
                .extend(under(playwright.as_deref(), &[format!("chromium-*/chrome-*/{browser}")]));
            places.extend(under(puppeteer.as_deref(), &[format!("chrome/*/chrome-*/{browser}")]));
        }
        places
    }

    /// The program inside an unpacked Chrome for Testing archive.
    fn shell_folder(&self) -> &'static str {
        match self.os {
            "windows" => "chrome-headless-shell-*/chrome-headless-shell.exe",
            _ => "chrome-headless-shell-*/chrome-headless-shell",
        }
    }

    fn system_browsers(&self) -> Vec<PathBuf> {
        let (roots, programs, names): (_, &[&str], &[&str]) = match self.os {
            "macos" => (
                vec![
                    Some("/Applications".into()),
                    self.home().map(|home| home.join("Applications")),
                ],
                &[
                    "Google Chrome.app/Contents/MacOS/Google Chrome",
                    "Chromium.app/Contents/MacOS/Chromium",
                    "Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
                ],
                &["google-chrome", "chromium"],
            ),
            "windows" => (
                ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"]
                    .map(|name| self.folder(name))
                    .into(),
                &[
                    "Google/Chrome/Application/chrome.exe",
                    "Chromium/Application/chrome.exe",
                    "Microsoft/Edge/Application/msedge.exe",
                ],
                &["chrome", "chromium", "msedge"],
            ),
            // Cron's PATH is short, hence the full paths. Ubuntu's `chromium-browser` may be only a
            // stub that asks for a snap, hence its place after the other names.
            _ => (
                Vec::new(),
                &[],
                &[
                    "google-chrome-stable",
                    "google-chrome",
                    "chromium",
                    "microsoft-edge-stable",
                    "microsoft-edge",
                    "/opt/google/chrome/chrome",
                    "/opt/microsoft/msedge/msedge",
                    "/usr/bin/chromium",
                    "chromium-browser",
                    "/snap/bin/chromium",
                ],
            ),
        };
        let installed = programs
            .iter()
            .flat_map(|program| roots.iter().flatten().map(move |root| root.join(program)));
        installed.chain(names.iter().map(PathBuf::from)).collect()
    }

    fn cached_browsers(&self) -> &'static [&'static str] {
        match self.os {
            "macos" => &[
                "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
                "Chromium.app/Contents/MacOS/Chromium",
            ],
            "windows" => &["chrome.exe"],
            _ => &["chrome"],
        }
    }

    fn playwright_cache(&self) -> Option<PathBuf> {
        self.folder("PLAYWRIGHT_BROWSERS_PATH").or_else(|| {
            let caches = match self.os {
                "macos" => self.home()?.join("Library/Caches"),
                "windows" => self.folder("LOCALAPPDATA")?,
                _ => self.folder("XDG_CACHE_HOME").or_else(|| Some(self.home()?.join(".cache")))?,
            };
            Some(caches.join("ms-playwright"))
        })
    }

    fn puppeteer_cache(&self) -> Option<PathBuf> {
        self.folder("PUPPETEER_CACHE_DIR").or_else(|| Some(self.home()?.join(".cache/puppeteer")))
    }

    fn home(&self) -> Option<PathBuf> {
        self.folder(if self.os == "windows" { "USERPROFILE" } else { "HOME" })
    }

    /// A relative path would start in the current folder, which must not choose a program to run.
    fn folder(&self, variable: &str) -> Option<PathBuf> {
        (self.var)(variable).map(PathBuf::from).filter(|path| path.has_root())
    }
}

fn under(root: Option<&Path>, paths: &[impl AsRef<Path>]) -> Vec<PathBuf> {
    root.map(|root| paths.iter().map(|path| root.join(path)).collect()).unwrap_or_default()
}

/// The paths that a pattern stands for, highest version first.
fn expand(pattern: &Path) -> Vec<PathBuf> {
    pattern.iter().fold(vec![PathBuf::new()], |parents, part| {
        match part.to_str().and_then(|part| part.strip_suffix('*')) {
            Some(prefix) => parents.iter().flat_map(|parent| versions(parent, prefix)).collect(),
            None => parents.iter().map(|parent| parent.join(part)).collect(),
        }
    })
}

fn versions(parent: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| name.starts_with(prefix))
        .collect();
    names.sort_by_cached_key(|name| {
        let numbers = name.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok());
        (Reverse(numbers.collect::<Vec<u64>>()), name.clone())
    });
    names.iter().map(|name| parent.join(name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn candidates(os: &str, vars: &[(&str, &str)], headed: bool) -> Vec<String> {
        let var = |name: &str| vars.iter().find(|(key, _)| *key == name).map(|(_, v)| v.into());
        let places = Machine { os, var: &var }.candidates(Some(Path::new("/own")), headed);
        places.iter().map(|path| path.to_string_lossy().replace('\\', "/")).collect()
    }

    #[track_caller]
    fn assert_in_order(places: &[String], expected: &[&str]) {
        let found: Vec<_> = places.iter().filter(|p| expected.contains(&p.as_str())).collect();
        assert_eq!(found, expected, "in {places:#?}");
    }

    #[test]
    fn linux_tries_shells_then_browsers_then_the_caches_of_other_tools() {
        assert_in_order(
            &candidates("linux", &[("HOME", "/h")], false),
            &[
                "/own/chrome-headless-shell-*/chrome-headless-shell",
                "chromium-headless-shell",
                "google-chrome",
                "chromium",
                "microsoft-edge",
                "/h/.cache/ms-playwright/chromium_headless_shell-*/chrome-*/headless_shell",
                "/h/.cache/ms-playwright/chromium-*/chrome-*/chrome",
                "/h/.cache/puppeteer/chrome/*/chrome-*/chrome",
            ],
        );
    }

    #[test]
    fn macos_looks_in_both_application_folders() {
        assert_in_order(
            &candidates("macos", &[("HOME", "/h")], false),
            &[
                "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
                "/h/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
                "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
                "/h/Library/Caches/ms-playwright/chromium-*/chrome-*/Chromium.app/Contents/MacOS/Chromium",
            ],
        );
    }

    #[test]
    fn windows_prefers_a_users_own_chrome_to_the_preinstalled_edge() {
        let vars = [("ProgramFiles(x86)", "/P"), ("LOCALAPPDATA", "/L"), ("USERPROFILE", "/U")];
        assert_in_order(
            &candidates("windows", &vars, false),
            &[
                "/own/chrome-headless-shell-*/chrome-headless-shell.exe",
                "/L/Google/Chrome/Application/chrome.exe",
                "/P/Microsoft/Edge/Application/msedge.exe",
                "/L/ms-playwright/chromium-*/chrome-*/chrome.exe",
                "/U/.cache/puppeteer/chrome/*/chrome-*/chrome.exe",
            ],
        );
    }

    #[test]
    fn a_headed_run_is_never_offered_a_headless_shell() {
        for os in ["linux", "macos", "windows"] {
            let places = candidates(os, &[("HOME", "/h"), ("LOCALAPPDATA", "C:/L")], true);
            assert!(!places.is_empty());
            assert!(places.iter().all(|place| !place.contains("headless")), "{places:#?}");
        }
    }

    #[test]
    fn moved_caches_are_followed() {
        let vars = [("PLAYWRIGHT_BROWSERS_PATH", "/pw"), ("PUPPETEER_CACHE_DIR", "/pp")];
        assert_in_order(
            &candidates("linux", &vars, true),
            &["/pw/chromium-*/chrome-*/chrome", "/pp/chrome/*/chrome-*/chrome"],
        );
    }

    #[test]
    fn empty_variables_add_nothing_from_the_current_folder() {
        let vars = [("HOME", ""), ("PLAYWRIGHT_BROWSERS_PATH", "0")];
        assert_eq!(candidates("linux", &vars, false), candidates("linux", &[], false));
    }

    #[cfg(unix)]
    #[test]
    fn the_highest_version_that_can_run_is_chosen() {
        use std::os::unix::fs::PermissionsExt;

        let cache = tempfile::tempdir().unwrap();
        for (version, mode) in [("999", 0o755), ("1200", 0o755), ("1300", 0o644)] {
            let program = cache.path().join(format!("chromium-{version}/chrome"));
            fs::create_dir(program.parent().unwrap()).unwrap();
            fs::write(&program, "").unwrap();
            fs::set_permissions(&program, fs::Permissions::from_mode(mode)).unwrap();
        }
        let places = under(Some(cache.path()), &["missing-*/chrome", "chromium-*/chrome"]);
        assert_eq!(present(places).next(), Some(cache.path().join("chromium-1200/chrome")));
    }
}
