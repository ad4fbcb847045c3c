//! Small files for tests that need something to upload, and have no file of their own.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;

use super::act::Result;
use super::{ActionError, Session};
use crate::scratch::Scratch;

/// The folder of a session's samples. A form reads its files only when it is sent, so they last as long as the session.
#[derive(Default)]
pub(super) struct Samples(Mutex<Option<Scratch>>);

impl Samples {
    fn write(&self, name: &str) -> io::Result<PathBuf> {
        let mut folder = self.0.lock();
        let scratch = folder.take().map_or_else(Scratch::new, Ok)?;
        let files = folder.insert(scratch).path().join("files");
        std::fs::create_dir_all(&files)?;
        let extension = name.rsplit('.').next().unwrap_or_default().to_lowercase();
        let content: &[u8] = match extension.as_str() {
            "png" => include_bytes!("../../samples/sample.png"),
            "jpg" | "jpeg" => include_bytes!("../../samples/sample.jpg"),
            "pdf" => include_bytes!("../../samples/sample.pdf"),
            _ => b"Made by agent-e2e\n",
        };
        std::fs::write(files.join(name), content).map(|()| files.join(name))
    }
}

impl Session {
    /// Makes a small file with this name, whose ending says whether it is a picture, a PDF or a text.
    pub fn sample_file(&self, name: &str) -> Result<PathBuf> {
        if Path::new(name).file_name().is_none_or(|last| last != name) {
            return Err(ActionError::Refused(format!("{name:?} is not a plain name of a file")));
        }
        let written = self.samples.write(name);
        written.map_err(|error| ActionError::Refused(format!("cannot make {name}: {error}")))
    }

    /// Gives such a file to the file chooser that a person is opening.
    pub async fn choose_sample(&self, name: &str, timeout: Duration) -> Result<()> {
        self.tracker.until(timeout, |state| state.file_chooser.as_ref().map(drop)).await?;
        self.answer_file_chooser(&[self.sample_file(name)?]).await
    }
}
