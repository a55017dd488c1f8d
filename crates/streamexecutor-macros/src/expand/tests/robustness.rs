//! Whatever the input, the compiler gives code or an error: it does not panic, hang or overflow.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;

const SAMPLE: &str = include_str!("sample.txt");

/// The first error in the expansion, if there is one.
fn error_in(module: TokenStream) -> Option<String> {
    let output = match crate::expand::module(&quote!(::streamexecutor), TokenStream::new(), module)
    {
        Ok(output) => output.to_string(),
        Err(error) => return Some(error.to_string()),
    };
    let (_, rest) = output.split_once("compile_error ! { \"")?;
    rest.split_once("\" }").map(|(message, _)| message.to_owned())
}

/// Expands a module on half the stack that rustc gives a macro.
fn error_for(items: &str, body: &str) -> Option<String> {
    let text = format!("mod m {{ {items} #[kernel] fn k(x: &mut [u32], a: u32) {{ {body} }} }}");
    let thread = std::thread::Builder::new().stack_size(4 << 20);
    thread.spawn(move || error_in(text.parse().unwrap())).unwrap().join().unwrap()
}

#[track_caller]
fn assert_refused(items: &str, body: &str, reason: &str) {
    let error = error_for(items, body).unwrap_or_else(|| panic!("`{body}` compiles"));
    assert!(error.contains(reason), "{error}");
}

/// The definitions numbered 1 to `count`, each given its own number and the one before.
fn chain(count: usize, link: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|n| link(n, n - 1)).collect()
}

#[test]
fn the_sample_compiles() {
    assert_eq!(error_in(SAMPLE.parse().unwrap()), None);
}

#[test]
fn nesting_of_any_kind_and_depth_ends_in_code_or_an_error() {
    let forms = [
        ("x[0] = ", "(", "a", ")", ";"),
        ("x[0] = ", "!", "a", "", ";"),
        ("x[0] = ", "", "a", " + a", ";"),
        ("x[0] = ", "", "a", " as u32", ";"),
        ("x[0] = ", "", "a", ".min(a)", ";"),
        ("x[0] = ", "x[", "0", " as usize]", ";"),
        ("x[0] = ", "if a == 1 { x[1] } else ", "{ a }", "", ";"),
        ("x[0] = ", "match a { 0 => 1, _ => ", "a", "}", ";"),
        ("let _ = ", "&", "a", "", ";"),
        ("let _ = ", "|p, q| ", "a", "", ";"),
        ("let _ = ", ".. ", "a", "", ";"),
        ("let ", "& ", "p", "", " = a;"),
        ("let ", "p @ ", "p", "", " = a;"),
        ("let _: ", "A<u8, ", "u8", ">", ";"),
        ("let _: ", "A<<B as C>::D, ", "u8", ">", ";"),
        ("let _ = ", "&& ", "a", "", ";"),
        ("", "a <<= ", "a", "", ";"),
        ("let _: ", "&", "u8", "", ";"),
        ("let _: ", "fn() -> ", "u8", "", ";"),
        ("let _: ", "<", "u8", " as A>::B", ";"),
        ("", "return ", "", "", ";"),
        ("", "x[0] = ", "a", "", ";"),
        ("", "if ", "true", " { true } else { false }", ";"),
        ("", "for i in 0..a { if x[1] == i { continue; } ", "x[0] += 1;", "}", ""),
    ];
    for (before, open, middle, close, after) in forms {
        let body = |n| format!("{before}{}{middle}{}{after}", open.repeat(n), close.repeat(n));
        // The deepest input that each stage accepts lies between two of these.
        for depth in [15, 30, 45, 60, 80, 100, 120, 200, 245, 330, 500, 1000] {
            error_for("", &body(depth));
        }
        let error = error_for("", &body(3000)).expect(open);
        assert!(error.contains("too many operators") || error.contains("may nest"), "{error}");
    }
}

#[test]
fn long_but_ordinary_code_is_within_the_limits() {
    assert_eq!(error_for("", &format!("x[0] = a{};", " + x[1] * a".repeat(200))), None);
    let arms = chain(300, |n, _| format!("{n} => a + {n},"));
    assert_eq!(error_for("", &format!("x[0] = match a {{ {arms} _ => 0 }};")), None);
    let branches = chain(60, |n, _| format!("if a == {n} {{ x[{n}] = 1; }} else "));
    assert_eq!(error_for("", &format!("{branches} {{}}")), None);
    let table = chain(2000, |n, _| format!("-(1 << {}),", n % 30));
    assert_eq!(error_for(&format!("const T: [i32; 2000] = [{table}];"), "x[0] = T[9] as _;"), None);
}

#[test]
fn helpers_cannot_be_inlined_without_bound() {
    let base = "fn f0(a: u32) -> u32 { a }";
    let doubling = chain(40, |n, m| format!("fn f{n}(a: u32) -> u32 {{ f{m}(f{m}(a)) }}"));
    assert_refused(&format!("{base} {doubling}"), "x[0] = f40(a);", "operations once");
    let deep = chain(600, |n, m| format!("fn f{n}(a: u32) -> u32 {{ f{m}(a) }}"));
    assert_refused(&format!("{base} {deep}"), "x[0] = f600(a);", "may nest 1024");
    let branching = chain(600, |n, m| {
        format!("fn f{n}(a: u32) -> u32 {{ if a > {n} {{ f{m}(a) }} else {{ 7 / a }} }}")
    });
    assert_refused(&format!("{base} {branching}"), "x[0] = f600(a);", "may nest 1024");
    assert_refused(&format!("{base} {branching}"), "x[0] = f110(a);", "may nest 100");
    assert_refused("fn f(a: u32) -> u32 { g(a) } fn g(a: u32) -> u32 { f(a) }", "f(a);", "recurse");
}

#[test]
fn types_cannot_grow_without_bound() {
    assert_refused("", &"let a = (a, a);".repeat(60), "parts");
    assert_refused("", "let mut t; t = (t, t); let u = t;", "expected");
    assert_refused("", "let mut t; t = &t; t.x;", "expected");
    let aliases = chain(30, |n, m| format!("type T{n} = (T{m}, T{m});"));
    assert_refused(&format!("type T0 = u8; {aliases}"), "let t: T30;", "parts");
    let structs = chain(60, |n, m| format!("struct S{n}(S{m}, S{m});"));
    assert_refused(&format!("struct S0(u8); {structs}"), "let s: S60;", "operations once");
    let generic = chain(60, |n, m| format!("fn f{n}<T: Copy>(t: T) {{ f{m}((t, t)) }}"));
    assert_refused(&format!("fn f0<T>(t: T) {{}} {generic}"), "f60(a);", "too large");
    let adapters = "let r = r.rev();".repeat(100);
    assert_refused("", &format!("let r = 0..a; {adapters}"), "adapters");
}

#[test]
fn what_depends_on_the_standard_librarys_insides_is_refused() {
    let odd = "struct P(u32); impl Clone for P { fn clone(&self) -> P { P(self.0 + 1) } }
        struct Q(P);";
    for body in ["[P(a); 2].clone();", "(P(a), 1).clone();", "Q(P(a)).clone();"] {
        assert_refused(odd, body, "does more than copy");
    }
}

#[test]
fn definitions_that_are_circular_or_very_indirect_end() {
    assert_refused("struct S([S; 2]);", "shared::<S>();", "may nest");
    assert_refused("type A = B; type B = [A; 2];", "let t: A;", "depends on itself");
    assert_refused("use a as b; use b as a;", "a::f();", "cannot see");
    let aliases = chain(2000, |n, m| format!("type T{n} = T{m};"));
    assert_refused(&format!("type T0 = u8; {aliases}"), "let t: T2000;", "may nest");
    // rustc evaluates what is too deep to evaluate here.
    let constants = chain(2000, |n, m| format!("const C{n}: u32 = C{m} + 1;"));
    assert_eq!(error_for(&format!("const C0: u32 = 0; {constants}"), "x[0] = C2000;"), None);
}

#[test]
fn a_helper_that_a_macro_may_rewrite_is_for_the_host_alone() {
    let helper = "#[unroll] fn f() -> u32 { 1 } #[inline] #[rustfmt::skip] fn g() -> u32 { 2 }";
    assert_eq!(error_for(helper, "x[0] = g();"), None);
    assert_refused(helper, "x[0] = f();", "what this attribute does");
}

/// A xorshift generator, so that a failure can be replayed from its seed.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % limit as u64) as usize
    }
}

fn flatten(tokens: TokenStream, all: &mut Vec<TokenTree>) {
    for token in tokens {
        all.push(token.clone());
        if let TokenTree::Group(group) = token {
            flatten(group.stream(), all);
        }
    }
}

/// Puts `replacement` in place of the token that [`flatten`] gives the number `target`.
fn replace(tokens: TokenStream, target: &mut isize, replacement: &[TokenTree]) -> TokenStream {
    let visit = |token| {
        *target -= 1;
        match token {
            _ if *target == -1 => replacement.to_vec(),
            TokenTree::Group(group) => {
                let inner = replace(group.stream(), target, replacement);
                vec![Group::new(group.delimiter(), inner).into()]
            }
            token => vec![token],
        }
    };
    tokens.into_iter().flat_map(visit).collect()
}

fn mutate(tokens: TokenStream, random: &mut Random) -> TokenStream {
    let mut all = Vec::new();
    flatten(tokens.clone(), &mut all);
    let target = random.below(all.len());
    // A token of the same kind mostly still parses, and so gets further into the compiler.
    let kind = |token: &TokenTree| match token {
        TokenTree::Group(group) => Err(group.delimiter()),
        other => Ok(std::mem::discriminant(other)),
    };
    let alike: Vec<_> = all.iter().filter(|token| kind(token) == kind(&all[target])).collect();
    let replacement = match random.below(8) {
        0 => Vec::new(),
        1 => vec![all[random.below(all.len())].clone()],
        2 => vec![all[target].clone(), all[random.below(all.len())].clone()],
        _ => vec![alike[random.below(alike.len())].clone()],
    };
    replace(tokens, &mut (target as isize), &replacement)
}

/// `STREAMEXECUTOR_MUTATIONS` sets the number of mutants.
#[test]
fn mutated_tokens_give_code_or_an_error() {
    let count = std::env::var("STREAMEXECUTOR_MUTATIONS").map_or(300, |n| n.parse().unwrap());
    let (mut accepted, mut messages) = (0, std::collections::HashSet::new());
    for seed in 1..=count {
        let mut random = Random(0x9E37_79B9_7F4A_7C15_u64.wrapping_mul(seed));
        let mut tokens: TokenStream = SAMPLE.parse().unwrap();
        for _ in 0..=random.below(2) {
            tokens = mutate(tokens, &mut random);
        }
        let expand = std::panic::AssertUnwindSafe(|| error_in(tokens.clone()));
        match std::panic::catch_unwind(expand) {
            Ok(Some(message)) => drop(messages.insert(message)),
            Ok(None) => accepted += 1,
            Err(_) => panic!("seed {seed} panicked on: {tokens}"),
        }
    }
    println!("{count} mutants: {accepted} compiled, {} different errors", messages.len());
    assert!(accepted > 0 && messages.len() > 20, "the mutants exercise too little");
}
