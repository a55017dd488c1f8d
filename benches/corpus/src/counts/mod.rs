//! Counts NVIDIA's machine code for a kernel and its twin. `README.md` has the method.

mod compare;

use std::path::{Path, PathBuf};
use std::{env, fs};

use machine_code::{Build, Code, Result, Tools};
use rayon::prelude::*;
use streamexecutor::backend::ir::lean::{Example, Launch, Target};
use streamexecutor::backend::ir::passes::Pipeline;
use streamexecutor::backend::ir::{Kernel, c};

/// An H100 and a newer GPU, for which NVRTC has different optimisers.
pub const ARCHITECTURES: [u32; 2] = [90, 120];

pub struct Counter {
    tools: Tools,
    keep: Option<PathBuf>,
}

/// A kernel's CUDA C, and that of its twin.
pub struct Pair {
    pub name: String,
    pub rust: String,
    pub c: String,
    pub fast_math: bool,
}

struct Row {
    hot: compare::Hot,
    builds: [Build; 2],
    instructions: [usize; 2],
}

/// The CUDA C of the form that a launch runs.
pub fn source(kernel: Kernel, launch: &impl Launch) -> String {
    let whole = Pipeline::default().analyse(kernel, None).expect("the macro has accepted it");
    let for_example =
        |example: &dyn Launch| Pipeline::default().lean(&whole, Target::Cuda, example);
    let loaded = for_example(&Example::of(&whole.kernel)).filter(|form| form.1.holds(launch));
    let lean = loaded.or_else(|| for_example(launch));
    c::write(&lean.map_or(whole, |form| form.0), c::Dialect::Cuda).text
}

impl Counter {
    /// It saves each source and its machine code in `keep`.
    pub fn new(nvdisasm: &Path, keep: Option<&Path>) -> Result<Self> {
        let nvrtc = env::var_os("STREAMEXECUTOR_NVRTC")
            .ok_or("counting needs STREAMEXECUTOR_NVRTC to be set")?;
        keep.map(fs::create_dir_all).transpose()?;
        Ok(Self { tools: Tools::new(Path::new(&nvrtc), nvdisasm)?, keep: keep.map(PathBuf::from) })
    }

    fn build(
        &self,
        name: &str,
        source: &str,
        entry: &str,
        architecture: u32,
        option: &str,
    ) -> Result<Build> {
        let build = self
            .tools
            .build(source, entry, architecture, option)
            .map_err(|error| format!("{name}: {error}"))?;
        if let Some(folder) = &self.keep {
            for (extension, text) in [("cu", source), ("ptx", &build.ptx), ("sass", &build.listing)]
            {
                fs::write(folder.join(format!("{name}-{architecture}.{extension}")), text)?;
            }
        }
        Ok(build)
    }

    fn row(&self, pair: &Pair, architecture: u32) -> Result<Row> {
        let option = if pair.fast_math { "--use_fast_math" } else { "--fmad=false" };
        let builds = [
            self.build(
                &pair.name,
                &pair.rust,
                &format!("rust_{}", pair.name),
                architecture,
                "--fmad=false",
            )?,
            self.build(&format!("{}-twin", pair.name), &pair.c, &pair.name, architecture, option)?,
        ];
        let codes = builds.each_ref().map(|build| Code::parse(&build.listing));
        let (hot, instructions) =
            (compare::hot(&codes[0], &codes[1]), codes.map(|code| code.whole().instructions.len()));
        Ok(Row { hot, builds, instructions })
    }

    /// The instructions in the longest of a generated kernel's most deeply nested loops.
    pub fn longest_loop(
        &self,
        name: &str,
        source: &str,
        entry: &str,
        architecture: u32,
    ) -> Result<usize> {
        let build = self.build(name, source, entry, architecture, "--fmad=false")?;
        let loops = Code::parse(&build.listing).innermost_loops();
        let longest = loops.iter().map(|part| (part.depth, part.instructions.len())).max();
        Ok(longest.ok_or("it has no loop")?.1)
    }

    /// Prints a table for one architecture.
    pub fn print(&self, pairs: &[Pair], architecture: u32) -> Result<()> {
        let rows: Vec<Row> =
            pairs.par_iter().map(|pair| self.row(pair, architecture)).collect::<Result<_>>()?;
        let title = format!("sm_{architecture}");
        println!(
            "\n{title:<20}{:>14}{:>16}{:>7}{:>12}{:>14}",
            "instructions", "hot loop", "ratio", "registers", "spills, bytes"
        );
        for (pair, Row { hot, builds: [own, twin], instructions: [rust, c] }) in
            pairs.iter().zip(&rows)
        {
            let in_loop = if hot.is_loop {
                format!("{:>9.1}{:>7}", hot.rust, hot.c)
            } else {
                format!("{:>9}{:>7}", "-", "-")
            };
            println!(
                "{:<20}{rust:>8}{c:>6}{in_loop}{:>7.2}{:>7}{:>5}{:>8}{:>6}",
                pair.name,
                hot.rust / hot.c,
                own.registers,
                twin.registers,
                own.spilled_bytes,
                twin.spilled_bytes
            );
        }
        let named = || pairs.iter().map(|pair| &*pair.name).zip(&rows);
        for (kind, is_loop, target) in
            [("Hot loops", true, 1.3), ("Kernels without loops", false, 1.25)]
        {
            let ratios = named().filter(|(_, row)| row.hot.is_loop == is_loop);
            summarise(
                kind,
                ratios.map(|(name, row)| (row.hot.rust / row.hot.c, name)).collect(),
                target,
            );
        }
        let spilling = named()
            .filter(|(_, row)| row.builds[0].spilled_bytes > 0 && row.builds[1].spilled_bytes == 0);
        println!(
            "Spills that the twin lacks: {:?}",
            Vec::from_iter(spilling.map(|(name, _)| name))
        );
        Ok(())
    }
}

fn summarise(kind: &str, mut ratios: Vec<(f64, &str)>, target: f64) {
    ratios.sort_by(|a, b| b.0.total_cmp(&a.0));
    let Some((highest, worst)) = ratios.first() else { return };
    let mean =
        (ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let above = ratios
        .iter()
        .filter(|(ratio, _)| *ratio > target)
        .map(|(ratio, name)| format!(" {name} {ratio:.2}"));
    let above = Vec::from_iter(above);
    println!(
        "{kind}: geometric mean {mean:.3} of {}, worst {highest:.2} ({worst}); {} above {target}{}",
        ratios.len(),
        above.len(),
        above.concat()
    );
}
