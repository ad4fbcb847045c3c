//! Judges the `download` assertion: looks for a text in the files that a test has downloaded.

use std::io::{Cursor, Read};

use e2e_assert::{Verdict, quoted};
use e2e_browser::{Download, DownloadState, Session};

/// No more than this is unpacked from a zip file.
const MOST_UNPACKED_BYTES: u64 = 200 << 20;
const MOST_COMPARED_LINES: usize = 2_000;
const LONGEST_LINE: usize = 500;

/// Whether a file has been downloaded whose name and content contain these texts.
pub async fn judge_download(
    session: &Session,
    name: Option<&str>,
    contains: Option<&str>,
) -> Verdict {
    let mut seen = "nothing was downloaded".to_owned();
    for Download { name: own, state } in session.downloads() {
        seen = match (state, contains) {
            _ if name.is_some_and(|name| !own.contains(name)) => format!("the file is \"{own}\""),
            (DownloadState::Running, _) => format!("\"{own}\" has not arrived whole"),
            (DownloadState::Failed, _) => format!("\"{own}\" broke off, or is over 50 MB"),
            (DownloadState::Remote, _) | (DownloadState::Saved(_), None) => return Verdict::Holds,
            (DownloadState::Saved(path), Some(text)) => {
                let text = text.to_owned();
                let look = move || {
                    std::fs::read(path)
                        .map(|it| (!file_holds(&it, &text)).then(|| describe(&it, &text)))
                };
                match tokio::task::spawn_blocking(look).await {
                    Ok(Ok(None)) => return Verdict::Holds,
                    Ok(Ok(Some(words))) => format!("\"{own}\", {words}"),
                    _ => format!("\"{own}\" could not be read"),
                }
            }
        };
    }
    Verdict::Fails { seen }
}

/// A file that lacks a text, in words. Of a text in UTF-8, they quote the line that is most like it.
fn describe(file: &[u8], wanted: &str) -> String {
    let lacks = format!("of {} bytes, does not contain it", file.len());
    let lines = str::from_utf8(file).unwrap_or_default().trim_start_matches('\u{feff}').lines();
    let likeness =
        |line: &str| strsim::sorensen_dice(&line[..line.floor_char_boundary(LONGEST_LINE)], wanted);
    let scored = lines.clone().take(MOST_COMPARED_LINES).map(|line| (likeness(line), line));
    match scored.reduce(|best, next| if next.0 > best.0 { next } else { best }) {
        Some((_, line)) if lines.clone().nth(1).is_none() => {
            format!("{lacks}; its only line is {}", quoted(line))
        }
        Some((_, line)) => {
            format!("{lacks}; of its {} lines, the nearest is {}", lines.count(), quoted(line))
        }
        None => lacks,
    }
}

/// Whether a file, or a file inside it, holds a text as any of the usual formats would write it.
fn file_holds(file: &[u8], text: &str) -> bool {
    let spellings = spellings_of(text);
    let holds = |bytes: &[u8]| spellings.iter().any(|it| memchr::memmem::find(bytes, it).is_some());
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(file)) else { return holds(file) };
    let mut room = MOST_UNPACKED_BYTES;
    (0..archive.len()).any(|at| {
        let mut bytes = Vec::new();
        let read = archive.by_index(at).map(|entry| entry.take(room).read_to_end(&mut bytes));
        room = room.saturating_sub(bytes.len() as u64);
        read.is_ok() && holds(&bytes)
    })
}

/// A text in UTF-8, UTF-16 and GB 18030, and with the escapes of CSV, XML and JSON.
fn spellings_of(text: &str) -> Vec<Vec<u8>> {
    let xml = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let in_ascii = |text: &str, escape: fn(char) -> String| -> String {
        text.chars().map(|it| if it.is_ascii() { it.to_string() } else { escape(it) }).collect()
    };
    let texts = [
        text.to_owned(),
        text.replace('"', "\"\""),
        in_ascii(&xml, |letter| format!("&#{};", u32::from(letter))),
        in_ascii(text, |letter| format!("\\u{:04x}", u32::from(letter))),
        xml,
    ];
    let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let chinese = encoding_rs::GB18030.encode(text).0.into_owned();
    texts.map(String::into_bytes).into_iter().chain([utf16, chinese]).collect()
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_file_that_lacks_a_text_is_described_by_its_nearest_line() {
        let words = describe(b"id,city\n1,Lima\n2,Oslo\n", "3,Oslo");
        assert!(words.ends_with("of its 3 lines, the nearest is \"2,Oslo\""), "{words}");
        assert!(describe(b"id,city\n", "Oslo").ends_with("its only line is \"id,city\""));
        assert_eq!(describe(b"PK\xff", "Oslo"), "of 3 bytes, does not contain it");
    }

    #[test]
    fn a_text_is_found_in_each_format_and_only_if_it_is_there() {
        let mut sheet = zip::ZipWriter::new(Cursor::new(Vec::new()));
        sheet.start_file("xl/sharedStrings.xml", zip::write::SimpleFileOptions::default()).unwrap();
        sheet.write_all("<si><t>&#24352;&#19977; &amp; Co</t></si>".as_bytes()).unwrap();
        let files = [
            "id,name\n1,张三 & Co\n".as_bytes().to_vec(),
            encoding_rs::GBK.encode("1,张三 & Co").0.into_owned(),
            "1\t张三 & Co".encode_utf16().flat_map(u16::to_le_bytes).collect(),
            br#"{"name": "\u5f20\u4e09 & Co"}"#.to_vec(),
            sheet.finish().unwrap().into_inner(),
        ];
        for file in files {
            assert!(file_holds(&file, "张三 & Co"));
            assert!(!file_holds(&file, "李四 & Co"));
        }
    }
}
