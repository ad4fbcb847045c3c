//! `inspect`

use e2e_project::{CancellationToken, Result};
use e2e_reporter::{count, inert_line};
use serde_json::json;

use crate::args::InspectArgs;
use crate::{opening, output};

pub(crate) async fn inspect(args: InspectArgs, cancel: CancellationToken) -> Result<()> {
    let page = opening::open(&args.site, cancel)?.inspect(&args.path).await?;
    if args.json {
        return output::print_exactly(&format!("{:#}\n", json!(page)));
    }
    let mut lines = vec![format!("{} at {}", json!(page.title), page.url), String::new()];
    for control in &page.controls {
        let target = control.target.as_ref().map(|target| json!(target).to_string());
        lines.push(control.description.clone());
        lines.push(format!("    {}", target.as_deref().unwrap_or("(no target without a secret)")));
    }
    if page.in_later_rows > 0 {
        lines.push(format!("Left out: {} in later rows.", count(page.in_later_rows, "control")));
    }
    output::print(&String::from_iter(lines.iter().map(|line| inert_line(line) + "\n")))
}
