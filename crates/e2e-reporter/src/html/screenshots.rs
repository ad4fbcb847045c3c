//! Embedding screenshots, within a budget that keeps the report small enough to mail.

use std::fs::File;
use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

const MAX_TOTAL_BYTES: u64 = 6 << 20;
const JPEG_START: [u8; 3] = [0xff, 0xd8, 0xff];

#[derive(Default)]
pub(super) struct Screenshots {
    used: u64,
}

impl Screenshots {
    /// A file in base 64. It must be a JPEG, so that a result cannot draw other files into a report.
    pub(super) fn embed(&mut self, path: &str) -> Option<String> {
        let size = std::fs::metadata(path).ok().filter(|file| file.is_file())?.len();
        if size > MAX_TOTAL_BYTES - self.used {
            return None;
        }
        let mut bytes = Vec::new();
        File::open(path).ok()?.take(size).read_to_end(&mut bytes).ok()?;
        bytes.starts_with(&JPEG_START).then(|| {
            self.used += size;
            STANDARD.encode(bytes)
        })
    }
}
