//! The generated files that are committed, so that building needs neither this task nor npm.

use anyhow::{Result, ensure};

use crate::workspace::Workspace;

const BUNDLE: &str = "crates/e2e-browser/page/vendor/dom-accessibility-api.js";
const BUNDLE_LICENCE: &str = "crates/e2e-browser/page/vendor/dom-accessibility-api.LICENSE.md";

pub(crate) fn run(workspace: &Workspace, check: bool) -> Result<()> {
    let shell = &workspace.shell;
    let files = [
        ("schemas/site.schema.json", format!("{:#}\n", e2e_config::site_schema())),
        ("schemas/pages.schema.json", format!("{:#}\n", e2e_config::page_file_schema())),
        ("schemas/script.schema.json", format!("{:#}\n", e2e_config::script_schema())),
        ("schemas/result.schema.json", format!("{:#}\n", e2e_result::result_schema())),
        ("schemas/audit.schema.json", format!("{:#}\n", e2e_result::audit_schema())),
        (BUNDLE, bundle(workspace)?),
        (BUNDLE_LICENCE, shell.read_file("node_modules/dom-accessibility-api/LICENSE.md")?),
    ];
    let mut stale = Vec::new();
    for (path, text) in files {
        // Git may check text out with CRLF on Windows.
        if shell.read_file(path).is_ok_and(|current| current.lines().eq(text.lines())) {
            continue;
        }
        if check {
            stale.push(path);
        } else {
            shell.write_file(path, text)?;
            eprintln!("Wrote {path}");
        }
    }
    ensure!(stale.is_empty(), "out of date: {}. Run `cargo xtask codegen`.", stale.join(", "));
    Ok(())
}

fn bundle(workspace: &Workspace) -> Result<String> {
    let code = workspace
        .npm(&["run", "--silent", "bundle"])?
        .stdin(r#"export { computeAccessibleName } from "dom-accessibility-api";"#)
        .read()?;
    Ok(format!(
        "// dom-accessibility-api (MIT, licence beside this file). \
         Bundled by `cargo xtask codegen`: do not edit.\n{code}\n"
    ))
}
