//! Gives files to a file field or a file chooser.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use chromiumoxide_cdp::cdp::browser_protocol::dom::{
    BackendNodeId, ResolveNodeParams, SetFileInputFilesParams,
};
use chromiumoxide_cdp::cdp::js_protocol::runtime::CallFunctionOnParams;
use serde_json::{Value, json};

use super::act::Result;
use super::script::{argument, outcome};
use super::{ActionError, Element, Session};

/// The files of one step travel to a remote browser in one message.
const MOST_REMOTE_BYTES: u64 = 32 << 20;

/// A file chooser that a page opened.
pub(super) struct FileChooser {
    pub(super) channel: String,
    /// The file field behind it.
    pub(super) node: i64,
    pub(super) multiple: bool,
}

impl Session {
    /// False if the element is no file field, and no file field belongs to it.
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
        let object = self.object_id(frame, "elementOf", json!([field]));
        let object_id = Some(self.snapshot_during(element, object).await?.into());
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
        let connection = &self.tracker.connection;
        if !self.browser.is_remote() {
            return Ok(connection.send(Some(channel), files).await.map(drop)?);
        }
        let SetFileInputFilesParams { files, backend_node_id, mut object_id, .. } = files;
        if object_id.is_none() {
            let resolve = ResolveNodeParams { backend_node_id, ..Default::default() };
            let field = connection.send(Some(channel), resolve).await?;
            object_id = field["object"]["objectId"].as_str().map(|id| id.to_owned().into());
        }
        let call = CallFunctionOnParams {
            object_id,
            arguments: Some(vec![argument(contents_of(&files).await?)]),
            ..CallFunctionOnParams::new(include_str!("../../page/files.js"))
        };
        Ok(outcome(connection.send(Some(channel), call).await?).map(drop)?)
    }
}

async fn contents_of(files: &[String]) -> Result<Value> {
    let (mut contents, mut size) = (Vec::new(), 0);
    for file in files.iter().map(Path::new) {
        let unreadable =
            |error| ActionError::Refused(format!("cannot read {}: {error}", file.display()));
        size += tokio::fs::metadata(file).await.map_err(unreadable)?.len();
        if size > MOST_REMOTE_BYTES {
            let most = MOST_REMOTE_BYTES >> 20;
            return Err(ActionError::Refused(format!(
                "a remote browser takes up to {most} MiB of files in one step"
            )));
        }
        contents.push(json!({
            "name": file.file_name().unwrap_or_default().to_string_lossy(),
            "type": mime_guess::from_path(file).first_raw().unwrap_or_default(),
            "base64": BASE64_STANDARD.encode(tokio::fs::read(file).await.map_err(unreadable)?),
        }));
    }
    Ok(contents.into())
}

/// Refuses several files for a field that takes one. The browser would silently keep only the first.
fn file_list(files: &[PathBuf], multiple: bool) -> Result<SetFileInputFilesParams> {
    if files.len() > 1 && !multiple {
        return Err(ActionError::Refused("the field takes only one file".to_owned()));
    }
    let paths = files.iter().map(|file| file.to_string_lossy().into_owned());
    Ok(SetFileInputFilesParams::new(paths.collect()))
}
