//! The prelude is checked only as far as a kernel uses it, so this goes through all of it.

use quote::quote;

use crate::check::Bodies;
use crate::resolve::source::{Linked, Source, link};
use crate::resolve::{AdtId, ConstId, FunctionId, ImplId, Program};

#[test]
fn every_item_of_the_prelude_is_in_the_kernel_language() {
    let sources: [Source; 1] = [syn::parse_quote!(id () mod empty {})];
    let Linked::Complete(links) = link(&sources) else { panic!("it imports nothing") };
    let (mut program, mut bodies) =
        (Program::new(quote!(::streamexecutor), &sources, links), Bodies::default());
    let mut errors = Vec::new();
    for id in (0..program.consts.len()).map(ConstId) {
        program.constant_function(id);
    }
    for id in (0..program.adts.len()).map(AdtId) {
        errors.extend(
            program.variants(id).err().map(|error| format!("{}: {error}", program.adts[id.0].name)),
        );
    }
    for id in (0..program.impls.len()).map(ImplId) {
        let header = &program.impls[id.0].syntax.get();
        errors.extend(
            program
                .impl_header(id)
                .and(program.impl_bounds(id))
                .err()
                .map(|error| format!("{}: {error}", quote!(#header))),
        );
    }
    for id in (0..program.functions.len()).map(FunctionId) {
        let syntax = program.functions[id.0].syntax.get();
        let error = match syntax.block {
            Some(_) => bodies.get(&mut program, id).err(),
            None => program.signature(id).err(),
        };
        let (sig, header) = (&syntax.sig, program.header(program.functions[id.0].scope));
        let owner = header.as_ref().map(|header| &header.self_ty);
        errors.extend(error.map(|error| format!("{}: {error}", quote!(#owner #sig))));
    }
    assert!(program.functions.len() > 800, "the prelude's items were not all found");
    assert!(errors.is_empty(), "{}", errors.join("\n"));
}
