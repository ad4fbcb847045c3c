//! Embedding screenshots, within a budget that keeps the report small enough to mail.

use std::fs::File;
use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

const JPEG_START: [u8; 3] = [0xff, 0xd8, 0xff];

pub(super) struct Screenshots {
    bytes_left: u64,
}

impl Screenshots {
    pub(super) fn up_to(bytes: u64) -> Self {
        Self { bytes_left: bytes }
    }

    /// A file in base 64. It must be a JPEG, so that a result cannot draw other files into a report.
    pub(super) fn embed(&mut self, path: &str) -> Option<String> {
        let size = std::fs::metadata(path).ok().filter(|file| file.is_file())?.len();
        if size > self.bytes_left {
            return None;
        }
        let mut bytes = Vec::new();
        File::open(path).ok()?.take(size).read_to_end(&mut bytes).ok()?;
        bytes.starts_with(&JPEG_START).then(|| {
            self.bytes_left -= size;
            STANDARD.encode(bytes)
        })
    }
}
