//! Fetches the version number and the archive from Google's hosts or a mirror.

use std::io;
use std::path::Path;
use std::time::Duration;

use reqwest::{Client, Response};
use tokio::io::AsyncWriteExt;
use url::Url;

use super::InstallError;

const VERSIONS_HOST: &str = "https://googlechromelabs.github.io/chrome-for-testing";
const ARCHIVES_HOST: &str = "https://storage.googleapis.com/chrome-for-testing-public";

/// How long a host may stay silent. There is no limit on the whole, so that a slow connection can finish.
pub(super) const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_VERSIONS_BYTES: usize = 1 << 20;
const MAX_ARCHIVE_BYTES: u64 = 1 << 30;

pub(super) struct Source {
    client: Client,
    versions: Url,
    archives: Url,
}

impl Source {
    pub(super) fn new(mirror: Option<&str>, timeout: Duration) -> Result<Self, InstallError> {
        let mirror = mirror.map(str::trim).filter(|mirror| !mirror.is_empty());
        let versions = base(mirror.unwrap_or(VERSIONS_HOST))?;
        let archives = base(mirror.unwrap_or(ARCHIVES_HOST))?;
        crate::tls::prepare_tls();
        let client = Client::builder().connect_timeout(timeout).read_timeout(timeout);
        let is_direct = e2e_store::is_proxy_exception(&archives);
        let client = if is_direct { client.no_proxy() } else { client }.build();
        Ok(Self { client: client.map_err(|error| failed(&versions, error))?, versions, archives })
    }

    pub(super) async fn stable_version(&self) -> Result<String, InstallError> {
        let url = join(&self.versions, &["last-known-good-versions.json"]);
        let mut response = self.get(&url).await?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| failed(&url, error))? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_VERSIONS_BYTES {
                return Err(damaged(&url, "it is larger than 1 MiB"));
            }
        }
        let list: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
        list["channels"]["Stable"]["version"]
            .as_str()
            .filter(|version| version.split('.').all(|part| part.parse::<u32>().is_ok()))
            .map(str::to_owned)
            .ok_or_else(|| damaged(&url, "it names no stable version"))
    }

    pub(super) fn archive_url(&self, version: &str, platform: &str) -> Url {
        join(&self.archives, &[version, platform, &format!("chrome-headless-shell-{platform}.zip")])
    }

    pub(super) async fn save(
        &self,
        url: &Url,
        path: &Path,
        progress: &(dyn Fn(u64, Option<u64>) + Sync),
        disk: impl Fn(io::Error) -> InstallError,
    ) -> Result<(), InstallError> {
        let mut response = self.get(url).await?;
        let total = response.content_length();
        let mut file = tokio::fs::File::create(path).await.map_err(&disk)?;
        let mut received = 0;
        loop {
            if total.unwrap_or(received) > MAX_ARCHIVE_BYTES {
                return Err(damaged(url, "it is larger than 1 GiB"));
            }
            progress(received, total);
            let chunk = response.chunk().await.map_err(|error| {
                damaged(url, format!("it broke off after {received} bytes ({})", cause(error)))
            })?;
            let Some(chunk) = chunk else { return file.flush().await.map_err(&disk) };
            file.write_all(&chunk).await.map_err(&disk)?;
            received += chunk.len() as u64;
        }
    }

    async fn get(&self, url: &Url) -> Result<Response, InstallError> {
        let response = self.client.get(url.clone()).send().await;
        response.and_then(Response::error_for_status).map_err(|error| failed(url, error))
    }
}

fn base(text: &str) -> Result<Url, InstallError> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or(InstallError::InvalidMirror)
}

fn join(base: &Url, segments: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

/// A company's mirror may carry a password or a token in its URL.
fn without_secrets(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

pub(super) fn damaged(url: &Url, reason: impl Into<String>) -> InstallError {
    InstallError::Damaged { url: without_secrets(url), reason: reason.into() }
}

fn failed(url: &Url, error: reqwest::Error) -> InstallError {
    InstallError::Download { url: without_secrets(url), reason: cause(error) }
}

/// The innermost error, since the outer ones only say that a request failed.
fn cause(error: reqwest::Error) -> String {
    if let Some(status) = error.status() {
        return format!("the host answered {status}");
    }
    if error.is_timeout() {
        return "the host did not answer in time".to_owned();
    }
    let error = error.without_url();
    let mut innermost: &dyn std::error::Error = &error;
    while let Some(source) = innermost.source() {
        innermost = source;
    }
    innermost.to_string()
}
