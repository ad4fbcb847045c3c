//! Gives files to a file field or a file chooser.

use std::path::PathBuf;

use chromiumoxide_cdp::cdp::browser_protocol::dom::{BackendNodeId, SetFileInputFilesParams};
use serde_json::json;

use super::act::Result;
use super::{ActionError, Element, Session};

/// A file chooser that a page opened.
pub(super) struct FileChooser {
    pub(super) channel: String,
    /// The file field behind it.
    pub(super) node: i64,
    pub(super) multiple: bool,
}

impl Session {
    /// False if the element is no file field, and stands for none.
    pub(super) async fn fill_file_field(
        &self,
        element: &Element,
        files: &[PathBuf],
    ) -> Result<bool> {
        let frame = &element.frame;
        let field: Option<u64> =
            self.call_base(frame, "fileFieldOf", json!([element.handle])).await?;
        let Some(field) = field else { return Ok(false) };
        let reading = self.read(&frame.element(field), Some("multiple")).await?;
        if !reading.enabled {
            return Err(ActionError::NotReady("is disabled".to_owned()));
        }
        let object_id = Some(self.object_id(frame, "elementOf", json!([field])).await?.into());
        let files =
            SetFileInputFilesParams { object_id, ..file_list(files, reading.attribute.is_some())? };
        self.give_files(&frame.channel, files).await?;
        Ok(true)
    }

    pub(super) async fn answer_file_chooser(&self, files: &[PathBuf]) -> Result<()> {
        let chooser = self.tracker.state().file_chooser.take();
        let chooser =
            chooser.ok_or_else(|| ActionError::NotReady("opened no file chooser".to_owned()))?;
        let backend_node_id = Some(BackendNodeId::new(chooser.node));
        let files =
            SetFileInputFilesParams { backend_node_id, ..file_list(files, chooser.multiple)? };
        self.give_files(&chooser.channel, files).await?;
        self.let_page_react().await;
        Ok(())
    }

    async fn give_files(&self, channel: &str, files: SetFileInputFilesParams) -> Result<()> {
        self.note_input();
        Ok(self.tracker.connection.send(Some(channel), files).await.map(drop)?)
    }
}

/// The browser would keep the first of too many files in silence.
fn file_list(files: &[PathBuf], multiple: bool) -> Result<SetFileInputFilesParams> {
    if files.len() > 1 && !multiple {
        return Err(ActionError::Refused("the field takes only one file".to_owned()));
    }
    let paths = files.iter().map(|file| file.to_string_lossy().into_owned());
    Ok(SetFileInputFilesParams::new(paths.collect()))
}
