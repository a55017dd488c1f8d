//! Hygiene marks. A macro cannot make spans of its own, so while a module is expanded a word that a
//! transcriber wrote has its *context* at the end of its name, and a format string as its suffix.

use proc_macro2::{Ident, Literal, TokenTree};

const MARK: &str = "__kernels_mark";

const KEYWORDS: &str = "_ $crate Self as async await break const continue crate dyn else enum \
    extern false fn for if impl in let loop macro_rules match mod move mut pub ref return self \
    static struct super trait true type unsafe use where while";

/// Which expansions a token has come through. The user's own tokens have the context 0.
pub type Context = usize;

/// For each context after 0, the one before its latest expansion, and the macro that was expanded.
#[derive(Default)]
pub struct Contexts(Vec<(Context, usize)>);

impl Contexts {
    pub fn add(&mut self, parent: Context, definition: usize) -> Context {
        self.0.push((parent, definition));
        self.0.len()
    }

    /// The context that a token had in the macro's definition, if that macro wrote it.
    pub fn before(&self, context: Context, definition: usize) -> Option<Context> {
        let &(parent, writer) = self.0.get(context.checked_sub(1)?)?;
        (writer == definition).then_some(parent)
    }
}

pub fn is_keyword(word: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == word)
}

/// A token's text without its mark, and its context.
pub fn split(token: &impl ToString) -> (String, Context) {
    let text = token.to_string();
    let parts = text.rsplit_once(MARK).and_then(|(text, mark)| Some((text, mark.parse().ok()?)));
    parts.map(|(text, context)| (text.to_owned(), context)).unwrap_or((text, 0))
}

/// The name by which Rust compares the identifier.
pub fn name(ident: &Ident) -> String {
    split(ident).0.trim_start_matches("r#").to_owned()
}

pub fn respelled(ident: &Ident, text: &str) -> Ident {
    match text.strip_prefix("r#") {
        Some(text) => Ident::new_raw(text, ident.span()),
        None => Ident::new(text, ident.span()),
    }
}

pub fn unmarked(token: TokenTree) -> TokenTree {
    match token {
        TokenTree::Ident(_) | TokenTree::Literal(_) if let (text, 1..) = split(&token) => {
            with_text(token, &text)
        }
        token => token,
    }
}

/// The token in the context that `mark` gives for its present one, if hygiene can matter to it.
pub fn marked(
    token: TokenTree,
    next: Option<&TokenTree>,
    mark: &mut dyn FnMut(Context) -> Context,
) -> TokenTree {
    let (text, context) = split(&token);
    let matters = match &token {
        // These are keywords only before another word.
        TokenTree::Ident(_) if matches!(&*text, "raw" | "safe" | "union") => {
            !matches!(next, Some(TokenTree::Ident(next))
                if !["as", "else", "if", "in"].iter().any(|word| next == word))
        }
        TokenTree::Ident(_) => !is_keyword(&text),
        TokenTree::Literal(_) => {
            text.starts_with(['"', 'r']) && text.ends_with(['"', '#']) && text.contains('{')
        }
        _ => false,
    };
    match matters.then(|| mark(context)) {
        Some(context @ 1..) => with_text(token, &format!("{text}{MARK}{context}")),
        _ => token,
    }
}

fn with_text(token: TokenTree, text: &str) -> TokenTree {
    match &token {
        TokenTree::Ident(ident) => respelled(ident, text).into(),
        TokenTree::Literal(old) if let Ok(mut new) = text.parse::<Literal>() => {
            new.set_span(old.span());
            new.into()
        }
        _ => token,
    }
}
