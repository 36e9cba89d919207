use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use globset::GlobBuilder;
use regex_automata::nfa::thompson;
use regex_automata::nfa::thompson::pikevm::PikeVM;
use regex_automata::util::syntax;

use crate::host::permissions::Place;
use crate::source::paths;

/// The specifier of a rule for files: gitignore's syntax, without braces, hung from a folder.
pub struct PathPattern {
    pub anchor: Anchor,
    /// It starts with `!`, and takes back from the patterns before it.
    pub is_negated: bool,
    /// From the anchor, in globset's syntax.
    glob: String,
    only_folders: bool,
    /// It ends in `/**`, so its author thinks of what is inside.
    is_tree: bool,
    /// It matches at any depth, although it does not say `**/`.
    floats: bool,
    ignores_case: bool,
    matcher: OnceLock<Option<PikeVM>>,
}

/// The folder that a path pattern hangs from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Anchor {
    /// `//x`
    Root,
    /// `~/x`
    Home,
    /// `/x`, in a file that does not hang it from the working directory.
    Source(PathBuf),
    WorkingDirectory,
}

impl PathPattern {
    /// `floats` says whether `name/**` matches at any depth, as it does in deny and ask rules.
    pub fn new(specifier: &str, source: Option<&Path>, floats: bool) -> Self {
        let written = specifier.trim();
        let (is_negated, written) = written.strip_prefix('!').map_or((false, written), |rest| (true, rest));
        let (anchor, rest) = match written.split_once('/') {
            Some(("", rest)) if rest.starts_with('/') => (Some(Anchor::Root), &rest[1..]),
            Some(("", rest)) => {
                (Some(source.map_or(Anchor::WorkingDirectory, |source| Anchor::Source(source.to_owned()))), rest)
            }
            Some(("~", rest)) => (Some(Anchor::Home), rest),
            Some((".", rest)) => (None, rest),
            _ => (None, written),
        };
        // A pattern that matches a folder covers what is in it anyway.
        let (folder, is_tree) = rest.strip_suffix("/**").map_or((rest, false), |folder| (folder, true));
        let name = folder.trim_end_matches('/');
        let is_anchored = anchor.is_some() || name.contains('/') || (is_tree && !floats);
        let glob = if name.is_empty() { "**".to_owned() } else { name.replace('{', "\\{").replace('}', "\\}") };
        Self {
            anchor: anchor.unwrap_or(Anchor::WorkingDirectory),
            is_negated,
            glob: if is_anchored || glob == "**" { glob } else { format!("**/{glob}") },
            only_folders: name != folder,
            is_tree,
            floats: !is_anchored,
            ignores_case: true,
            matcher: OnceLock::new(),
        }
    }

    /// Claude Code ignores case, but on most file systems another case is another file.
    pub fn minding_case(self) -> Self {
        Self { ignores_case: false, ..self }
    }

    /// In the form of [`paths::posix`], as is every path that is matched.
    fn base<'a>(&'a self, place: &'a Place) -> Cow<'a, Path> {
        paths::posix(match &self.anchor {
            Anchor::Root => Path::new("/"),
            Anchor::Home => &place.home,
            Anchor::Source(folder) => folder,
            Anchor::WorkingDirectory => &place.cwd,
        })
    }

    /// Whether it matches the path or a folder above it, where none of `exceptions` takes that back.
    pub fn covers<'a>(&self, path: &Path, place: &Place, exceptions: impl Iterator<Item = &'a Self> + Clone) -> bool {
        let (base, path) = (&*self.base(place), &*paths::posix(path));
        if !path.starts_with(base) || !self.may_match(path) {
            return false;
        }
        let mut levels = path
            .ancestors()
            .take_while(|level| *level != base)
            .chain((path == base && self.glob == "**").then_some(path));
        levels.any(|level| {
            let (relative, is_folder) = (paths::display(base, level), level != path);
            let hits = |pattern: &Self| pattern.anchor == self.anchor && pattern.hits(&relative, is_folder);
            hits(self) && !exceptions.clone().any(hits)
        })
    }

    /// The sandbox reads a pattern without a slash as being about the top of its folder alone.
    pub fn covers_from_top(&self, path: &Path, place: &Place) -> bool {
        let path = paths::posix(path);
        let top = path.strip_prefix(self.base(place)).ok().and_then(|relative| relative.iter().next());
        !self.floats || top.is_some_and(|top| self.hits(&top.to_string_lossy(), true))
    }

    /// How many folders deep it is written.
    pub fn depth(&self, place: &Place) -> usize {
        self.base(place).iter().count() + self.glob.split('/').filter(|segment| *segment != "**").count()
    }

    /// A segment that every match has, in lower case.
    pub fn literal_segment(&self) -> Option<String> {
        self.glob.rsplit('/').find(|segment| !segment.contains(['*', '?', '[', ']', '\\'])).map(str::to_lowercase)
    }

    /// A path that it is likely to match.
    pub fn sample(&self, place: &Place) -> PathBuf {
        let relative = self.glob.replace("**/", "").replace("**", "x").replace(['*', '?'], "x").replace('\\', "");
        let path = place.resolve(&paths::display(Path::new("-"), &self.base(place).join(relative)));
        if self.only_folders || self.is_tree { path.join("x") } else { path }
    }

    /// The absolute paths that it covers, exceptions aside.
    pub fn regex(&self, place: &Place) -> Option<String> {
        let base = super::literal(paths::display(Path::new("-"), &self.base(place)).trim_end_matches('/'));
        Some(format!("{base}/(?:{})(?:/.+){}", self.relative_regex()?, if self.only_folders { "" } else { "?" }))
    }

    /// Equal for patterns that differ only in spelling.
    pub fn identity(&self) -> String {
        format!("{:?}", (&self.anchor, self.is_negated, &self.glob, self.only_folders))
    }

    fn relative_regex(&self) -> Option<String> {
        let mut builder = GlobBuilder::new(&self.glob);
        let glob = builder.literal_separator(true).backslash_escape(true).allow_unclosed_class(true).build().ok()?;
        let regex = glob.regex().strip_prefix("(?-u)^")?.strip_suffix('$')?;
        Some(format!("(?{}:{regex})", if self.ignores_case { "i" } else { "-i" }))
    }

    /// Spares compiling the patterns whose longest run of plain text is not in the path.
    fn may_match(&self, path: &Path) -> bool {
        let plain = self.glob.split(['[', '\\']).next().unwrap_or_default();
        let longest = plain.split(['*', '?', '/']).max_by_key(|run| run.len()).unwrap_or_default();
        path.to_string_lossy().to_ascii_lowercase().contains(&longest.to_ascii_lowercase())
    }

    fn hits(&self, relative: &str, is_folder: bool) -> bool {
        let matcher = self.matcher.get_or_init(|| {
            let syntax = syntax::Config::new().unicode(false).utf8(false).dot_matches_new_line(true);
            let mut builder = PikeVM::builder();
            builder
                .syntax(syntax)
                .thompson(thompson::Config::new().utf8(false))
                .build(&format!("^{}$", self.relative_regex()?))
                .ok()
        });
        (is_folder || !self.only_folders)
            && matcher.as_ref().is_some_and(|matcher| matcher.is_match(&mut matcher.create_cache(), relative))
    }
}
