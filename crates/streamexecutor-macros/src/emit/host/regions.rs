//! The loop over a block's gangs, and what each gang keeps between two such loops.

use proc_macro2::TokenStream;
use quote::quote;

use super::Host;
use crate::ir::analysis::{Item, Level, Region};
use crate::ir::{BinaryOp, Builtin, CompareOp, Expr, Node, Stmt, Value};

impl Host<'_> {
    fn level_of(&self, node: Node) -> Level {
        match node {
            Node::Value(value) => self.level(value),
            Node::Var(var) => self.analysed.uniformity.var(var),
            Node::Array(_) => Level::Varying,
        }
    }

    /// A tuple with a field for each thing that is carried.
    pub fn state_type(&self) -> TokenStream {
        let fields = self.schedule.carried.iter().map(|node| {
            let ty = match *node {
                Node::Value(value) => self.kernel.type_of(value),
                Node::Var(var) => self.kernel.vars[var.0].ty,
                Node::Array(mem) => return self.array_types(mem).0,
            };
            let scalar = self.rust.scalar(ty);
            match self.level_of(*node) {
                Level::Varying => self.vector_type(ty),
                Level::Affine(None) => quote!((#scalar, #scalar)),
                _ => scalar,
            }
        });
        let mut masks = None;
        Item::walk(&self.schedule.items, &mut |item| {
            if matches!(item, Item::Region(region) if region.rounds.is_some() || region.resumes) {
                masks = Some(quote!(__l::M<__S>, __l::M<__S>));
            }
        });
        quote!((#(#fields,)* #masks))
    }

    fn field(&self, node: Node) -> TokenStream {
        let field = syn::Index::from(self.schedule.carried.range(..node).count());
        quote!((*__state).#field)
    }

    fn import(&self, node: Node) -> TokenStream {
        let (name, stride, field) = (self.name(node), self.stride_name(node), self.field(node));
        match (node, self.level_of(node)) {
            (Node::Array(mem), _) => {
                let (copy, (_, element)) = (self.array_name(mem), self.array_types(mem));
                quote! {
                    let mut #copy = ::core::mem::MaybeUninit::uninit();
                    let #name = __g::open_array::<_, __S>(&raw mut #field, ::core::mem::MaybeUninit::as_mut_ptr(&mut #copy)) as *mut #element;
                }
            }
            (_, Level::Affine(None)) => quote!(let (mut #name, mut #stride) = #field;),
            _ => quote!(let mut #name = #field;),
        }
    }

    fn export(&self, node: Node) -> TokenStream {
        let (name, stride, field) = (self.name(node), self.stride_name(node), self.field(node));
        match (node, self.level_of(node)) {
            (Node::Array(_), _) => quote!(__g::close_array(&raw mut #field, #name.cast());),
            (_, Level::Affine(None)) => quote!(#field = (#name, #stride);),
            _ => quote!(#field = #name;),
        }
    }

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
        self.trails = region.rounds.filter(|rounds| rounds.strides_far).map(|_| Vec::new());
        self.in_region = true;
        body.extend(match region.rounds {
            Some(rounds) => self.turn(rounds, &region.body),
            None => [self.prefetches(region), self.list(&region.body)].into_iter().collect(),
        });
        self.in_region = false;
        let trails = self.trails.take().unwrap_or_default();
        body.extend(region.storage.exports.iter().map(|node| self.export(*node)));
        if let Some(value) = region.publishes {
            let (lanes, slot) = (self.vector(value), self.published_slot(value));
            body.extend(quote!(#lanes.store::<false>(#slot, __m);));
        }
        let (running, looping) = (self.mask_field(0), self.mask_field(1));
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

    /// After what is carried come the lanes that have not been set aside, and those still in a loop.
    fn mask_field(&self, number: usize) -> TokenStream {
        let field = syn::Index::from(self.schedule.carried.len() + number);
        quote!((*__state).#field)
    }

    /// Gives each thread the value that a collective has left in its slot.
    pub fn hand_out(&self, value: Value) -> Option<TokenStream> {
        let node = Node::Value(value);
        self.schedule.carried.contains(&node).then(|| {
            let (field, slot) = (self.field(node), self.published_slot(value));
            self.for_each_gang(None, quote!(#field = __l::V::load::<false>(#slot, __m);))
        })
    }

    fn published_slot(&self, value: Value) -> TokenStream {
        let ty = self.rust_type(value);
        quote!(__published.add((__row * __block_dim[0] + __x) * ::core::mem::size_of::<#ty>()))
    }

    fn for_each_gang(&self, threads: Option<TokenStream>, body: TokenStream) -> TokenStream {
        let threads = threads.into_iter();
        let is_fixed = if self.kernel.block.is_some() { quote!(true) } else { quote!(__USUAL) };
        quote!({
            let __end = __block_dim[0] #(.min(#threads))*;
            let (mut __row, mut __y, mut __z) = (0usize, 0usize, 0usize);
            while __row < __block_dim[1] * __block_dim[2] {
                let (mut __x, mut __state) = (0usize, __states.add(__row * __gangs_in_row));
                while __x < __end {
                    let __thread_idx = [__x, __y, __z];
                    let mut __m = __g::gang_mask::<__S, #is_fixed>(__x, __block_dim[0]);
                    #body
                    __x += __S::LANES;
                    __state = __state.add(1);
                }
                __row += 1;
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
