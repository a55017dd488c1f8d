//! Prefetches, which keep more of memory in flight than a processor asks for by itself.
//!
//! Outside loops, each gang asks for what the same gang of a later block will touch. That matters
//! most to a tile of an image or a matrix, which touches a cache line or two in each of many rows.
//! In a loop, a gang asks for what a later iteration will read.

use std::collections::{BTreeMap, HashSet};

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::Host;
use crate::ir::analysis::Region;
use crate::ir::host::FAR;
use crate::ir::{BinaryOp, Builtin, Expr, Mem, Node, Place, Space, Step, Stmt, Value, walk};

/// How many blocks ahead. Further hides more latency, but rows a power of two apart share cache sets.
const DISTANCE: usize = 2;

/// A loop that moves by fewer elements reads a sliding window, which is in the cache already.
const STREAM_STEP: u64 = 8;

/// How far ahead of a loop that reads one run after another. More is wasted where the loop ends.
const STREAM_BYTES: usize = 2048;

/// A slice of this size is taken to stay in the cache.
const CACHED_BYTES: usize = 1 << 20;

/// The most operations in an index that is computed a second time.
const BUDGET: usize = 24;

pub fn trail_name(mem: Mem) -> Ident {
    format_ident!("__trail{}", mem.0)
}

#[derive(Default)]
struct Index {
    operations: usize,
    moves_with_block: bool,
}

impl Host<'_> {
    /// The index of a place in global memory, if neighbouring threads have neighbouring elements.
    pub fn run_index(&self, place: &Place) -> Option<Value> {
        let &Step::Index(index) = place.path.first()? else { return None };
        let is_global = matches!(self.kernel.memories[place.mem.0].space, Space::Global { .. });
        (is_global && self.optimised.stride(index) == Some(1)).then_some(index)
    }

    /// The address of an element of the place's slice. It may be out of bounds.
    fn element_address(&self, place: &Place, index: impl ToTokens) -> TokenStream {
        let start = self.name(Node::Array(place.mem));
        let size = self.rust.size_of(&self.kernel.memories[place.mem.0].layout);
        quote!(#start.wrapping_add(#index.wrapping_mul(#size)))
    }

    /// One prefetch for each slice that the region reads or writes in runs.
    pub fn prefetches(&self, region: &Region) -> TokenStream {
        let (mut prefetches, mut done) = (TokenStream::new(), HashSet::new());
        walk(&region.body, &mut |stmt| {
            let mut found = Index::default();
            if let Some(place) = stmt.place()
                && let Some(index) = self.run_index(place)
                && let Some(index) = self.in_later_block(index, &mut found)
                && found.moves_with_block
                && done.insert(place.mem)
            {
                let at = self.element_address(place, index);
                prefetches.extend(quote!(__l::prefetch(#at);));
            }
        });
        prefetches
    }

    /// Notes where a loop moves through memory: far at each turn, or else from one run to the next.
    pub fn find_motions(&mut self, body: &[Stmt], far: bool) {
        for (index, motion) in self.optimised.motions_of_runs(body) {
            if (STREAM_STEP..FAR).contains(&motion) {
                self.streams.insert(index);
            } else if far && motion >= FAR {
                self.jumps.insert(index);
            }
        }
    }

    /// The tests that a loop strides far only through small slices, or through what another row of
    /// the block has just read.
    pub fn strides_in_cache(&self, body: &[Stmt]) -> Vec<TokenStream> {
        let mut unshared = BTreeMap::new();
        walk(body, &mut |stmt| {
            if let Some(place) = stmt.place()
                && let Some(index) =
                    self.run_index(place).filter(|index| self.jumps.contains(index))
            {
                *unshared.entry(place.mem).or_default() |= !self.optimised.is_shared_by_rows(index);
            }
        });
        let is_cached = unshared.into_iter().map(|(mem, is_unshared): (Mem, bool)| {
            let (area, is_shared) = (self.area(mem), !is_unshared);
            quote!((#area.bytes <= #CACHED_BYTES || #is_shared && __block_dim[1] * __block_dim[2] > 1))
        });
        is_cached.collect()
    }

    /// The prefetch for a run of global memory, in a loop that streams or strides far.
    pub fn look_ahead(&mut self, place: &Place) -> Option<TokenStream> {
        let index = self.run_index(place)?;
        let at = self.element_address(place, self.first(index));
        if self.streams.contains(&index) {
            return Some(quote!(__l::prefetch(#at.wrapping_add(#STREAM_BYTES));));
        }
        self.jumps.get(&index)?;
        let (trail, area) = (trail_name(place.mem), self.area(place.mem));
        let follow = self.trails.insert(place.mem).then(
            || quote!(if __state == __states { __g::Trail::follow(&mut #trail, #at, #area); }),
        );
        Some(quote!(#follow __g::Trail::prefetch(&#trail, #at);))
    }

    /// An integer, if it can be computed from the thread's position and the arguments alone.
    fn in_later_block(&self, value: Value, index: &mut Index) -> Option<TokenStream> {
        index.operations += 1;
        if index.operations > BUDGET || self.kernel.type_of(value).int_bits().is_none() {
            return None;
        }
        let expr = self.analysed.definitions[value.0].as_ref()?;
        let own = || self.scalar_expr(value, expr);
        Some(match *expr {
            Expr::Builtin(builtin @ (Builtin::GlobalIdx | Builtin::BlockIdx), 0) => {
                index.moves_with_block = true;
                let (own, step) =
                    (own(), if builtin == Builtin::BlockIdx { quote!(1) } else { quote!(__width) });
                quote!(#own.wrapping_add(#DISTANCE * #step))
            }
            Expr::Builtin(..) | Expr::Literal(_) | Expr::Constant(_) | Expr::Len(_) => own(),
            Expr::Load(ref place) if self.preloaded(place).is_some() => own(),
            Expr::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), a, b) => {
                let (a, b) = (self.in_later_block(a, index)?, self.in_later_block(b, index)?);
                let op = format_ident!("wrapping_{}", op.name());
                quote!(#a.#op(#b))
            }
            Expr::Cast(a) => {
                let (a, ty) = (self.in_later_block(a, index)?, self.rust_type(value));
                quote!((#a as #ty))
            }
            _ => return None,
        })
    }
}
