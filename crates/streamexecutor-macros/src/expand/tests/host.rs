//! Each of the host's passes on a small kernel, and what its analyses find.

use std::collections::HashSet;

use super::Expansion;
use super::snapshots::snapshot;
use crate::ir::analysis::{Item, Level};
use crate::ir::host::Forms;
use crate::ir::passes::Pipeline;
use crate::ir::{Kernel, Node, Stmt, names, walk};

/// The host's forms, and the kernel as the pass found it, if the pass changed it.
fn compile(source: &str, pass: &str) -> (Forms, Option<String>) {
    let analysed = Pipeline::default().analyse(Expansion::of(source).kernel, None).unwrap();
    let (mut last, mut before) = (analysed.kernel.clone(), None);
    let mut watch = |name, kernel: &Kernel| {
        if name == pass && kernel.body != last.body {
            before = Some(last.to_string());
        }
        last = kernel.clone();
    };
    let forms = Pipeline::observed(&mut watch).for_host(analysed).unwrap();
    (forms, before)
}

/// Takes a snapshot of the kernel before the pass, which must change it, and at the end.
fn pass(name: &str, source: &str) {
    let (forms, before) = compile(source, name);
    let (before, after) = (before.expect("the pass changes it"), forms.gangs.analysed.kernel);
    let text = format!("{}\n\n// Before `{name}`\n{before}\n// At the end\n{after}", source.trim());
    snapshot(&format!("host.{name}"), text);
}

/// Takes a snapshot of the kernel at the end, and of what is known of its accesses and its schedule.
fn findings(name: &str, source: &str) {
    let gangs = compile(source, "").0.gangs;
    let (kernel, uniformity) = (&gangs.analysed.kernel, &gangs.analysed.uniformity);
    let (mut text, mut seen) = (format!("{}\n\n{kernel}\n", source.trim()), HashSet::new());
    walk(&kernel.body, &mut |stmt| {
        let indices = stmt.place().into_iter().flat_map(|place| place.indices());
        for index in indices.filter(|index| seen.insert(*index)) {
            let (name, level) = (names::of(kernel, Node::Value(index)), uniformity.value(index));
            text += &match gangs.guesses.get(Node::Value(index)) {
                Some(guess) => format!("{name} is guessed to have stride {:?}\n", guess.stride),
                None if level == Level::Uniform => String::new(),
                None => format!("{name} is {level:?}\n"),
            };
        }
    });
    Item::walk(&gangs.schedule().items, &mut |item| {
        let Item::Region(region) = item else { return };
        let turns = if region.rounds.is_some() { ", in which gangs take turns" } else { "" };
        text += &format!("a region of {} statements{turns}\n", region.body.len());
        for strip in gangs.strips(&region.body) {
            let is_store = matches!(region.body[strip.members[0].at], Stmt::Store(..));
            let offsets = Vec::from_iter(strip.members.iter().map(|member| member.offset));
            let moves = if is_store { "stores" } else { "loads" };
            text += &format!("    {moves} a strip of {} bytes, at {offsets:?}\n", strip.bytes);
        }
    });
    snapshot(&format!("host.{name}"), text);
}

#[test]
fn a_position_that_is_spelt_out_is_the_global_index() {
    let source = "
#[kernel]
pub fn ones(out: &mut [f32]) {
    let i = thread_idx().x as u32 + block_dim().x as u32 * block_idx().x as u32;
    out[i as usize] = 1.0;
}";
    pass("blocks", source);
}

#[test]
fn a_loop_that_counts_by_constants_is_unrolled() {
    let source = "
#[kernel(block = 32)]
pub fn spread(x: &mut [u32]) {
    let mut bits = x[global_idx().x];
    let mut shift = 4;
    while shift > 0 {
        bits |= bits >> shift;
        shift /= 2;
    }
    x[global_idx().x] = bits;
}";
    pass("unroll", source);
}

#[test]
fn an_array_with_literal_indices_becomes_variables() {
    let source = "
#[kernel(block = 32)]
pub fn moments(out: &mut [f32], x: &[f32]) {
    let mut sums = [0.0f32; 2];
    for value in x.iter() {
        sums[0] += *value;
        sums[1] += *value * thread_idx().x as f32;
    }
    out[thread_idx().x] = sums[1] / sums[0];
}";
    pass("promote", source);
}

#[test]
fn a_branch_that_only_sets_variables_becomes_selects() {
    let source = "
#[kernel(block = 32)]
pub fn gap(x: &mut [i32], y: &[i32]) {
    let (mut low, mut high) = (x[thread_idx().x], y[thread_idx().x]);
    if low > high {
        (low, high) = (high, low);
    }
    x[thread_idx().x] = high - low;
}";
    pass("flatten", source);
}

#[test]
fn a_place_is_loaded_once() {
    let source = "
#[kernel(block = 32)]
pub fn least(x: &mut [u32], table: &[u32]) {
    let t = thread_idx().x;
    if t > 0 && table[x[t] as usize] < 9 {
        x[t] += 1;
    }
    let at = x[t] as usize;
    if t > 3 && table[at] > 0 {
        x[t] = table[at];
    }
}";
    pass("reuse", source);
}

#[test]
fn a_loop_along_each_threads_own_row_is_repeated() {
    let source = "
#[kernel(block = 32)]
pub fn row_sums(out: &mut [f64], x: &[f64], n: usize) {
    let mut sum = 0.0;
    for j in 0..n {
        sum += x[global_idx().x * n + j];
    }
    out[global_idx().x] = sum;
}";
    pass("repeat", source);
}

#[test]
fn what_fits_32_bits_is_computed_in_them() {
    let source = "
#[kernel(block = 32)]
pub fn mix(x: &mut [u32], table: &[u32]) {
    let product = x[thread_idx().x] as u64 * 0xd251_1f53;
    let at = (product >> 56) as usize * 3 + 1;
    x[thread_idx().x] = table[at] ^ product as u32;
}";
    pass("narrow", source);
}

#[test]
fn a_loop_between_barriers_stays_in_one_region() {
    let source = "
#[kernel(block = 64)]
pub fn weigh(out: &mut [f32], weights: &[f32], n: usize) {
    let mut sum = 0.0f32;
    sync_threads();
    for j in 0..n {
        sum += weights[j] * thread_idx().x as f32;
    }
    out[thread_idx().x] = sum;
}";
    findings("demote", source);
}

#[test]
fn indices_are_affine_or_guessed_to_be_unless_they_are_loaded() {
    let source = "
#[kernel(block = 64)]
pub fn neighbours(out: &mut [u32], x: &[u32], n: usize, last: i32) {
    let (t, i) = (thread_idx().x, global_idx().x);
    let aligned = x[t / 32] + x[t % 32];
    let guessed = x[(i as i32 - 1).clamp(0, last) as usize] + x[(i + 1) % n] + x[i / n];
    out[i] = x[(aligned + guessed) as usize];
}";
    findings("guesses", source);
}

#[test]
fn neighbouring_accesses_make_strips() {
    let source = "
#[derive(Clone, Copy)]
pub struct Particle { at: f32, speed: f32, kind: u16, age: u16 }

#[kernel(block = 32)]
pub fn drift(particles: &mut [Particle]) {
    let own = &mut particles[global_idx().x];
    own.at += own.speed;
    own.speed *= own.age as f32;
}";
    findings("strips", source);
}

#[test]
fn gangs_take_turns_in_a_search() {
    let source = "
#[kernel(block = 64)]
pub fn roots(out: &mut [u32], parents: &[u32]) {
    let mut node = parents[global_idx().x];
    while parents[node as usize] != node {
        node = parents[node as usize];
    }
    out[global_idx().x] = node;
}";
    findings("rounds", source);
}

#[test]
fn blocks_merge_and_threads_run_singly_only_where_that_is_the_same() {
    let forms = |attribute: &str, body: &str| {
        let source = format!(
            "#[{attribute}] fn k(x: &mut [f32], at: &[u32]) {{ let i = global_idx().x; {body} }}"
        );
        let Forms { gangs, single } = compile(&source, "").0;
        (gangs.merges_blocks(), single.is_some())
    };
    assert_eq!(forms("kernel", "x[i] = 1.0;"), (true, false));
    assert_eq!(forms("kernel(block = (8, 8))", "x[at[i] as usize] = 1.0;"), (true, true));
    assert_eq!(forms("kernel(block = 64)", "x[at[i] as usize] = x[i].exp();"), (false, false));
    assert_eq!(forms("kernel", "x[i] = thread_idx().x as f32;"), (false, false));
    assert_eq!(forms("kernel", "x[at[i] as usize] = block_sum(1.0);"), (false, false));
}

#[test]
fn a_loop_does_not_gather_again_what_it_cannot_change() {
    let source = "
#[kernel]
pub fn nearest(out: &mut [f32], points: &[[f32; 2]], centres: &[[f32; 2]]) {
    let (point, mut least) = (points[global_idx().x], f32::MAX);
    for centre in centres {
        least = least.min((centre[0] - point[0]).abs() + (centre[1] - point[1]).abs());
    }
    out[global_idx().x] = least;
}";
    pass("hoist", source);
}

#[test]
fn a_loop_under_a_branch_sets_its_variables_without_a_mask() {
    let source = "
#[kernel]
pub fn totals(out: &mut [f32], x: &[f32], n: usize) {
    let mut total = 0.0;
    if global_idx().x < n {
        for value in x {
            total += value * global_idx().x as f32;
        }
    }
    out[global_idx().x] = total;
}";
    pass("unmask", source);
}

#[test]
fn both_sides_of_a_branch_share_a_scatter() {
    let source = "
#[kernel]
pub fn partition(out: &mut [i32], x: &[i32], ranks: &[u32], negatives: usize) {
    let (value, rank) = (x[global_idx().x], ranks[global_idx().x] as usize);
    if value < 0 {
        out[rank] = value;
    } else {
        out[negatives + global_idx().x - rank] = value;
    }
}";
    pass("join", source);
}

#[test]
fn a_few_gangs_add_up_a_tile_in_step() {
    let source = "
#[kernel(block = (16, 8))]
pub fn squares(out: &mut [f32], x: &[f32]) {
    let (mut tile, mut sum) = (shared::<[[f32; 16]; 8]>(), 0.0);
    let (t, i) = (thread_idx(), global_idx().y * 16 + thread_idx().x);
    tile[t.y][t.x] = x[i];
    sync_threads();
    for k in 0..8 {
        sum += tile[k][t.x] * tile[t.y][k];
    }
    sync_threads();
    out[i] = sum;
}";
    findings("lockstep", source);
}

#[test]
fn the_length_of_a_threads_own_slice_is_the_same_for_all() {
    let source = "
#[kernel(block = 32)]
pub fn sums(out: &mut [u32], x: &[u32], n: usize) {
    let (i, mut sum) = (global_idx().x, 0);
    for value in &x[i * n..(i + 1) * n] {
        sum ^= value;
    }
    out[i] = sum;
}";
    pass("cancel", source);
}

#[test]
fn a_loop_around_each_threads_position_counts_from_zero() {
    let source = "
#[kernel(block = 32)]
pub fn blur(out: &mut [f32], x: &[f32], radius: usize) {
    let (i, mut sum) = (global_idx().x + radius, 0.0);
    for j in i - radius..i + radius + 1 {
        sum += x[j];
    }
    out[global_idx().x] = sum;
}";
    pass("count", source);
}

#[test]
fn a_kernel_is_transposed_if_its_memory_runs_along_y() {
    let transposed = |body: &str| {
        let source = format!(
            "#[kernel] fn k(out: &mut [f32], a: &[f32], n: usize) {{
                let (x, y) = (global_idx().x, global_idx().y); {body}
            }}"
        );
        let analysed = Pipeline::default().analyse(Expansion::of(&source).kernel, None).unwrap();
        let forms = Pipeline::default().transposed_for_host(&analysed.kernel).unwrap();
        forms.map(|forms| forms.gangs.analysed.kernel.to_string())
    };
    snapshot("host.transpose", transposed("out[x * n + y] = a[x * n + y + 1];").unwrap());
    assert!(
        transposed("for k in 0..n { out[x * n + y] += a[x * n + k] * a[k * n + y]; }").is_some()
    );
    for body in [
        "out[y * n + x] = a[y * n + x + 1];",
        "out[x * n + y] = a[y * n + x];",
        "out[x * 3 + y] = a[x * 3 + y];",
        "out[x * n + y] = block_sum(a[x * n + y]);",
    ] {
        assert_eq!(transposed(body), None, "{body}");
    }
}

#[test]
fn gangs_take_pairs_of_registers_unless_a_loop_carries_too_much() {
    let suits_pairs = |ty: &str, len: usize| {
        let source = format!(
            "#[kernel] fn k(out: &mut [[{ty}; {len}]], x: &[{ty}]) {{
                let mut sums = out[global_idx().x];
                for value in x {{ for k in 0..{len} {{ sums[k] *= value; }} }}
                out[global_idx().x] = sums;
            }}"
        );
        compile(&source, "").0.gangs.suits_pairs()
    };
    assert!(suits_pairs("f32", 4));
    assert!(!suits_pairs("f64", 4));
    assert!(!suits_pairs("f32", 16));
}
