//! Standard output and standard error. Everything printed passes through here and is made inert.

use std::io::{self, ErrorKind, Write};

use clap::builder::styling::{AnsiColor, Style};
use dialoguer::console::measure_text_width;
use e2e_reporter::{inert_line, inert_text};

use crate::exit::{Exit, Outcome};

/// Writes to standard output. A reader that has left, such as `head`, is no error.
pub(crate) fn print(text: &str) -> Outcome<()> {
    print_exactly(&inert_text(text))
}

/// Writes JSON to standard output.
pub(crate) fn json(value: &impl serde::Serialize) -> Outcome<()> {
    print_exactly(&e2e_reporter::any_json(value)?)
}

/// The same for text that is safe already, and must arrive byte for byte.
pub(crate) fn print_exactly(text: &str) -> Outcome<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Exit::Infrastructure.because(
            format!("cannot write to standard output: {error}. Check where it is redirected."),
        )),
        _ => Ok(()),
    }
}

/// Writes a line to standard error.
pub(crate) fn note(text: &str) {
    to_stderr(&inert_text(text));
}

pub(crate) fn warning(text: &str) {
    labelled("warning", AnsiColor::Yellow, text);
}

pub(crate) fn error(text: &str) {
    labelled("error", AnsiColor::Red, text);
}

fn labelled(label: &str, colour: AnsiColor, text: &str) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    to_stderr(&format!("{style}{label}:{style:#} {}", inert_text(text.trim_end())));
}

fn to_stderr(line: &str) {
    // There is nowhere to report a failure to report.
    let _ = writeln!(anstream::stderr().lock(), "{line}");
}

/// Rows in columns that line up, also when they hold double-width characters.
pub(crate) fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| inert_line(&cell))).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let pad = |(cell, width): (&String, usize)| {
            format!("{cell}{}", " ".repeat(width + 2 - measure_text_width(cell)))
        };
        format!("{}\n", row.iter().zip(widths).map(pad).collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}
