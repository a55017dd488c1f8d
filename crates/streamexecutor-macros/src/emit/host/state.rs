//! What each gang keeps between two regions.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::quote;

use super::Host;
use crate::ir::Node;
use crate::ir::analysis::Item;

impl Host<'_> {
    /// Gives each thing that is carried its place, and returns the type of a gang's state.
    ///
    /// That is a tuple with an array for each type, which stays short however much is carried.
    pub fn lay_out_state(&mut self) -> TokenStream {
        let mut has_masks = false;
        Item::walk(&self.schedule.items, &mut |item| {
            has_masks |=
                matches!(item, Item::Region(region) if region.rounds.is_some() || region.resumes);
        });
        let mut arrays = vec![(quote!(__l::M<__S>), if has_masks { 2usize } else { 0 })];
        let mut numbers = HashMap::new();
        for node in &self.schedule.carried {
            let ty = match *node {
                Node::Array(mem) => self.array_types(mem).0,
                _ => {
                    let types = self.parts(*node).into_iter().map(|part| part.1);
                    quote!((#(#types,)*))
                }
            };
            let number = *numbers.entry(ty.to_string()).or_insert_with(|| {
                arrays.push((ty, 0));
                arrays.len() - 1
            });
            self.fields.insert(*node, (number, arrays[number].1));
            arrays[number].1 += 1;
        }
        let (types, lens): (Vec<_>, Vec<_>) = arrays.into_iter().unzip();
        quote!((#([#types; #lens],)*))
    }

    pub fn field(&self, node: Node) -> TokenStream {
        let (array, at) = self.fields[&node];
        let array = syn::Index::from(array);
        quote!((*__state).#array[#at])
    }

    /// The lanes that have not been set aside, and those still in a loop.
    pub fn mask_fields(&self) -> [TokenStream; 2] {
        [quote!((*__state).0[0]), quote!((*__state).0[1])]
    }

    pub fn import(&self, node: Node) -> TokenStream {
        let field = self.field(node);
        let Node::Array(mem) = node else {
            let names = self.parts(node).into_iter().map(|part| part.0);
            return quote!(let (#(mut #names,)*) = #field;);
        };
        if self.optimised.is_kept_in_place(mem) {
            let (name, (_, element)) = (self.name(node), self.array_types(mem));
            return quote!(let #name = &raw mut #field as *mut #element;);
        }
        let (name, copy, (_, element)) =
            (self.name(node), self.array_name(mem), self.array_types(mem));
        quote! {
            let mut #copy = ::core::mem::MaybeUninit::uninit();
            let #name = __g::open_array::<_, __S>(&raw mut #field, ::core::mem::MaybeUninit::as_mut_ptr(&mut #copy)) as *mut #element;
        }
    }

    pub fn export(&self, node: Node) -> TokenStream {
        let (name, field) = (self.name(node), self.field(node));
        if let Node::Array(_) = node {
            return quote!(__g::close_array(&raw mut #field, #name.cast()););
        }
        let names = self.parts(node).into_iter().map(|part| part.0);
        quote!(#field = (#(#names,)*);)
    }
}
