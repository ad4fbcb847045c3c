//! Saves what pages offer for download, for as long as a test needs to look at it.

use std::path::PathBuf;

use chromiumoxide_cdp::cdp::browser_protocol::browser::{
    BrowserContextId, CancelDownloadParams, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
};

use super::Session;
use super::tracker::{State, Tracker, push_bounded};
use crate::connection::Event;
use crate::error::{BrowserError, Result};
use crate::scratch::Scratch;

/// A download that grows past this is cancelled.
const MOST_BYTES: f64 = 50e6;

/// A file that a page has offered since [`Session::keep_downloads`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Download {
    /// The name that the page suggests.
    pub name: String,
    /// How far it has got.
    pub state: DownloadState,
}

/// How far a download has got.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum DownloadState {
    /// It is still arriving.
    Running,
    /// It is in this file, until the session is reset.
    Saved(PathBuf),
    /// It broke off, or was too large.
    Failed,
    /// It was not fetched, since the browser is on another machine.
    Remote,
}

/// The downloads of a session that keeps them.
pub(super) struct KeptDownloads {
    /// `None` for a remote browser, whose files we could not read.
    folder: Option<Scratch>,
    context: Option<BrowserContextId>,
    /// Each with the browser's id for it, which is also its file's name.
    files: Vec<(String, Download)>,
}

impl Session {
    /// Saves downloads in a private temporary folder from now until the session is reset or closed.
    pub async fn keep_downloads(&self) -> Result<()> {
        let folder = (!self.browser.is_remote()).then(Scratch::new).transpose();
        let folder = folder.map_err(|error| {
            BrowserError::Script(format!("there is no folder for downloads: {error}"))
        })?;
        self.save_downloads_in(folder.as_ref()).await?;
        let kept = KeptDownloads { folder, context: self.context_id(), files: Vec::new() };
        self.tracker.state().downloads = Some(kept);
        Ok(())
    }

    /// The names of the files that pages have offered, whether or not they were kept.
    pub fn offered_downloads(&self) -> Vec<String> {
        self.tracker.state().journal.downloads.clone()
    }

    /// What has been downloaded since [`Session::keep_downloads`].
    pub fn downloads(&self) -> Vec<Download> {
        let state = self.tracker.state();
        state.downloads.iter().flat_map(|kept| &kept.files).map(|(_, it)| it.clone()).collect()
    }

    /// Removes the downloads, if any were kept, and refuses further ones.
    pub(super) async fn discard_downloads(&self) -> Result<()> {
        let kept = self.tracker.state().downloads.take();
        if kept.is_some() { self.save_downloads_in(None).await } else { Ok(()) }
    }

    /// With no folder, downloads are only announced.
    pub(super) async fn save_downloads_in(&self, folder: Option<&Scratch>) -> Result<()> {
        let behavior = match folder {
            Some(_) => SetDownloadBehaviorBehavior::AllowAndName,
            None => SetDownloadBehaviorBehavior::Deny,
        };
        let command = SetDownloadBehaviorParams {
            browser_context_id: self.context_id(),
            events_enabled: Some(true),
            download_path: folder.map(|folder| folder.path().to_string_lossy().into_owned()),
            ..SetDownloadBehaviorParams::new(behavior)
        };
        self.tracker.connection.send(None, command).await.map(drop)
    }
}

impl Tracker {
    /// Takes in `Browser.downloadWillBegin` and `Browser.downloadProgress`.
    pub(super) fn on_download(&self, state: &mut State, name: &str, event: &Event) {
        let id = event.text("/guid");
        if name == "downloadWillBegin" {
            let name = event.text("/suggestedFilename").to_owned();
            push_bounded(&mut state.journal.downloads, name.clone());
            if let Some(tab) = state.tab(event.text("/frameId")) {
                tab.fruitless = true;
            }
            let Some(kept) = &mut state.downloads else { return };
            // The events that follow name only the download.
            state.known.insert(id.to_owned());
            let state =
                if kept.folder.is_some() { DownloadState::Running } else { DownloadState::Remote };
            return push_bounded(&mut kept.files, (id.to_owned(), Download { name, state }));
        }
        let Some(KeptDownloads { folder: Some(folder), context, files }) = &mut state.downloads
        else {
            return;
        };
        let Some((_, download)) = files.iter_mut().find(|(own, _)| own == id) else { return };
        match event.text("/state") {
            "completed" => download.state = DownloadState::Saved(folder.path().join(id)),
            "canceled" => download.state = DownloadState::Failed,
            _ if event.params["receivedBytes"].as_f64().is_some_and(|it| it > MOST_BYTES) => {
                let browser_context_id = context.clone();
                let cancel = CancelDownloadParams { guid: id.to_owned(), browser_context_id };
                self.connection.post(None, cancel);
            }
            _ => {}
        }
    }
}
