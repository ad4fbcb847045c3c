//! The other version of a requirements document, from a file or from git.

use std::path::Path;
use std::process::{Command, Stdio};

use e2e_knowledge::Document;

use crate::error::{ErrorKind, Result};

/// It is `None` for a revision that does not have the file.
pub(super) fn other(file: &Path, since: &str) -> Result<Option<Document>> {
    if Path::new(since).is_file() {
        return Ok(Some(Document::read(Path::new(since))?));
    }
    let git = |args: &[&str]| {
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
        let mut command = Command::new("git");
        command.args(args).current_dir(folder.unwrap_or(Path::new("."))).stdin(Stdio::null());
        command.output().ok().filter(|output| output.status.success()).map(|output| output.stdout)
    };
    let revision = format!("{since}^{{commit}}");
    let commit = git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &revision]).ok_or_else(|| {
        ErrorKind::InvalidInput.because(format!(
            "--since: {since} is no file, and no revision of a git repository that holds {}. Check it; in CI, fetch the history too.",
            file.display()
        ))
    })?;
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let blob = format!("{}:./{name}", String::from_utf8_lossy(&commit).trim());
    let bytes = git(&["cat-file", "blob", &blob]);
    Ok(bytes.map(|bytes| Document::of_bytes(file, &bytes)).transpose()?)
}
