//! What a command costs, with all its descendants. This reads Linux's `/proc`.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::process::Group;

const TICKS_PER_SECOND: f64 = 100.0;

#[derive(Clone, Copy)]
pub(super) struct Time {
    pub(super) wall: f64,
    /// The whole machine's, and so the site's too.
    pub(super) cpu: f64,
}

/// Peaks, in megabytes. A page of memory that processes share is divided among them.
#[derive(Clone, Copy, Default)]
pub(super) struct Memory {
    pub(super) tree: f64,
    pub(super) own: f64,
}

pub(super) fn time(command: &mut Command, log: &Path) -> Result<Time> {
    let (started, busy) = (Instant::now(), busy_seconds()?);
    Group::run(command, log)?;
    Ok(Time { wall: started.elapsed().as_secs_f64(), cpu: busy_seconds()? - busy })
}

/// Sampling slows the command, so this is never the run that is timed.
pub(super) fn memory(command: &mut Command, log: &Path) -> Result<Memory> {
    let (mut group, mut peak) = (Group::start(command, log)?, Memory::default());
    loop {
        match group.status()? {
            Some(status) if status.success() => return Ok(peak),
            Some(status) => return Err(group.failure(status)),
            None => sleep(Duration::from_millis(200)),
        }
        peak.own = peak.own.max(megabytes(group.id()));
        peak.tree = peak.tree.max(family(group.id()).into_iter().map(megabytes).sum());
    }
}

/// The least, the median and the greatest.
pub(super) fn spread(values: impl IntoIterator<Item = f64>) -> [f64; 3] {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    [values.first(), values.get(values.len() / 2), values.last()]
        .map(|value| value.copied().unwrap_or(f64::NAN))
}

fn busy_seconds() -> Result<f64> {
    let stat = fs::read_to_string("/proc/stat").context("measuring needs Linux")?;
    let ticks = stat
        .split_whitespace()
        .skip(1)
        .take(7)
        .map(|ticks| ticks.parse::<f64>().unwrap_or_default());
    // The fourth and fifth figures are idle time.
    let busy = ticks.enumerate().filter(|(at, _)| ![3, 4].contains(at));
    Ok(busy.map(|(_, ticks)| ticks).sum::<f64>() / TICKS_PER_SECOND)
}

fn family(root: u32) -> Vec<u32> {
    let parents = fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
        let id: u32 = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
        Some((id, stat.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse::<u32>().ok()?))
    });
    let (parents, mut family, mut done) = (Vec::from_iter(parents), vec![root], 0);
    while let Some(&next) = family.get(done) {
        family.extend(parents.iter().filter(|(_, parent)| *parent == next).map(|(id, _)| id));
        done += 1;
    }
    family
}

fn megabytes(id: u32) -> f64 {
    let rollup = fs::read_to_string(format!("/proc/{id}/smaps_rollup")).unwrap_or_default();
    let kilobytes = rollup
        .lines()
        .find_map(|line| line.strip_prefix("Pss:")?.split_whitespace().next()?.parse::<f64>().ok());
    kilobytes.unwrap_or_default() / 1024.0
}
