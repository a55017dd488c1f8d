//! Expressions and closures.

use super::holes::operand;
use super::types::Type;
use super::{Context, INPUTS, Rule, Writer, iterators};

/// The holes of a leaf have simpler types than it has.
const LEAVES: &[Rule] = &[
    ("bool", "`I` `one < >= !=` `literal I`"),
    ("bool", "`I` % `one 2 3 5` `one == !=` 0"),
    ("bool", "`I` & `one 1 2 4` == 0"),
    ("char", "`u8` as char"),
    ("char", "char::from(`u8` % 75 + b'0')"),
    ("Level", "[Level::High, Level::Low, Level::Mid][`below 3`]"),
    ("Level", "if `bool` { Level::Mid } else { Level::`one Low High` }"),
    ("Ordering", "`I`.cmp(&`I`)"),
    ("Option<A>", "`bool`.then_some(`A`)"),
    ("Option<A>", "if `bool` { Some(`A`) } else { None }"),
    ("Option<I>", "`I`.checked_`one add sub mul div rem`(`I`)"),
    ("Result<A, B>", "if `bool` { Ok(`A`) } else { Err(`B`) }"),
    ("Shape<A>", "Shape::new(`u8`, `A`)"),
    ("Shape<A>", "if `bool` { Shape::Dot(`A`) } else { Shape::Empty }"),
    ("(A, B)", "(`A`, `B`)"),
    ("Pair<A, B>", "Pair { left: `A`, right: `B` }"),
    ("[A; 3]", "[`A`, `A`, `A`]"),
    ("[A; 3]", "std::array::from_fn::<_, 3, _>(|k~| `use k~: usize``A`)"),
    ("&[u8]", "&bytes[`below 50`..][..`below 8`]"),
    ("&[u8]", "&b\"a1 Zz9-q\"[`below 8`..]"),
    ("&[i32]", "&words[`below 50`..][..`below 8`]"),
    ("&[i32]", "&[3i32, -1, 4, 1, -5, 9, 2][..`below 8`]"),
];

const BRANCHES: &[Rule] = &[
    // Control and patterns.
    ("T", "if `bool` { `T` } else { `T` }"),
    ("T", "match `M` { `arms M => T` }"),
    ("T", "match `M` { `arms M => T` }"),
    ("T", "match `A` { `arms A => T` }"),
    ("T", "if `if M` { `T` }`end` else { `T` }"),
    ("T", "if `if M` && `bool` && `if A` { `T` }`end``end` else { `T` }"),
    ("T", "{ `let M`; `T` }"),
    ("T", "'out~: { if `if M` { break 'out~ `T`; }`end` `T` }"),
    (
        "T",
        "match &`Option<A>` { Some(r) if *r > `A` => `T`, &Some(`bind A`) => `T``end`, None => `T` }",
    ),
    (
        "T",
        "{ let mut m = `Shape<T>`; if let Shape::Dot(r) | Shape::Tagged { inner: r, .. } = &mut m { *r = `T`; } m.inner_or(`T`) }",
    ),
    ("bool", "matches!(`M`, `case M`)"),
    ("bool", "`bool` `one && || ^` `bool`"),
    ("bool", "`M` `one == != < <= > >=` `M`"),
    ("bool", "`A` `one == != < <= > >=` `A`"),
    ("T", "`T`.`one min max`(`T`)"),
    ("D", "if `bool` { Default::default() } else { `D` }"),
    // Options, results and orderings.
    ("T", "`Option<T>`.unwrap_or(`T`)"),
    ("T", "`Option<T>`.unwrap_or_else(|| `T`)"),
    ("D", "`Option<D>`.unwrap_or_default()"),
    ("T", "`Option<A>`.map_or(`T`, `A -> T`)"),
    ("T", "`Result<A, B>`.map_or_else(`B -> T`, `A -> T`)"),
    ("T", "`Result<T, B>`.unwrap_or_else(`B -> T`)"),
    (
        "T",
        "{ let mut m = `Option<T>`; let old = m.replace(`T`); if `bool` { m = None; } *m.get_or_insert(old.unwrap_or(`T`)) }",
    ),
    ("bool", "`Option<A>`.`one is_some_and is_none_or`(`A -> bool`)"),
    ("bool", "`Result<A, B>`.is_ok_and(`A -> bool`)"),
    ("bool", "`Ordering`.`one is_lt is_le is_eq is_ne is_ge is_gt`()"),
    ("Option<T>", "`Option<A>`.map(`A -> T`)"),
    ("Option<T>", "`Option<A>`.and_then(`A -> Option<T>`)"),
    ("Option<T>", "`Option<T>`.filter(`&T -> bool`)"),
    ("Option<T>", "`Option<T>`.`one or xor and`(`Option<T>`)"),
    ("Option<T>", "`Option<T>`.or_else(|| `Option<T>`)"),
    ("Option<T>", "`Option<Option<T>>`.flatten()"),
    ("Option<T>", "`Option<A>`.zip(`Option<B>`).map(`(A, B) -> T`)"),
    ("Option<T>", "`bool`.then(|| `T`)"),
    ("Option<T>", "`Result<T, B>`.ok()"),
    ("Option<T>", "`Result<A, T>`.err()"),
    ("Option<T>", "`fn A, I -> Option<T>`(`A`, `I`)"),
    ("Option<T>", "(|| { let q~ = `Option<A>`?; `use q~: A`Some(`T`) })()"),
    (
        "Option<T>",
        "{ let mut m = `Option<T>`; let old = m.take_if(|_| `bool`); if `bool` { old } else { m.take() } }",
    ),
    ("Result<T, E>", "`Option<T>`.ok_or(`E`)"),
    ("Result<T, E>", "`Result<A, E>`.map(`A -> T`)"),
    ("Result<T, E>", "`Result<T, B>`.map_err(`B -> E`)"),
    ("Result<T, E>", "`Result<A, E>`.and_then(`A -> Result<T, E>`)"),
    ("Result<T, E>", "`Result<T, B>`.or_else(`B -> Result<T, E>`)"),
    ("Result<T, E>", "`fn A, I -> Result<T, E>`(`A`, `I`)"),
    ("Result<I, E>", "`type I`::try_from(`J`).map_err(|_| `E`)"),
    ("Ordering", "`A`.cmp(&`A`).then(`Ordering`)"),
    ("Ordering", "`Ordering`.reverse().then_with(|| `Ordering`)"),
    ("Ordering", "`M`.partial_cmp(&`M`).unwrap_or(Ordering::Less)"),
    ("Ordering", "reals[`below 60`].partial_cmp(&p.an_f32).unwrap_or(`Ordering`)"),
    ("Ordering", "reals[`below 60`].total_cmp(&reals[`below 60`])"),
    // Numbers and characters.
    ("I", "`I` `one + - * ^ & |` `I`"),
    ("I", "`I`.`one wrapping_mul saturating_add saturating_sub saturating_mul`(`I`)"),
    ("I", "`I`.`one rotate_left wrapping_shl wrapping_shr`(`u32`)"),
    ("I", "`J`.`one leading_zeros trailing_zeros count_ones`() as `type I`"),
    ("I", "(`u64` as u128 * `u128` >> `below 128`) as `type I`"),
    ("I", "(`i128` `one / %` (`i64` as i128 * 2 + 3).max(1)) as `type I`"),
    ("I", "`u64`.isqrt() as `type I`"),
    ("I", "`type I`::try_from(`J`).unwrap_or(`one 0 7 100`)"),
    ("I", "`type I`::from_`one le be`_bytes(`I`.to_`one le be`_bytes().map(`u8 -> u8`))"),
    ("I", "`Level` as `type I`"),
    ("I", "`Ordering` as `type I`"),
    ("I", "`hash M` as `type I`"),
    ("u8", "`I`.to_`one le be`_bytes()[0]"),
    ("u8", "`u8`.to_ascii_`one lowercase uppercase`()"),
    ("u32", "u32::from_le_bytes([`u8`, `u8`, 0, `u8`])"),
    ("u32", "`char`.to_digit(`one 10 16 36`).unwrap_or(99)"),
    ("bool", "`char`.is_ascii_`one digit alphabetic uppercase whitespace hexdigit punctuation`()"),
    ("char", "`char`.to_ascii_`one lowercase uppercase`()"),
    ("char", "char::from_u32(`u32`).unwrap_or('?')"),
    ("Option<I>", "`I`.checked_`one add sub mul div rem_euclid`(`I`)"),
    ("Option<I>", "`I`.checked_`one shl shr pow`(`below 40` as u32)"),
    ("Option<I>", "`type I`::try_from(`J`).ok()"),
    // Closures and functions.
    (
        "T",
        "{ let f~ = `one move| |``bind A`: `type A`| `T``end`; `use f~: Fn<A, T>`if `bool` { f~(`A`) } else { `T` } }",
    ),
    ("T", "apply(`A`, `A -> T`)"),
    ("T", "twice(`T`, `T -> T`)"),
    ("T", "compose::<`type A`, _, _>(`A -> B`, `B -> T`)(`A`)"),
    ("T", "partial::<_, `type I`, _>(`A`, `A, I -> T`)(`I`)"),
    ("T", "(|`bind A`: `type A`| move |`bind I`: `type I`| `T``end``end`)(`A`)(`I`)"),
    ("T", "(if `bool` { `fn A -> T` } else { `fn A -> T` })(`A`)"),
    (
        "T",
        "{ let f: fn(`type T`) -> `type T` = if `bool` { `fn T -> T` } else { |e| e }; twice(`T`, f) }",
    ),
    ("T", "`fn M, I -> T`(`M`, `I`)"),
    (
        "I",
        "{ let ops: [fn(`type I`, `type I`) -> `type I`; 3] = [`type I`::wrapping_sub, std::cmp::max, |l, r| l ^ r]; ops[`below 3`](`I`, `I`) }",
    ),
    ("[T; 3]", "`[A; 3]`.map(`A -> T`)"),
    // Generic structs and traits.
    ("T", "`Pair<A, T>`.swap().left"),
    ("T", "`Shape<T>`.inner_or(`T`)"),
    ("T", "`[T; 3]`[`below 3`]"),
    ("Shape<T>", "`Shape<A>`.convert(`A -> T`)"),
    ("Shape<T>", "`Option<T>`.map_or(Shape::Empty, Shape::Dot)"),
    ("Pair<A, B>", "Pair { right: `B`, ..`Pair<A, B>` }"),
    ("Pair<A, B>", "`Pair<B, A>`.swap()"),
    ("I", "`impl A``A`.`one score weighed`() as `type I`"),
    ("I", "`impl M`rate(&`M`) as `type I`"),
    // Macros.
    ("T", "either!(`bool`, `T`, `T`)"),
    ("T", "least!(`T`, `T`, `T`)"),
    ("T", "with!(w~ = `A` => `use w~: A``T`)"),
    (
        "I",
        "{ let m~ = `I`; macro_rules! add~ { ($e:expr) => { $e * 3 + m~ }; } let m~ = `I`; `use m~: I`add~!(m~ - `I`) }",
    ),
    // Slices.
    (
        "T",
        "match `&[S]` { [] => `T`, &[e~] => `use e~: S``T`, &[e~, ref r~ @ ..] => `use r~: &[S]``T` }",
    ),
    (
        "T",
        "if let [.., e~, f~] = *`&[S]` && e~ `one < != >=` f~ { `use e~: S``T``end` } else { `T` }",
    ),
    (
        "T",
        "`&[S]`.`one split_first split_last`().map_or(`T`, |(&e~, r~)| `use r~: &[S]``use e~: S``T`)",
    ),
    ("T", "`&[S]`.get(`below 6`).map_or(`T`, `&S -> T`)"),
    (
        "T",
        "{ let own = `[S; 3]`; let s~ = if `bool` { &own[`below 4`..] } else { `&[S]` }; `use s~: &[S]``T` }",
    ),
    ("Option<S>", "`&[S]`.`one first last`().copied()"),
    ("bool", "`&[S]`.`one starts_with ends_with`(`&[S]`)"),
    ("bool", "`&[S]`.contains(&`S`)"),
    ("bool", "`&[S]` `one == < >=` `&[S]`"),
    ("&[S]", "if `bool` { `&[S]` } else { `&[S]` }"),
    ("&[S]", "`&[S]`.get(`below 4`..`below 7`).unwrap_or(`&[S]`)"),
    ("&[S]", "`&[S]`.split_at_checked(`below 5`).map_or(`&[S]`, |halves| halves.`one 0 1`)"),
    ("&[S]", "`&[S]`.as_chunks::<`one 2 3`>().1"),
    (
        "&[S]",
        "match `&[S]` { [_, rest @ .., _] if `bool` => rest, [rest @ .., 0..=5] | rest => rest }",
    ),
    ("&[S]", "`slices S`.`one next next_back last`().unwrap_or_default()"),
    ("&[S]", "longer(`&[S]`, `&[S]`)"),
];

impl Writer {
    pub fn value(&mut self, ty: &Type, size: usize) -> String {
        if ty.name == "bool" && !self.context.is_uniform && self.chance(25) {
            let uniform = Context { is_uniform: true, ..self.context };
            return self.within(uniform, |this| this.value(ty, size));
        }
        if size == 0 {
            return self.leaf(ty);
        }
        if let Some(known) = self.variable(40, |f| f.name == "Fn" && f.arguments[1] == *ty) {
            return format!("{}({})", known.name, self.value(&known.ty.arguments[0], size - 1));
        }
        let consumes = ty.is_plain() && self.chance(18);
        self.apply(if consumes { iterators::CONSUMERS } else { BRANCHES }, ty, size - 1)
    }

    fn leaf(&mut self, ty: &Type) -> String {
        if let Some(known) = self.variable(60, |other| other == ty) {
            known.name
        } else if ty.is_integer() {
            self.number(ty)
        } else {
            self.apply(LEAVES, ty, 0)
        }
    }

    /// An integer that comes from a variable of any type, an input or a literal.
    fn number(&mut self, ty: &Type) -> String {
        let (text, from) = match self.variable(85, |ty| ty.name != "Fn") {
            Some(known) if known.ty.arguments.is_empty() => (known.name, known.ty.name),
            Some(known) if !known.ty.is_plain() || self.chance(65) => {
                (operand(known.ty.hash(&known.name)), "u64".into())
            }
            _ if self.context.in_item || self.chance(12) => return self.literal(ty),
            _ => {
                let mut inputs = INPUTS.to_vec();
                inputs.retain(|&(.., is_uniform)| is_uniform || !self.context.is_uniform);
                let (text, from, _) = self.pick(&inputs);
                (text.into(), from.into())
            }
        };
        if from == ty.name { text } else { format!("{text} as {ty}") }
    }

    pub fn literal(&mut self, ty: &Type) -> String {
        match self.rng.u8(..12) {
            0 => format!("{ty}::MAX"),
            1 if ty.name.starts_with('i') => format!("{ty}::MIN"),
            2 | 3 if ty.name.starts_with('i') => format!("-{}{ty}", self.rng.u8(1..9)),
            4 => format!("{}{ty}", self.rng.u8(..128)),
            _ => format!("{}{ty}", self.rng.u8(1..12)),
        }
    }

    pub fn below(&mut self, limit: usize) -> String {
        if self.chance(20) {
            return format!("{}usize", self.rng.usize(limit / 2..limit));
        }
        format!("{} % {limit}", operand(self.number(&Type::parse("usize"))))
    }

    /// Each parameter has a prefix, which is `&` if it is passed by reference.
    pub fn closure(&mut self, parameters: &[(&str, Type)], result: &Type, size: usize) -> String {
        if let [("", parameter)] = parameters {
            let signature = [parameter.clone(), result.clone()];
            if let Some(known) = self.variable(60, |f| f.name == "Fn" && f.arguments == signature) {
                return known.name;
            }
            if parameter.is_plain() && self.chance(10) {
                return self.function(parameters, result, size);
            }
        }
        let capture = if self.context.must_move || self.chance(25) { "move " } else { "" };
        self.scoped(|this| {
            let patterns =
                parameters.iter().map(|(by, ty)| by.to_string() + &this.pattern(ty, false));
            let patterns = patterns.collect::<Vec<_>>().join(", ");
            format!("{capture}|{patterns}| {}", this.value(result, size))
        })
    }
}
