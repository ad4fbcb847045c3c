//! The home folder, on real temporary folders.
#![allow(clippy::unwrap_used)]

mod files;
mod home;
mod rotation;
mod settings;

fn empty_home() -> (tempfile::TempDir, e2e_store::Home) {
    let dir = tempfile::tempdir().unwrap();
    let home = e2e_store::Home::at(dir.path().join("home"));
    (dir, home)
}
