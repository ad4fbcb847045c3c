//! `knowledge add`

use std::io::{Cursor, Write};

use serde_json::json;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::mall::Shopper;
use crate::sandbox::Ran;

const RULES: &str = "# Mall\n\n## Refunds\n\n- Only a paid order can be refunded.\n- A refund is for the whole amount.\n\n## Other\n\nThe office closes on Sundays.\n";

impl Shopper {
    /// Writes a file beside the home folder, and returns its path.
    pub(crate) fn document(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.user.path("user").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path.to_str().unwrap().to_owned()
    }

    pub(crate) async fn add(&self, sources: &[&str]) -> Ran {
        self.user.run(&[&["knowledge", "add", "shop"], sources].concat()).await
    }

    /// Each fact of the tree, after its domain and its section.
    fn facts(&self) -> String {
        let mut facts = String::new();
        for (path, text) in
            self.user.files().iter().filter(|(path, _)| path.ends_with("knowledge.md"))
        {
            let (domain, mut section) = (path.parent().unwrap().file_name().unwrap().display(), "");
            for line in text.lines() {
                section = line.strip_prefix("## ").unwrap_or(section);
                facts.extend(
                    line.contains("(source: ").then(|| format!("{domain} | {section} {line}\n")),
                );
            }
        }
        facts
    }
}

fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// As a Chinese Word saves it: its heading's style has the id `2`, and a sentence is in several runs.
fn word() -> Vec<u8> {
    let styles =
        r#"<w:styles><w:style w:styleId="2"><w:name w:val="heading 1"/></w:style></w:styles>"#;
    let body = r#"<w:document><w:body><w:p><w:pPr><w:pStyle w:val="2"/></w:pPr><w:r><w:t>商品</w:t></w:r></w:p>
        <w:p><w:r><w:t>商品价</w:t></w:r><w:del><w:r><w:delText>旧</w:delText></w:r></w:del><w:r><w:t>格以分为单位 &amp; 必须 &lt;100。</w:t></w:r></w:p></w:body></w:document>"#;
    zipped(&[("word/styles.xml", styles), ("word/document.xml", body)])
}

/// With a title above its header, and a cell in the farthest corner.
fn excel() -> Vec<u8> {
    let cell =
        |at: &str, text: &str| format!(r#"<c r="{at}" t="inlineStr"><is><t>{text}</t></is></c>"#);
    let rows = [
        cell("A2", "标题") + &cell("B2", "严重程度") + &cell("C2", "指派给"),
        cell("A3", "退款后订单状态未变") + r#"<c r="B3"><v>2</v></c>"# + &cell("C3", "王小明"),
        cell("XFD1048576", "x"),
    ];
    let sheet = format!(
        "<worksheet><sheetData><row>{}</row></sheetData></worksheet>",
        rows.join("</row><row>")
    );
    let relation = |kind: &str, target: &str| {
        format!(
            r#"<Relationships><Relationship Id="rId1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    zipped(&[
        ("_rels/.rels", &relation("officeDocument", "xl/workbook.xml")),
        (
            "xl/workbook.xml",
            r#"<workbook xmlns:r="r"><sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>"#,
        ),
        ("xl/_rels/workbook.xml.rels", &relation("worksheet", "worksheets/sheet1.xml")),
        ("xl/worksheets/sheet1.xml", &sheet),
    ])
}

#[tokio::test]
async fn each_kind_of_source_is_filed_under_its_domain_with_no_private_value() {
    let shopper = Shopper::new().await;
    let page = json!({ "id": "stock", "path": "/admin/stock", "description": "Opens \"库存盘点\"", "assertions": [{ "type": "text_visible", "value": "差异" }] });
    shopper.set(json!({ "pages": [page] }));
    let entry = |method: &str, path: &str, status: u16| json!({ "request": { "method": method, "url": shopper.server.url(path), "headers": [{ "name": "Cookie", "value": "sid=s3cret-4821" }] }, "response": { "status": status, "content": { "text": "王小明" } } });
    let har = json!({ "log": { "entries": [entry("GET", "/api/orders/17?token=s3cret-4821", 200), entry("GET", "/api/orders/18", 404)] } });
    shopper.document("docs/rules.md", RULES);
    shopper.document("docs/技术设计.docx", word());
    shopper.document("docs/导出.xlsx", excel());
    shopper.document(
        "docs/sheet.csv",
        "\u{feff}Title;Expected result\r\nPay an order as li@corp.example;It is paid\r\n",
    );
    shopper.document("docs/wiki.html", "<h1>盘点</h1><p>库存盘点必须显示差异。<script>s3cret-4821</script><p>Shops log in with password: s3cret-4821");
    shopper.document("docs/night.har", har.to_string());
    shopper.document("docs/access.log.1", "10.1.2.3 - wang [30/Dec/2026:10:00:00 +0800] \"POST /api/refunds HTTP/1.1\" 409 12\n10.1.2.3 - - [30/Dec/2026:10:00:01 +0800] \"GET /shops/wang/export?phone=13800138000 HTTP/1.1\" 200 12\n");
    shopper.document(
        "docs/src/Orders.java",
        "@RequestMapping(\"/orders\")\nclass Orders { @PostMapping(\"/{id}/pay\") void pay() {} }",
    );
    let folder = shopper.document("docs/broken.docx", "not a zip").replace("/broken.docx", "");
    let ran = shopper
        .add(&[&folder])
        .await
        .exiting(0)
        .saying("broken.docx: it cannot be read as its name says");
    insta::assert_snapshot!(shopper.facts());
    for (path, text) in
        shopper.user.files().iter().filter(|(path, _)| path.starts_with(shopper.user.home("")))
    {
        for private in ["s3cret", "王小明", "wang", "10.1.2.3", "13800138000", "li@corp"] {
            assert!(
                !text.contains(private) && !ran.stdout.contains(private),
                "{private} in {path:?}"
            );
        }
    }
}

#[tokio::test]
async fn adding_again_follows_the_source_and_keeps_what_people_wrote() {
    let shopper = Shopper::new().await;
    shopper.add(&[]).await.exiting(2).saying("no sources yet");
    let rules = shopper.document("rules.md", RULES);
    shopper.add(&[&rules]).await.exiting(0);
    let before = shopper.user.files();
    shopper.add(&[&rules]).await.exiting(0).saying("up to date");
    assert_eq!(shopper.user.files(), before);

    let (path, text) = shopper.file("refunds/knowledge.md");
    shopper.user.write(
        &path,
        &(text.replace("a paid order", "a paid, undelivered order") + "- Ask Finance first.\n"),
    );
    let (general, _) = shopper.file("general/knowledge.md");
    shopper.user.write(&general, "# Ours\n");
    shopper.document("rules.md", RULES.replace("the whole amount", "any part of the amount"));
    shopper.add(&[]).await.exiting(0).saying("rules.md: 1 new, 1 gone");
    shopper.api("import", &[&shopper.server.url("/openapi.yaml")]).await.exiting(0);
    let text = shopper.user.read(&path);
    for (words, is_there) in [
        ("undelivered", true),
        ("a paid order", false),
        ("Ask Finance", true),
        ("any part", true),
        ("whole amount", false),
    ] {
        assert_eq!(text.contains(words), is_there, "{words}: {text}");
    }
    assert_eq!(shopper.user.read(&general), "# Ours\n");

    shopper.document("rules.md", RULES.replace("## Refunds", "## Refund rules"));
    shopper.add(&[]).await.exiting(0);
    assert!(!shopper.facts().contains("a paid order"), "{}", shopper.facts());

    std::fs::remove_file(&rules).unwrap();
    shopper.add(&[]).await.exiting(0);
    assert!(!shopper.facts().contains("whole amount") && shopper.facts().contains("undelivered"));
}

#[tokio::test]
async fn a_source_that_cannot_be_read_changes_nothing() {
    let shopper = Shopper::new().await;
    let good = shopper.document("rules.md", RULES);
    let bomb = zipped(&[("word/document.xml", &" ".repeat(65 << 20))]);
    for (name, content, words) in [
        ("gbk.csv", b"\xb6\xa9\xb5\xa5,x".to_vec(), "UTF-8"),
        ("old.doc", b"x".to_vec(), "Save it as"),
        ("bomb.docx", bomb, "unpacks to more than 64 MB"),
        ("long.txt", "A b c.\n".repeat(20_002).into_bytes(), "more than 20000"),
        ("app.log", b"user wang logged in".to_vec(), "no line of it is a request"),
        ("other.har", br#"{"log": {"entries": []}}"#.to_vec(), "holds no request to"),
        ("many.har", format!("[{}0]", "0,".repeat(2_000_000)).into_bytes(), "values"),
    ] {
        shopper
            .add(&[&good, &shopper.document(name, content)])
            .await
            .exiting(2)
            .saying(name)
            .saying(words);
        assert_eq!(shopper.facts(), "");
    }
}
