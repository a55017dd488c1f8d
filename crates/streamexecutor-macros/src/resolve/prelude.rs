//! Enters the prelude's items into scopes, without parsing them.
//!
//! Parsing it all would take longer than compiling most modules. Its files are formatted, so an item
//! is found by its indentation, and its name by the keyword in front.

use proc_macro2::TokenStream;

use super::items::{Member, Module, Syntax};
use super::ty::{Shape, Ty};
use super::{AdtId, FunctionId, Item, Namespace, PRELUDE, Program, ScopeId, ScopeKind, TraitId};

macro_rules! files {
    ($($module:literal: $($file:literal)*;)*) => {
        &[$(($module, &[$(include_str!(concat!("../../prelude/", $file, ".rs"))),*])),*]
    };
}

/// The files of each module, which has the name of one in `core`, in the runtime or of a crate.
const MODULES: &[(&str, &[&str])] = files! {
    "marker": "marker";
    "clone": "clone";
    "default": "default";
    "cmp": "cmp";
    "convert": "convert";
    "ops": "ops" "range";
    "option": "option";
    "result": "result";
    "mem": "mem";
    "hint": "hint";
    "iter": "iter/traits" "iter/sequence" "iter/mapping" "iter/selecting" "iter/joining" "iter/sources" "iter/folding" "iter/collecting";
    "slice": "slice/access" "slice/iterators" "slice/splitting" "slice/search" "slice/reorder";
    "array": "array";
    "num": "num/integer" "num/overflow" "num/float" "num/bytes" "num/wrapping" "num/saturating" "num/nonzero";
    "wide": "num/wide";
    "char": "char";
    "str": "str";
    "thread": "thread" "vector";
    "witness": "arithmetic";
    "half": "half";
    "bytemuck": "bytemuck";
    "num_complex": "complex";
    "intrinsics": "intrinsics";
};

const ROOT: ScopeId = ScopeId(0);

/// An item, with its attributes.
struct Chunk<'a> {
    text: &'a str,
    /// Starts at its keyword.
    head: &'a str,
    is_public: bool,
}

impl Program {
    pub(super) fn add_prelude(&mut self) {
        let kind = ScopeKind::Module { name: String::new(), outer: None };
        let scope = self.add_scope(PRELUDE, None, kind);
        let (name, prefix, constants) = (String::new(), TokenStream::new(), TokenStream::new());
        self.modules.push(Module { name, prefix, constants, scope, imports: Vec::new() });
        let mut implemented = Vec::new();
        for &(name, files) in MODULES {
            let kind = ScopeKind::Module { name: name.to_owned(), outer: Some(ROOT) };
            let module = self.add_scope(PRELUDE, Some(ROOT), kind);
            self.bind(ROOT, (Namespace::Module, name.to_owned()), Item::Module(module), None);
            for chunk in files.iter().flat_map(|file| chunks(file, "")) {
                if !chunk.head.starts_with("impl") {
                    self.add_named(module, &chunk);
                    continue;
                }
                let (header, members) = split(chunk.text);
                let id = self.add_impl(module, Syntax::unparsed(format!("{header}{{}}")));
                let of_trait = implemented_trait(chunk.head, header);
                implemented.extend(of_trait.map(|name| (name, id)));
                let scope = self.impls[id.0].scope;
                for member in chunks(members, "    ") {
                    let (name, item) = self.add_leaf(scope, &member);
                    self.impls[id.0].items.insert(name.to_owned(), item);
                    if of_trait.is_none() {
                        let within = (!member.is_public).then_some(ROOT);
                        self.add_member(name.to_owned(), Member { scope, within, item });
                    }
                }
            }
        }
        for (name, id) in implemented {
            let of_trait = self.lang_trait(name);
            self.traits[of_trait.0].impls.push(id);
        }
    }

    fn add_named(&mut self, module: ScopeId, chunk: &Chunk<'_>) {
        let ((keyword, name), within) = (declared(chunk.head), (!chunk.is_public).then_some(ROOT));
        let (namespace, item) = match keyword {
            "struct" | "enum" => {
                (Namespace::Type, self.add_adt(module, name, Syntax::unparsed(chunk.text), within))
            }
            "trait" => (Namespace::Type, self.add_prelude_trait(module, name, chunk, within)),
            "type" => (Namespace::Type, self.add_leaf(module, chunk).1),
            _ => (Namespace::Value, self.add_leaf(module, chunk).1),
        };
        let is_callable = keyword == "struct" && chunk.head.ends_with(';');
        for namespace in [namespace].into_iter().chain(is_callable.then_some(Namespace::Value)) {
            let key = (namespace, name.to_owned());
            // Within the prelude a name needs no import, and means the first item that has it.
            if !self.scopes[ROOT.0].items.contains_key(&key) {
                self.bind(ROOT, key.clone(), item, within);
            }
            self.bind(module, key, item, within);
        }
    }

    fn add_prelude_trait(
        &mut self,
        module: ScopeId,
        name: &str,
        chunk: &Chunk<'_>,
        within: Option<ScopeId>,
    ) -> Item {
        let (header, members) = split(chunk.text);
        let (types, others): (Vec<_>, Vec<_>) =
            chunks(members, "    ").into_iter().partition(|it| it.head.starts_with("type "));
        let text = format!("{header}{{{}}}", String::from_iter(types.iter().map(|it| it.text)));
        let (id, scope) = self.add_trait(module, name.to_owned(), Syntax::unparsed(text), within);
        self.traits[id.0].types = types.iter().map(|it| declared(it.head).1.to_owned()).collect();
        for member in others {
            let (name, item) = self.add_leaf(scope, &member);
            let within = member.text.trim_start().starts_with("#[doc(hidden)]").then_some(ROOT);
            self.add_member(name.to_owned(), Member { scope, within, item });
        }
        Item::Trait(id)
    }

    fn add_leaf<'a>(&mut self, scope: ScopeId, chunk: &Chunk<'a>) -> (&'a str, Item) {
        let (keyword, name) = declared(chunk.head);
        let item = match keyword {
            "const" => self.add_const(scope, Syntax::unparsed(chunk.text)),
            "type" => self.add_alias(scope, Syntax::unparsed(chunk.text)),
            _ => Item::Function(self.add_function(scope, Syntax::unparsed(chunk.text), false)),
        };
        (name, item)
    }

    fn lang(&self, scope: ScopeId, namespace: Namespace, name: &str) -> Option<Item> {
        self.scopes[scope.0].items.get(&(namespace, name.to_owned())).map(|found| found.target)
    }

    /// The module of the prelude that has this name.
    pub(super) fn library_module(&self, name: &str) -> Option<Item> {
        self.lang(ROOT, Namespace::Module, name)
    }

    pub fn lang_trait(&self, name: &str) -> TraitId {
        match self.lang(ROOT, Namespace::Type, name) {
            Some(Item::Trait(id)) => id,
            _ => panic!("the prelude has no trait `{name}`"),
        }
    }

    pub fn lang_adt(&self, name: &str) -> AdtId {
        match self.lang(ROOT, Namespace::Type, name) {
            Some(Item::Adt(id)) => id,
            _ => panic!("the prelude has no type `{name}`"),
        }
    }

    pub fn lang_ty(&self, name: &str, arguments: impl IntoIterator<Item = Ty>) -> Ty {
        Shape::Adt(self.lang_adt(name)).of(arguments)
    }

    /// A free function of one of the prelude's modules.
    pub fn lang_function(&self, module: &str, name: &str) -> Option<FunctionId> {
        let Item::Module(module) = self.library_module(module)? else { return None };
        match self.lang(module, Namespace::Value, name)? {
            Item::Function(id) => Some(id),
            _ => None,
        }
    }

    /// A method of one of the prelude's traits.
    pub fn lang_method(&self, of_trait: &str, name: &str) -> FunctionId {
        let kind = ScopeKind::Trait(self.lang_trait(of_trait));
        let mut members = self.members.get(name).into_iter().flatten();
        match members.find(|member| self.scopes[member.scope.0].kind == kind) {
            Some(&Member { item: Item::Function(id), .. }) => id,
            _ => panic!("the prelude has no `{of_trait}::{name}`"),
        }
    }
}

/// The items of a text that have exactly this indentation.
fn chunks<'a>(text: &'a str, indent: &str) -> Vec<Chunk<'a>> {
    let (mut chunks, mut start, mut head, mut end) = (Vec::new(), None, None, 0);
    for whole in text.split_inclusive('\n') {
        end += whole.len();
        let Some(line) = whole.strip_prefix(indent) else { continue };
        if matches!(line.as_bytes().first(), None | Some(b' ' | b'\n' | b'\r' | b'/')) {
            continue;
        }
        let (line, from) = (line.trim_end(), *start.get_or_insert(end - whole.len()));
        if line.starts_with('#') {
            continue;
        }
        let first = *head.get_or_insert(line);
        if line.ends_with([';', '}']) {
            let own = first.strip_prefix("pub ");
            let unmarked = own.unwrap_or(first).trim_start_matches("unsafe ");
            chunks.push(Chunk { text: &text[from..end], head: unmarked, is_public: own.is_some() });
            (start, head) = (None, None);
        }
    }
    chunks
}

/// What stands in front of the braces of a trait or an `impl` block, and what stands in them.
fn split(text: &str) -> (&str, &str) {
    let (header, rest) = text.split_once('{').unwrap_or((text, ""));
    (header, rest.trim_end().strip_suffix('}').unwrap_or(rest))
}

/// The keyword of an item, and its name.
fn declared(head: &str) -> (&str, &str) {
    let (keyword, rest) = head.split_once(' ').unwrap_or((head, ""));
    (keyword, word(rest))
}

fn word(text: &str) -> &str {
    let len = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    &text[..len]
}

/// The name of the trait, given the first line of an `impl` block and all of its header.
fn implemented_trait<'a>(head: &'a str, header: &str) -> Option<&'a str> {
    let mut depth = 0;
    let mut previous = b' ';
    let generics = head.bytes().position(|byte| {
        depth += i32::from(byte == b'<') - i32::from(byte == b'>' && previous != b'-');
        previous = byte;
        depth == 0 && byte == b' '
    })?;
    header.contains(" for ").then(|| word(&head[generics + 1..]))
}
