//! Compares two kernels' machine code, which the compiler may have unrolled differently.

use machine_code::{Code, Part};

/// What some instructions get done, whatever it takes to find the addresses and to go round.
#[derive(Clone, Copy)]
struct Work {
    /// Operations on floats, bytes of global and of other memory that are read, and bytes that are written.
    amounts: [f64; 4],
    instructions: f64,
}

impl Work {
    fn of(part: &Part<'_>) -> Self {
        let mut amounts = [0.0; 4];
        for line in &part.instructions {
            let mut words = line.split(' ').next().unwrap_or_default().split('.');
            let name = words.next().unwrap_or_default();
            let size = |word| match word {
                "U8" | "S8" => Some(1.0),
                "U16" | "S16" => Some(2.0),
                "64" => Some(8.0),
                "128" => Some(16.0),
                _ => None,
            };
            let bytes = words.find_map(size).unwrap_or(4.0);
            match name {
                "FADD" | "FMUL" | "FFMA" | "DADD" | "DMUL" | "DFMA" | "MUFU" => amounts[0] += 1.0,
                "LDG" | "LD" => amounts[1] += bytes,
                "LDS" | "LDL" => amounts[2] += bytes,
                "STG" | "STS" | "STL" | "ST" | "ATOM" | "ATOMG" | "ATOMS" | "RED" | "REDG" => {
                    amounts[3] += bytes
                }
                _ => {}
            }
        }
        Self { amounts, instructions: part.instructions.len() as f64 }
    }

    /// How many times as much as the other it does, by the first measure that both have.
    fn times(self, other: Self) -> f64 {
        self.amounts
            .iter()
            .zip(other.amounts)
            .find(|(own, other)| **own * other > 0.0)
            .map_or(1.0, |(own, other)| own / other)
    }

    /// How far it is from doing the same kind of work, in coarse steps.
    fn distance(self, other: Self) -> u32 {
        let times = self.times(other);
        let apart = self
            .amounts
            .iter()
            .zip(other.amounts)
            .map(|(own, other)| (own - other * times).abs() / (own + other * times).max(1.0));
        (8.0 * apart.sum::<f64>()) as u32
    }

    /// The instructions that it would take for the other's work.
    fn scaled_to(self, other: Self) -> f64 {
        self.instructions / self.times(other)
    }

    /// Of the loops that do this kind of work, the one with the fewest instructions for it. The others
    /// finish what unrolling leaves over, or look for a fault.
    fn best_of(self, loops: &[Work]) -> Option<Work> {
        let key = |work: &Work| (work.distance(self), (work.scaled_to(self) * 1e3) as u64);
        loops.iter().copied().min_by_key(key)
    }
}

/// The instructions of a kernel and of its twin for the same work.
pub struct Hot {
    pub rust: f64,
    pub c: f64,
    /// Whether they are of a loop, and not of the whole kernel.
    pub is_loop: bool,
}

/// The twin's hot loop is the longest of the most deeply nested.
pub fn hot(rust: &Code<'_>, c: &Code<'_>) -> Hot {
    let loops = [rust, c].map(Code::innermost_loops);
    let [own, theirs] = loops.each_ref().map(|loops| Vec::from_iter(loops.iter().map(Work::of)));
    let (whole, their_whole) = (Work::of(&rust.whole()), Work::of(&c.whole()));
    let longest = loops[1].iter().max_by_key(|part| (part.depth, part.instructions.len()));
    match longest.and_then(|part| Work::of(part).best_of(&theirs)) {
        Some(hot) => Hot {
            rust: hot.best_of(&own).unwrap_or(whole).scaled_to(hot),
            c: hot.instructions,
            is_loop: true,
        },
        None if own.is_empty() => {
            Hot { rust: whole.instructions, c: their_whole.instructions, is_loop: false }
        }
        None => {
            Hot { rust: whole.scaled_to(their_whole), c: their_whole.instructions, is_loop: false }
        }
    }
}
