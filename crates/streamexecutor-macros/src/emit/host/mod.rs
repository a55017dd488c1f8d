//! Writes a kernel as Rust, generic over the instruction set.
//!
//! The skeleton runs once for each block. Each region is a loop over the block's gangs, in which a
//! value is a scalar, a base and a stride, or a vector, according to its [`Level`].
//!
//! A method that takes a reference is called by its path: a trait that the user has in scope could
//! otherwise take its place.

mod checks;
mod control;
mod memory;
mod prefetch;
mod regions;
mod values;

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

use super::Rust;
use crate::ir::analysis::{Analysed, Item, Level, Schedule, Target, Turns};
use crate::ir::{Builtin, CollectiveOp, Expr, Kernel, Label, Node, Stmt, Value, names, walk};

/// The items of `Generated` that make up the host code.
pub fn implementation(analysed: &Analysed, rust: Rust<'_>) -> TokenStream {
    let kernel = &analysed.kernel;
    let mut used = HashSet::new();
    walk(&kernel.body, &mut |stmt| used.extend(stmt.operands()));
    let mut last_axis = 0;
    walk(&kernel.body, &mut |stmt| {
        if let Stmt::Let(value, Expr::Builtin(Builtin::ThreadIdx | Builtin::GlobalIdx, axis)) = stmt
            && used.contains(value)
        {
            last_axis = last_axis.max(*axis);
        }
    });
    let schedule = &Schedule::of(analysed, Target::Host);
    let mut host = Host {
        analysed,
        kernel,
        schedule,
        rust,
        in_region: false,
        used,
        scopes: Vec::new(),
        branches: 0,
        trails: None,
        streams: HashSet::new(),
        halt: analysed.can_fault().then(|| {
            quote!(if __g::Halt::is_raised(__halt) {
                return ::core::result::Result::Ok(());
            })
        }),
    };

    let (reserve, memories) = host.memories();
    let state = host.state_type();
    let (body, halt) = (host.items(&schedule.items), &host.halt);
    let block = match kernel.block.map(|block| block.map(|len| rust.len(len))) {
        Some(block) => quote!([#(#block),*]),
        None => quote!(if __USUAL { __g::USUAL_BLOCKS[#last_axis] } else { __launch.block }),
    };
    // Unoptimised code would gain nothing from a second copy.
    let usual_block = kernel.block.is_none().then(|| quote! {
        const USUAL_BLOCK: ::core::option::Option<[__p::usize; 3]> = match ::core::cfg!(debug_assertions) {
            true => ::core::option::Option::None,
            false => ::core::option::Option::Some(__g::USUAL_BLOCKS[#last_axis]),
        };
    });
    quote! {
        #usual_block

        fn shared_bytes(__launch: &__g::HostLaunch<'_>) -> __p::usize {
            let mut __room = __g::Room::default();
            #reserve
            __g::Room::bytes(&__room)
        }

        fn gang_bytes<__S: __l::Simd>() -> __p::usize {
            ::core::mem::size_of::<#state>()
        }

        #[inline(always)]
        unsafe fn run<__S: __l::Simd, const __USUAL: __p::bool>(
            __launch: &__g::HostLaunch<'_>,
            __blocks: ::core::ops::Range<__p::usize>,
            __shared: *mut __p::u8,
            __states: *mut __p::u8,
            __halt: &__g::Halt,
        ) -> ::core::result::Result<(), __g::Failure> {
            // Every access follows its check, and the caller vouches for the arguments.
            unsafe {
                let (__grid_dim, __block_dim) = (__launch.grid, #block);
                // The scratch memory is sized for the launch's block, and `block` is the user's code.
                ::core::assert!(__block_dim == __launch.block);
                let __states = __states as *mut #state;
                let __gangs_in_row = __block_dim[0].div_ceil(__S::LANES);
                let mut __room = __g::Room::default();
                #memories
                let mut __block_idx = __g::block_position(__blocks.start, __grid_dim);
                let mut __block = __blocks.start;
                while __block < __blocks.end {
                    #halt
                    #body
                    __block += 1;
                    __block_idx = __g::next_block(__block_idx, __grid_dim);
                }
                ::core::result::Result::Ok(())
            }
        }
    }
}

struct Host<'a> {
    analysed: &'a Analysed,
    kernel: &'a Kernel,
    schedule: &'a Schedule,
    rust: Rust<'a>,
    in_region: bool,
    used: HashSet<Value>,
    /// What changes the mask around the current statement.
    scopes: Vec<control::MaskScope>,
    branches: usize,
    /// In a loop that strides far, the variables that follow its loads.
    trails: Option<Vec<Ident>>,
    /// The indices at which a loop reads one run after another.
    streams: HashSet<Value>,
    /// Returns if another block has faulted, where one can.
    halt: Option<TokenStream>,
}

fn lifetime(label: Label) -> syn::Lifetime {
    syn::Lifetime::new(&format!("'l{}", label.0), Span::call_site())
}

impl Host<'_> {
    fn name(&self, node: Node) -> Ident {
        format_ident!("{}", names::of(self.kernel, node))
    }

    fn level(&self, value: Value) -> Level {
        self.analysed.uniformity.value(value)
    }

    /// What starts each turn of a loop, so that one which may never end does end at a fault.
    fn halt_in(&self, label: Label) -> Option<TokenStream> {
        self.halt.clone().filter(|_| self.analysed.turns(label) == Turns::Unknown)
    }

    fn items(&mut self, items: &[Item]) -> TokenStream {
        items.iter().map(|item| self.item(item)).collect()
    }

    fn item(&mut self, item: &Item) -> TokenStream {
        match item {
            Item::Uniform(stmt) => self.stmt(stmt),
            Item::Region(region) => self.region(region),
            Item::If(condition, then, otherwise) => {
                let (condition, then, otherwise) =
                    (self.scalar(*condition), self.items(then), self.items(otherwise));
                quote!(if #condition { #then } else { #otherwise })
            }
            Item::Block(label, body) => {
                let (label, body) = (lifetime(*label), self.items(body));
                quote!(#label: { #body })
            }
            Item::Loop(label, body) => {
                let (halt, label, body) =
                    (self.halt_in(*label), lifetime(*label), self.items(body));
                quote!(#label: loop { #halt #body })
            }
            // One thread runs the whole block, and the region before has ended.
            Item::Barrier => TokenStream::new(),
            Item::Collective { result, op } => self.collective(*result, *op),
        }
    }

    fn collective(&self, result: Value, op: CollectiveOp) -> TokenStream {
        let name = self.name(Node::Value(result));
        let ty = self.rust.scalar(self.kernel.type_of(result));
        let values = quote!((__published as *mut #ty));
        let function = format_ident!("{}", op.name());
        let threads = quote!(__block_dim[0] * __block_dim[1] * __block_dim[2]);
        let call = quote!(__l::collective::#function::<#ty, __S>(#values, #threads));
        match op {
            CollectiveOp::Broadcast(from) => {
                let from = self.scalar(from);
                quote!(let #name = *#values.add(#from);)
            }
            CollectiveOp::ExclusiveSum => {
                let hand_out = self.hand_out(result);
                quote!(#call; #hand_out)
            }
            _ => quote!(let #name = #call;),
        }
    }
}
