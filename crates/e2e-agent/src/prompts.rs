//! The prompts, which are text files in `prompts/`.

pub(crate) const EXPLORE: &str = concat!(
    include_str!("../prompts/explore.md"),
    "\n",
    include_str!("../prompts/browser.md"),
    "\n",
    include_str!("../prompts/rules.md")
);
/// What follows the introduction of chat and of MCP.
macro_rules! site_tools {
    ($introduction:literal) => {
        concat!(
            include_str!($introduction),
            "\n",
            include_str!("../prompts/format.md"),
            "\n",
            include_str!("../prompts/browser.md"),
            "\n",
            include_str!("../prompts/rules.md"),
            "\n",
            include_str!("../prompts/api.md")
        )
    };
}

pub(crate) const CHAT: &str = site_tools!("../prompts/chat.md");
pub(crate) const MCP: &str = site_tools!("../prompts/mcp.md");
pub(crate) const MAKE: &str =
    concat!(include_str!("../prompts/make.md"), "\n", include_str!("../prompts/api.md"));
pub(crate) const PLAN: &str = include_str!("../prompts/plan.md");
pub(crate) const CASE: &str = include_str!("../prompts/case.md");
pub(crate) const CASES: &str = include_str!("../prompts/cases.md");
pub(crate) const ROUTES: &str = include_str!("../prompts/routes.md");
pub(crate) const ACT: &str =
    concat!(include_str!("../prompts/act.md"), "\n", include_str!("../prompts/browser.md"));
pub(crate) const HAND_OFF: &str = include_str!("../prompts/hand-off.md");
pub(crate) const LOG_IN: &str = include_str!("../prompts/log-in.md");
pub(crate) const USE_A_TOOL: &str = include_str!("../prompts/use-a-tool.md");
pub(crate) const UNDONE: &str = include_str!("../prompts/undone.md");
pub(crate) const TOOLS: &str = include_str!("../prompts/tools.json");

/// Which site a model works on, and to what end. The line of a goal that there is not is left out.
pub(crate) fn task(
    site: &e2e_config::SiteConfig,
    allows_writes: bool,
    goal: Option<&str>,
) -> String {
    let writes = if allows_writes { "allowed" } else { "not allowed" };
    let values = [
        ("{baseUrl}", Some(&*site.base_url)),
        ("{startPath}", Some(site.start_path())),
        ("{writes}", Some(writes)),
        ("{goal}", goal),
    ];
    let lines = include_str!("../prompts/task.md").lines().filter_map(|line| {
        let (name, value) = values.iter().find(|(name, _)| line.contains(name))?;
        Some(line.replace(name, (*value)?) + "\n")
    });
    lines.collect()
}
