//! Kernels made of the shapes that the host's own passes look for: rows, indices that are affine
//! except at an edge, 64-bit numbers that nearly fit 32, and loops that can be counted.
//!
//! Any input but `words` and `order` may be tiny, so a load has a guard unless a risk is taken.

mod loops;

use fastrand::Rng;
use kernel_fuzz::inputs::OWNED;

use super::Generator;
use super::types::Ty::{self, *};

const INPUTS: [(&str, &[&str], Ty); 5] = [
    ("bytes", &[""], U8),
    ("words", &[""], I32),
    ("reals", &[""], F32),
    ("order", &[""], U32),
    ("records", &[".wide", ".halves[0]", ".halves[1]", ".double", ".single"], U64),
];

/// The slices in which each thread owns a row. It starts at the slice's name and `_at`.
const OUTPUTS: [(&str, Ty); 4] = [("o8", I8), ("o16", U16), ("o32", F32), ("hashes", U64)];

const INDEX_TYPES: [Ty; 11] = [U8, I8, U16, I16, U32, U32, I32, I32, Usize, Usize, Isize];

/// A block that is narrow, ragged or whole gangs, or none.
pub fn block(rng: &mut Rng, rank: usize) -> Option<[usize; 3]> {
    let blocks: &[[usize; 2]] = match rank {
        1 => &[[1, 1], [3, 1], [8, 1], [16, 1], [24, 1], [32, 1], [48, 1], [64, 1], [100, 1]],
        _ => &[[8, 8], [4, 16], [3, 5], [16, 4], [24, 2], [32, 3]],
    };
    let [x, y] = blocks[rng.usize(..blocks.len())];
    (rng.u8(..10) < 7).then_some([x, y, 1])
}

impl Generator {
    pub fn shapes(&mut self) {
        // A row's checks are made together, so faults matter more here than elsewhere.
        self.risks_left = if self.chance(50) { 2 } else { 0 };
        self.line("let width = grid.x * size.x;");
        for output in 0..OUTPUTS.len() {
            self.deal_rows(output);
        }
        if !self.cooperates && self.chance(40) {
            let exit = self.pick(&["id + n >= total", "id < n % 7", "id % 5 == 1", "global.x > n"]);
            self.line(format!("if {exit} {{ return; }}"));
        }
        match self.rng.u8(..60) {
            0 => self.long_body(),
            1 if self.cooperates => self.many_barriers(),
            2..=5 => self.overhanging_row(),
            6 | 7 => self.overhanging_window(),
            8..=37 if self.rank > 1 => self.along_y(),
            _ => (0..self.rng.u8(2..6)).for_each(|_| self.shape()),
        }
        self.line("cells[id] = (h ^ h >> 32) as u32;");
    }

    fn shape(&mut self) {
        if self.cooperates && self.chance(30) {
            return if self.chance(60) { self.tile_rows() } else { self.counted_loop(true) };
        }
        let is_masked = self.chance(25);
        let condition = self.lane_condition();
        self.line(if is_masked { format!("if {condition} {{") } else { "{".into() });
        match self.rng.u8(..36) {
            0..=2 => self.input_row(),
            3..=5 => self.output_row(),
            6..=11 => self.neighbour(),
            12 | 13 => self.nearly_narrow(),
            14 => self.shared_divisor(),
            15 => self.counted_loop(false),
            16 | 17 => self.strided_loop(),
            18 => self.search(),
            19..=21 => self.window(),
            22..=24 => self.column(),
            25 | 26 => self.partition(),
            27..=33 => self.neighbourhood(),
            34 => self.stages(),
            _ => self.merge(),
        }
        self.line("}");
    }

    /// A kernel that does not cooperate cannot tell its blocks apart.
    fn coordinate(&mut self) -> &'static str {
        match self.cooperates && self.chance(60) {
            true => self.pick(&["t", "local.x", "local.x"]),
            false => self.pick(&["id", "id", "global.x", "(block_idx().x * size.x + local.x)"]),
        }
    }

    fn lane_condition(&mut self) -> String {
        let x = self.coordinate();
        let test = self.pick(&[
            "# < n",
            "# >= n",
            "# < 16",
            "# > 31",
            "# <= 32",
            "# % 3 != 0",
            "# & 8 == 0",
            "# / 16 == 1",
            "# - 3 < n",
            "# as i32 - 20 > p.an_i8 as i32 % 9",
            "# as u32 + (u32::MAX - 20) > 9",
            "words[id] & 1 == 0",
            "flag",
        ]);
        test.replace('#', x)
    }

    /// The elements that each thread owns.
    fn row_len(&self, output: usize) -> usize {
        [2, 3, 4, 6, OWNED][usize::from(self.ownership[output % 3] + output as u8 / 3) % 5]
    }

    fn deal_rows(&mut self, output: usize) {
        let (slice, len) = (OUTPUTS[output].0, self.row_len(output));
        let start = match self.rng.u8(..8) {
            0 => format!("order[id] as usize * {len}"),
            1 => format!("{slice}.len() - (id + 1) * {len}"),
            2 => format!("{slice}.len() - total * {len} + id * {len}"),
            3 => format!("id * ({len} + n % {})", OWNED + 1 - len),
            4 => format!("(id as u32 * {len}) as usize"),
            5 => format!("(id + n) % total * {len}"),
            _ => format!("id * {len}"),
        };
        let overshoots = self.chance(30) && self.takes_risk();
        let shift = if overshoots { " + p.parity as usize" } else { "" };
        self.line(format!("let {slice}_at = {start}{shift};"));
    }

    /// Mostly all of a row's places in order, and otherwise some of them in any.
    fn places_in_row(&mut self, len: usize) -> Vec<usize> {
        let mut places = Vec::from_iter(0..len);
        if self.chance(50) {
            self.rng.shuffle(&mut places);
            places.truncate(self.rng.usize(len.div_ceil(2)..=len));
        }
        places
    }

    fn record_input(&mut self, (slice, paths, ty): (&str, &[&str], Ty), index: &str) {
        let path = self.pick(paths);
        let ty = if matches!(path, ".double" | ".single") { F64 } else { ty };
        self.record(&format!("{slice}[{index}]{path}"), ty);
    }

    fn input_row(&mut self) {
        let (input, len, x) = (self.pick(&INPUTS), self.rng.usize(1..9), self.coordinate());
        let (slice, ty) = (input.0, self.pick(&[Usize, Usize, Usize, U32, I32, U16, U8]));
        let start = match self.rng.u8(..10) {
            0 => format!("order[id] as usize * {len}"),
            1 => format!("{slice}.len() - ({x} + 1) * {len}"),
            2 | 3 => format!("{slice}.len() - total * {len} + id * {len}"),
            4 => format!("{x} * (n % 9)"),
            5 => format!("{x} * {}", self.rng.u8(1..6)),
            6 => format!("words[id] as usize % ({slice}.len() + 1)"),
            _ => format!("{x} * {len}"),
        };
        self.line(format!("let at = ({start}) as {ty};"));
        let guard =
            format!("(at as usize) < {slice}.len() && at as usize + {len} <= {slice}.len()");
        let is_risky = self.takes_risk() || self.takes_risk();
        self.line(format!("if {guard}{} {{", if is_risky { " + 1" } else { "" }));
        let is_one_struct = input.1.len() > 1 && self.chance(70);
        for place in self.places_in_row(len) {
            let place = if is_one_struct { 0 } else { place };
            self.record_input(input, &format!("(at + {place}) as usize"));
            if !self.cooperates && self.chance(4) {
                self.line("if h % 7 == 0 { return; }");
            }
        }
        self.line("}");
    }

    /// Rows that reach one end of a slice, and in every other launch pass it by an element.
    /// It stands alone, because any other fault would hide a missing one here.
    fn overhanging_row(&mut self) {
        let (input, len) = (self.pick(&INPUTS[..3]), self.rng.usize(2..5));
        let (slice, ty) = (input.0, self.pick(&[Usize, Usize, U32, I32]));
        let row = self.pick(&["id", "id", "id", "(total - 1 - id)", "order[id] as usize"]);
        let is_at_end = self.chance(70);
        let start = match is_at_end {
            true => format!("{slice}.len() - total * {len} + {row} * {len} + p.parity as usize"),
            false => format!("{row} * {len} - p.parity as usize"),
        };
        self.line(format!("let at = ({start}) as {ty};"));
        self.line(format!("if total * {len} <= {slice}.len() {{"));
        // A row's first access keeps its own check, so the bad one comes last.
        for place in 0..len {
            let place = if is_at_end { place } else { len - 1 - place };
            self.record_input(input, &format!("(at + {place}) as usize"));
        }
        self.line("}");
    }

    fn output_row(&mut self) {
        let output = self.rng.usize(..OUTPUTS.len());
        let ((slice, ty), len) = (OUTPUTS[output], self.row_len(output));
        for _ in 0..self.rng.u8(1..4) {
            let stores = self.pick(&[0, 50, 100, 100]);
            for place in self.places_in_row(len) {
                let place = match self.rng.u8(..16) {
                    0 => format!("n % {len}"),
                    1 => format!("h as usize % {len}"),
                    _ => place.to_string(),
                };
                let (element, shift) = (format!("{slice}[{slice}_at + {place}]"), self.rng.u8(..9));
                let op = self.pick(&["=", "=", "=", "+="]);
                let store = format!("{element} {op} ((h >> {shift}) + id as u64) as {ty};");
                match self.chance(stores) {
                    true if self.chance(6) => self.line(format!("if h & 2 == 0 {{ {store} }}")),
                    true => self.line(store),
                    false => self.record(&element, ty),
                }
            }
        }
    }

    fn tile_rows(&mut self) {
        let (tile, len) = (self.name("tile"), self.rng.usize(1..6));
        let (ty, threads) = (self.pick(&[U8, I16, U32, U32, U64]), self.most_threads());
        let (layout, place) = match self.rng.bool() {
            true => (format!("[[{ty}; {len}]; {threads}]"), "[#][@]".to_owned()),
            false => (format!("[{ty}; {}]", len * threads), format!("[(#) * {len} + @]")),
        };
        let element = |row: &str, at: usize| {
            tile.clone() + &place.replace('#', row).replace('@', &at.to_string())
        };
        self.line(format!("let mut {tile} = shared::<{layout}>();"));
        let own = self.pick(&["t", "t", "threads - 1 - t"]);
        for at in 0..len {
            self.line(format!("{} = (h + (id * {}) as u64) as {ty};", element(own, at), at + 3));
        }
        self.barrier();
        let other = self.pick(&[
            "t + 1",
            "t - 1",
            "t ^ 1",
            "t ^ 16",
            "t / 16",
            "t % 32",
            "t * 2",
            "t + n",
            "t.saturating_sub(2)",
            "(t + 1) % threads",
            "words[id] as usize % threads",
        ]);
        self.line(format!("if {other} < threads {{"));
        for at in self.places_in_row(len) {
            self.record(&element(other, at), ty);
        }
        self.line("}");
    }

    /// A number that all threads share.
    fn shared_number(&mut self, ty: Ty) -> String {
        match self.rng.u8(..10) {
            0..=3 => ty.literal(self.pick(&[1, 2, 3, 5, 15, 16, 17, 31, 32, 48, 64, 100])),
            4 => self.literal(ty),
            5 => format!("(p.{} as {ty})", self.pick(&["an_i8", "an_u32", "an_i32", "an_i64"])),
            _ => format!("({} as {ty})", self.pick(&["n", "n", "width", "total", "(n - 20)"])),
        }
    }

    /// One step in the making of an index from `i`.
    fn index_step(&mut self, ty: Ty) -> String {
        let (k, m) = (self.shared_number(ty), self.shared_number(ty));
        let (limit, bits) = (ty.literal(ty.max() - self.rng.i128(0..40)), self.rng.u32(..8));
        match self.rng.u8(..26) {
            0 | 1 => format!("i + {k}"),
            2 | 3 => format!("i - {k}"),
            4 => format!("{k} - i"),
            5 => format!("i + {limit}"),
            6 => format!("i.min({k})"),
            7 => format!("{k}.max(i)"),
            8 => format!("(i - 2).clamp(0, {})", self.rng.u8(..100)),
            9 if ty.is_signed() => format!("(i - {k}).abs()"),
            9 | 10 => format!("i.saturating_sub({k})"),
            11 => format!("i.saturating_add({limit}) - {limit}"),
            12 => format!("if i < {k} {{ {m} - i }} else {{ i }}"),
            13 => format!("if i >= {k} {{ i - {k} }} else {{ i }}"),
            14 => format!("if i == 0 {{ {k} }} else {{ i - 1 }}"),
            15 | 16 => format!("if {k} != 0 && {k} + 1 != 0 {{ i % {k} }} else {{ i }}"),
            17 => format!("i {} {k}.max(1)", self.pick(&["/", "%"])),
            18 => format!("i / {k}.max(1) * {m} + i % {k}.max(1)"),
            19 => format!("i >> {bits}"),
            20 => format!("i & ({k} - 1)"),
            21 => format!("i {} {k}", self.pick(&["^", "|", "&", ">>"])),
            22 => format!("i * {}", self.pick(&[2, 3, 4, 16, 127])),
            23 => format!("i.rem_euclid({k}.max(1))"),
            24 => format!("if flag {{ i + {k} }} else {{ i.max({m}) }}"),
            _ => format!("i << {}", bits % 3),
        }
    }

    fn neighbour(&mut self) {
        let (mut ty, x) = (self.pick(&INDEX_TYPES), self.coordinate());
        self.line(format!("let mut i = {x} as {ty};"));
        for _ in 0..self.rng.u8(1..4) {
            let (step, condition) = (self.index_step(ty), self.lane_condition());
            match self.rng.u8(..10) {
                0 => self.line(format!("if {condition} {{ i = {step}; }}")),
                1 => self.line(format!("for _ in 0..n % 3 {{ i = {step}; }}")),
                2 | 3 => {
                    ty = self.pick(&INDEX_TYPES);
                    self.line(format!("let mut i = ({step}) as {ty};"));
                }
                _ => self.line(format!("i = {step};")),
            }
        }
        let input = self.pick(&INPUTS);
        let (len, reach) = (format!("{}.len()", input.0), self.pick(&[0, 0, 1, 2]));
        let index = match self.rng.u8(..5) {
            0 => format!("(i as usize).min({len} - 1)"),
            1 => format!("i as usize % {len}.max(1)"),
            _ => "i as usize".into(),
        };
        self.line(format!("let at = {index};"));
        let test = if self.takes_risk() { "<=" } else { "<" };
        self.line(format!("if at {test} {len} && at + {reach} {test} {len} {{"));
        (0..=reach).for_each(|place| self.record_input(input, &format!("at + {place}")));
        self.line("}");
        if self.chance(40) {
            self.record("i", ty);
        }
        if self.chance(15) {
            self.line("atomic_add(&mut tally[i as usize % 4], h as i32);");
        }
    }

    fn nearly_narrow(&mut self) {
        let ty = self.pick(&[U64, U64, Usize, I64]);
        for name in ["a", "b"] {
            let x = self.coordinate();
            let source = self.pick(&[
                "words[id] as u32",
                "words[id] as u32",
                "words[id]",
                "words[id] as u32 >> 1",
                "words[id] as u16",
                "words[id] as i16",
                "h as u32",
                "p.an_u32",
                x,
            ]);
            self.line(format!("let mut {name} = ({source}) as {ty};"));
        }
        for _ in 0..self.rng.u8(1..4) {
            let edge = self.pick(&[1, 3, 65_535, 65_537, (1 << 31) - 1, 1 << 31, (1 << 32) - 1]);
            let step = self.pick(&[
                "a + b",
                "a + b",
                "a - b",
                "a * b",
                "a + #",
                "a - #",
                "a * #",
                "a % #",
                "(a * b) >> @",
                "(a * #) >> @",
                "(a + b) >> 1",
                "a << @",
                "a >> @",
                "a / (b | 1).max(1)",
                "a.min(#) + 1",
                "a.max(b)",
                "a.saturating_sub(b)",
                "!a & #",
                "if a < b { b - a } else { a - # }",
            ]);
            let shift = self.pick(&["1", "16", "31", "32", "33", "63"]);
            let step = step.replace('#', &ty.literal(edge)).replace('@', shift);
            let target = self.pick(&["let mut a", "let mut a", "a", "b"]);
            self.line(format!("{target} = {step};"));
        }
        let result = self.pick(&["a", "a", "(a as u32)", "(a as i16)", "(a < b)", "(a as f32)"]);
        self.record(result, ty);
    }

    fn shared_divisor(&mut self) {
        let (ty, x) = (self.integer_type(), self.coordinate());
        let (divisor, op) = (self.shared_number(ty), self.pick(&["/", "%"]));
        let dividend = self.pick(&["words[id]", "words[id] as u32", "h", "h as i8", x]);
        self.line(format!("let (a, b) = (({dividend}) as {ty}, {divisor});"));
        let guard = format!("b != 0 && (a != {ty}::MIN || b + 1 != 0)");
        let guard = if self.takes_risk() { "true" } else { &guard };
        self.line(format!("if {guard} {{"));
        self.record(&format!("(a {op} b)"), ty);
        self.line("}");
    }

    /// As [`Self::overhanging_row`], where the one check is of a range.
    fn overhanging_window(&mut self) {
        let (input, len) = (self.pick(&INPUTS[..3]), self.rng.usize(1..5));
        let (slice, row) = (input.0, self.pick(&["id", "(total - 1 - id)"]));
        self.line(format!("if total + {len} <= {slice}.len() {{"));
        self.line(format!(
            "let at = {slice}.len() - total - {len} + 1 + {row} + p.parity as usize;"
        ));
        let range = self.pick(&["[at..][..#]", "[at..at + #]"]).replace('#', &len.to_string());
        self.record(&format!("{slice}{range}[0]"), input.2);
        self.line("}");
    }

    /// A branch whose sides each store to a place that the data chooses.
    fn partition(&mut self) {
        let output = self.rng.usize(..OUTPUTS.len());
        let ((slice, ty), len) = (OUTPUTS[output], self.row_len(output));
        let condition = self.lane_condition();
        for opening in [format!("if {condition} {{"), "else {".into()] {
            self.line(opening);
            if !self.cooperates && self.chance(10) {
                self.line("if h % 5 == 0 { return; }");
            }
            let (place, factor) = (self.pick(&["h", "words[id]", "order[id]"]), self.rng.u8(1..9));
            self.line(format!(
                "{slice}[{slice}_at + {place} as usize % {len}] = (h * {factor}) as {ty};"
            ));
            match self.rng.u8(..6) {
                0 => self.record(&format!("{slice}[{slice}_at]"), ty),
                _ => self.line(format!("h += {factor};")),
            }
            self.line("}");
        }
    }

    /// A body that the host cuts into functions, with exits from several of them.
    fn long_body(&mut self) {
        let heading = self.pick(&["for _ in 0..n % 3 + 1", "for _ in 0..id % 3 + 1"]);
        self.line(format!("{heading} {{"));
        for _ in 0..6 {
            for _ in 0..130 {
                let (shift, term) = (self.rng.u8(1..40), self.rng.u16(..));
                self.line(format!("h = (h ^ h >> {shift}) + {term};"));
            }
            let exits = ["break", "continue", "return"];
            let exit = self.pick(&exits[..if self.cooperates { 2 } else { 3 }]);
            let condition = self.pick(&["h % 11 == 0", "n % 8 == 0", "id % 16 > 13"]);
            self.line(format!("if {condition} {{ {exit}; }}"));
            self.line("{");
            self.neighbour();
            self.line("}");
        }
        self.line("}");
    }

    /// So many that each region becomes a function.
    fn many_barriers(&mut self) {
        for round in 0..34 {
            self.line("dynamic[t] = h as u32 + id as u32;");
            self.barrier();
            self.record(&format!("dynamic[(t + {round}) % threads]"), U32);
            self.barrier();
        }
        self.shape();
    }
}
