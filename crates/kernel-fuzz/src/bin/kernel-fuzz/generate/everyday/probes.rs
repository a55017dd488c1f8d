//! The statements of a kernel. Each probe leaves what it has seen in the thread's hash, `h`.
//!
//! Only these have effects that a closure can see, or faults.

use super::Rule;

/// A theme that is here twice is twice as likely.
pub const THEMES: [&[&str]; 9] =
    [VALUES, VALUES, VALUES, CLOSURES, CHAINS, CHAINS, PARTLY_USED, REFERENCES, ROWS];

const VALUES: &[&str] = &[
    "let v = `M`;\nh = `hash M = v`;",
    "let v = `Option<A>`;\nh = `hash Option<A> = v`;",
    "let v = `Result<A, I>`;\nh = `hash Result<A, I> = v`;",
    "`let M`;\nh = `hash I`;",
    "h = `hash I` ^ `hash bool`;",
    "let v = `M`;\nh = match v { `arms M => u64` };",
    "if `if M` && `if A` && `bool` {\nh = `u64`;\n}",
    "let held = `u64`;\n`use held: u64`stir!(h; `u64`, held + h);",
    "let mut v = `M`;\nfor _ in 0..`below 5` {\nv = match v { `arms M => M` };\n}\nh = `hash M = v`;",
];

const CLOSURES: &[&str] = &[
    "let mut sum = `u64`;
    let mut f = |`bind A`: `type A`| { sum = sum * 31 + `u64`; `T` }`end`;
    if `bool` { f(`A`); }
    let v = f(`A`);
    h = `hash T = v` ^ sum;",
    "let mut s~ = `I`;
    let mut f = move || { `use s~: I`let by = `I`; s~ += by; s~`end` };
    f();
    let mut copy = f;
    if `bool` { f(); }
    h = `hash (I, I) = (f(), copy())` + s~ as u64;",
    "let mut next = counter(`u64`);
    for e~ in `iter A` { `use e~: A`if `bool` { h ^= next(`u64`); }`end` }
    h += twice(`u64`, &mut next) + next(1);",
    "let mut calls = 0u64;
    let v = twice(`T`, |`bind T`| { let mut add = |by| calls += by; if `bool` { add(`u64`); } add(1); `T` });
    h = `hash T = v` + calls;",
    "let f~ = |`bind A`: `type A`| -> `type T` { if `bool` { return `T`; } `T` }`end`;
    `use f~: Fn<A, T>``let I`;
    let v = f~(`A`);
    h = `hash T = v` ^ `hash T`;",
    "let mut f: fn(`type T`) -> `type T` = `fn T -> T`;
    let mut v = `T`;
    for k~ in 0..`below 4` { v = f(v); `use k~: usize`if `bool` { f = `fn T -> T`; } }
    h = `hash T = v`;",
    "let v = `Option<A>`.`one or xor`(`Option<A>`).map(|`bind A`| { h += 1; `T` }`end`).unwrap_or_else(|| { h *= 5; `T` });
    h ^= `hash T = v`;",
];

const CHAINS: &[&str] = &[
    "for e in `iter A` {\nh = h * 31 + `hash A = e`;\n}",
    "for e~ in `iter A` {\n`use e~: A`if `bool` { `one break continue`; }\nh = h * 31 + `hash A = e~`;\n}",
    "`iter A`.for_each(|e| h = h * 31 + `hash A = e`);",
    "let it = `iter A`;\nh = it.fold(7, |sum, e| sum * 31 + `hash A = e`);",
    "let it = `iter I`;\nh = it.`one sum product`::<`type I`>() as u64;",
    "let v = `iter A`.`one find skip_while`(`&A -> bool`).into_iter().`one last max min`();\nh = `hash Option<A> = v`;",
    // How far these run the closure with an effect is specified.
    "let it = `iter A`.inspect(|&e| h = h * 31 + `hash A = e`);
    let found = it.`one filter take_while skip_while`(`&A -> bool`).`one any all`(`A -> bool`);
    h += found as u64;",
    "let mut calls = 0u64;
    for e in `iter A`.map(|e| { calls += 1; e }).take(`below 5`) { h = h * 31 + `hash A = e`; }
    h ^= calls << 32;",
];

/// What a fused iterator gives after its end is specified.
const PARTLY_USED: &[&str] = &[
    "let mut it = `iter A`.fuse();\n`step A`\n`step A`\nh = h * 31 + it.count() as u64;",
    "let mut it = `back A`.fuse();
    `step A`
    if `bool` { h ^= `hash Option<A> = it.next_back()`; }
    for e in it { h = h * 31 + `hash A = e`; }",
    "let mut it = `exact A`;
    `step A`
    let last = it.nth_back(`below 3`);
    h = h * 31 + it.len() as u64 + `hash Option<A> = last`;
    `step A`",
    "let mut it = `iter A`.fuse().peekable();
    while let Some(e) = it.next_if(`&A -> bool`) { h = h * 31 + `hash A = e`; }
    if `bool` && let Some(&e) = it.peek() { h ^= `hash A = e`; }
    `step A`",
    "let mut cursor = Cursor::<_, `one 1 2`> { rest: `&[S]`, taken: 0 };
    let mut it = cursor.by_ref().copied();
    `step S`
    h = h * 31 + cursor.taken as u64 + cursor.rest.len() as u64 * 8;",
];

/// Statements that advance `it`, by the type of its items.
pub const STEPS: &[Rule] = &[
    ("T", "h = h * 31 + `hash Option<T> = it.next()`;"),
    ("T", "if `bool` { it.next(); }"),
    ("T", "if let Some(e) = it.nth(`below 3`) { h = h * 31 + `hash T = e`; }"),
    ("T", "for e in it.by_ref().take(`below 4`) { h = h * 31 + `hash T = e`; }"),
    ("T", "for e~ in &mut it { `use e~: T`h += 1; if `bool` { break; } }"),
    ("T", "h = h * 31 + it.by_ref().take_while(`&T -> bool`).count() as u64;"),
    ("T", "h = h * 31 + it.`one any all`(`T -> bool`) as u64;"),
    ("T", "h = h * 31 + it.position(`T -> bool`).unwrap_or(99) as u64;"),
    ("T", "while let Some(e) = it.next() && matches!(e, `case T`)`end` { h = h * 31 + `u64`; }"),
];

const REFERENCES: &[&str] = &[
    "let (mut first, mut second) = (`T`, `T`);
    let r = if `bool` { &mut first } else { &mut second };
    *r = { let old~ = *r; `use old~: T``T` };
    h = `hash [T; 3] = [first, second, first]`;",
    "let (mut first, mut second) = (`I`, `I`);
    let (mut r, mut s) = (&mut first, &mut second);
    for k~ in 0..`below 5` { `use k~: usize`if `bool` { std::mem::swap(&mut r, &mut s); } *r = *r * 3 + *s; }`end`
    *lesser(r, s) ^= `I`;
    h = `hash (I, I) = (first, second)`;",
    "let mut r~ = `&[S]`;
    while let [`one e~,rest@.. rest@..,e~ e~,_,rest@..`] = r~ { let e~ = *e~; `use e~: S`h = h * 31 + `u64`; r~ = if `bool` { rest } else { &rest[rest.len() / 2..] }; }
    h += r~.len() as u64;",
    "let mut best: Option<&`type S`> = None;
    for r in `&[S]` { let e~ = *r; `use e~: S`if best.is_none_or(|old| old `one < >=` r) && `bool` { best = Some(r); } }
    h = `hash Option<S> = best.copied()`;",
    "let (mut all, mut spare) = (`[T; 3]`, `T`);
    let mut r = all.get_mut(`below 5`);
    if `bool` { r = r.`one or xor`(Some(&mut spare)); }
    if let Some(r) = r { *r = `T`; }
    h = `hash [T; 3] = all` ^ `hash T = spare`;",
    "let mut own = `[u16; 3]`;
    let mut row = if `bool` { &mut own[..] } else { &mut o16[8 * id..][..`below 9`] };
    `edit u16`
    while let Some((r, rest)) = row.`one split_first_mut split_last_mut`() { *r += `u16`; row = rest; if `bool` { break; } }
    h = `hash [u16; 3] = own`;",
    "let mut both = `Pair<T, Option<T>>`;
    let r = match &mut both { Pair { right: Some(r), .. } if `bool` => r, Pair { left, .. } => left };
    let old = std::mem::replace(r, `T`);
    h = `hash Pair<T, Option<T>> = both` + (old < both.left) as u64;",
];

const ROWS: &[&str] = &[
    "let mut own: [_; `one 4 5 7`] = std::array::from_fn(|k~| `use k~: usize``T``end`);
    let row = &mut own[`below 3`..];
    `edit T`
    `edit T`
    for e in own { h = h * 31 + `hash T = e`; }",
    "let row = &mut o16[8 * id..][..`below 9`];\n`edit u16`\n`edit u16`",
    "let row = &mut o8[8 * id..8 * id + 8];\n`edit i8`\n`edit i8`",
];

/// Statements that change `row`, by the type of its elements. It may be empty.
pub const EDITS: &[Rule] = &[
    ("T", "{ let by = `below 9`.min(row.len()); row.rotate_`one left right`(by); }"),
    ("T", "row.sort_unstable();"),
    ("T", "row.sort_unstable_by(|l, r| r.cmp(l));"),
    ("T", "row.sort_unstable_by_key(|&e~| `use e~: T`(`A`, e~));"),
    (
        "T",
        "{ row.sort_unstable(); h = h * 31 + row.binary_search(&`T`).map_or_else(|at| at as u64, |_| 99); }",
    ),
    (
        "T",
        "{ row.sort_unstable(); let key = `T`; h = h * 31 + row.partition_point(|&e| e < key) as u64; }",
    ),
    ("T", "if row.len() > 3 { row.copy_within(`below 2`..2, `below 3`); }"),
    ("T", "if let Some(part) = row.get_mut(`below 3`..`below 7`) { part.reverse(); }"),
    ("T", "if let [first, .., last] = row && `bool` { std::mem::swap(first, last); }"),
    ("T", "if let Some(r) = row.`one first_mut last_mut`() { *r = `T`; }"),
    (
        "T",
        "for [l, r] in row.as_chunks_mut::<2>().0 { let e~ = *l; `use e~: T`(*l, *r) = (*r, `T`); }",
    ),
    (
        "T",
        "for part in row.`one chunks_mut chunks_exact_mut rchunks_mut`(1 + `below 3`) { part.rotate_left(1); }",
    ),
    ("T", "for (r, e) in row.iter_mut().zip(`iter T`) { *r = e; }"),
    (
        "T",
        "row.iter_mut().`one skip step_by take`(1 + `below 3`).for_each(|r| { let e~ = *r; `use e~: T`*r = `T`; });",
    ),
    (
        "T",
        "{ let (l, r) = row.split_at_mut(row.len() / 2); l.swap_with_slice(&mut r[..l.len()]); }",
    ),
];

/// The call that faults is on one line. It is the user's call that `std` reports for each of them.
pub const FAULTS: &[&str] = &[
    "let v = `Option<A>`.or(`Option<A>`).unwrap();\nh = `hash A = v`;",
    "let v = `Result<A, I>`.or(`Result<A, I>`).unwrap();\nh = `hash A = v`;",
    "let v = `iter A`.`one next last max`().unwrap();\nh = `hash A = v`;",
    "let (s, at) = (`&[S]`, `below 3`);\nif `bool` { h = s[at] as u64; }",
    "let (s, at) = (`&[S]`, `below 3`);\nif `bool` { h = s[at..].len() as u64; }",
    "let all = `[I; 3]`;\nlet f = |at: usize| all[at];\nh = `iter usize`.fold(0, |sum, at| sum + f(at % 4) as u64);",
    "let f = |by: u32| `u32` / by;\nh = `Option<u32>`.map_or(1, f) as u64;",
];

/// The reference cannot await in a closure of `std`'s, so it has the loop that the call stands for.
pub const BARRIERS: &[&str] = &[
    "for e~ in `uniform iter A` {
    `steady e~: A`h = h * 31 + block_`one sum min max exclusive_sum`(`u32`)«¦.await» as u64;
    if `uniform bool` { `one break continue`; }
    h += block_`one any all`(`bool`)«¦.await» as u64;
    }",
    "let f = «¦async »|`bind A`: `type A`| block_`one sum min max exclusive_sum`(`u32`)«¦.await» ^ `u32``end`;
    h = f(`A`)«¦.await» as u64;
    if `uniform bool` { h += f(`A`)«¦.await» as u64; }",
    "let mut pass = «¦async »|given: u32| { dynamic[t] = given; sync_threads()«¦.await»; \
    let got = dynamic[(t + 1) % threads]; sync_threads()«¦.await»; got };
    let mut it = `uniform iter A`;
    while let Some(e~) = it.next() { `steady e~: A`h = h * 31 + pass(`u32`)«¦.await» as u64; }",
    "let it = `uniform iter A`;
    «it.for_each(|e~|¦for e~ in it» { `steady e~: A`h = h * 31 + block_`one sum max`(`u32`)«¦.await» as u64; }«);¦»",
    "let it = `uniform iter A`;
    «h = it.fold(h, |h, e~| {¦for e~ in it { h =» `steady e~: A`h * 31 + block_`one sum min`(`u32`)«¦.await» as u64 }«);¦»",
    "let it = `uniform iter A`;
    «h += it.map(|e~|¦for e~ in it { h +=» `steady e~: A`block_sum(`u64`)«).sum::<u64>();¦.await }»",
    "let it = `uniform iter A`;
    «h += it.take_while(|&e~|¦for e~ in it { if !» `steady e~: A`block_any(`bool`)«).count() as u64;¦.await { break; } h += 1; }»",
    "let v = `uniform Option<A>`;
    h = «v.map_or(1, |e~|¦match v { None => 1, Some(e~) =>» `steady e~: A`block_max(`u64`)«)¦.await }»;",
];
