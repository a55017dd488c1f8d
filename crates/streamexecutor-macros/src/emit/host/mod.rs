//! Writes a kernel as Rust, generic over the instruction set.
//!
//! The skeleton runs once for each block. Each region is a loop over the block's gangs, in which a
//! value is a scalar, a base and a stride, or a vector, according to its [`Level`].
//!
//! A method that takes a reference, or is a trait's, is called by its path: a trait that the user has
//! in scope could otherwise take its place or compete with it.

mod address;
mod checks;
mod control;
mod guesses;
mod memories;
mod memory;
mod pieces;
mod prefetch;
mod regions;
mod state;
mod strips;
mod values;
mod warps;

use std::collections::{BTreeSet, HashMap, HashSet};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

use super::Rust;
use crate::ir::analysis::{Analysed, Item, Level, Schedule, Turns};
use crate::ir::host::{Forms, Optimised};
use crate::ir::{Builtin, CollectiveOp, Expr, Kernel, Label, Mem, Node, Stmt, Value, names, walk};

/// The items of `Generated` that make up the host code.
pub fn implementation(Forms { gangs, single }: &Forms, rust: Rust<'_>) -> TokenStream {
    let kernel = &gangs.analysed.kernel;
    let last_axis = last_axis(kernel);
    let merges = gangs.merges_blocks() && single.as_ref().is_none_or(Optimised::merges_blocks);
    let merged_width = if merges { gangs.merged_width() } else { 0 };
    let block = block(kernel, rust);
    // Unoptimised code would gain nothing from more copies.
    let usual_block = (kernel.block.is_none() && !merges).then(|| quote! {
        const USUAL_BLOCK: ::core::option::Option<[__p::usize; 3]> = match ::core::cfg!(debug_assertions) {
            true => ::core::option::Option::None,
            false => ::core::option::Option::Some(__g::USUAL_BLOCKS[#last_axis]),
        };
    });
    let (is_exact, has_single) = (gangs.is_exact(), single.is_some());
    let (suits_pairs, has_warps) = (gangs.suits_pairs(), kernel.has_warps());
    let (gangs, single) =
        (form(gangs, merges, rust), single.as_ref().map(|single| form(single, merges, rust)));
    let either = |part: fn(&Form) -> &TokenStream| match (part(&gangs), single.as_ref().map(part)) {
        (gangs, Some(single)) => quote!(if const { __S::LANES == 1 } { #single } else { #gangs }),
        (gangs, None) => gangs.clone(),
    };
    let (reserve, gang_bytes, blocks) = (
        either(|form| &form.reserve),
        either(|form| &form.gang_bytes),
        either(|form| &form.blocks),
    );
    quote! {
        const BLOCK: ::core::option::Option<[__p::usize; 3]> = #block;
        const MERGED_WIDTH: __p::usize = #merged_width;
        const IS_EXACT: __p::bool = #is_exact;
        const HAS_SINGLE: __p::bool = #has_single;
        const SUITS_PAIRS: __p::bool = #suits_pairs;
        const HAS_WARPS: __p::bool = #has_warps;
        #usual_block

        fn shared_bytes<__S: __l::Simd>(__launch: &__g::HostLaunch<'_>) -> __p::usize {
            let mut __room = __g::Room::EMPTY;
            #reserve
            __g::Room::bytes(&__room)
        }

        fn gang_bytes<__S: __l::Simd>() -> __p::usize {
            #gang_bytes
        }

        __g::host_functions!();

        #[inline(always)]
        unsafe fn run<__S: __l::Simd, __B: __g::Shape>(
            __launch: &__g::HostLaunch<'_>,
            __blocks: ::core::ops::Range<__p::usize>,
            __shared: *mut __p::u8,
            __states: *mut __p::u8,
            __halt: &__g::Halt,
        ) -> ::core::result::Result<(), __g::Stop> {
            // Every access follows its check, and the caller vouches for the arguments.
            unsafe {
                let (__grid_dim, __block_dim) = (__launch.grid, __B::block::<Self, __S>(__launch.block));
                // The scratch memory is sized for the launch's block, and `block` is the user's code.
                ::core::assert!(__block_dim == __launch.block);
                let mut __room = __g::Room::EMPTY;
                #blocks
                ::core::result::Result::Ok(())
            }
        }
    }
}

/// An expression for the block that a kernel fixes, if it does.
pub fn block(kernel: &Kernel, rust: Rust<'_>) -> TokenStream {
    match kernel.block.map(|block| block.map(|len| rust.len(len))) {
        Some(block) => quote!(::core::option::Option::Some([#(#block),*])),
        None => quote!(::core::option::Option::None),
    }
}

/// The parts of those items that differ between gangs and single threads.
struct Form {
    reserve: TokenStream,
    gang_bytes: TokenStream,
    blocks: TokenStream,
}

fn form(optimised: &Optimised, merges: bool, rust: Rust<'_>) -> Form {
    let (analysed, schedule) = (&optimised.analysed, &optimised.schedule());
    let (mut regions, mut of_warps) = (0, 0);
    Item::walk(&schedule.items, &mut |item| match item {
        Item::Region(_) => regions += 1,
        Item::Warps(inner) => {
            Item::walk(inner, &mut |item| of_warps += usize::from(matches!(item, Item::Region(_))))
        }
        _ => {}
    });
    let regions = regions - of_warps;
    let mut host = Host {
        optimised,
        analysed,
        kernel: &analysed.kernel,
        schedule,
        rust,
        regions,
        fields: HashMap::new(),
        in_region: false,
        has_all_threads: false,
        has_warps: analysed.kernel.has_warps(),
        in_warp: false,
        used: used_values(&analysed.kernel),
        local: HashSet::new(),
        kept: HashSet::new(),
        scopes: Vec::new(),
        branches: 0,
        trails: BTreeSet::new(),
        jumps: HashSet::new(),
        streams: HashSet::new(),
        halt: analysed.can_fault().then(|| {
            quote!(if __g::Halt::is_raised(__halt) {
                return ::core::result::Result::Err(::core::option::Option::None);
            })
        }),
    };
    let ((reserve, memories), state) = (host.memories(), host.lay_out_state());
    let (body, halt) = (host.items(&schedule.items), &host.halt);
    let count = match merges {
        true => quote!(::core::cmp::min(
            ::core::cmp::min(
                __g::most_merged(__block_dim, <Self as __g::Generated>::MERGED_WIDTH),
                __grid_dim[0] - __block_idx[0]
            ),
            __blocks.end - __block,
        )),
        false => quote!(1usize),
    };
    let blocks = quote! {
        let __states = __states as *mut #state;
        #memories
        let mut __block_idx = __g::block_position(__blocks.start, __grid_dim);
        let __gathers = __l::Gathers::here();
        let mut __block = __blocks.start;
        while __block < __blocks.end {
            #halt
            let __count = #count;
            let __width = __count * __block_dim[0];
            let __gangs_in_row = __width.div_ceil(__S::LANES);
            #body
            __block += __count;
            __block_idx = __g::next_block(__block_idx, __count, __grid_dim);
        }
    };
    Form { reserve, gang_bytes: quote!(::core::mem::size_of::<#state>()), blocks }
}

fn used_values(kernel: &Kernel) -> HashSet<Value> {
    let mut used = HashSet::new();
    walk(&kernel.body, &mut |stmt| used.extend(stmt.operands()));
    used
}

/// The last axis along which the kernel asks for a thread's position.
fn last_axis(kernel: &Kernel) -> usize {
    let (used, mut last) = (used_values(kernel), 0);
    walk(&kernel.body, &mut |stmt| {
        if let Stmt::Let(value, Expr::Builtin(Builtin::ThreadIdx | Builtin::GlobalIdx, axis)) = stmt
            && used.contains(value)
        {
            last = last.max(*axis);
        }
    });
    last
}

struct Host<'a> {
    optimised: &'a Optimised,
    analysed: &'a Analysed,
    kernel: &'a Kernel,
    schedule: &'a Schedule,
    rust: Rust<'a>,
    /// How many the block's skeleton has.
    regions: usize,
    /// Where in a gang's state each thing that is carried lies: in which array, and where in that.
    fields: HashMap<Node, (usize, usize)>,
    in_region: bool,
    /// Whether the region starts with every thread that its gang has.
    has_all_threads: bool,
    has_warps: bool,
    /// Whether the regions are for one warp's gangs.
    in_warp: bool,
    used: HashSet<Value>,
    /// The values that this function of this region defines, and so has the operands of.
    local: HashSet<Value>,
    /// The values that the region needs after its body.
    kept: HashSet<Value>,
    /// What changes the mask around the current statement.
    scopes: Vec<control::MaskScope>,
    branches: usize,
    /// In a loop that strides far, the memories whose accesses are followed.
    trails: BTreeSet<Mem>,
    /// The indices at which it does.
    jumps: HashSet<Value>,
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
            Item::Region(region) if self.in_warp => self.warp_region(region),
            Item::Warps(items) => self.each_warp(items),
            Item::Exchange(op) => self.exchange(*op),
            Item::Region(region) => {
                let code = self.region(region);
                self.region_apart(code)
            }
            Item::If(condition, then, otherwise) => {
                let condition =
                    if self.in_warp { quote!(__choice) } else { self.scalar(*condition) };
                let (then, otherwise) = (self.items(then), self.items(otherwise));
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
