//! Finds the loops of a listing, and the code that runs only at a fault.

use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A kernel's instructions, and the jumps and steps between them.
pub struct Code<'a> {
    lines: Vec<&'a str>,
    next: Vec<Vec<usize>>,
    /// Those that a thread can get to without a call, and that need not lead to a fault.
    usual: BTreeSet<usize>,
}

/// Some of the instructions.
pub struct Part<'a> {
    /// Each without its condition.
    pub instructions: Vec<&'a str>,
    /// How many loops they lie in.
    pub depth: usize,
}

fn unconditional(line: &str) -> &str {
    if line.starts_with('@') { line.split_once(' ').map_or(line, |parts| parts.1) } else { line }
}

impl<'a> Code<'a> {
    /// Reads what `nvdisasm` prints of one kernel.
    pub fn parse(listing: &'a str) -> Self {
        let (mut lines, mut labels) = (Vec::new(), HashMap::new());
        for line in listing.lines() {
            if let Some(label) = line.trim().strip_suffix(':') {
                labels.insert(label, lines.len());
            } else if let Some((_, instruction)) = line.split_once("*/") {
                lines.extend(instruction.trim().strip_suffix(';').map(str::trim));
            }
        }
        let successors = |(at, line): (usize, &&str)| {
            let name = unconditional(line);
            let is_jump = name.starts_with("BRA") && !name.starts_with("BRA.DIV")
                || name.starts_with("CALL") && line.contains("(.L_");
            let target =
                line.split(['(', ')']).nth(1).filter(|_| is_jump).map(|label| labels[label]);
            // A condition comes before the name, or as an operand before the label.
            let ends = ["BRA `", "EXIT", "RET", "BPT"].iter().any(|end| line.starts_with(end));
            Vec::from_iter(
                target.into_iter().chain((!ends && at + 1 < lines.len()).then_some(at + 1)),
            )
        };
        let next = Vec::from_iter(lines.iter().enumerate().map(successors));
        let mut is_doomed = Vec::from_iter(
            lines.iter().map(|line| line.starts_with("CALL") && line.contains("_fault")),
        );
        for at in (0..lines.len()).rev() {
            let may_exit = unconditional(lines[at]).starts_with("EXIT");
            is_doomed[at] |=
                !may_exit && !next[at].is_empty() && next[at].iter().all(|to| is_doomed[*to]);
        }
        let usual = reached(&next, 0, |at| !is_doomed[at]);
        Self { lines, next, usual }
    }

    /// All that runs unless there is a fault, but for padding and for subroutines, such as the slow path of a division.
    pub fn whole(&self) -> Part<'a> {
        self.part(&self.usual, 0)
    }

    /// The loops that have no other inside.
    pub fn innermost_loops(&self) -> Vec<Part<'a>> {
        let mut earlier = vec![Vec::new(); self.lines.len()];
        self.usual
            .iter()
            .for_each(|&from| self.next[from].iter().for_each(|&to| earlier[to].push(from)));
        let mut loops = BTreeMap::<_, BTreeSet<_>>::new();
        for &head in &self.usual {
            // Rare paths are placed at the end and jump back, so a jump closes a loop only if there
            // is no way to it but through its target.
            for &tail in earlier[head].iter().filter(|tail| **tail >= head) {
                if !reached(&self.next, 0, |at| at != head).contains(&tail) {
                    loops
                        .entry(head)
                        .or_default()
                        .extend(reached(&earlier, tail, |at| at != head).into_iter().chain([head]));
                }
            }
        }
        let around = |head| loops.values().filter(|body| body.contains(head)).count();
        let innermost = loops
            .iter()
            .filter(|(_, body)| loops.keys().filter(|head| body.contains(head)).count() == 1);
        innermost.map(|(head, body)| self.part(body, around(head))).collect()
    }

    fn part(&self, numbers: &BTreeSet<usize>, depth: usize) -> Part<'a> {
        let instructions = numbers.iter().map(|at| unconditional(self.lines[*at]));
        Part { instructions: instructions.filter(|line| !line.starts_with("NOP")).collect(), depth }
    }
}

/// Where the edges lead from `start`, by way of the instructions that are allowed.
fn reached(
    edges: &[Vec<usize>],
    start: usize,
    is_allowed: impl Fn(usize) -> bool,
) -> BTreeSet<usize> {
    let (mut seen, mut waiting) = (BTreeSet::new(), vec![start]);
    while let Some(at) = waiting.pop() {
        if is_allowed(at) && seen.insert(at) {
            waiting.extend(&edges[at]);
        }
    }
    seen
}

#[cfg(test)]
mod tests {
    use super::Code;

    #[test]
    fn a_loop_is_counted_without_its_fault_or_its_subroutine() {
        let listing = "\
            /*0*/ MOV R0, RZ ;\n.L_1:\n/*1*/ @P0 BRA `(.L_2) ;\n/*2*/ CALL.REL `($divide) ;\n\
            /*3*/ @P1 BRA `(.L_1) ;\n/*4*/ EXIT ;\n.L_2:\n/*5*/ MOV R4, R0 ;\n\
            /*6*/ CALL.REL `($se_fault) ;\n/*7*/ EXIT ;\n$divide:\n/*8*/ RET ;\n/*9*/ NOP ;";
        let code = Code::parse(listing);
        assert_eq!(code.whole().instructions.len(), 5);
        let loops = code.innermost_loops();
        assert_eq!(
            Vec::from_iter(loops.iter().map(|part| (part.instructions.len(), part.depth))),
            [(3, 1)]
        );
    }
}
