//! `schema` and `completions`, which describe agent-e2e to other programs.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::args::{Cli, Format};
use crate::output;
use e2e_project::Result;

pub(crate) fn schema(format: Format) -> Result<()> {
    let schema = match format {
        Format::Site => e2e_config::site_schema(),
        Format::Pages => e2e_config::page_file_schema(),
        Format::Script => e2e_config::script_schema(),
        Format::Result => e2e_result::result_schema(),
        Format::Audit => e2e_result::audit_schema(),
    };
    output::print_exactly(&format!("{schema:#}\n"))
}

pub(crate) fn completions(shell: Shell) -> Result<()> {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "agent-e2e", &mut script);
    // For bash it spells the hyphen in our name in two ways, and then completes no flag.
    let script = String::from_utf8_lossy(&script).replace("agent__subcmd__e2e", "agent__e2e");
    output::print_exactly(&script)
}
