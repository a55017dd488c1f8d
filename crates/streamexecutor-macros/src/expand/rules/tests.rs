use quote::quote;
use syn::{Item, ItemMod};

use super::{Expanded, expand};
use crate::resolve::text::RENAMED;

fn expanded(items: &str) -> Expanded {
    expand(&syn::parse_str(&format!("mod m {{ {items} }}")).unwrap(), &quote!(root))
}

/// The items but for the macros' definitions, without spaces, and with `x_1` for a renamed `x`.
fn text(module: &ItemMod) -> String {
    let items = module.content.iter().flat_map(|(_, items)| items);
    let items = items.filter(|item| !matches!(item, Item::Macro(item) if item.ident.is_some()));
    quote!(#(#items)*).to_string().replace(RENAMED, "_").replace(' ', "")
}

#[track_caller]
fn assert_reads(macros: &str, body: &str, wanted: &str) {
    let read = expanded(&format!("{macros} fn f() {{ {body} }}")).read;
    assert_eq!(text(&read), format!("fnf(){{{}}}", wanted.replace(' ', "")));
}

#[test]
fn each_kind_of_fragment_takes_its_own_tokens() {
    for (kind, tokens) in [
        ("block", "{ 1 }"),
        ("expr", "f::<A, B>(|a, b| a)"),
        ("ident", "r#fn"),
        ("item", "fn f<A, B>() where A: C, B: C {}"),
        ("lifetime", "'a"),
        ("literal", "-1.5"),
        ("meta", "a(b, c)"),
        ("pat", "A | B"),
        ("pat_param", "a @ 1"),
        ("path", "a::B<C, D>"),
        ("stmt", "let a: B<C, D> = e else { f }"),
        ("tt", ">>="),
        ("tt", "'a"),
        ("ty", "&'a [B<C<D>>]"),
        ("vis", "pub(crate)"),
        ("vis", ""),
    ] {
        let macros = format!(
            "macro_rules! a {{ ($x:{kind}, end) => {{ b!($x, $x, end) }} }}
             macro_rules! b {{ ($x:{kind}, $y:{kind}, end) => {{ 1 }} }}"
        );
        assert_reads(&macros, &format!("a!({tokens}, end)"), "1");
    }
}

#[test]
fn a_fragment_keeps_its_precedence_and_is_opaque() {
    let macros = "macro_rules! a { ($x:expr) => { $x * b!($x) } }
                  macro_rules! b { (x) => { 1 }; ($x:literal) => { 2 }; ($x:tt) => { 3 } }";
    assert_reads(macros, "[a!(x), a!(-1), a!(x + y)]", "[(x * 3), ((-1) * 2), ((x + y) * 3)]");
}

#[test]
fn repetitions_nest() {
    let macros =
        "macro_rules! a { ($($f:ident: $($x:literal)&&*);+ $(;)?) => { $($($f($x);)*)+ } }";
    assert_reads(macros, "a!(f: 1 && 2; g: ; h: 3;);", "f(1); f(2); h(3);");
}

#[test]
fn the_latest_definition_in_scope_is_called() {
    let body = "a!(); { macro_rules! a { () => { 2 } } a!(); } a!()";
    assert_reads("macro_rules! a { () => { 1 } }", body, "1; { 2; } 1");
}

#[test]
fn only_a_binding_that_is_in_the_way_is_renamed() {
    let macros = "macro_rules! a { ($e:expr) => { let x = 1; g(S { x }, $e); } }";
    assert_reads(macros, "a!(2);", "let x = 1; g(S { x }, 2);");
    assert_reads(macros, "let x; a!(x);", "let x; let x_2 = 1; g(S { x: x_2 }, x);");
    assert_reads(macros, "let g; a!(g);", "let g_1; let x = 1; g(S { x }, g_1);");
    assert_reads(
        macros,
        "a!(0); fn h() { x() }",
        "let x_1 = 1; g(S { x: x_1 }, 0); fn h() { x() }",
    );
}

#[test]
fn patterns_and_labels_are_hygienic() {
    let macros =
        "macro_rules! a { ($y:ident) => { match 0 { (x, $y) | ($y, x) => x + $y, N => N } } }
                  macro_rules! b { ($e:expr) => { 'a: loop { $e; break 'a } } }";
    assert_reads(macros, "a!(x)", "match 0 { (x, x_2) | (x_2, x) => x + x_2, N => N }");
    assert_reads(macros, "'a: { b!(break 'a) }", "'a: { 'a_2: loop { (break 'a); break 'a_2 } }");
}

#[test]
fn closures_and_conditions_have_scopes() {
    let macros = "macro_rules! a { ($e:expr) => { |x| $e } }
                  macro_rules! b { ($e:expr) => { if let x = 1 && $e { x } else { $e } } }
                  macro_rules! c { ($e:expr) => { match 0 { _ if let x = 1 => $e } } }";
    assert_reads(macros, "let x; [a!(x)]", "let x; [(|x_2| x)]");
    assert_reads(macros, "let x; b!(x)", "let x; if let x_2 = 1 && x { x_2 } else { x }");
    assert_reads(macros, "let x; c!(x)", "let x; match 0 { _ if let x_2 = 1 => x }");
}

#[test]
fn conditions_apply_in_an_expansion() {
    let macros = "macro_rules! a { ($(#[$m:meta])*) => {
        enum E { $(#[$m])* A, B }
        trait T { $(#[$m])* fn g(); }
        h(|$(#[$m])* x, y| y);
    } }";
    let wanted = "enum E { B } trait T {} h(|y| y);";
    assert_reads(macros, "a!(#[cfg_attr(true, cfg(false))]);", wanted);
}

#[test]
fn a_format_captures_the_variables_of_its_writer() {
    let macros = r#"macro_rules! a { ($e:expr) => { let x; print!("{x:0x$}{{x}}{:x}", $e) } }"#;
    let wanted = r#"let x; let x_2; print!("{x_2:0x_2$}{{x}}{:x}", x)"#;
    assert_reads(macros, "let x; a!(x)", wanted);
}

#[test]
fn a_call_that_cannot_be_expanded_is_left() {
    for rules in [
        "(x) => { 1 }",
        "() => { let }",
        "() => { $()* }",
        "($) => {}",
        "() => { a!(); a!() }",
        "() => { #[cfg($x)] 1; #[cfg(unix)] 2 }",
        "($($x:tt)*) => { a!([[[[[[[[$($x)*]]]]]]]]) }",
    ] {
        assert_reads(&format!("macro_rules! a {{ {rules} }}"), "a!();", "a!();");
    }
}

#[test]
fn rustc_is_shown_an_expansion_only_if_it_has_to_change() {
    let Expanded { shown, read, .. } =
        expanded("macro_rules! a { ($i:item) => { $i } } a!(fn f() {}); mod n { a!(struct S;); }");
    assert_eq!(text(&shown), "a!(fnf(){});modn{structS;}");
    assert_eq!(text(&read), "#[cfg(true)]fnf(){}modn{structS;}");
}

#[test]
fn equal_calls_are_checked_once() {
    let checks = expanded("macro_rules! a { ($x:tt) => {} } a!(1); a!(2); a!(1);").checks;
    assert_eq!(checks.to_string().matches("same_tokens").count(), 2);
}
