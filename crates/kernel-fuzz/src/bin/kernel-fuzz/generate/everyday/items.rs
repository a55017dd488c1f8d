//! The items of a kernel's module: new functions and impls, and those that rules name.

use super::types::{Bindings, Type};
use super::{Context, Rule, Writer};

/// An item is written if the word before it is in the kernel, or in an item that is written. It
/// may use only those after it.
const ITEMS: &[(&str, &str)] = &[
    ("apply(", "fn apply<A, B>(value: A, f: impl `one Fn FnOnce`(A) -> B) -> B { f(value) }"),
    ("twice(", "fn twice<T, F>(value: T, mut f: F) -> T where F: FnMut(T) -> T { let once = f(value); f(once) }"),
    ("compose::", "fn compose<A, B, C>(f: impl Fn(A) -> B, g: impl Fn(B) -> C) -> impl Fn(A) -> C { move |x| g(f(x)) }"),
    ("partial::", "fn partial<A: Copy, B, C>(a: A, f: impl Fn(A, B) -> C) -> impl Fn(B) -> C { move |b| f(a, b) }"),
    ("counter(", "fn counter(mut sum: u64) -> impl FnMut(u64) -> u64 { move |x| { sum = sum * 3 + x; sum } }"),
    ("longer(", "fn longer<'a, T>(a: &'a [T], b: &'a [T]) -> &'a [T] { if a.len() > b.len() { return a; } b }"),
    ("lesser(", "fn lesser<'a, T: PartialOrd>(a: &'a mut T, b: &'a mut T) -> &'a mut T { if *a < *b { a } else { b } }"),
    ("digits(", "fn digits(mut rest: u32) -> impl Iterator<Item = u32> + Clone { std::iter::from_fn(move || { \
        if rest == 0 { return None; } let digit = rest % 37; rest /= 37; Some(digit) }) }"),
    ("every_other(", "fn every_other<I: Iterator + Clone>(inner: I) -> impl Iterator<Item = I::Item> + Clone { EveryOther(inner) }
        #[derive(Clone)] struct EveryOther<I>(I);
        impl<I: Iterator> Iterator for EveryOther<I> { type Item = I::Item; \
        fn next(&mut self) -> Option<I::Item> { self.0.next()?; self.0.next() } }"),
    ("Walk", "#[derive(Clone)] struct Walk<T, F> { state: T, left: usize, step: F }
        impl<T: Copy, F: Fn(T) -> T> Iterator for Walk<T, F> { type Item = T; fn next(&mut self) -> Option<T> { \
        self.left = self.left.checked_sub(1)?; let next = (self.step)(self.state); Some(std::mem::replace(&mut self.state, next)) } }"),
    ("Cursor", "struct Cursor<'a, T, const STEP: usize> { rest: &'a [T], taken: u32 }
        impl<'a, T, const STEP: usize> Iterator for Cursor<'a, T, STEP> { type Item = &'a T; fn next(&mut self) -> Option<&'a T> { \
        let first = self.rest.first()?; self.rest = self.rest.get(STEP..).unwrap_or(&[]); self.taken += 1; Some(first) } }"),
    ("rate(&", "fn rate<T: Score>(value: &T) -> u64 where T::Points: Into<u64> { value.points().into() + value.weighed() * T::WEIGHT }"),
    ("Score", "trait Score { type Points: Into<u64>; const WEIGHT: u64 = `one 3 5`; fn points(&self) -> Self::Points; \
        fn score(&self) -> u64 { self.points().into() } fn weighed(&self) -> u64 { self.score() * Self::WEIGHT } }"),
    ("either!", "macro_rules! either { ($c:expr, $a:expr, $b:expr) => {{ let (held, a) = ($c, $a); let b = $b; if held { a } else { b } }}; }"),
    ("least!", "macro_rules! least { ($x:expr) => { $x }; ($x:expr, $($rest:expr),+) => {{ \
        let x = $x; let y = least!($($rest),+); if y < x { y } else { x } }}; }"),
    ("with!", "macro_rules! with { ($name:ident = $value:expr => $body:expr) => {{ let value = $value; let $name = value; $body }}; }"),
    ("stir!", "macro_rules! stir { ($into:expr; $($from:expr),*) => { $(let held = $from; let h = $into; $into = h * 33 ^ held;)* }; }"),
    ("Shape::new", "impl<T> Shape<T> { fn new(tag: u8, inner: T) -> Self { \
        match tag % 4 { 0 => Self::Empty, 1 => Self::Dot(inner), _ => Self::Tagged { tag, inner } } } }"),
    (".inner_or(", "impl<T> Shape<T> { fn inner_or(self, other: T) -> T { \
        match self { Self::Dot(x) | Self::Tagged { inner: x, .. } => x, Self::Empty => other } } }"),
    (".convert(", "impl<T> Shape<T> { fn convert<U>(self, f: impl FnOnce(T) -> U) -> Shape<U> { match self { Self::Empty => Shape::Empty, \
        Self::Dot(x) => Shape::Dot(f(x)), Self::Tagged { tag, inner } => Shape::Tagged { tag, inner: f(inner) } } } }"),
    (".swap()", "impl<A, B> Pair<A, B> { fn swap(self) -> Pair<B, A> { Pair { left: self.right, right: self.left } } }"),
    ("Shape", "#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)] \
        enum Shape<T> { Dot(T), #[default] Empty, Tagged { tag: u8, inner: T } }"),
    ("Pair", "#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)] struct Pair<A, B> { left: A, right: B }"),
    ("Level", "#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)] #[repr(`one u8 i8 u16 i32 u64`)] \
        enum Level { Low = `one 0 3 100`, #[default] Mid, High = `one 2 50 127` }"),
    ("Ordering", "use std::cmp::Ordering;"),
];

/// The bodies of functions, by their results.
const BODIES: &[Rule] = &[
    ("T", "`T`"),
    ("T", "`T`"),
    ("T", "`else M => T`; `T`"),
    ("T", "if `if A` { return `T`; }`end` `T`"),
    ("Option<T>", "let q~ = `Option<A>`?; `use q~: A``Option<T>`"),
    ("Option<T>", "for e~ in `iter A` { `use e~: A``Option<I>`?; }`end` Some(`T`)"),
    ("Result<T, E>", "let q~ = `Result<A, E>`?; `use q~: A`Ok(`T`)"),
    ("Result<T, i128>", "let q~ = `Result<A, i32>`?; `use q~: A`Ok(`T`)"),
    ("Result<T, u32>", "let q~ = `Result<A, u8>`?; `use q~: A`Ok(`T`)"),
];

/// Whether a rule has no place in an item. One that calls `Score` could call itself.
pub fn needs_kernel(rule: &str) -> bool {
    ["bytes[", "words[", "reals[", "`impl "].iter().any(|word| rule.contains(word))
}

impl Writer {
    /// All the items that `body` needs, with macros before their uses.
    pub fn items_of(&mut self, body: &str) -> String {
        let mut items = self.items.join("\n");
        for &(word, text) in ITEMS {
            if body.contains(word) || items.contains(word) {
                items = self.expand(text, Bindings::new(), 0) + "\n" + &items;
            }
        }
        items.lines().map(str::trim_start).collect::<Vec<_>>().join("\n")
    }

    fn in_item<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::take(&mut self.scope);
        let written = self.within(Context { in_item: true, ..Context::default() }, write);
        self.scope = outer;
        written
    }

    /// Writes a function and gives its name.
    pub fn function(&mut self, parameters: &[(&str, Type)], result: &Type, size: usize) -> String {
        let rest = self.in_item(|this| {
            let list = parameters.iter().map(|(_, ty)| format!("{}: {ty}", this.bind(ty)));
            let list = list.collect::<Vec<_>>().join(", ");
            format!("({list}) -> {result} {{ {} }}", this.apply(BODIES, result, size))
        });
        let name = format!("helper{}", self.items.len());
        self.items.push(format!("fn {name}{rest}"));
        name
    }

    /// Implements `Score`: for all options and all pairs at once, and for other types one by one.
    pub fn implement(&mut self, ty: &Type) {
        let generic = match &*ty.name {
            "Option" => Some(
                "impl<T: Score> Score for Option<T> { type Points = u64; const WEIGHT: u64 = T::WEIGHT + 1; \
                 fn points(&self) -> u64 { self.as_ref().map_or(1, T::weighed) } }",
            ),
            "Pair" => Some(
                "impl<A: Score, B: Score> Score for Pair<A, B> { type Points = A::Points; \
                 fn points(&self) -> A::Points { self.left.points() } \
                 fn score(&self) -> u64 { self.left.score() - self.right.weighed() } }",
            ),
            _ => None,
        };
        if generic.is_some() {
            ty.arguments.iter().for_each(|ty| self.implement(ty));
        }
        let key = generic.map_or(ty.to_string(), String::from);
        if self.scored.contains(&key) {
            return;
        }
        self.scored.push(key);
        let (points, extra) = (
            self.pick(&["u8", "u32", "u64"]),
            self.pick(&[
                "",
                "const WEIGHT: u64 = 7; ",
                "fn weighed(&self) -> u64 { !self.score() } ",
            ]),
        );
        let specific = format!(
            "impl Score for {ty} {{ type Points = {points}; {extra}fn points(&self) -> {points} \
             {{ let me = *self; `use me: {ty}``hash {ty} = me` as {points} ^ `{points}` }} }}"
        );
        let text = generic.unwrap_or(&specific);
        let item = self.in_item(|this| this.expand(text, Bindings::new(), 0));
        self.items.push(item);
    }
}
