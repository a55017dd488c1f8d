//! The places in the source that the IR names.

use super::Lowering;
use crate::ir::{Check, Site, SiteId, SiteKind, Stmt};

impl Lowering<'_> {
    /// Of the expression that is being lowered, if it can fault.
    pub(super) fn source_text(&self) -> String {
        self.at.text.as_deref().unwrap_or_default().to_owned()
    }

    /// A new site, at the expression that is being lowered.
    pub(super) fn site(&mut self, kind: SiteKind, text: String) -> SiteId {
        let (path, files) = (self.at.span.file(), &mut self.kernel.files);
        let file = files.iter().position(|known| *known == path).unwrap_or(files.len());
        files.extend((file == files.len()).then_some(path));
        self.kernel.sites.push(Site { kind, text, file, line: self.at.span.start().line as u32 });
        self.spans.push(self.at.span);
        SiteId(self.kernel.sites.len() - 1)
    }

    /// The site of a load, a store or an atomic. Those that follow each other on a line share one.
    pub(super) fn access_site(&mut self) -> SiteId {
        let kind = if self.moves_whole { SiteKind::Copy } else { SiteKind::Access };
        let site = self.site(kind, String::new());
        if let [.., before, last] = &self.kernel.sites[..]
            && before == last
        {
            self.kernel.sites.pop();
            self.spans.pop();
            return SiteId(site.0 - 1);
        }
        site
    }

    pub(super) fn check(&mut self, check: Check) {
        let kind = match check {
            Check::Below(..) => SiteKind::Index,
            Check::AtMost(..) => SiteKind::Range,
            Check::NonZero(_) => SiteKind::DivideByZero,
            Check::NoOverflow(..) => SiteKind::DivideOverflow,
            Check::True(_) => SiteKind::Assert,
        };
        let site = self.site(kind, self.source_text());
        self.emit(Stmt::Check(check, site, Vec::new()));
    }
}
