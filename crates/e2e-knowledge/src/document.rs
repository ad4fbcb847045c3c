//! A document of any format as passages: its paragraphs, list items and table rows.

mod html;
mod markdown;
mod outline;
mod sheets;
mod table;
mod word;

use std::io::{Cursor, Read};
use std::path::Path;

use e2e_api::ApiError;
use e2e_store::{MAX_FILE_BYTES, StoreError};
use zip::ZipArchive;

use self::outline::Outline;

/// The extensions of the files that are read as documents.
pub(crate) const EXTENSIONS: [&str; 11] =
    ["md", "markdown", "txt", "text", "html", "htm", "docx", "csv", "tsv", "xlsx", "xls"];

/// What a file says, with secrets and personal values masked.
#[derive(Debug, Clone, Default)]
pub struct Document {
    pub(crate) passages: Vec<Passage>,
    /// The names of the columns of its tables.
    pub(crate) columns: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Passage {
    /// The headings that it stands under, the outermost first.
    pub(crate) headings: Vec<String>,
    /// On one line. That of a row has each cell after its column's name.
    pub(crate) text: String,
    /// What two versions are compared by: neither masked nor cut, so it must never be shown or stored.
    pub(crate) whole: String,
}

impl Passage {
    pub(crate) fn of(text: &str) -> Self {
        Self { headings: Vec::new(), text: text.to_owned(), whole: text.to_owned() }
    }

    /// The heading that it stands directly under.
    pub(crate) fn section(&self) -> &str {
        self.headings.last().map_or("", String::as_str)
    }
}

impl Document {
    /// Reads a file. Its extension says what it is.
    pub fn read(path: &Path) -> Result<Self, ApiError> {
        let missing = || invalid(path, "there is no such file. Check the path");
        Self::of_bytes(path, &e2e_store::read_bytes(path)?.ok_or_else(missing)?)
    }

    /// Reads the content of a file with this name.
    pub fn of_bytes(path: &Path, bytes: &[u8]) -> Result<Self, ApiError> {
        let mut outline = Outline::default();
        let (text, mut read) = (|| text_of(path, bytes), Ok(()));
        match extension_of(path).as_str() {
            "md" | "markdown" => markdown::read(&text()?.replace('\u{a0}', " "), &mut outline),
            "txt" | "text" | "" => markdown::read_plain(&text()?, &mut outline),
            "html" | "htm" => html::read(&text()?, &mut outline),
            "csv" | "tsv" => read = sheets::read_csv(&text()?, &mut outline),
            "xlsx" => read = sheets::read_xlsx(bytes, &mut outline),
            "xls" => read = sheets::read_xls(bytes, &mut outline),
            "docx" => read = word::read(bytes, &mut outline),
            _ => {
                let known = "Markdown, text, HTML, Word (.docx), CSV or Excel";
                return Err(invalid(path, &format!("this format is not read. Save it as {known}")));
            }
        }
        read.map_err(|why| {
            let next = "Open it, remove any password, and save it again in this format";
            invalid(path, &format!("it cannot be read as its name says ({why}). {next}"))
        })?;
        outline.finish().map_err(|why| invalid(path, &why))
    }
}

pub(crate) fn invalid(path: &Path, why: &str) -> ApiError {
    ApiError::Invalid(format!("{}: {why}.", path.display()))
}

pub(crate) fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn text_of(path: &Path, bytes: &[u8]) -> Result<String, ApiError> {
    let text = e2e_store::decode(path, bytes)?;
    if text.contains('\0') {
        return Err(StoreError::NotText(path.to_owned()).into());
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Opens a Word or Excel file, unless it would unpack to more than a file may have.
fn archive_of(bytes: &[u8]) -> Result<ZipArchive<Cursor<&[u8]>>, String> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|error| error.to_string())?;
    let mut room = MAX_FILE_BYTES;
    for at in 0..archive.len() {
        let entry = archive.by_index(at).map_err(|error| error.to_string())?;
        // The sizes that an archive states may be false, so they are measured.
        let size = std::io::copy(&mut entry.take(room + 1), &mut std::io::sink());
        room = (room.checked_sub(size.map_err(|error| error.to_string())?))
            .ok_or_else(|| format!("it unpacks to more than {} MB", MAX_FILE_BYTES >> 20))?;
    }
    Ok(archive)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn lines(name: &str, text: &str) -> Vec<String> {
        let document = Document::of_bytes(Path::new(name), text.as_bytes()).unwrap();
        document
            .passages
            .iter()
            .map(|it| format!("{}|{}", it.headings.join(">"), it.text))
            .collect()
    }

    #[test]
    fn markdown_and_html_give_the_same_passages() {
        let markdown = "---\ntitle: x\n---\n# Shop\n## Orders\nAn order has\n**one** `product`.\n\n- R&D 订单\n  不能为空\n  - Inner\n\n```\ncode\n```\n## Bugs\n| Id | Title |\n|-|-|\n| 7 | Wrong total |\n";
        let html = "<title>x</title><style>p{}</style><script>if (a<b) c()</script><nav>Home</nav><h1>Shop</h1><h2>Orders</h2><p>An order has\n<b>one</b> product.<ul><li>R&amp;D 订单\n不能为空<ul><li>Inner</ul></ul><pre>code</pre><h2>Bugs</h2><table><tr><th>Id<th>Title<tr><td>7<td><p>Wrong</p>total</table>";
        let expected = [
            "Shop>Orders|An order has one product.",
            "Shop>Orders|R&D 订单不能为空",
            "Shop>Orders|Inner",
            "Shop>Bugs|Id: 7; Title: Wrong total",
        ];
        assert_eq!(lines("a.md", markdown), expected);
        assert_eq!(lines("a.HTML", html), expected);
    }

    #[test]
    fn plain_text_is_split_where_its_sentences_end_a_line() {
        let text =
            "一、退款\r\n    退款不能超过订单金额。\r\n2. An order that is\r\nclosed stays so.\r\n";
        assert_eq!(
            lines("a.txt", text),
            ["一、退款|退款不能超过订单金额。", "一、退款|An order that is closed stays so."]
        );
    }

    #[test]
    fn a_table_is_read_with_any_usual_delimiter_and_without_its_people() {
        for text in [
            "Title,Assignee\n\"a, b\",Li\n",
            "sep=;\nTitle;Assignee\na, b;Li",
            "Bug list\t\nTitle\tAssignee\na, b\tLi\n\t\n",
        ] {
            assert_eq!(lines("a.csv", text).last().unwrap(), "|Title: a, b", "{text}");
        }
    }

    #[test]
    fn a_header_is_told_from_a_title_a_form_and_a_first_rule() {
        for (text, expected) in [
            (
                "Project:,Shop\nTitle,Assignee,密码规则\na,Li,8 位",
                vec!["|Project: Shop", "|Title: a; 密码规则: 8 位"],
            ),
            ("Owner,Li\nPassword,abc\nRule,A name is needed", vec!["|Rule: A name is needed"]),
            (
                "R1,A name is needed.\nR2,A price too.",
                vec!["|R1; A name is needed.", "|R2; A price too."],
            ),
        ] {
            assert_eq!(lines("a.csv", text), expected);
        }
        assert_eq!(
            lines("a.txt", "1.1 订单\n1.2 订单必须有名称\n1.3 주문 이름 필수."),
            ["1.1 订单|1.2 订单必须有名称", "1.1 订单|1.3 주문 이름 필수."]
        );
    }

    #[test]
    fn the_hidden_sheet_of_an_old_excel_file_is_left_out() {
        let bytes = include_bytes!("document/two-sheets.xls");
        let passages = Document::of_bytes(Path::new("a.xls"), bytes).unwrap().passages;
        let texts = Vec::from_iter(passages.iter().map(|it| (it.section(), &*it.text)));
        assert_eq!(texts, [("规则", "标题: 退款不能超过订单金额; 上限: 100")]);
    }

    proptest! {
        #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_content_gives_passages_of_one_line_or_an_error(text in "(<t[dr]>|</?table>|<h1>|# |\\||-|\"|,|\n|订|\\PC){0,60}") {
            for extension in EXTENSIONS {
                let read = Document::of_bytes(Path::new(&format!("a.{extension}")), text.as_bytes());
                for passage in read.unwrap_or_default().passages {
                    prop_assert!(!passage.text.is_empty() && !passage.text.contains('\n'));
                }
            }
        }
    }
}
