//! Writes a random kernel, and its reference, from a seed.
//!
//! Both are one text with a few [`either`] places, so they agree line for line. The kernel is well
//! typed, ends, has no data race, and has a barrier only where the whole block arrives. Nothing
//! that it stores depends on NaN bits, the sign of `min` or `max` of zeros, or the order of atomics.

mod boundaries;
mod control;
mod cooperation;
mod everyday;
mod expressions;
mod indices;
mod intervals;
mod language;
mod shapes;
mod statements;
mod turns;
mod types;
mod warps;

use fastrand::Rng;
use kernel_fuzz::inputs::{
    FIRST_EVERYDAY_SEED, FIRST_WARP_SEED, MAX_THREADS, SHAPES_SEEDS, random_block,
};

use control::Scope;
use cooperation::Exchange;
use types::Ty;

/// The share of kernels, in percent, that get operations which may fault.
const RISKY: u32 = 20;

/// The share that are short, and index one past a slice in some launches.
const OVERSHOOTING: u32 = 6;

/// The share that may have barriers.
const COOPERATIVE: u32 = 40;

/// The seeds whose kernels have barriers and blocks of two threads. PoCL 3.1 compiles those in
/// another way: it copies the code for each thread, where it otherwise loops over them.
const PAIRS: std::ops::Range<u64> = 500_000..language::FIRST_SEED;

/// How many statements a kernel has, besides its prologue and those that record results.
const STATEMENTS: std::ops::Range<usize> = 5..12;

const PARAMETERS: &str = "p: Params, n: usize, flag: bool, bytes: &[u8], words: &[i32], \
    reals: &[f32], records: &[Record], order: &[u32], o8: &mut [i8], o16: &mut [u16], \
    o32: &mut [f32], hashes: &mut [u64], cells: &mut [u32], tally: &mut [i32], \
    totals: &mut [u64], mut dynamic: SharedMemory<u32>";

const REFERENCE_PARAMETERS: &str = "Arguments { p, n, flag, bytes, words, reals, records, order, \
    mut o8, mut o16, mut o32, mut hashes, mut cells, mut tally, mut totals, mut dynamic }: Arguments";

pub struct Program {
    pub seed: u64,
    pub kernel: String,
    pub reference: String,
    pub rank: usize,
    pub block: Option<[usize; 3]>,
}

/// How much a value may differ between threads. Only `Uniform` is a promise; the others steer the
/// compiler towards its scalar, ramp and vector forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Spread {
    Uniform,
    Row,
    Affine,
    Varying,
}

/// A scalar that is in scope, or an array of them.
#[derive(Clone)]
struct Local {
    place: String,
    ty: Ty,
    spread: Spread,
    lens: Vec<usize>,
    assignable: bool,
    is_read: bool,
}

/// What is known inside the function being written.
#[derive(Default)]
struct Function {
    lines: Vec<String>,
    locals: Vec<Local>,
    scopes: Vec<Scope>,
    /// The result of a helper. The kernel has none.
    returns: Option<Ty>,
    exchanges: Vec<Exchange>,
}

struct Generator {
    rng: Rng,
    function: Function,
    items: Vec<String>,
    names: usize,
    statements_left: usize,
    risks_left: usize,
    cooperates: bool,
    probes_language: bool,
    /// Set while expressions must not touch memory.
    only_computes: bool,
    rank: usize,
    block: Option<[usize; 3]>,
    /// For each of [`indices::OUTPUTS`], how its elements are dealt out to the threads.
    ownership: [u8; 3],
}

/// Text that differs between the kernel and the reference.
fn either(kernel: &str, reference: &str) -> String {
    format!("«{kernel}¦{reference}»")
}

fn side(text: &str, which: usize) -> String {
    let parts = text.split(['«', '»']).enumerate();
    parts.filter_map(|(i, part)| part.split('¦').nth(if i % 2 == 0 { 0 } else { which })).collect()
}

pub fn program(seed: u64) -> Program {
    // Neighbouring seeds would otherwise start from neighbouring states.
    let mut rng = Rng::with_seed(seed).fork();
    let rank = [1, 1, 1, 2, 2, 3][rng.usize(..6)];
    let block = rng.bool().then(|| random_block(&mut rng, rank));
    let block = match seed {
        _ if SHAPES_SEEDS.contains(&seed) => shapes::block(&mut rng, rank),
        _ if PAIRS.contains(&seed) => Some([2, 1, 1]),
        FIRST_WARP_SEED.. if rank == 1 && rng.bool() => Some([32 * rng.usize(1..5), 1, 1]),
        _ => block,
    };
    let mut generator = Generator {
        function: Function::default(),
        items: Vec::new(),
        names: 0,
        statements_left: rng.usize(STATEMENTS),
        risks_left: if rng.u32(..100) < RISKY { 2 } else { 0 },
        cooperates: rng.u32(..100) < COOPERATIVE || PAIRS.contains(&seed),
        probes_language: (language::FIRST_SEED..SHAPES_SEEDS.start).contains(&seed),
        only_computes: false,
        rank,
        block,
        ownership: [(); 3].map(|()| rng.u8(..5)),
        rng,
    };
    let text = generator.module(seed);
    Program { seed, kernel: side(&text, 0), reference: side(&text, 1), rank, block }
}

impl Generator {
    fn module(&mut self, seed: u64) -> String {
        let block =
            self.block.map_or(String::new(), |[x, y, z]| format!("(block = ({x}, {y}, {z}))"));
        self.line(either(&format!("#[kernel{block}]"), ""));
        self.line(either(
            &format!("pub fn k{seed}({PARAMETERS}) {{"),
            &format!("pub async fn k{seed}({REFERENCE_PARAMETERS}) {{"),
        ));
        self.function.scopes.push(Scope::function(false));
        self.prologue();
        if seed >= FIRST_WARP_SEED {
            self.warps();
        } else if seed >= FIRST_EVERYDAY_SEED {
            self.everyday();
        } else if SHAPES_SEEDS.contains(&seed) {
            self.shapes();
        } else {
            self.random_body();
        }
        self.line("}");
        self.text()
    }

    fn random_body(&mut self) {
        if self.cooperates {
            self.declare_exchanges();
        }
        let known = self.function.locals.len();
        if self.chance(OVERSHOOTING) {
            // Any other check that cannot be proved would hide a wrong proof of this one.
            (self.statements_left, self.risks_left) = (1, 0);
            self.probe_boundary(true);
        }
        let is_guarded = !self.cooperates && self.chance(25);
        if is_guarded {
            let condition = self.condition(Spread::Varying, 0);
            self.line(format!("if {condition} || id % 3 == 0 {{"));
            self.split_function();
        }
        while self.statements_left > 0 {
            if self.chance(12) {
                self.statements_left = self.statements_left.saturating_sub(2);
                self.shared_loop();
            } else {
                self.statement();
            }
        }
        if self.risks_left == 2 {
            self.risky_statement();
        }
        self.record_since(known);
        self.line("hashes[id] = h;");
        if is_guarded {
            self.line("}");
        }
    }

    /// The module around what has been written.
    fn text(&mut self) -> String {
        let mut lines = vec![
            either("#[streamexecutor::kernels(import(kernel_fuzz::records))]", ""),
            "pub mod code {".into(),
            either(
                "use streamexecutor::{SharedMemory, thread::*};",
                "use kernel_fuzz::reference::*;",
            ),
            "use kernel_fuzz::records::*;".into(),
        ];
        lines.append(&mut self.items);
        lines.append(&mut self.function.lines);
        lines.push("}".into());
        let mut depth = 0;
        let indent = |line: String| {
            depth -= usize::from(line.starts_with('}'));
            let indented = format!("{:1$}{line}\n", "", 4 * depth);
            depth += usize::from(line.trim_end_matches('»').ends_with('{'));
            indented
        };
        lines.into_iter().map(indent).collect()
    }

    /// Numbers the thread in its block (`t` of `threads`) and in the grid (`id` of `total`).
    fn prologue(&mut self) {
        self.line("let (local, global, size, grid) = (thread_idx(), global_idx(), block_dim(), grid_dim());");
        if self.rank == 1 {
            self.line("let (t, threads, block) = (local.x, size.x, block_idx().x);");
            self.line("let (id, total) = (global.x, grid.x * size.x);");
        } else {
            self.line("let (t, threads) = ((local.z * size.y + local.y) * size.x + local.x, size.x * size.y * size.z);");
            self.line(
                "let block = (block_idx().z * grid.y + block_idx().y) * grid.x + block_idx().x;",
            );
            self.line(
                "let id = (global.z * grid.y * size.y + global.y) * grid.x * size.x + global.x;",
            );
            self.line("let total = threads * grid.x * grid.y * grid.z;");
        }
        self.line("let mut h = 0u64;");
    }

    /// The length of a shared array with an element for each thread.
    fn most_threads(&self) -> usize {
        self.block.map_or(MAX_THREADS, |block| block.iter().product())
    }

    fn in_kernel(&self) -> bool {
        self.function.returns.is_none()
    }

    fn line(&mut self, line: impl Into<String>) {
        self.function.lines.push(line.into());
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn spread(&mut self) -> Spread {
        use Spread::*;
        self.pick(&[Uniform, Uniform, Row, Affine, Affine, Varying, Varying, Varying, Varying])
    }

    /// Whether to write the next operation so that it may fault.
    fn takes_risk(&mut self) -> bool {
        let takes = self.risks_left > 0 && self.chance(25);
        self.risks_left -= usize::from(takes);
        takes
    }
}
