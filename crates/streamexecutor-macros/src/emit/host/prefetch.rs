//! Prefetches, which keep more of memory in flight than a processor asks for by itself.
//!
//! Outside loops, each gang asks for what the same gang of a later block will touch. That matters
//! most to a tile of an image or a matrix, which touches a cache line or two in each of many rows.
//! In a loop, a gang asks for what a later iteration will read.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

use super::Host;
use crate::ir::analysis::{Analysed, FAR, Level, Region, motions_of_runs};
use crate::ir::{BinaryOp, Builtin, Expr, Node, Place, Scalar, Space, Step, Stmt, Value, walk};

/// How many blocks ahead. Further hides more latency, but rows a power of two apart share cache sets.
const DISTANCE: usize = 2;

/// A loop that moves by fewer elements reads a sliding window, which is in the cache already.
const STREAM_STEP: u64 = 8;

/// How far ahead of a loop that reads one run after another. More is wasted where the loop ends.
const STREAM_BYTES: usize = 2048;

/// The most operations in an index that is computed a second time.
const BUDGET: usize = 24;

#[derive(Default)]
struct Index {
    operations: usize,
    moves_with_block: bool,
}

impl Host<'_> {
    /// The index of a place in global memory, if neighbouring threads have neighbouring elements.
    fn run_index(&self, place: &Place) -> Option<Value> {
        let &Step::Index(index) = place.path.first()? else { return None };
        let is_global = matches!(self.kernel.memories[place.mem.0].space, Space::Global { .. });
        (is_global && self.level(index) == Level::Affine(Some(1))).then_some(index)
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

    /// Notes where a loop reads one run after another.
    pub fn find_streams(&mut self, body: &[Stmt]) {
        let Analysed { uniformity, definitions, .. } = self.analysed;
        let motions = motions_of_runs(self.kernel, uniformity, definitions, body).into_iter();
        let streams = motions.filter(|(_, motion)| (STREAM_STEP..FAR).contains(motion));
        self.streams.extend(streams.map(|(index, _)| index));
    }

    /// The prefetch for a load of a run of global memory, in a loop that streams or strides far.
    pub fn read_ahead(&mut self, expr: &Expr) -> Option<TokenStream> {
        let Expr::Load(place) = expr else { return None };
        let index = self.run_index(place)?;
        let at = self.element_address(place, self.scalar(index));
        if self.streams.contains(&index) {
            return Some(quote!(__l::prefetch(#at.wrapping_add(#STREAM_BYTES));));
        }
        let trails = self.trails.as_mut()?;
        let trail = trails.push_mut(format_ident!("__trail{}", trails.len()));
        Some(quote!(__g::Trail::follow(&mut #trail, #at, __state == __states);))
    }

    /// A `usize`, if it can be computed from the thread's position and the arguments alone.
    fn in_later_block(&self, value: Value, index: &mut Index) -> Option<TokenStream> {
        index.operations += 1;
        if index.operations > BUDGET || self.kernel.type_of(value) != Scalar::Usize {
            return None;
        }
        let expr = self.analysed.definitions[value.0].as_ref()?;
        let own = || self.scalar_expr(value, expr);
        Some(match *expr {
            Expr::Builtin(builtin @ (Builtin::GlobalIdx | Builtin::BlockIdx), 0) => {
                index.moves_with_block = true;
                let (own, step) = (
                    own(),
                    if builtin == Builtin::BlockIdx { quote!(1) } else { quote!(__block_dim[0]) },
                );
                quote!(#own.wrapping_add(#DISTANCE * #step))
            }
            Expr::Builtin(..) | Expr::Literal(_) | Expr::Constant(_) | Expr::Len(_) => own(),
            Expr::Load(ref place) if self.preloaded(place).is_some() => own(),
            Expr::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), a, b) => {
                let (a, b) = (self.in_later_block(a, index)?, self.in_later_block(b, index)?);
                let op = format_ident!("wrapping_{}", op.name());
                quote!(#a.#op(#b))
            }
            _ => return None,
        })
    }
}
