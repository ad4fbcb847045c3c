//! CSV and Excel. Each sheet is a table under its name.

use std::io::Cursor;

use calamine::{Data, Reader, Sheet, SheetVisible, Xls, Xlsx, XlsxError};

use super::{Outline, archive_of};

/// Cells further to the right are not read.
const LAST_COLUMN: usize = 199;

pub(super) fn read_csv(text: &str, outline: &mut Outline) -> Result<(), String> {
    // Excel writes the list separator of its country, and may say which in a first line.
    let first = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let delimiter =
        [b'\t', b';', b','].into_iter().max_by_key(|it| first.matches(char::from(*it)).count());
    let text = text.strip_prefix("sep=").and_then(|rest| rest.get(1..)).unwrap_or(text);
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter.unwrap_or(b','))
        .from_reader(text.as_bytes());
    outline.begin_table();
    for row in reader.records() {
        outline.add_row(&row.map_err(|error| error.to_string())?);
        if outline.is_full() {
            break;
        }
    }
    outline.end_table();
    Ok(())
}

/// It is read cell by cell, since one far cell would make a sheet of billions.
pub(super) fn read_xlsx(bytes: &[u8], outline: &mut Outline) -> Result<(), String> {
    archive_of(bytes)?;
    let mut read = || -> Result<(), XlsxError> {
        let mut book = Xlsx::new(Cursor::new(bytes))?;
        for name in shown_sheets(book.sheets_metadata()) {
            let mut cells = match book.worksheet_cells_reader(&name) {
                Err(XlsxError::NotAWorksheet(_)) => continue,
                other => other?,
            };
            begin_sheet(&name, outline);
            let (mut number, mut row) = (0, Vec::new());
            while let Some(cell) = cells.next_cell()? {
                let (own, column) = cell.get_position();
                if std::mem::replace(&mut number, own) != own {
                    outline.add_row(std::mem::take(&mut row));
                }
                if column as usize <= LAST_COLUMN {
                    row.resize(column as usize, String::new());
                    row.push(text_of(&cell.get_value().clone().into()));
                }
            }
            outline.add_row(row);
            outline.end_table();
        }
        Ok(())
    };
    read().map_err(|error| error.to_string())
}

pub(super) fn read_xls(bytes: &[u8], outline: &mut Outline) -> Result<(), String> {
    let mut book = Xls::new(Cursor::new(bytes)).map_err(|error| error.to_string())?;
    let shown = shown_sheets(book.sheets_metadata());
    for (name, sheet) in book.worksheets().into_iter().filter(|(name, _)| shown.contains(name)) {
        begin_sheet(&name, outline);
        sheet.rows().for_each(|row| outline.add_row(row.iter().map(text_of)));
        outline.end_table();
    }
    Ok(())
}

fn shown_sheets(all: &[Sheet]) -> Vec<String> {
    let shown = all.iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    shown.map(|sheet| sheet.name.clone()).collect()
}

fn begin_sheet(name: &str, outline: &mut Outline) {
    outline.push(name);
    outline.end_heading(1);
    outline.begin_table();
}

fn text_of(cell: &Data) -> String {
    match cell {
        Data::DateTime(time) if time.is_datetime() => {
            let (year, month, day, hour, minute, ..) = time.to_ymd_hms_milli();
            let date = (year >= 1900).then(|| format!("{year}-{month:02}-{day:02}"));
            let clock =
                (date.is_none() || hour + minute > 0).then(|| format!("{hour:02}:{minute:02}"));
            Vec::from_iter(date.into_iter().chain(clock)).join(" ")
        }
        other => other.to_string(),
    }
}
