//! Iterators: their sources, adapters and consumers. Each is short and can be cloned.

use super::types::Type;
use super::{Rule, Writer};

/// The most rules of [`ADAPTERS`] in one chain. Each takes long to build.
const MOST_ADAPTERS: usize = 2;

/// What an iterator can do. Each includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Ability {
    Forward,
    Back,
    Exact,
}

/// The rules that can give each [`Ability`], by the type of their items.
type Table = [(Ability, &'static [Rule]); 3];

const SOURCES: Table = [
    (
        Ability::Forward,
        &[
            ("T", "(Walk { state: `T`, left: `below 6`, step: `fn T -> T` })"),
            ("T", "std::iter::successors(Some(`T`), `&T -> Option<T>`).take(`one 3 5`)"),
            ("I", "(`below 9` as `type I`..).take(`below 6`)"),
            ("u32", "digits(`u32`)"),
        ],
    ),
    (
        Ability::Back,
        &[
            ("I", "(`below 3` as `type I`..`below 9` as `type I`)"),
            ("I", "(`below 4` as `type I`..=`below 8` as `type I`)"),
            ("I", "(`type I`::MAX - `below 4` as `type I`..=`type I`::MAX)"),
            ("char", "('a'..=(b'a' + `below 6` as u8) as char)"),
        ],
    ),
    (
        Ability::Exact,
        &[
            ("T", "`[T; 3]`.into_iter()"),
            ("T", "(0..`below 7`).map(`usize -> T`)"),
            ("T", "`&[S]`.iter().map(`&S -> T`)"),
            ("T", "`slices S`.map(`&[S] -> T`)"),
            ("S", "`&[S]`.iter().`one copied cloned`()"),
            ("S", "`&[S]`.iter().copied()"),
            ("usize", "(`below 3`..`below 9`)"),
            ("u32", "(0..`below 8` as u32)"),
        ],
    ),
];

const ADAPTERS: Table = [
    (
        Ability::Forward,
        &[
            ("T", "`iter T`.`one take_while skip_while`(`&T -> bool`)"),
            ("T", "`iter T`.`one take skip`(`below 5`)"),
            // Its `nth` may go on after a `None`.
            ("T", "`iter T`.fuse().step_by(1 + `below 3`)"),
            ("T", "`iter A`.map_while(`A -> Option<T>`)"),
            (
                "T",
                "`iter A`.scan(`I`, move |state, e~| { `use e~: A`*state += `I`; let s~ = *state; `use s~: I``Option<T>` })",
            ),
            ("T", "`iter T`.cycle().take(`below 9`)"),
            ("T", "`iter A`.zip(`iter B`).map(`(A, B) -> T`)"),
            ("T", "`iter A`.enumerate().map(`(usize, A) -> T`)"),
            ("T", "every_other(`iter T`)"),
        ],
    ),
    (
        Ability::Back,
        &[
            ("T", "`same T`.filter(`&T -> bool`)"),
            ("T", "`same A`.filter_map(`A -> Option<T>`)"),
            ("T", "`same T`.chain(`same T`)"),
            ("T", "`same T`.chain(`Option<T>`)"),
            ("T", "std::iter::once(`T`).chain(`same T`)"),
            ("T", "`same A`.flat_map(move |`bind A`| `move same T`)"),
            ("T", "`same Option<T>`.flatten()"),
            ("T", "`same [T; 3]`.flatten()"),
            ("T", "`back T`.rev()"),
        ],
    ),
    (
        Ability::Exact,
        &[
            ("T", "`same A`.map(`A -> T`)"),
            ("T", "`same T`.`one fuse peekable`()"),
            ("T", "`exact T`.rev()"),
            ("T", "`exact T`.`one take skip`(`below 5`)"),
            ("T", "`exact T`.step_by(1 + `below 3`)"),
            ("T", "`exact A`.zip(`exact B`).map(`(A, B) -> T`)"),
            ("T", "`exact A`.enumerate().map(`(usize, A) -> T`)"),
        ],
    ),
];

const SLICES: &[Rule] = &[
    ("S", "`&[S]`.`one chunks chunks_exact rchunks windows windows`(1 + `below 3`)"),
    ("S", "`&[S]`.`one chunks chunks_exact windows`(`one 2 3`)"),
    ("S", "`&[S]`.as_chunks::<2>().0.iter().map(|pair| &pair[..])"),
];

pub const CONSUMERS: &[Rule] = &[
    ("T", "`iter A`.fold(`T`, `T, A -> T`)"),
    ("T", "`back A`.rfold(`T`, `T, A -> T`)"),
    ("T", "`iter T`.`one last min max next`().unwrap_or(`T`)"),
    (
        "T",
        "'found~: { for e~ in `iter A` { `use e~: A`if `bool` { break 'found~ `T`; } }`end` `T` }",
    ),
    ("I", "`iter I`.`one sum sum product`::<`type I`>()"),
    ("I", "`iter A`.count() as `type I`"),
    ("I", "`exact A`.len() as `type I`"),
    ("I", "`iter A`.position(`A -> bool`).map_or(99, |at| at as `type I`)"),
    ("I", "`exact A`.rposition(`A -> bool`).map_or(99, |at| at as `type I`)"),
    ("bool", "`iter A`.`one any all`(`A -> bool`)"),
    ("bool", "`iter A`.`one eq ne lt ge`(`iter A`)"),
    ("bool", "`iter A`.is_sorted()"),
    ("Ordering", "`iter A`.cmp(`iter A`)"),
    ("Option<T>", "`iter T`.`one last min max`()"),
    ("Option<T>", "`iter T`.nth(`below 4`)"),
    ("Option<T>", "`back T`.nth_back(`below 4`)"),
    ("Option<T>", "`iter T`.find(`&T -> bool`)"),
    ("Option<T>", "`back T`.rfind(`&T -> bool`)"),
    ("Option<T>", "`iter A`.find_map(`A -> Option<T>`)"),
    ("Option<T>", "`iter T`.reduce(`T, T -> T`)"),
    ("Option<T>", "`iter T`.`one min_by_key max_by_key`(`&T -> A`)"),
    ("Option<T>", "`iter T`.`one min_by max_by`(|l, r| r.cmp(l))"),
    ("Option<T>", "`iter A`.try_fold(`T`, `T, A -> Option<T>`)"),
    ("Option<I>", "`iter Option<I>`.sum::<Option<`type I`>>()"),
    ("Result<T, E>", "`iter A`.try_fold(`T`, `T, A -> Result<T, E>`)"),
];

impl Writer {
    pub fn iterator(&mut self, wanted: Ability, item: &Type, size: usize) -> String {
        let table = if size == 0 { SOURCES } else { ADAPTERS };
        let able = table.into_iter().filter(|&(ability, _)| ability >= wanted);
        let rules: Vec<_> = able.flat_map(|(_, rules)| rules).copied().collect();
        let (text, bindings) = self.choose(&rules, item);
        let same = ["iter ", "back ", "exact "][wanted as usize];
        self.expand(
            &text.replace("same ", same),
            bindings,
            size.min(MOST_ADAPTERS).saturating_sub(1),
        )
    }

    pub fn slices(&mut self, element: &Type, size: usize) -> String {
        self.apply(SLICES, element, size)
    }
}
