//! Chains of adapters over iterators that are borrowed, used in part and then used again.

use super::{Generator, Ty};

/// An iterator expression, and what rustc knows of its type.
#[derive(Clone)]
struct Chain {
    text: String,
    /// Matches an item, and binds the variables of `digest`.
    pattern: String,
    /// A `u64` that tells the items apart.
    digest: String,
    is_double_ended: bool,
    has_len: bool,
    /// Whether `copied` may follow.
    may_copy: bool,
}

impl Generator {
    pub(super) fn probe_iterators(&mut self) {
        let first = self.any_word();
        self.line(format!("let list = [{first}, 2, 3, 5, 7, 11, 13, 17, 19, 23, 29];"));
        let (source, other) = (self.source(), self.source());
        let (chain, other) = (self.adapters(source, 1, &mut None), self.keep(other));
        let kept = self.keep(chain);
        self.use_in_parts(&kept, &other, 1);
        self.consume(&other);
    }

    fn source(&mut self) -> Chain {
        let (item, n) = (self.name("i"), self.any_below(12));
        let (mut pattern, mut digest) = (item.clone(), format!("{item} as u64"));
        let kind = self.rng.u8(..7);
        let text = match kind {
            0 => format!("(2..{n} as u32 + 1)"),
            1 => format!("(u8::MAX - {n} as u8..=u8::MAX)"),
            2 => format!("(i64::MIN..=i64::MIN + {n} as i64)"),
            3 => "list.into_iter()".into(),
            4 => {
                digest = format!("({item}[0] as u64 + 100 * {item}.len() as u64)");
                format!("list.{}({n} % 3 + 1)", self.pick(&["chunks", "chunks_exact", "windows"]))
            }
            _ => {
                pattern = format!("&{item}");
                format!("list[..{n}].iter()")
            }
        };
        Chain {
            text,
            pattern,
            digest,
            is_double_ended: true,
            has_len: kind != 2,
            may_copy: kind > 4,
        }
    }

    /// Adds up to `most` adapters. A `zip` may use up `partner`, which it then borrows.
    fn adapters(&mut self, mut chain: Chain, most: u8, partner: &mut Option<Chain>) -> Chain {
        for _ in 0..self.rng.u8(..=most).max(self.rng.u8(..=most)) {
            let adapter = match self.rng.u8(..12) {
                0..=2 if chain.is_double_ended => {
                    chain.text += ".rev()";
                    continue;
                }
                3 if chain.may_copy => {
                    chain.text += self.pick(&[".copied()", ".cloned()"]);
                    (chain.pattern, chain.may_copy) = (chain.pattern[1..].into(), false);
                    continue;
                }
                3 => {
                    let index = self.name("i");
                    chain.pattern = format!("({index}, {})", chain.pattern);
                    chain.digest = format!("({} * 13 + {index} as u64)", chain.digest);
                    "enumerate()".into()
                }
                4 | 5 => format!("skip({})", self.any_below(4)),
                6 | 7 => format!("step_by({} + 1)", self.any_below(3)),
                8 | 9 => {
                    let other = partner.take().unwrap_or_else(|| self.source());
                    chain = if self.chance(60) { zip(chain, other) } else { zip(other, chain) };
                    continue;
                }
                _ => {
                    chain.may_copy = false;
                    format!("take({})", self.any_below(8))
                }
            };
            chain.text = format!("{}.{adapter}", chain.text);
            chain.is_double_ended &= chain.has_len;
        }
        chain
    }

    /// Puts the iterator in a variable, and gives a borrow of that.
    fn keep(&mut self, chain: Chain) -> Chain {
        let name = self.name("it");
        self.line(format!("let mut {name} = {};", chain.text));
        let text =
            if self.chance(50) { format!("(&mut {name})") } else { format!("{name}.by_ref()") };
        Chain { text, ..chain }
    }

    /// Takes items from `kept` in several ways, and then the rest.
    fn use_in_parts(&mut self, kept: &Chain, partner: &Chain, depth: u8) {
        for _ in 0..self.rng.u8(1..=2 + depth) {
            let mut unused = (depth > 0).then(|| partner.clone());
            let chain = self.adapters(kept.clone(), 2 + 2 * depth, &mut unused);
            if depth > 0 && self.chance(25) {
                let inner = self.keep(chain);
                self.use_in_parts(&inner, partner, depth - 1);
                continue;
            }
            let passes = self.any_below(6);
            self.line(format!("let mut passes = {passes};"));
            self.line(format!("for {} in {} {{", chain.pattern, chain.text));
            self.record(&chain.digest, Ty::U64);
            self.line("if passes == 0 { break; }");
            self.line("passes -= 1;");
            self.line("}");
        }
        self.consume(kept);
    }

    fn consume(&mut self, chain: &Chain) {
        self.line(format!("for {} in {} {{", chain.pattern, chain.text));
        self.record(&format!("(!({}))", chain.digest), Ty::U64);
        self.line("}");
    }
}

fn zip(a: Chain, b: Chain) -> Chain {
    let has_len = a.has_len && b.has_len;
    Chain {
        text: format!("{}.zip({})", a.text, b.text),
        pattern: format!("({}, {})", a.pattern, b.pattern),
        digest: format!("({} * 17 + {})", a.digest, b.digest),
        is_double_ended: has_len && a.is_double_ended && b.is_double_ended,
        has_len,
        may_copy: false,
    }
}
