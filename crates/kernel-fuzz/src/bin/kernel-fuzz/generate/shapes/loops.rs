//! The shapes that are loops.

use super::super::Generator;
use super::super::types::Ty::*;
use super::{INDEX_TYPES, INPUTS};

impl Generator {
    pub(super) fn counted_loop(&mut self, waits: bool) {
        let (len, ty) = (self.rng.usize(1..9), self.pick(&[U8, I32, U32, U64]));
        self.line(format!("let mut own = [id as {ty}; {len}];"));
        for _ in 0..self.rng.u8(1..3) {
            let end = len + usize::from(self.chance(30) && self.takes_risk());
            let range = self.pick(&["0..#", "(0..#).rev()", "(0..#).step_by(2)", "1..#"]);
            self.line(format!(
                "'turns: for j in {} {{",
                range.replace('#', &format!("{end}usize"))
            ));
            for _ in 0..self.rng.u8(1..4) {
                let exit = self.pick(&["break", "continue"]);
                let line = match self.rng.u8(..8) {
                    0 => format!("if j == {} {{ {exit}; }}", self.rng.usize(..len)),
                    1 => format!("if own[j] % 3 == 0 {{ {exit}; }}"),
                    2 => format!("if j > 0 {{ own[j] += own[j - 1] / j as {ty}; }}"),
                    3 => format!(
                        "for k in 0..j {{ if own[k] > own[j] {{ {exit} 'turns; }} own[k] += 1; }}"
                    ),
                    4 => format!("own[h as usize % {len}] ^= 5;"),
                    _ => format!("own[j] += words[(id * {len} + j).min(words.len() - 1)] as {ty};"),
                };
                self.line(line);
            }
            self.line("h += own[j] as u64;");
            self.line("}");
            if waits {
                self.barrier();
            }
        }
        for at in self.places_in_row(len) {
            self.record(&format!("own[{at}]"), ty);
        }
    }

    pub(super) fn strided_loop(&mut self) {
        let (input, x) = (self.pick(&INPUTS), self.coordinate());
        let (ty, len) =
            (self.pick(&[Usize, Usize, U32, I32, U16, U8]), format!("{}.len()", input.0));
        // Near the limit, the step after the last one would wrap.
        let base = ty.literal(if self.chance(30) { ty.max() - 100 } else { 0 });
        let (start, end, step) = match self.rng.u8(..4) {
            0 => (x.into(), format!("{len}.min(100)"), self.pick(&["7", "16", "n + 1"])),
            1 => (x.into(), len.clone(), "width.min(100)"),
            2 => (format!("{x} * n"), format!("{x} * n + n"), "1"),
            _ => (format!("{x} * 5"), format!("{x} * 5 + words[id] as usize % 9"), "1"),
        };
        self.line(format!(
            "let (start, end) = ({base} + ({start}) as {ty}, {base} + ({end}) as {ty});"
        ));
        self.line("let end = end.min(start.saturating_add(120));");
        let is_while = self.chance(40);
        if is_while {
            self.line("let mut i = start;");
            self.line(format!("while i < end && i <= {ty}::MAX - ({step}) as {ty} {{"));
        } else {
            let range = self.pick(&["start..end", "start..end", "start..=end"]);
            self.line(format!("for i in ({range}).step_by({step}) {{").replace(".step_by(1)", ""));
        }
        let test = if self.takes_risk() { ">" } else { ">=" };
        self.line(format!("if (i - {base}) as usize {test} {len} {{ break; }}"));
        self.record_input(input, &format!("(i - {base}) as usize"));
        if is_while {
            self.line(format!("i += ({step}) as {ty};"));
        }
        self.line("}");
    }

    /// A slice of a slice, whose ends move from thread to thread at rates of their own.
    pub(super) fn window(&mut self) {
        let (input, x, len) = (self.pick(&INPUTS), self.coordinate(), self.rng.usize(1..6));
        let slice = input.0;
        let start = self.pick(&["#", "# + n", "# * 2", "40 - #", "# - 3"]).replace('#', x);
        let end = self.pick(&["start + @", "start + @", "20 + @", "# * 3", "50 - #"]);
        let end = end.replace('#', x).replace('@', &len.to_string());
        self.line(format!("let start = {start}; let end = {end};"));
        let slack = usize::from(self.takes_risk());
        self.line(format!(
            "if start < 999 && start <= end + {slack} && end <= {slice}.len() + {slack} {{"
        ));
        self.line(format!("for element in &{slice}[start..end] {{"));
        let path = self.pick(input.1);
        let ty = if matches!(path, ".double" | ".single") { F64 } else { input.2 };
        self.record(&format!("(*element){path}"), ty);
        self.line("}");
        self.line("}");
    }

    /// A loop down a column, which all threads run alike, and which uses an element that they hold.
    pub(super) fn column(&mut self) {
        let (x, width) = (self.coordinate(), self.pick(&["n", "total", "130", "1"]));
        let held = self.pick(&["id", "order[id] as usize", "id * 3"]);
        let wrap = if self.takes_risk() { "" } else { " % records.len()" };
        self.line("if !records.is_empty() {");
        self.line(format!("let (held, mut sum) = (records[({held}){wrap}], 0i32);"));
        let turns = self.pick(&["n % 23", "words.len() / 140", "n % 2"]);
        self.line(format!("for k in 0..{turns} {{"));
        self.line(format!("let at = k * {width} + {x};"));
        self.line("if at < words.len() { sum = sum * 3 + words[at]; }");
        let (half, test) = (self.pick(&["0", "1", "k % 2"]), self.lane_condition());
        self.line(format!("if {test} {{ sum ^= held.halves[{half}] as i32; }}"));
        self.record("held.halves[1]", I16);
        self.line("}");
        self.record("sum", I32);
        self.line("}");
    }

    pub(super) fn search(&mut self) {
        let (slice, ty) = (self.pick(&["words", "bytes"]), self.pick(&[Usize, Usize, U32, I32]));
        let middle = self.pick(&["low + (high - low) / 2", "(low + high) / 2"]);
        let extra = u8::from(self.takes_risk());
        self.line(format!("let (mut low, mut high) = (0{ty}, {slice}.len() as {ty} + {extra});"));
        self.line("while low < high {");
        self.line(format!("let middle = {middle};"));
        self.line(format!("let is_below = ({slice}[middle as usize] as i32) < words[id];"));
        self.line("if is_below { low = middle + 1; } else { high = middle; }");
        self.line("}");
        self.record("low", ty);
    }

    pub(super) fn merge(&mut self) {
        let turns = self.pick(&["3", "n % 9", "id % 5"]);
        let test = if self.takes_risk() { "<=" } else { "<" };
        self.line("let (mut a, mut b) = (order[id] as usize, id / 2);");
        self.line(format!("for _ in 0..{turns} {{"));
        self.line("if a >= words.len() { break; }");
        self.line(format!("if b {test} bytes.len() && (bytes[b] as i32) < words[a] {{"));
        self.record("bytes[b]", U8);
        self.line("b += 1;");
        self.line("} else {");
        self.record("words[a]", I32);
        self.line("a += 1;");
        self.line("}");
        self.line("}");
    }

    /// A loop whose ends have much in common, and which may wrap.
    pub(super) fn neighbourhood(&mut self) {
        let (ty, x) = (self.pick(&INDEX_TYPES), self.coordinate());
        let centre = self.pick(&[x, x, x, "global.y", "n", "words[id] % 50"]);
        let base = self.pick(&[0, 0, ty.max() - 30, ty.max() / 2]);
        self.line(format!("let c = {} + ({centre}) as {ty};", ty.literal(base)));
        let radius = self.pick(&["1", "2", "n % 5", "id % 3"]);
        self.line(format!("let r = ({radius}) as {ty};"));
        let (start, end) = self.pick(&[
            ("c - r", "c + r"),
            ("c - 1", "c + 2"),
            ("c", "c + 8"),
            ("c + 2", "c + r"),
            ("c * r", "(c + 1) * r"),
            ("c * 6", "c * 6 + 6"),
        ]);
        let (step, is_while) = (self.pick(&[1, 1, 1, 2, 3]), self.chance(40));
        let condition = self.pick(&["true", "true", "flag", "id % 3 != 1"]);
        self.line(format!("let (mut i, mut turns) = ({start}, 0);"));
        self.line(format!("if {condition} {{"));
        let range = self.pick(&["#..@", "#..@", "#..=@", "(#..@).rev()"]);
        let range = range.replace('#', start).replace('@', end);
        self.line(match (is_while, step) {
            (true, _) => format!("while i < {end} {{"),
            (false, 1) => format!("for i in {range} {{"),
            (false, _) => format!("for i in ({range}).step_by({step}) {{"),
        });
        // A span that is negative is a very long one.
        self.line("turns += 1; if turns > 20 { break; }");
        let input = self.pick(&INPUTS);
        let test = if self.takes_risk() { "<=" } else { "<" };
        self.line(format!("if (i as usize) {test} {}.len() {{", input.0));
        self.record_input(input, "i as usize");
        self.line("}");
        self.record("i", ty);
        if is_while {
            self.line(format!("i += {step};"));
        }
        self.line("}");
        self.line("}");
        if self.chance(40) {
            self.record("i", ty);
        }
    }

    /// The pairs of a transform, which come closer at each stage.
    pub(super) fn stages(&mut self) {
        let x = self.coordinate();
        let low = self.pick(&["# / half * half * 2 + # % half", "# * 2 - (# & (half - 1))"]);
        let first = self.pick(&["32", "n % 40"]);
        self.line(format!("let mut half = {first};"));
        self.line("while half > 0 {");
        self.line(format!("let low = {};", low.replace('#', x)));
        self.line("if low + half < words.len() {");
        self.record("(words[low] - words[low + half])", I32);
        self.line("}");
        self.line("half /= 2;");
        self.line("}");
    }

    /// Most of a kernel's accesses, to neighbours along y.
    pub(super) fn along_y(&mut self) {
        let test = if self.takes_risk() { "<=" } else { "<" };
        self.line("for j in 0..n % 3 + 1 { for k in 0..n % 2 + 1 {");
        self.line("let at = global.x * (n + j) + global.y + k;");
        for input in &INPUTS[..3] {
            self.line(format!("if at {test} {}.len() {{", input.0));
            self.record_input(*input, "at");
            self.line("}");
        }
        self.line("} }");
        self.shape();
    }
}
