//! The totals of each call site, and their text.

use std::{cmp::Reverse, collections::BTreeMap, fmt, time::Duration};

use super::{Phase, Step, Traffic};
use crate::runtime::Site;

/// A file, a line and a function.
type Key = (&'static str, u32, &'static str);

#[derive(Default)]
pub(super) struct Table {
    /// `None` has the work that no call is known to have queued.
    rows: BTreeMap<Option<Key>, Row>,
    uploads: Work,
    downloads: Work,
}

#[derive(Default)]
struct Row {
    calls: u64,
    host: Duration,
    compile: Duration,
    wait: Duration,
    device: Work,
    transferred: u64,
}

#[derive(Default)]
struct Work {
    steps: u64,
    bytes: u64,
    time: Duration,
}

impl Work {
    fn add(&mut self, step: Step, took: Duration) {
        self.steps += 1;
        self.bytes += step.bytes as u64;
        self.time += took;
    }

    fn gigabytes_per_second(&self) -> String {
        cell(self.bytes as f64 / self.time.as_nanos() as f64, 2)
    }
}

impl Table {
    fn row(&mut self, site: Option<Site>) -> &mut Row {
        let key = site.map(|Site { name, location }| (location.file(), location.line(), name));
        self.rows.entry(key).or_default()
    }

    pub fn add_phase(&mut self, site: Site, phase: Phase, took: Duration) {
        let row = self.row(Some(site));
        match phase {
            Phase::Call => (row.calls, row.host) = (row.calls + 1, row.host + took),
            Phase::Compile => row.compile += took,
            Phase::Wait => row.wait += took,
        }
    }

    pub fn add_step(&mut self, step: Step, took: Duration) {
        self.row(step.site).device.add(step, took);
        match step.traffic {
            Traffic::OnDevice => return,
            Traffic::Upload => self.uploads.add(step, took),
            Traffic::Download => self.downloads.add(step, took),
        }
        self.row(step.site).transferred += step.bytes as u64;
    }
}

/// A number, or a dash for nothing.
fn cell(number: f64, decimals: usize) -> String {
    if number.is_normal() { format!("{number:.decimals$}") } else { "-".to_owned() }
}

fn milliseconds(time: Duration) -> String {
    cell(time.as_secs_f64() * 1e3, 3)
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const HEADINGS: [&str; 7] =
            ["calls", "device ms", "GB/s", "host ms", "compile ms", "wait ms", "transfer B"];
        let is_busy = |row: &Row| row.device.steps > 0 || !(row.compile + row.wait).is_zero();
        let mut rows = Vec::from_iter(self.rows.iter().filter(|(_, row)| is_busy(row)));
        rows.sort_by_key(|(_, row)| Reverse(row.device.time));

        let total = |time: fn(&Row) -> Duration| milliseconds(self.rows.values().map(time).sum());
        writeln!(f, "anywarp profile")?;
        HEADINGS.iter().try_for_each(|heading| write!(f, "{heading:>11} "))?;
        writeln!(f, " site")?;
        for (key, row) in rows {
            let cells = [
                row.calls.to_string(),
                milliseconds(row.device.time),
                row.device.gigabytes_per_second(),
                milliseconds(row.host),
                milliseconds(row.compile),
                milliseconds(row.wait),
                cell(row.transferred as f64, 0),
            ];
            cells.iter().try_for_each(|cell| write!(f, "{cell:>11} "))?;
            match key {
                Some((file, line, name)) => writeln!(f, " {file}:{line} {name}")?,
                None => writeln!(f, " elsewhere")?,
            }
        }
        let [device, host, compile, wait] = [
            total(|row| row.device.time),
            total(|row| row.host),
            total(|row| row.compile),
            total(|row| row.wait),
        ];
        writeln!(
            f,
            "{:11} {device:>11} {:11} {host:>11} {compile:>11} {wait:>11} {:11}  total",
            "", "", ""
        )?;
        for (what, work) in [("uploads", &self.uploads), ("downloads", &self.downloads)] {
            if work.bytes > 0 {
                let (time, rate) = (milliseconds(work.time), work.gigabytes_per_second());
                writeln!(f, "{what}: {} bytes in {time} ms, {rate} GB/s", work.bytes)?;
            }
        }
        Ok(())
    }
}
