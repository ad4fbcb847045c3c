//! The records that were made, as a table with one row for each chain.

use e2e_config::spelled;

use crate::report::{Chain, Made};

/// Texts in rows and columns.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecordTable {
    /// Each names a kind of record and one of its fields. The kind that was asked for comes first.
    pub columns: Vec<String>,
    /// Each has a cell for every column.
    pub rows: Vec<Vec<String>>,
}

impl Made {
    /// The records that are still there.
    pub fn table(&self) -> RecordTable {
        let chains = Vec::from_iter(self.chains.iter().map(cells_of).filter(|it| !it.is_empty()));
        let mut columns = Vec::new();
        for (column, _) in chains.iter().flatten() {
            columns.extend((!columns.contains(column)).then(|| column.clone()));
        }
        let row = |cells: &Vec<(String, String)>| {
            let cell = |column| cells.iter().find(|(own, _)| own == column).map(|it| it.1.clone());
            columns.iter().map(|column| cell(column).unwrap_or_default()).collect()
        };
        RecordTable { rows: chains.iter().map(row).collect(), columns }
    }
}

fn cells_of(chain: &Chain) -> Vec<(String, String)> {
    let records = Vec::from_iter(chain.records.iter().rev().filter(|record| !record.removed));
    let each = records.iter().enumerate().flat_map(|(at, record)| {
        let kind = match records[..at].iter().filter(|other| other.kind == record.kind).count() {
            0 => record.kind.clone(),
            before => format!("{} {}", record.kind, before + 1),
        };
        record.fields.iter().map(move |(name, value)| (format!("{kind} {name}"), spelled(value)))
    });
    each.collect()
}

impl RecordTable {
    /// As CSV with this delimiter. A cell that a spreadsheet would run as a formula begins with `'`.
    pub fn delimited(&self, delimiter: u8) -> String {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        let inert = |cell: &String| {
            let is_a_formula =
                cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
            if is_a_formula { format!("'{cell}") } else { cell.clone() }
        };
        for row in [&self.columns].into_iter().chain(&self.rows) {
            // Writing to memory fails only for rows of different lengths.
            let _ = writer.write_record(row.iter().map(inert));
        }
        String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::report::Record;

    #[test]
    fn each_chain_is_a_row_and_no_cell_is_a_formula() {
        let record = |kind: &str, name: &str| Record {
            kind: kind.to_owned(),
            fields: [("name".to_owned(), json!(name))].into_iter().collect(),
            ..Record::default()
        };
        let chains = [
            vec![record("user", "a, b"), record("user", "-2"), record("order", "=cmd()")],
            vec![record("user", "c")],
        ];
        let made = Made::of(chains.map(|records| Chain { records, ..Chain::default() }).into());
        assert_eq!(
            made.table().delimited(b','),
            "order name,user name,user 2 name\n'=cmd(),-2,\"a, b\"\n,c,\n"
        );
    }
}
