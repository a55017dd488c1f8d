//! Which loops pay for looking at the gate.

use super::Expansion;
use crate::ir::c::{self, Dialect};
use crate::ir::lean::{Example, Target};
use crate::ir::passes::Pipeline;

/// Whether the kernel's C reads the gate in a loop: in its whole form, and in its leanest.
fn watches(body: &str) -> [bool; 2] {
    let expansion = Expansion::of(&format!(
        "#[kernel] fn k<const N: usize>(x: &mut [u32], n: usize, s: i32) {{
             let (mut i, mut j, t) = (0, n, thread_idx().x);
             {body}
             if t < x.len() {{ x[t] = (i + j) as u32; }}
         }}"
    ));
    let instance = expansion.instance();
    let whole = Pipeline::default().analyse(expansion.kernel, Some(&instance)).unwrap();
    let lean = Pipeline::default()
        .lean(&whole, Target::Any, &Example::of(&whole.kernel))
        .map(|(lean, _)| lean);
    let forms = [&whole, lean.as_ref().unwrap_or(&whole)];
    forms.map(|form| c::write(form, Dialect::Cuda).text.contains("se_is_closed(se_gate"))
}

#[test]
fn loops_that_always_end_do_not_watch_the_gate() {
    for body in [
        "for k in t..n { j ^= k; }",
        "for k in (t..=n).rev().step_by(j) { i ^= k; }",
        "for k in (t..n).step_by(j) { i ^= k; }",
        "while i < n { i += 1; }",
        "while i < n && j != 5 { j ^= i; i = 1 + i; }",
        "while i < 1000 { i += 64; }",
        "while i < n { i += 1; if j == t { continue; } j ^= i; }",
        "while i < n { if j == t { i += 1; continue; } j ^= i; i += 1; }",
        "while j > t { j -= 1; }",
        "while j != 0 { j /= 10; }",
        "while j > 0 { j >>= 1; sync_threads(); }",
        "while j != 0 { j &= j - 1; i += 1; }",
        "i = t; while j != 0 { (i, j) = (j, i % j); }",
        "let mut k = 1; while k < block_dim().x { k *= 2; j += k; }",
        "let mut k = s; while k >= 0 { k -= 3; j += 1; }",
        "let mut k = 1; while k < N { j += k; k *= 2; }",
        "loop { if i >= n { break; } i += 1; }",
        "for k in 0..8 { j += x[k] as usize; sync_threads(); }",
    ] {
        assert_eq!(watches(body), [false, false], "{body}");
    }
}

#[test]
fn a_launch_can_show_that_a_loop_with_a_stride_ends() {
    for body in [
        "i = global_idx().x; while i < x.len() { x[i] = 0; i += grid_dim().x * block_dim().x; }",
        "while i <= n { j ^= i; i += 1; }",
        "while i < n { j ^= i; i += N; }",
        "let mut k = 1; while k < n { j += k; k *= 2; }",
    ] {
        assert_eq!(watches(body), [true, false], "{body}");
    }
}

#[test]
fn loops_that_may_not_end_watch_the_gate() {
    for body in [
        "while t >= n {}",
        "while i != 1000 { i += 64; }",
        "while i < n { i += t; }",
        "while i < N { i *= 2; }",
        "while i < n { if j == t { continue; } i += 1; }",
        "while i < n { if j == t { i += 1; } }",
        "while i < n { for _ in 0..t { if i < n { i += 1; } } }",
        "while i < 9 { i += 1; if j == t { i -= 1; } }",
        "while i < 9 { i += 1; if j == t { i = 0; } }",
        "j &= 7; while j < 9 && j > 0 { if i == t { j += 1; } else { j -= 1; } }",
        "i = n & 3; let before = i; while i < 9 { i = before + 1; }",
        "while j >= t { j -= 1; }",
        "while j > 100 || t == 3 { j /= 2; }",
        "while j > 0 { j >>= t; }",
        "while j > 0 { j >>= 64; }",
        "let mut k = s; while k != 0 { k >>= 1; j += 1; }",
        "let mut f = n as f32; while f > 0.0 { f -= 1.0; j += 1; }",
        "while i < 9 { let mut k = 0; k += 1; i = k; }",
    ] {
        assert_eq!(watches(body), [true, true], "{body}");
    }
}
