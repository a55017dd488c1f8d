//! The whole compiler, without rustc.

mod host;
mod loops;
mod prelude;
mod robustness;
mod snapshots;
mod validator;

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

use crate::ir::passes::Instance;
use crate::ir::{Bytes, Kernel, Scalar};

/// What the macro makes of a module's one kernel.
#[derive(Default)]
struct Expansion {
    kernel: Kernel,
    host: Option<syn::ItemImpl>,
}

impl Expansion {
    fn of(items: &str) -> Self {
        let module = format!("mod m {{ use streamexecutor::thread::*; {items} }}");
        let output = super::module(&quote!(::streamexecutor), quote!(), module.parse().unwrap());
        let (output, mut expansion) = (output.unwrap(), Self::default());
        expansion.search(output.clone());
        assert!(expansion.host.is_some(), "{output}");
        expansion
    }

    /// With `f32` for each type, and 64 for each constant.
    fn instance(&self) -> Instance {
        let symbol = |symbol: &_| (*symbol, Bytes(64u64.to_ne_bytes().into()));
        let types = vec![Scalar::F32; self.kernel.type_params.len()];
        Instance { types, symbols: self.kernel.symbols.keys().map(symbol).collect() }
    }

    fn search(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        let is = |token: &TokenTree, word| matches!(token, TokenTree::Ident(name) if name == word);
        for (at, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) => self.search(group.stream()),
                TokenTree::Literal(ir) if let syn::Lit::ByteStr(ir) = syn::Lit::new(ir.clone()) => {
                    self.kernel = Kernel::decode(&ir.value()).unwrap();
                }
                _ if is(token, "Generated") && tokens.get(at + 1).is_some_and(|t| is(t, "for")) => {
                    let start = tokens[..at].iter().rposition(|token| is(token, "impl")).unwrap();
                    let body = tokens[at..].iter().position(|t| matches!(t, TokenTree::Group(_)));
                    let item = tokens[start..=at + body.unwrap()].iter().cloned().collect();
                    self.host = Some(syn::parse2(item).unwrap());
                }
                _ => {}
            }
        }
    }
}
