//! The loop over a block's gangs.

use proc_macro2::TokenStream;
use quote::quote;

use super::Host;
use super::prefetch::trail_name;
use crate::ir::analysis::{Level, Region};
use crate::ir::{BinaryOp, Builtin, CompareOp, Expr, Node, Stmt, Value};

impl Host<'_> {
    pub fn region(&mut self, region: &Region) -> TokenStream {
        let is_let = |stmt: &Stmt| matches!(stmt, Stmt::Let(..));
        let keeps = !region.storage.exports.is_empty()
            || region.publishes.is_some()
            || region.narrows.is_some();
        if !keeps && region.body.iter().all(is_let) {
            return TokenStream::new();
        }
        let mut body: TokenStream =
            region.storage.imports.iter().map(|node| self.import(*node)).collect();
        if region.rounds.is_some_and(|rounds| rounds.strides_far) {
            self.find_motions(&region.body, true);
        }
        let exports = region.storage.exports.iter();
        let exports = exports
            .filter_map(|node| if let Node::Value(value) = node { Some(*value) } else { None });
        self.kept = exports
            .chain(region.publishes)
            .chain(region.narrows.map(|narrows| narrows.0))
            .collect();
        self.local.clear();
        self.in_region = true;
        self.has_all_threads = !region.resumes && region.rounds.is_none() && !self.has_warps;
        body.extend(match region.rounds {
            Some(rounds) => self.turn(rounds, &region.body),
            None => [self.prefetches(region), self.list(&region.body)].into_iter().collect(),
        });
        (self.in_region, self.has_all_threads) = (false, false);
        let trails = std::mem::take(&mut self.trails).into_iter().map(trail_name);
        self.jumps.clear();
        body.extend(region.storage.exports.iter().map(|node| self.export(*node)));
        if let Some(value) = region.publishes
            && self.in_warp
        {
            body.extend(self.offer(value));
        } else if let Some(value) = region.publishes {
            let (lanes, slot) = (self.vector(value), self.published_slot(value));
            body.extend(quote!(#lanes.store::<false>(#slot, __m);));
        }
        let [running, looping] = self.mask_fields();
        if let Some((condition, truth)) = region.narrows {
            let condition = self.vector(condition);
            let kept =
                if truth { quote!(__m.and(#condition)) } else { quote!(__m.and_not(#condition)) };
            body.extend(quote!(#running = #kept;));
        }
        if let Some(rounds) = region.rounds {
            let halt = self.halt_in(rounds.label);
            let start = if region.resumes { running } else { quote!(__m) };
            let start = self.for_each_gang(None, quote!(#looping = #start;));
            let round = self.for_each_gang(
                None,
                quote!(__m = #looping; if __m.any() { #body #looping = __m; }),
            );
            return quote!({
                #(let mut #trails = __g::Trail::NEW;)*
                #start
                loop { #halt let mut __goes_on = false; #round if !__goes_on { break; } }
            });
        }
        if region.resumes {
            body = quote!(__m = #running; if __m.any() { #body });
        }
        self.for_each_gang(self.threads_with_work(region), body)
    }

    /// Gives each thread the value that a collective has left in its slot.
    pub fn hand_out(&self, value: Value) -> Option<TokenStream> {
        let node = Node::Value(value);
        self.schedule.carried.contains(&node).then(|| {
            let (field, slot) = (self.field(node), self.published_slot(value));
            self.for_each_gang(None, quote!(#field = (__l::V::load_whole::<false>(#slot),);))
        })
    }

    fn published_slot(&self, value: Value) -> TokenStream {
        let ty = self.rust_type(value);
        quote!(__published.add((__row * __block_dim[0] + __x) * ::core::mem::size_of::<#ty>()))
    }

    fn for_each_gang(&self, threads: Option<TokenStream>, body: TokenStream) -> TokenStream {
        if self.has_warps {
            return self.for_each_gang_of_warps(threads, body);
        }
        let end = threads.map_or(quote!(__width), |some| quote!(::core::cmp::min(__width, #some)));
        quote!({
            let __end = #end;
            let (mut __row, mut __y, mut __z) = (0usize, 0usize, 0usize);
            loop {
                let (mut __x, mut __state) = (0usize, __states.add(__row * __gangs_in_row));
                while __x < __end {
                    let __thread_idx = [__x, __y, __z];
                    let mut __m = __g::gang_mask::<Self, __S, __B>(__x, __width);
                    #body
                    __x += __S::LANES;
                    __state = __state.add(1);
                }
                __row += 1;
                if __row == __block_dim[1] * __block_dim[2] {
                    break;
                }
                __y += 1;
                if __block_dim[2] > 1 && __y == __block_dim[1] {
                    (__y, __z) = (0, __z + 1);
                }
            }
        })
    }

    /// For a region that is all under `if thread_idx().x < n`, the `n`: later gangs are skipped.
    fn threads_with_work(&self, region: &Region) -> Option<TokenStream> {
        let mut effects = region.body.iter().filter(|stmt| match stmt {
            Stmt::Let(value, _) => region.storage.exports.contains(&Node::Value(*value)),
            _ => true,
        });
        match (effects.next()?, effects.next(), region.publishes) {
            (Stmt::If(condition, _, otherwise), None, None)
                if otherwise.is_empty() && region.narrows.is_none() =>
            {
                self.bound_on_x(*condition, region, 4)
            }
            _ => None,
        }
    }

    fn bound_on_x(&self, condition: Value, region: &Region, depth: usize) -> Option<TokenStream> {
        let definition = |value: Value| self.analysed.definitions[value.0].as_ref();
        let is_x = |value| matches!(definition(value), Some(Expr::Builtin(Builtin::ThreadIdx, 0)));
        let (op, bound) = match *definition(condition)? {
            Expr::Binary(BinaryOp::And, a, b) if depth > 0 => {
                return [a, b]
                    .into_iter()
                    .find_map(|part| self.bound_on_x(part, region, depth - 1));
            }
            Expr::Compare(op, a, b) if is_x(a) => (op, b),
            Expr::Compare(op, a, b) if is_x(b) => (op.mirrored(), a),
            _ => return None,
        };
        let is_outside = region.body.iter().all(|stmt| stmt.defines() != Some(bound))
            && !region.storage.imports.contains(&Node::Value(bound));
        if !is_outside || self.level(bound) != Level::Uniform {
            return None;
        }
        let bound = self.scalar(bound);
        match op {
            CompareOp::Lt => Some(quote!(#bound)),
            CompareOp::Le | CompareOp::Eq => Some(quote!(#bound.saturating_add(1))),
            _ => None,
        }
    }
}
