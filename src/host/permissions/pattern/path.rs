use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use globset::GlobBuilder;
use regex_automata::hybrid::dfa::{DFA, OverlappingState};
use regex_automata::nfa::thompson;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind};

use crate::host::permissions::Place;
use crate::source::paths;

const ONE_CHARACTER: &str = r"[^/\x80-\xbf][\x80-\xbf]*";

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
    matcher: OnceLock<Option<Box<DFA>>>,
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
        // Doubled slashes count as one, and one after `/**` as none. Each still ties the pattern to its folder.
        let has_spare_slash =
            rest.starts_with('/') || (rest.ends_with('/') && rest.trim_end_matches('/').ends_with("/**"));
        let mut single = rest.split('/').filter(|segment| !segment.is_empty()).collect::<Vec<_>>().join("/");
        if rest.ends_with('/') && !single.is_empty() && !single.ends_with("/**") {
            single.push('/');
        }
        let rest = single.as_str();
        // A pattern that matches a folder covers what is in it anyway.
        let (folder, is_tree) = rest.strip_suffix("/**").map_or((rest, false), |folder| (folder, true));
        let name = folder.trim_end_matches('/');
        let is_anchored = anchor.is_some() || has_spare_slash || name.contains('/') || (is_tree && !floats);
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
    pub fn covers<'a>(&self, path: &Path, place: &Place, exceptions: impl Iterator<Item = &'a Self>) -> bool {
        let (base, path) = (&*self.base(place), &*paths::posix(path));
        let mut levels = match path.strip_prefix(base) {
            Ok(below) if below.as_os_str().is_empty() && self.glob != "**" => return false,
            Ok(_) => self.levels_hit(&paths::display(base, path)),
            Err(_) => return false,
        };
        for exception in exceptions.filter(|exception| exception.anchor == self.anchor) {
            if levels.is_empty() {
                break;
            }
            let taken_back = exception.levels_hit(&paths::display(base, path));
            levels.retain(|level| taken_back.binary_search(level).is_err());
        }
        !levels.is_empty()
    }

    /// The sandbox reads a pattern without a slash as being about the top of its folder alone.
    pub fn covers_from_top(&self, path: &Path, place: &Place) -> bool {
        let path = paths::posix(path);
        let top = path.strip_prefix(self.base(place)).ok().and_then(|relative| relative.iter().next());
        !self.floats || top.is_some_and(|top| self.levels_hit(&format!("{}/", top.display())).contains(&top.len()))
    }

    /// How many folders deep it is written.
    pub fn depth(&self, place: &Place) -> usize {
        self.base(place).iter().count() + self.glob.split('/').filter(|segment| *segment != "**").count()
    }

    /// The plain text that is in every match, apart from its case.
    pub fn literals(&self) -> impl Iterator<Item = &str> {
        let plain = self.glob.split(['[', '\\']).next().unwrap_or_default();
        plain.split(['*', '?']).map(|run| run.trim_matches('/'))
    }

    /// The deepest file or folder that holds everything that it matches.
    pub fn folder(&self, place: &Place) -> PathBuf {
        let fixed: PathBuf = self.glob.split('/').take_while(|part| !part.contains(['*', '?', '[', '\\'])).collect();
        place.resolve(&paths::display(Path::new("-"), &self.base(place).join(fixed)))
    }

    /// A path that it is likely to match.
    pub fn sample(&self, place: &Place) -> PathBuf {
        let relative = self.glob.replace("**/", "").replace("**", "x").replace(['*', '?'], "x").replace('\\', "");
        let path = place.resolve(&paths::display(Path::new("-"), &self.base(place).join(relative)));
        if self.only_folders || self.is_tree { path.join("x") } else { path }
    }

    /// The absolute paths that it covers, exceptions aside.
    pub fn regex(&self, place: &Place) -> Option<String> {
        let base = super::literal(paths::posix_text(&self.base(place)).trim_end_matches('/'));
        Some(format!("{base}/(?:{})(?:/.+){}", self.relative_regex()?, if self.only_folders { "" } else { "?" }))
    }

    /// Equal for patterns that differ only in spelling.
    pub fn identity(&self) -> String {
        format!("{:?}", (&self.anchor, self.is_negated, &self.glob, self.only_folders))
    }

    fn relative_regex(&self) -> Option<String> {
        let written = as_claude_code_reads(&self.glob)?;
        let glob = GlobBuilder::new(&written).literal_separator(true).backslash_escape(true).build().ok()?;
        let regex = glob.regex().strip_prefix("(?-u)^")?.strip_suffix('$')?;
        // `?` stands for one character, and not for one byte.
        let parts: Vec<_> = regex.split("[^/]*").map(|part| part.replace("[^/]", ONE_CHARACTER)).collect();
        let regex = parts.join("[^/]*");
        Some(format!("(?{}:{regex})", if self.ignores_case { "i" } else { "-i" }))
    }

    /// Spares compiling a pattern whose plain text is not in the path, in its order.
    fn may_match(&self, relative: &str) -> bool {
        let path = relative.to_ascii_lowercase();
        let after = |rest: &'_ str, run: &str| rest.find(&run.to_ascii_lowercase()).map(|at| at + run.len());
        self.literals().try_fold(path.as_str(), |rest, run| rest.get(after(rest, run)?..)).is_some()
    }

    /// Where it matches the path or a folder above it, as lengths in rising order. One pass finds them all.
    fn levels_hit(&self, relative: &str) -> Vec<usize> {
        if !self.may_match(relative) {
            return Vec::new();
        }
        let Some(matcher) = self.matcher.get_or_init(|| self.compile()) else { return Vec::new() };
        let (input, mut cache) = (Input::new(relative).anchored(Anchored::Yes), matcher.create_cache());
        let mut state = OverlappingState::start();
        let ends = std::iter::from_fn(|| {
            matcher.try_search_overlapping_fwd(&mut cache, &input, &mut state).ok()?;
            Some(state.get_match()?.offset())
        });
        ends.filter(|&end| relative.as_bytes().get(end).map_or(!self.only_folders, |next| *next == b'/')).collect()
    }

    fn compile(&self) -> Option<Box<DFA>> {
        let matcher = DFA::builder()
            .configure(DFA::config().match_kind(MatchKind::All).skip_cache_capacity_check(true))
            .syntax(syntax::Config::new().unicode(false).utf8(false).dot_matches_new_line(true))
            .thompson(thompson::Config::new().utf8(false))
            .build(&self.relative_regex()?);
        matcher.ok().map(Box::new)
    }
}

/// The same glob, written so that globset reads it as Claude Code does. `None` if it matches nothing there.
///
/// Claude Code negates no class and knows none by name, so `[!a]` matches `!` and `a`. A class that is empty, is not
/// closed or holds a wildcard matches nothing, and nor does a backslash before a letter or a slash.
fn as_claude_code_reads(glob: &str) -> Option<String> {
    let (mut read, mut rest) = (String::new(), glob);
    while let Some(at) = rest.find(['[', '\\']) {
        read.push_str(&rest[..at]);
        let after = &rest[at + 1..];
        if rest[at..].starts_with('\\') {
            let escaped = after.chars().next().filter(|next| !next.is_ascii_alphanumeric() && *next != '/')?;
            read.extend(['\\', escaped]);
            rest = &after[escaped.len_utf8()..];
            continue;
        }
        let (class, later) = after.split_once(']')?;
        if class.is_empty() || class.contains(['*', '?', '\\']) {
            return None;
        }
        // After a NUL, which no path holds, the first character has no special meaning.
        read.extend([if class.starts_with(['!', '^', '[']) { "[\0" } else { "[" }, &class.replace("[:", ":["), "]"]);
        rest = later;
    }
    Some(read + rest)
}
