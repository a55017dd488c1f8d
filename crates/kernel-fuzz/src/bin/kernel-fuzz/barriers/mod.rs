//! Holds the debug device against Oclgrind, by removing each `sync_threads()` in turn.
//!
//! Every workload that loads the barrier is run on both. The debug device must report a race in
//! each run in which Oclgrind does, and none while all barriers are there. It may report more: the
//! generated C has barriers of its own, which can stand in for the one that is gone.

#[expect(dead_code, reason = "only the patched copy calls its functions")]
mod probe;
mod workloads;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::time::Duration;

use crate::Result;
use workloads::{Detector, Run, Runner, Workload};

/// The folders whose every barrier some workload must load.
const SOURCES: [&str; 4] = [
    "crates/streamexecutor-cli/src",
    "crates/streamexecutor-conformance/src",
    "crates/streamexecutor/examples",
    "examples/gpt2/src",
];

/// The verdict on a run in which nothing was removed.
const UNLOADED: &str = "unloaded";

/// A file under the workspace, and a line.
type Barrier = (String, u32);

struct Check {
    runner: Runner,
    /// For a run of an original.
    limit: Duration,
    /// The longer of the times that each workload's original took on the two.
    times: BTreeMap<String, Duration>,
    /// The runs that Oclgrind neither ended nor found a race in.
    unended: usize,
    failures: Vec<String>,
}

pub fn check(workspace: &Path, filter: &str, limit: Duration) -> Result<()> {
    let runner = Runner::build(workspace, filter)?;
    runner.require_oclgrind()?;
    let workloads = runner.workloads(filter)?;
    if workloads.is_empty() {
        return Err("no workload matches; try `check language::`, `bench` or `example`".into());
    }

    let mut check =
        Check { runner, limit, times: BTreeMap::new(), unended: 0, failures: Vec::new() };
    let loaders = check.originals(&workloads)?;
    if filter.is_empty() {
        let mut written = BTreeSet::new();
        SOURCES.iter().try_for_each(|folder| find_barriers(workspace, folder, &mut written))?;
        for (file, line) in written.iter().filter(|barrier| !loaders.contains_key(barrier)) {
            check.failures.push(format!("no workload loads the barrier at {file}:{line}"));
        }
    }

    println!("{:<64} {:<9} {:<9} Workload", "Barrier removed", "Oclgrind", "Debug");
    let (mut by_oclgrind, mut by_debug) = (0, 0);
    for ((file, line), workloads) in &loaders {
        let (mut oclgrind, mut debug) = (false, false);
        for workload in workloads {
            let races = check.without(&format!("{file}:{line}"), workload)?;
            (oclgrind, debug) = (oclgrind || races[0], debug || races[1]);
        }
        by_oclgrind += usize::from(oclgrind);
        by_debug += usize::from(debug);
    }
    println!(
        "{} barriers in {} workloads: Oclgrind finds a race without {by_oclgrind} of them, and the \
         debug device without {by_debug}; Oclgrind did not end in {} runs",
        loaders.len(),
        workloads.len(),
        check.unended
    );
    if by_oclgrind == 0 {
        check.failures.push("Oclgrind found no race, so nothing was compared".into());
    }
    check.runner.remove_scratch()?;
    if check.failures.is_empty() { Ok(()) } else { Err(check.failures.join("\n").into()) }
}

impl Check {
    /// Runs each workload as it was written, and gives those that load each barrier.
    fn originals<'a>(
        &mut self,
        workloads: &'a [Workload],
    ) -> Result<BTreeMap<Barrier, Vec<&'a Workload>>> {
        let mut loaders = BTreeMap::<_, Vec<_>>::new();
        for workload in workloads {
            let run = self.original(workload, Detector::Debug)?;
            let barriers = BTreeSet::from_iter(run.logged(probe::KEPT));
            if !barriers.is_empty() {
                // Otherwise a race that it always reports would be put down to a removal.
                self.original(workload, Detector::Oclgrind)?;
            }
            for barrier in barriers {
                let (file, line) = barrier.rsplit_once(':').ok_or("the probe's log is damaged")?;
                loaders.entry((file.into(), line.parse()?)).or_default().push(workload);
            }
        }
        Ok(loaders)
    }

    fn original(&mut self, workload: &Workload, on: Detector) -> Result<Run> {
        let run = self.runner.run(workload, on, None, self.limit)?;
        let time = self.times.entry(workload.name.clone()).or_default();
        *time = run.time.max(*time);
        let problem = match (&run.race, run.has_passed) {
            (Some(race), _) => format!("races: {race}"),
            (None, None) => "runs out of time".into(),
            // It may have stopped short of a race or a barrier.
            (None, Some(false)) => format!("fails:\n{}", run.output.trim_end()),
            (None, Some(true)) => return Ok(run),
        };
        let on = if on == Detector::Debug { "the debug device" } else { "Oclgrind" };
        self.failures.push(format!("on {on}, the original of `{}` {problem}", workload.name));
        Ok(run)
    }

    /// Prints a row, and gives whether Oclgrind and the debug device have found a race.
    fn without(&mut self, barrier: &str, workload: &Workload) -> Result<[bool; 2]> {
        // Oclgrind runs one thread until its next barrier, so without one it may wait for ever.
        let limit = 4 * self.times[&workload.name] + Duration::from_secs(10);
        let oclgrind = self.runner.run(workload, Detector::Oclgrind, Some(barrier), limit)?;
        let debug = self.runner.run(workload, Detector::Debug, Some(barrier), limit)?;
        self.unended += usize::from(oclgrind.race.is_none() && oclgrind.has_passed.is_none());
        let (name, verdicts) = (&workload.name, [verdict(&oclgrind), verdict(&debug)]);
        println!("{barrier:<64} {:<9} {:<9} {name}", verdicts[0], verdicts[1]);
        let problem = match (&oclgrind.race, &debug.race) {
            (Some(_), None) => {
                let instead = debug.logged(probe::FOUND).next().unwrap_or("nothing");
                Some(format!("only Oclgrind finds a race; the debug device finds {instead}"))
            }
            _ if verdicts.contains(&UNLOADED) => Some("a run did not load its kernel".into()),
            _ => None,
        };
        self.failures.extend(problem.map(|text| format!("`{name}` without {barrier}: {text}")));
        Ok([oclgrind.race.is_some(), debug.race.is_some()])
    }
}

fn verdict(run: &Run) -> &'static str {
    match run.has_passed {
        _ if run.race.is_some() => "race",
        _ if run.logged(probe::REMOVED).next().is_none() => UNLOADED,
        Some(true) => "passes",
        Some(false) => "fails",
        None => "timeout",
    }
}

/// Adds each line under `path` that calls `sync_threads`.
fn find_barriers(workspace: &Path, path: &str, found: &mut BTreeSet<Barrier>) -> Result<()> {
    let full = workspace.join(path);
    if full.is_dir() {
        for entry in fs::read_dir(full)? {
            find_barriers(workspace, &format!("{path}/{}", entry?.file_name().display()), found)?;
        }
    } else if path.ends_with(".rs") {
        for (text, line) in fs::read_to_string(full)?.lines().zip(1..) {
            if text.split("//").next().is_some_and(|code| code.contains("sync_threads()")) {
                found.insert((path.into(), line));
            }
        }
    }
    Ok(())
}
