//! Small kernels at each stage, so that a change to a pass or a writer shows as a diff.
//!
//! `INSTA_UPDATE=always cargo test -p streamexecutor-macros snapshots` accepts the changes.

use std::fs;
use std::path::Path;

use super::Expansion;
use crate::ir::Kernel;
use crate::ir::c::{self, Dialect};
use crate::ir::lean::{Example, Target};
use crate::ir::passes::Pipeline;

pub fn snapshot(name: &str, text: String) {
    let mut settings = insta::Settings::clone_current();
    settings.set_omit_expression(true);
    settings.set_prepend_module_to_snapshot(false);
    settings.bind(|| insta::assert_snapshot!(name, text));
}

/// Takes the snapshots of the one kernel in `source`. Each of `passes` must change it.
fn stages(source: &str, passes: &[&str]) {
    let expansion = Expansion::of(source.trim());
    let (name, instance) = (expansion.kernel.name.clone(), expansion.instance());
    let (mut text, mut last, mut changed) =
        (format!("{}\n", source.trim()), String::new(), Vec::new());
    let mut show = |pass, kernel: &Kernel| {
        let printed = kernel.to_string();
        if printed == last {
            text += &format!("\n// `{pass}` changes nothing\n");
        } else {
            text += &format!("\n// After `{pass}`\n{printed}");
            changed.push(pass);
        }
        last = printed;
    };
    let whole = Pipeline::observed(&mut show).analyse(expansion.kernel, Some(&instance)).unwrap();
    let lean = Pipeline::observed(&mut show).lean(&whole, Target::Any, &Example::of(&whole.kernel));
    text.extend(lean.map(|(_, proof)| proof.to_string()));
    assert!(passes.iter().all(|pass| changed.contains(pass)), "{changed:?} changed {text}");

    snapshot(&format!("{name}.ir"), text);
    snapshot(&format!("{name}.cu"), c::write(&whole, Dialect::Cuda).text);
    snapshot(&format!("{name}.cl"), c::write(&whole, Dialect::OpenCl).text);
    let items = Vec::from_iter(expansion.host.map(syn::Item::Impl));
    let file = syn::File { shebang: None, attrs: Vec::new(), items };
    snapshot(&format!("{name}.rs"), prettyplease::unparse(&file));
}

#[test]
fn a_check_is_removed_or_left_to_the_launch() {
    let source = "
#[kernel]
pub fn saxpy(a: f32, x: &mut [f32], y: &[f32]) {
    let i = global_idx().x;
    if i < x.len() {
        x[i] = a * x[i] + y[i];
    }
}";
    stages(source, &["simplify", "fold", "dead_code", "hoist_checks"]);
}

#[test]
fn an_instance_is_optimised_again_with_its_constants() {
    let source = "
#[kernel(block = N)]
pub fn reverse<T: Scalar, const N: usize>(x: &mut [T]) {
    let mut tile = shared::<[T; N]>();
    let t = thread_idx().x;
    tile[t] = x[t];
    sync_threads();
    x[t] = tile[N - 1 - t];
}";
    stages(source, &["specialise"]);
}

#[test]
fn an_early_return_leaves_the_skeleton() {
    let source = "
#[kernel(block = 32)]
pub fn total(out: &mut [u32], x: &[u32]) {
    let mut sum = 0;
    for row in 0..4 {
        sum += x[row * 32 + thread_idx().x];
    }
    let sum = block_sum(sum);
    if thread_idx().x != 0 {
        return;
    }
    out[0] = sum;
}";
    stages(source, &["early_exits"]);
}

#[test]
fn debug_checks_go_and_messages_stay_on_the_host() {
    let source = r#"
#[kernel(block = 1)]
pub fn report(x: &[u32], at: usize) {
    debug_assert!(at % 2 == 0);
    let value = unsafe { *x.get_unchecked(at) };
    assert_ne!(value, 0, "*/ at {at}");
    println!("%s {value:#x}");
}"#;
    stages(source, &["strip_debug"]);
}

/// A code block after `<!-- NAME -->` is lines of that snapshot, with `…` where some are left out.
#[test]
fn the_compilers_page_quotes_the_snapshots() {
    let crate_root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(crate_root.join("../../docs/compiler.md")).unwrap();
    let trimmed =
        |text: &str| String::from_iter(text.lines().map(|line| format!("\n{}", line.trim())));
    let quotes = Vec::from_iter(page.split("<!-- ").skip(1));
    assert!(quotes.len() >= 4, "the page has lost its quotations");
    for quote in quotes {
        let (name, rest) = quote.split_once(" -->").unwrap();
        let code = rest.split("```").nth(1).unwrap().split_once('\n').unwrap().1;
        let path = crate_root.join(format!("src/expand/tests/snapshots/{name}.snap"));
        let whole = trimmed(&fs::read_to_string(path).unwrap());
        let mut rest = whole.as_str();
        for part in trimmed(code).split("\n…") {
            rest = rest.split_once(part).unwrap_or_else(|| panic!("{name} no longer has:{part}")).1;
        }
    }
}
